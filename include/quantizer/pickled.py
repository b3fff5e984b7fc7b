"""Where the tensors of a `pytorch_model.bin` are, so that it is read by range as safetensors are.

The file is a zip archive of a pickle and of raw, uncompressed buffers. Only the pickle goes through torch,
with `weights_only`, which runs no code.
"""

import io
import pickle
import zipfile
from collections.abc import Callable
from typing import Any

from quantizer.errors import UnusableModel
from quantizer.tensorfile import MAX_HEADER_BYTES, StoredTensor

_DTYPES = {
    "torch.bfloat16": "BF16",
    "torch.float16": "F16",
    "torch.float32": "F32",
    "torch.float64": "F64",
    "torch.bool": "BOOL",
    "torch.uint8": "U8",
    "torch.int8": "I8",
    "torch.int32": "I32",
    "torch.int64": "I64",
}
_RESAVE = "Save the model again as safetensors."


def read_pickled_header(file: str, read: Callable[[int, int], bytes], size: int) -> list[StoredTensor]:
    """List a file's tensors in stored order, given its size and a function that reads `(offset, length)`."""
    import torch

    if read(0, 2) != b"PK":
        raise UnusableModel(f"{file} is not an archive of torch 1.6 or later.", _RESAVE)
    try:
        with io.BufferedReader(_Ranges(read, size), 2**16) as stream:
            _require_plain(file, zipfile.ZipFile(stream))
            stream.seek(0)
            found = torch.load(stream, map_location="meta", weights_only=True)
    except pickle.UnpicklingError:
        raise UnusableModel(
            f"{file} holds objects other than tensors, which could run code.", _RESAVE
        ) from None
    except (zipfile.BadZipFile, RuntimeError, ValueError, KeyError, EOFError) as error:
        raise UnusableModel(f"{file} is cut short or damaged.", "Upload or copy it again.") from error
    if not (isinstance(found, dict) and all(isinstance(each, torch.Tensor) for each in found.values())):
        raise UnusableModel(f"{file} does not map names to tensors.", _RESAVE)
    tensors = [_stored(file, str(name), tensor) for name, tensor in found.items()]
    return sorted(tensors, key=lambda tensor: tensor.offset)


def _require_plain(file: str, archive: zipfile.ZipFile) -> None:
    for entry in archive.infolist():
        if entry.compress_type != zipfile.ZIP_STORED:
            raise UnusableModel(f"{file} was compressed after torch saved it.", _RESAVE)
        if entry.filename.endswith(".pkl") and entry.file_size > MAX_HEADER_BYTES:
            raise UnusableModel(f"The list of tensors in {file} is over {MAX_HEADER_BYTES:,} bytes.", _RESAVE)


def _stored(file: str, name: str, tensor: Any) -> StoredTensor:
    if str(tensor.dtype) not in _DTYPES or not tensor.is_contiguous():
        raise UnusableModel(f"{name} in {file} is not stored as plain rows of numbers.", _RESAVE)
    if (start := getattr(tensor.untyped_storage(), "_checkpoint_offset", None)) is None:
        raise UnusableModel(f"{name} in {file} has no data.", "Save the model with all its layers loaded.")
    offset = start + tensor.storage_offset() * tensor.element_size()
    return StoredTensor(name, _DTYPES[str(tensor.dtype)], tuple(tensor.shape), file, offset)


class _Ranges(io.RawIOBase):
    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size, self._position = read, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
