"""Run the doctor's checks one by one, and collect their results."""

from collections.abc import Callable

from pydantic import BaseModel

from paddock.errors import Refusal, diagnose


class Finding(BaseModel):
    check: str
    ok: bool
    message: str
    advice: str | None = None
    is_warning: bool = False  # All works, but not as its owner may think.


class Findings:
    def __init__(self, announce: Callable[[Finding], None]) -> None:
        self.all: list[Finding] = []
        self._announce = announce

    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.all)

    def check(self, name: str, probe: Callable[[], str]) -> bool:
        """Run one check, record its finding, and return whether it passed.

        `probe` returns a message if all is well, and raises if not. Its error does not stop later checks.
        """
        try:
            finding = Finding(check=name, ok=True, message=probe())
        except Exception as error:
            diagnosis = diagnose(error)
            advice = None if isinstance(error, Refusal) else diagnosis.advice
            finding = Finding(check=name, ok=False, message=diagnosis.message, advice=advice)
        self.all.append(finding)
        self._announce(finding)
        return finding.ok

    def warn(self, name: str, message: str) -> None:
        self.all.append(finding := Finding(check=name, ok=True, message=message, is_warning=True))
        self._announce(finding)
