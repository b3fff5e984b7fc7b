"""Cut a generation at its first stopping word, and remove its special tokens."""

from paddock.serving.front.guard import any_of


class Cutter:
    def __init__(self, stopping_words: list[str], special_tokens: list[str]) -> None:
        self._stopping_word = any_of(stopping_words)
        self._special_token = any_of(special_tokens)
        words = stopping_words + special_tokens
        self._beginnings = {word[:length] for word in words for length in range(1, len(word))}
        self._longest = max(map(len, words), default=0)

    def cut(self, text: str) -> str:
        # Stopping words first, since one may be a special token. U+FFFD is a character cut in two.
        text = self._stopping_word.split(text, maxsplit=1)[0]
        return self._special_token.sub("", text).rstrip("\ufffd").strip()

    def settled(self, text: str) -> str:
        """Return the part of an unfinished text that no later token can change."""
        text = self._stopping_word.split(text, maxsplit=1)[0].rstrip("\ufffd")
        while held := next((n for n in range(self._longest, 0, -1) if text[-n:] in self._beginnings), 0):
            text = text[:-held]
        return self.cut(text)
