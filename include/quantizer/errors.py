"""What can go wrong, split by who can mend it."""


class UnusableModel(Exception):
    """The model, or what was asked of it, is at fault. Trying again will not help."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause = cause
        self.advice = advice


class HubUnavailable(Exception):
    """The Hugging Face Hub did not answer. Trying again may help."""
