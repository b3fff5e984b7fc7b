import json

import pytest

from quantizer.errors import UnusableModel
from quantizer.tokenizer import load_tokenizer
from tests.tiny_models import edit_json


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("tokenizer_config.json", {"vocab": "../private.txt"}),
        ("tokenizer_config.json", {"init_inputs": ["../private.txt"]}),
        ("tokenizer_config.json", {"fast_tokenizer_files": ["../other/tokenizer.4.0.json"]}),
        ("special_tokens_map.json", {"vocab_file": "../private.txt"}),
    ],
)
def test_a_tokenizer_may_not_name_a_file_outside_its_folder(tmp_path, file, settings):
    (tmp_path / file).write_text(json.dumps({"tokenizer_class": "BertTokenizer"} | settings))
    with pytest.raises(UnusableModel, match=f"names a file in {next(iter(settings))}"):
        load_tokenizer(tmp_path)


def test_paths_that_an_old_release_saved_are_not_followed(tiny, copy, tmp_path):
    (outside := tmp_path / "private.txt").write_text("not a tokenizer")
    keys = ("tokenizer_file", "vocab_file", "merges_file", "gguf_file", "special_tokens_map_file")
    edit_json(copy / "tokenizer_config.json", **dict.fromkeys(keys, str(outside)))
    assert load_tokenizer(copy).encode("Hello there") == load_tokenizer(tiny).encode("Hello there")
