import json
import os

import pytest
import torch
from safetensors.torch import load_file

from quantizer.checkpoint import Checkpoint
from quantizer.convert import quantize
from quantizer.errors import UnusableModel
from quantizer.sources import Folder
from tests.tiny_models import pickle_weights, save_chat_model

BIN = "pytorch_model.bin"


@pytest.mark.parametrize("scheme", ["int4", "none"])
def test_pickled_weights_give_what_safetensors_do(tmp_path, scheme):
    source = save_chat_model(tmp_path / "in", tie_word_embeddings=True)
    quantize(str(source), tmp_path / "expected", scheme)
    pickle_weights(source, lambda weights: weights | {"lm_head.weight": weights["model.embed_tokens.weight"]})
    quantize(str(source), tmp_path / "found", scheme)
    expected, found = (load_file(*(tmp_path / name).glob("*.safetensors")) for name in ("expected", "found"))
    assert found.keys() == expected.keys()
    assert all(torch.equal(found[name], expected[name]) for name in found)
    assert not list((tmp_path / "found").glob("*.bin"))


def test_shards_and_views_of_one_buffer_are_read(copy, tmp_path):
    weights = {name: each.clone() for name, each in load_file(copy / "model.safetensors").items()}
    (copy / "model.safetensors").unlink()
    flat = torch.cat([each.flatten() for each in weights.values()]).split(
        [w.numel() for w in weights.values()]
    )
    views = [(name, view.view_as(weights[name])) for name, view in zip(weights, flat, strict=True)]
    shards = {"a.bin": dict(views[::2]), "b.bin": dict(views[1::2])}
    for file, shard in shards.items():
        torch.save(shard, copy / file)
    index = {name: file for file, shard in shards.items() for name in shard}
    (copy / f"{BIN}.index.json").write_text(json.dumps({"weight_map": index}))
    quantize(str(copy), tmp_path / "out", "none")
    found = load_file(*(tmp_path / "out").glob("*.safetensors"))
    assert all(torch.equal(found[name], weights[name]) for name in weights)


def test_a_pickle_runs_no_code(copy, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pickle_weights(copy, lambda weights: weights | {"extra": MakesAFolder()})
    with pytest.raises(UnusableModel, match="objects other than tensors"):
        Checkpoint.read(Folder(copy))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), "cut short"),
        (lambda file: torch.save({"state_dict": {}}, file), "does not map names to tensors"),
        (lambda file: torch.save({"w": torch.ones(2, device="meta")}, file), "has no data"),
        (lambda file: torch.save({"w": torch.ones(2, 3).T}, file), "not stored as plain rows"),
        (lambda file: torch.save({}, file, _use_new_zipfile_serialization=False), "torch 1.6 or later"),
    ],
)
def test_what_cannot_be_read_by_range_is_refused(copy, save, cause):
    pickle_weights(copy)
    save(copy / BIN)
    with pytest.raises(UnusableModel, match=cause):
        Checkpoint.read(Folder(copy))
