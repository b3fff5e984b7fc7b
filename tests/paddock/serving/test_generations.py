import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from paddock.serving.engines.generations import Detokenizer
from paddock.serving.front.cutting import Cutter
from tests.tiny_models import make_tokenizer


def with_byte_fallback():
    pieces = [*(f"<0x{byte:02X}>" for byte in range(256)), "O", "h", " "]
    core = Tokenizer(models.BPE({piece: at for at, piece in enumerate(pieces)}, [], byte_fallback=True))
    core.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Fuse()])
    return PreTrainedTokenizerFast(tokenizer_object=core)


@pytest.mark.parametrize("make", [with_byte_fallback, make_tokenizer])
def test_a_reply_that_is_cut_inside_a_character_loses_only_that_one(make):
    tokenizer, cutter, said = make(), Cutter([], []), "Oh 海風🌊é"
    prompt, reply = (tokenizer.encode(text, add_special_tokens=False) for text in ("港", said))
    texts = [Detokenizer(tokenizer, []).text(prompt, reply[:count]) for count in range(len(reply) + 1)]
    for shown in (cutter.cut, cutter.settled):
        growing = [shown(text) for text in texts]
        assert growing == sorted(growing, key=len)
        assert list(dict.fromkeys(growing))[-5:] == ["Oh", "Oh 海", "Oh 海風", "Oh 海風🌊", said]
