import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock.errors import Refusal
from paddock.formats import text
from paddock.formats.rows import read_csv, read_objects
from tests.fuzz.spoiling import spoiled

ROW = {"a": 'é "x"\n😀', "b": [True, None, -1.5e-9]}
SCRAPS = st.sampled_from([*'\n\r",;{}[]\\#/ \0\ufeff', "\r\n", ""])
READERS = {
    f"// Ours\r\n{json.dumps([ROW, ROW], indent=1)}\n{json.dumps(ROW)}": read_objects,
    'Title\r\na,b\r\n"é\r\n""x""",1\r\n\r\n😀,2\r\n': lambda pieces: read_csv(
        pieces, lambda keys: "a" in keys
    ),
}


@pytest.mark.parametrize("good", READERS, ids=["json", "csv"])
@settings(max_examples=300)
@given(data=st.data(), size=st.integers(4, 24), encoding=st.sampled_from(["utf-8-sig", "utf-16"]))
def test_where_a_file_is_cut_into_blocks_changes_neither_its_rows_nor_its_refusal(good, data, size, encoding):
    saved = data.draw(spoiled(good, SCRAPS)).lstrip("\ufeff").encode(encoding)

    def read(block_bytes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(text, "BLOCK_BYTES", block_bytes)
            try:
                return list(READERS[good](text.read_blocks(lambda: io.BytesIO(saved))))
            except Refusal as refusal:
                return str(refusal)

    assert read(size) == read(len(saved) + 4)
