"""A submission's id and its service's name."""

import hashlib
import re
from dataclasses import dataclass

# With "-v9999-profiler", a service's name stays within KServe's 48 characters.
_MAX_STEM = 29
_HASH_DIGITS = 5


@dataclass(frozen=True)
class Names:
    stem: str

    @classmethod
    def of(cls, location: str) -> "Names":
        """Name a repo, or a folder after its last two parts."""
        location = location.lower()
        stem = re.sub(r"[^a-z0-9]+", "-", "/".join(location.split("/")[-2:])).strip("-") or "unnamed"
        if len(stem) > _MAX_STEM:
            digits = int(hashlib.sha256(location.encode()).hexdigest(), 16) % 10**_HASH_DIGITS
            stem = f"{stem[: _MAX_STEM - _HASH_DIGITS - 1].rstrip('-')}_{digits:0{_HASH_DIGITS}}"
        return cls(stem)

    @property
    def family(self) -> str:
        """What versions are counted by. Stems that differ may share it, so services never share a name."""
        name = self.stem.replace("_", "-")
        return name if name[0].isalpha() else f"m-{name}"

    def submission_id(self, version: int) -> str:
        return f"{self.stem}_v{version}"

    def service_name(self, version: int) -> str:
        return f"{self.family}-v{version}"
