"""How much each extra installs, at the versions here: the files of its wheels, without bytecode."""

from importlib.metadata import distribution
from pathlib import Path
from runpy import run_path

EXTRAS = ("", "web", "quantize", "stages", "serving", "airflow", "cluster", "local")


def size_of(name: str) -> int:
    return sum(file.size or 0 for file in distribution(name).files or [])


def main() -> None:
    needs_of = run_path(str(Path(__file__).parents[1] / "deploy/pin_requirements.py"))["needs_of"]
    for extra in EXTRAS:
        sizes = {name: size_of(name) for name in needs_of(distribution("paddock"), extra)}
        largest = ", ".join(
            f"{name} {sizes[name] / 1e6:.0f}" for name in sorted(sizes, key=lambda name: -sizes[name])[:5]
        )
        print(
            f"{extra or 'none':<8}{len(sizes):>4} packages {sum(sizes.values()) / 1e6:>6,.0f} MB   {largest}"
        )


if __name__ == "__main__":
    main()
