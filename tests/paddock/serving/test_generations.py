import random

import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from paddock.serving.engines.generations import Detokenizer
from tests.tiny_models import make_tokenizer


def sentencepiece():
    pieces = ["<unk>", "▁", "▁a", "b", "▁é", "\n", *(f"<0x{byte:02X}>" for byte in range(256))]
    tokenizer = Tokenizer(models.WordLevel({piece: at for at, piece in enumerate(pieces)}, unk_token="<unk>"))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)]
    tokenizer.decoder = decoders.Sequence(steps)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_reply_reads_as_if_it_were_decoded_whole(seed):
    draw = random.Random(seed)
    words = [[1], [2], [3], [4], [5], *([6 + byte for byte in each.encode()] for each in "猫🐈")]
    for tokenizer, reply in (
        (make_tokenizer(), draw.choices(range(800), k=900)),  # With many broken characters.
        (sentencepiece(), [token for word in draw.choices(words, k=500) for token in word]),
    ):
        whole = tokenizer.decode([3, *reply]).removeprefix(tokenizer.decode([3]))
        assert Detokenizer(tokenizer, []).text([3], reply) == whole


def test_a_stream_decodes_no_more_for_a_token_as_its_reply_grows(monkeypatch):
    tokenizer, decoded = sentencepiece(), []
    detokenizer, decode = Detokenizer(tokenizer, []), tokenizer.decode
    monkeypatch.setattr(
        tokenizer, "decode", lambda ids, **options: decoded.extend(ids) or decode(ids, **options)
    )
    reply = random.Random(0).choices([2, 3, 4], k=4000)
    detokenizer.text([3], reply[:-1])
    decoded.clear()
    detokenizer.text([3], reply)
    assert 0 < len(decoded) < 200
