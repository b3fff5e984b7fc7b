import re

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from paddock.contracts.conversation import Conversation
from paddock.serving.front.rendering import by_templates
from paddock.submission.formatter import Templates

PARTS = [*"{}!:.[]0r> \n\0é", "{{", "}}", "{message}", "{bot_name}", "{message", "{memory}", "__class__"]
EMPTY = {name: "" for name in Templates.model_fields if name.endswith("_template")}
# All that a template may hold in braces, said without Python's parser. An empty format spec changes nothing.
TOKEN = re.compile(r"\{\{|\}\}|\{(message|bot_name|user_name):?\}|[{}]")


@settings(max_examples=1000)
@given(
    template=st.lists(st.sampled_from(PARTS), max_size=6).map("".join),
    typed=st.sampled_from(["Hi", "{", "{bot_name}", "{0.__class__}", "\\1 %s"]),
)
def test_a_template_is_refused_or_does_nothing_but_fill_its_placeholders(template, typed):
    is_plain = not any(found[0] in ("{", "}") for found in TOKEN.finditer(template))
    try:
        templates = Templates(**EMPTY | {"user_template": template})
    except ValidationError:
        assert not is_plain
        return
    values = {"message": typed, "bot_name": "{message}", "user_name": "You"}
    chat = Conversation(bot_name=values["bot_name"]).then("You", typed)
    assert is_plain
    assert by_templates(chat, templates) == TOKEN.sub(
        lambda found: values.get(found[1], found[0][0]), template
    )
