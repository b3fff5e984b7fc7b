import json

import pytest
from jinja2 import TemplateError
from transformers import AutoTokenizer, ProcessorMixin

from quantizer.adapters import with_base
from quantizer.convert import quantize
from quantizer.errors import UnusableModel
from quantizer.sources import Folder
from quantizer.templates import template_files
from quantizer.tokenizer import fetch_tokenizer
from tests.tiny_models import edit_json, make_tokenizer, save_adapter, save_family

CHAT = [{"role": "user", "content": "Hello"}]


def put(folder, place, text):
    """Store a template that renders as `text`, in one of the places where transformers looks."""
    if place.endswith(".jinja"):
        (folder / place).parent.mkdir(exist_ok=True)
        (folder / place).write_text(text)
        return
    if place == "list":
        place = "tokenizer_config.json"
        text = [{"name": "tool_use", "template": "tools"}, {"name": "default", "template": text}]
    if not (folder / place).exists():
        (folder / place).write_text("{}")
    edit_json(folder / place, chat_template=text)


def rendered(folder):
    """Return what the template makes of a chat, which must be the same before and after building."""
    quantize(str(folder), out := folder.parent / "out", "none")
    tokenizers = fetch_tokenizer(with_base(Folder(folder))), AutoTokenizer.from_pretrained(out)
    (text,) = {each.apply_chat_template(CHAT, tokenize=False) for each in tokenizers}
    return text


PLACES = [
    "additional_chat_templates/default.jinja",
    "chat_template.jinja",
    "tokenizer_config.json",
    "list",
    "processor_config.json",
    "chat_template.json",
]


@pytest.fixture(scope="module")
def adapter_files(tiny, tmp_path_factory):
    save_adapter(folder := tmp_path_factory.mktemp("adapter"), tiny)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def adapter(adapter_files, copy, tmp_path):
    (folder := tmp_path / "adapter").mkdir()
    for name, content in adapter_files.items():
        (folder / name).write_bytes(content)
    edit_json(folder / "adapter_config.json", base_model_name_or_path=str(copy))
    return folder


@pytest.mark.parametrize("first", range(len(PLACES)), ids=PLACES)
def test_each_place_is_read_and_comes_before_the_later_ones(copy, first):
    (copy / "chat_template.jinja").unlink()
    for place in reversed(PLACES[first:]):
        put(copy, place, place)
    assert rendered(copy) == PLACES[first]
    if first < 4:
        assert AutoTokenizer.from_pretrained(copy).get_chat_template() == PLACES[first]


@pytest.mark.parametrize("place", PLACES)
def test_an_adapters_template_comes_before_its_bases(adapter, place):
    make_tokenizer(chat_template=None).save_pretrained(adapter)
    put(adapter, place, "the adapter's")
    assert rendered(adapter) == "the adapter's"


def test_an_adapter_whose_tokenizer_has_no_template_takes_its_bases(adapter, copy):
    make_tokenizer(chat_template=None).save_pretrained(adapter)
    (copy / "chat_template.jinja").unlink()
    put(copy, "tokenizer_config.json", "the base's")
    assert rendered(adapter) == "the base's"


def test_a_multimodal_model_takes_its_processors_template_unless_an_adapter_has_one(tmp_path):
    base = save_family(tmp_path / "base" / "model", "gemma3")
    put(base, "chat_template.json", "the processor's")
    assert rendered(base) == ProcessorMixin.get_processor_dict(base)[0]["chat_template"] == "the processor's"

    save_adapter(adapter := tmp_path / "adapter", base, target_modules=["q_proj"])
    put(adapter, "chat_template.jinja", "the adapter's")
    assert rendered(adapter) == "the adapter's"
    assert ProcessorMixin.get_processor_dict(tmp_path / "out")[0]["chat_template"] == "the adapter's"


def test_named_templates_without_a_default_are_not_taken_for_none(copy):
    (copy / "chat_template.jinja").unlink()
    put(copy, 'additional_chat_templates/tool"}}use.jinja', "tools")
    with pytest.raises(TemplateError, match=r'templates \(tool"}}use\) is named default'):
        rendered(copy)


def test_a_template_that_the_tokenizer_finds_needs_no_file(copy):
    put(copy, "additional_chat_templates/tool_use.jinja", "tools")
    put(copy, "chat_template.json", "the processor's")
    assert template_files(Folder(copy)) == {}


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("chat_template.jinja", "é".encode("utf-16"), "not UTF-8"),
        ("chat_template.jinja", bytes(2**20 + 1), "over the limit"),
        ("chat_template.json", json.dumps({"chat_template": [1]}).encode(), "nor a list of named templates"),
    ],
    ids=["encoding", "size", "shape"],
)
def test_a_template_that_cannot_be_read_is_named(copy, file, content, cause):
    (copy / file).write_bytes(content)
    with pytest.raises(UnusableModel, match=cause):
        template_files(Folder(copy))
