"""A model's config and the list of its tensors, read from headers alone."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from typing import Any

from quantizer.errors import UnusableModel
from quantizer.sources import Source
from quantizer.tensorfile import StoredTensor, read_header

CONFIG = "config.json"
INDEX = "model.safetensors.index.json"
SINGLE_FILE = "model.safetensors"
MAX_JSON_BYTES = 64 * 2**20

# Masks and tables that older checkpoints store beside their parameters.
_BUFFERS = (".attn.bias", ".attention.bias", ".masked_bias", ".inv_freq")

# What an engine reads beside the weights. Code, pickles and a trainer's state are left behind.
COMPANIONS = (
    "added_tokens.json",
    "chat_template.j*",
    "generation_config.json",
    "merges.txt",
    "special_tokens_map.json",
    "tekken.json",
    "tokenizer*.json",
    "vocab.json",
    "vocab.txt",
    "*.model",
    "*.tiktoken",
    "LICENSE*",
    "NOTICE*",
)


@dataclass(frozen=True)
class Checkpoint:
    source: Source
    config: dict[str, Any]
    tensors: list[StoredTensor]  # By file, then in stored order.

    @classmethod
    def read(cls, source: Source) -> "Checkpoint":
        _require_safetensors(source)
        config = read_json(source, CONFIG)
        index = _read_index(source) if SINGLE_FILE not in source.files else {}
        files = sorted(set(index.values())) or [SINGLE_FILE]
        with ThreadPoolExecutor(8) as pool:
            headers = pool.map(partial(_read_tensors, source), files)
        tensors = [tensor for header in headers for tensor in header]
        if index:
            tensors = [tensor for tensor in tensors if index.get(tensor.name) == tensor.file]
        if missing := sorted(index.keys() - {tensor.name for tensor in tensors}):
            raise UnusableModel(
                f"{INDEX} names {len(missing)} tensor(s) that its shards lack, such as {missing[0]}.",
                "Save the model again.",
            )
        return cls(source, config, tensors)

    @property
    def weight_files(self) -> list[str]:
        """The files that hold the weights, with their index where there is one."""
        shards = sorted({tensor.file for tensor in self.tensors})
        return shards if SINGLE_FILE in self.source.files else [*shards, INDEX]

    @property
    def companion_files(self) -> list[str]:
        return companions(self.source)

    @property
    def files(self) -> list[str]:
        """All that an engine needs to load the model as it is."""
        return [CONFIG, *self.weight_files, *self.companion_files]

    @property
    def parameters(self) -> int:
        return sum(tensor.count for tensor in self.tensors if not tensor.name.endswith(_BUFFERS))

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors)


def companions(source: Source) -> list[str]:
    return sorted(file for file in source.files if any(fnmatch(file, pattern) for pattern in COMPANIONS))


def read_json(source: Source, file: str) -> dict[str, Any]:
    if file not in source.files:
        raise UnusableModel(f"{source.name} has no {file}.", "Save the model with save_pretrained().")
    try:
        with source.fetch(file).open("rb") as stream:
            document = json.loads(stream.read(MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise UnusableModel(f"{file} is not valid JSON: {error}.", "Save the model again.") from error
    if not isinstance(document, dict):
        raise UnusableModel(f"{file} is not a JSON object.", "Save the model again.")
    return document


def _require_safetensors(source: Source) -> None:
    if source.files & {SINGLE_FILE, INDEX}:
        return
    if "adapter_config.json" in source.files:
        raise UnusableModel(
            f"{source.name} holds only a LoRA adapter.",
            "Merge it into its base model (PEFT's merge_and_unload) and use the result.",
        )
    if any(file.endswith(".gguf") for file in source.files):
        raise UnusableModel(
            f"{source.name} holds only GGUF files.", "Use the safetensors repo they were made from."
        )
    if any(fnmatch(file, "pytorch_model*.bin") for file in source.files):
        raise UnusableModel(
            f"{source.name} holds only pickled .bin weights.", "Save the model again as safetensors."
        )
    raise UnusableModel(
        f"{source.name} holds no weights: it has neither {SINGLE_FILE} nor {INDEX}.",
        "Name the repo or folder that save_pretrained() wrote.",
    )


def _read_index(source: Source) -> dict[str, str]:
    index = read_json(source, INDEX).get("weight_map")
    if not (index and isinstance(index, dict) and all(isinstance(file, str) for file in index.values())):
        raise UnusableModel(f"{INDEX} does not map tensors to files.", "Save the model again.")
    # Only listed names are ever opened, so an index cannot point outside its folder.
    if missing := sorted(set(index.values()) - source.files):
        raise UnusableModel(
            f"{INDEX} names {len(missing)} missing shard(s), such as {missing[0]}.",
            "Finish uploading or copying the model.",
        )
    return index


def _read_tensors(source: Source, file: str) -> list[StoredTensor]:
    tensors = read_header(file, partial(source.read, file))
    if not tensors:
        raise UnusableModel(f"{file} holds no tensors.", "Save the model again.")
    if not source.read(file, max(tensor.offset + tensor.nbytes for tensor in tensors) - 1, 1):
        raise UnusableModel(f"{file} is cut short.", "Upload or copy it again.")
    return tensors
