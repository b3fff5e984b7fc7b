"""Print requirements.txt: all that the `cluster` extra brings, at the versions installed here."""

from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HEADER = "# What an Airflow deployment needs beside Paddock itself. Made by `make requirements.txt`."


def pins(wanted: str = "paddock[cluster]") -> list[str]:
    seen: set[tuple[str, str]] = set()
    pending = [Requirement(wanted)]
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras} - {extra for known, extra in seen if known == name}:
            seen.add((name, extra))
            needs = map(Requirement, distribution(name).requires or [])
            pending += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    return [
        f"{name}=={distribution(name).version}" for name in sorted({name for name, _ in seen} - {"paddock"})
    ]


if __name__ == "__main__":
    print(HEADER, *pins(), sep="\n")
