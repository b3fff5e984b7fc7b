"""What can go wrong, split by who can mend it."""


class _Explained(Exception):
    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause = cause
        self.advice = advice


class UnusableModel(_Explained):
    """The model, or what was asked of it, is at fault. Trying again will not help."""


class Unfaithful(_Explained):
    """A quantized model is too far from its original: by its scheme's doing, or because it is damaged."""


class HubUnavailable(Exception):
    """The Hugging Face Hub did not answer. Trying again may help."""


class S3Error(_Explained):
    """A request to S3 failed. `code` is the server's word for why, where it answered."""

    def __init__(self, cause: str, advice: str, *, code: str = "", transient: bool = False) -> None:
        super().__init__(cause, advice)
        self.code = code
        self.transient = transient
