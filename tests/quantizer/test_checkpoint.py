import json
import struct
from contextlib import suppress

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

from quantizer.checkpoint import INDEX, Checkpoint
from quantizer.errors import UnusableModel
from quantizer.sources import Folder
from quantizer.tensorfile import read_header
from tests.tiny_models import edit_json, edit_weights, save_chat_model


def test_headers_give_what_safetensors_reads(tiny):
    checkpoint, loaded = Checkpoint.read(Folder(tiny)), load_file(tiny / "model.safetensors")
    assert {tensor.name: tensor.shape for tensor in checkpoint.tensors} == {
        name: tuple(tensor.shape) for name, tensor in loaded.items()
    }
    assert checkpoint.parameters == sum(tensor.numel() for tensor in loaded.values())


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("adapter_config.json", "only a LoRA adapter"),
        ("model.Q4_K_M.gguf", "only GGUF"),
        ("README.md", "no weights"),
    ],
)
def test_a_folder_without_safetensors_is_told_what_it_has(tmp_path, file, cause):
    (tmp_path / file).write_text("{}")
    with pytest.raises(UnusableModel, match=cause):
        Checkpoint.read(Folder(tmp_path))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"extra.weight": "model-00009-of-00009.safetensors"}, "missing shard"),
        ({"extra.weight": "../outside.safetensors"}, "missing shard"),
        ({"extra.weight": None}, "does not map"),
    ],
)
def test_an_index_may_name_only_the_folders_own_files(tmp_path, entry, cause):
    folder = save_chat_model(tmp_path / "in", shard_size="100KB")
    (tmp_path / "outside.safetensors").write_bytes(next(folder.glob("*.safetensors")).read_bytes())
    edit_json(folder / INDEX, weight_map=json.loads((folder / INDEX).read_text())["weight_map"] | entry)
    with pytest.raises(UnusableModel, match=cause):
        Checkpoint.read(Folder(folder))


def test_an_index_that_names_a_missing_tensor_is_refused(tmp_path):
    folder = save_chat_model(tmp_path, shard_size="100KB")
    index = json.loads((folder / INDEX).read_text())["weight_map"]
    edit_json(folder / INDEX, weight_map=index | {"ghost.weight": index["lm_head.weight"]})
    with pytest.raises(UnusableModel, match=r"ghost\.weight"):
        Checkpoint.read(Folder(folder))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    ],
)
def test_a_damaged_file_is_refused(copy, spoil, cause):
    file = copy / "model.safetensors"
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(UnusableModel, match=cause):
        Checkpoint.read(Folder(copy))


def test_a_folders_version_follows_its_files(copy):
    before = Folder(copy).version
    assert Folder(copy).version == before
    edit_json(copy / "config.json", rms_norm_eps=0.5)
    assert Folder(copy).version != before


ANY = st.recursive(st.none() | st.integers(-1, 9) | st.sampled_from(["F32", "x"]), st.lists, max_leaves=4)


@given(
    st.dictionaries(
        st.just("w"), ANY | st.dictionaries(st.sampled_from(["dtype", "shape", "data_offsets"]), ANY)
    )
)
def test_any_header_is_read_or_refused(header):
    text = json.dumps(header).encode()
    data = struct.pack("<Q", len(text)) + text
    with suppress(UnusableModel):
        assert len(read_header("f", lambda offset, length: data[offset : offset + length])) == len(header)


def test_a_stored_attention_mask_is_not_counted_as_parameters(tiny, copy):
    edit_weights(copy, lambda weights: weights.update({"h.0.attn.bias": torch.ones(1, 1, 8, 8)}))
    assert Checkpoint.read(Folder(copy)).parameters == Checkpoint.read(Folder(tiny)).parameters
