"""The five templates that turn a conversation into a prompt, and the stock sets of them."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_TEMPLATE_CHARS = 8192
MAX_REPEATS = 8
CHAT_TEMPLATE: Final = "chat_template"


def _allow(*names: str) -> AfterValidator:
    """Admit the named placeholders only, which makes `str.format` safe on a submitter's template."""
    allowed = ("bot_name", "user_name", *names)
    listed = ", ".join(f"{{{name}}}" for name in allowed)

    def check(template: str) -> str:
        try:
            parts = list(string.Formatter().parse(template))
        except ValueError:
            raise ValueError("has an unmatched brace; write {{ or }} for a literal one") from None
        for _, name, spec, conversion in parts:
            if name is not None and (name not in allowed or spec or conversion):
                written = name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
                raise ValueError(f"{{{written[:40]}}} is not allowed; the placeholders here are {listed}")
        return template

    return AfterValidator(check)


_Template = Annotated[str, Field(max_length=MAX_TEMPLATE_CHARS)]


class Templates(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    memory_template: Annotated[_Template, _allow("memory")]
    prompt_template: Annotated[_Template, _allow("prompt")]
    bot_template: Annotated[_Template, _allow("message")]
    user_template: Annotated[_Template, _allow("message")]
    response_template: Annotated[_Template, _allow()]
    truncate_by_message: bool = False

    def overused(self) -> Iterator[tuple[str, str]]:
        """Yield each (template, placeholder) repeated so often that a chat could be too long to tokenize."""
        for template, text in self.model_dump(exclude={"truncate_by_message"}).items():
            each_message = template in ("bot_template", "user_template")
            for name, count in Counter(name for _, name, _, _ in string.Formatter().parse(text)).items():
                if name and count > MAX_REPEATS and (each_message or name in ("memory", "prompt")):
                    yield template, name

    def markers(self) -> set[str]:
        """Return the texts in the templates that look like special tokens, such as `<|im_end|>`."""
        return {
            found for _, text in self if isinstance(text, str) for found in re.findall(r"<\|\w+\|>", text)
        }


Formatter = Templates | Literal["chat_template"]

PYGMALION = Templates(
    memory_template="{bot_name}'s Persona: {memory}\n####\n",
    prompt_template="{prompt}\n<START>\n",
    bot_template="{bot_name}: {message}\n",
    user_template="{user_name}: {message}\n",
    response_template="{bot_name}:",
    truncate_by_message=True,
)
VICUNA = Templates(
    memory_template="### Instruction:\n{memory}\n",
    prompt_template="### Input:\n{prompt}\n",
    bot_template="{bot_name}: {message}\n",
    user_template="{user_name}: {message}\n",
    response_template="### Response:\n{bot_name}:",
    truncate_by_message=True,
)
CHATML = Templates(
    memory_template="<|im_start|>system\n{memory}<|im_end|>\n",
    prompt_template="<|im_start|>user\n{prompt}<|im_end|>\n",
    bot_template="<|im_start|>assistant\n{bot_name}: {message}<|im_end|>\n",
    user_template="<|im_start|>user\n{user_name}: {message}<|im_end|>\n",
    response_template="<|im_start|>assistant\n{bot_name}:",
    truncate_by_message=True,
)
STOCK: dict[str, Formatter] = {
    "pygmalion": PYGMALION,
    "vicuna": VICUNA,
    "chatml": CHATML,
    CHAT_TEMPLATE: CHAT_TEMPLATE,
}


def stock_formatter(name: str) -> Formatter:
    """Look a formatter up by name, in any case, with or without Chaiverse's "Formatter" suffix."""
    key = re.sub(r"[ -]", "_", name.strip().lower()).removesuffix("formatter").strip("_")
    if key not in STOCK:
        raise ValueError(f"must be five templates or one of {', '.join(STOCK)}")
    return STOCK[key]


def stock_name(formatter: Formatter | None) -> str | None:
    """Return the name of a stock formatter, or None for any other."""
    return next((name for name, stock in STOCK.items() if stock == formatter), None)
