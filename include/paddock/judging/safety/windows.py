"""Split a long text into overlapping windows that a classifier can read whole."""

import re
from collections.abc import Callable, Iterator


def windows(text: str, count_tokens: Callable[[str], int], most: int) -> Iterator[tuple[str, int]]:
    """Yield each window with its number of tokens, which is at most `most`.

    The cuts are placed by characters, since not every tokenizer can say where its tokens lie.
    """
    tokens = count_tokens(text)
    if tokens <= most or len(text) == 1:
        yield text, tokens
        return
    width = max(1, len(text) * most * 7 // (tokens * 8))
    last, word = len(text) - width, rf"\S{{0,{width // 10}}}"
    for start in (*range(0, last, max(1, width * 3 // 4)), last):
        window = text[start : start + width]
        # Half a word may read as another word. The next window has it whole.
        window = re.sub(rf"\A{word}\s", "", window) if start else window
        window = re.sub(rf"\s{word}\Z", "", window) if start < last else window
        yield from windows(window, count_tokens, most)
