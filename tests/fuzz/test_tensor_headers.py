import json
import struct

import numpy as np
import pytest
import safetensors
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

from quantizer.errors import UnusableModel
from quantizer.tensorfile import MAX_HEADER_BYTES, read_header
from tests.fuzz.spoiling import JSON, spoiled

GOOD = save({"a": np.arange(6, dtype="f4").reshape(2, 3), "b": np.arange(4, dtype="i1")}, {"format": "pt"})
DATA_START = 8 + int.from_bytes(GOOD[:8], "little")
HEADER, DATA = GOOD[8:DATA_START], GOOD[DATA_START:]
SCRAPS = st.binary(max_size=2) | st.sampled_from(
    [b"0", b"4", b"-", b".0", b"true", b"[", b'"', b",1", b"e99"]
)
NUMBERS = st.lists(st.sampled_from([0, 1, 2, 3, 4, 6, 24, 28, -1, 2**64, True, 4.0]), max_size=3)


def with_header(header):
    return struct.pack("<Q", len(header)) + header + DATA


def check(file):
    """It is refused or read as the format's own library reads it, and what that accepts is accepted."""

    def read(offset, length):
        assert length <= MAX_HEADER_BYTES
        return file[offset : offset + length]

    try:
        theirs = {name: (each["shape"], bytes(each["data"])) for name, each in safetensors.deserialize(file)}
    except safetensors.SafetensorError:
        theirs = None
    try:
        tensors = read_header("model.safetensors", read)
    except UnusableModel:
        assert theirs is None
        return
    assert all(
        type(number) is int and number >= 0 for each in tensors for number in (each.offset, *each.shape)
    )
    if theirs is not None:
        assert {each.name: (list(each.shape), read(each.offset, each.nbytes)) for each in tensors} == theirs


@settings(max_examples=500)
@given(spoiled(GOOD, SCRAPS) | spoiled(HEADER, SCRAPS).map(with_header))
def test_a_spoiled_file_is_read_or_refused(file):
    check(file)


@settings(max_examples=300)
@given(key=st.sampled_from(["dtype", "shape", "data_offsets"]), value=NUMBERS | JSON)
@example(key="shape", value=[True, 4])
def test_any_value_in_an_entry_is_read_or_refused(key, value):
    header = json.loads(HEADER)
    header["b"][key] = value
    check(with_header(json.dumps(header).encode()))


@pytest.mark.parametrize(
    "file",
    [struct.pack("<Q", MAX_HEADER_BYTES + 1), with_header(b"[" * 100_000), with_header(b"9" * 100_000)],
    ids=["long", "deep", "a long number"],
)
def test_a_header_past_a_limit_is_refused(file):
    with pytest.raises(UnusableModel, match="not a safetensors file"):
        read_header("model.safetensors", lambda offset, length: file[offset : offset + length])
