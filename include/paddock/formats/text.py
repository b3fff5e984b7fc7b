"""Decode a file's bytes to text, in whichever Unicode encoding it was saved."""

import codecs
import io
import json
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import tee
from pathlib import Path
from typing import BinaryIO

from paddock.errors import Refusal

Opener = Callable[[], AbstractContextManager[BinaryIO]]

BLOCK_BYTES = 2**18

_STREAM = re.compile(r"-|/dev/stdin|/dev/fd/\d+")  # Two readers of one of these may share a position.
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")


def file_at(path: Path) -> Opener:
    """Return a function that opens the file, or standard input for `-`."""
    return lambda: nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def read_whole(opener: Opener, max_bytes: int) -> str:
    """Read the whole file as text, with line endings normalized."""
    return re.sub(r"\r\n?", "\n", "".join(read_blocks(opener, max_bytes)))


def read_twice(path: Path, max_piped_bytes: int) -> tuple[Iterator[str], Iterator[str]]:
    """Return two readers of one text.

    A pipe has a size limit, since memory holds whatever only one of the two has read.
    """
    with suppress(OSError):  # The reader reports it.
        if not _STREAM.fullmatch(str(path)) and path.is_file():
            return read_blocks(file_at(path)), read_blocks(file_at(path))
    advice = " That limit is for pipes and standard input: save it as a file, and name the file."
    first, second = tee(read_blocks(file_at(path), max_piped_bytes, advice))
    return first, second


def read_blocks(opener: Opener, max_bytes: int | None = None, advice: str = "") -> Iterator[str]:
    """Yield the text a block at a time, with its line endings as they are. No block ends inside a \\r\\n."""
    try:
        with opener() as stream:
            data, size, line = stream.read(BLOCK_BYTES), 0, 1
            if data.startswith(_NOT_TEXT):
                raise Refusal("it is a workbook, an archive or Parquet; save it as text.")
            encoding = json.detect_encoding(data)
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)
            text = decoder.decode(data).lstrip("\ufeff")
            while data:
                size += len(data)
                if max_bytes is not None and size > max_bytes:
                    raise Refusal(f"it is larger than the limit of {_amount(max_bytes)}.{advice}")
                yield text
                line += text.count("\n")
                data = stream.read(BLOCK_BYTES)
                text = decoder.decode(data, final=not data)
            yield text
    except OSError as error:
        raise Refusal(f"{error.strerror or error}.") from None
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":
            raise Refusal("it is not text, or is cut short; save it as UTF-8.") from None
        line += error.object.count(b"\n", 0, error.start)
        raise Refusal(f"line {line} is not UTF-8 text; save the file as UTF-8.") from None


def pieces_of(text: str) -> Iterator[str]:
    """Split the text into blocks of `BLOCK_BYTES`."""
    return (text[start : start + BLOCK_BYTES] for start in range(0, len(text), BLOCK_BYTES))


def folded(name: str) -> str:
    """Normalize a name's case, spaces and Unicode form, so that names which look alike compare equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _amount(size: int) -> str:
    return f"{size // 2**20} MiB" if size % 2**20 == 0 else f"{size // 1024} KiB"
