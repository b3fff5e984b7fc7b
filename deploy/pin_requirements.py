"""Print requirements.txt: all that the `cluster` extra brings, at the versions installed here."""

from importlib.metadata import Distribution, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HEADER = "# What an Airflow deployment needs beside Paddock itself. Made by `make requirements.txt`."


def needs_of(root: Distribution, *extras: str) -> set[str]:
    """The names of all that it brings with these extras, however indirectly."""
    own = canonicalize_name(root.name)
    seen: set[tuple[str, str]] = set()
    pending = [(own, {*extras})]
    while pending:
        name, wanted = pending.pop()
        for extra in {"", *wanted} - {extra for known, extra in seen if known == name}:
            seen.add((name, extra))
            for need in map(Requirement, (root if name == own else distribution(name)).requires or []):
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    pending.append((canonicalize_name(need.name), need.extras))
    return {name for name, _ in seen} - {own}


def pins(wanted: str = "paddock[cluster]") -> list[str]:
    requirement = Requirement(wanted)
    names = needs_of(distribution(requirement.name), *requirement.extras)
    return [f"{name}=={distribution(name).version}" for name in sorted(names)]


if __name__ == "__main__":
    print(HEADER, *pins(), sep="\n")
