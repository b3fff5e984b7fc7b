"""`python -m paddock.store.download URI FOLDER [URI FOLDER ...]`: fetch a service's files into its pod."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from paddock.errors import Failure, diagnose, is_expected
from paddock.store import Store, open_store

FILES_AT_ONCE = 8
BLOCK_BYTES = 2**20


def download(place: Store, folder: Path) -> int:
    """Copy every object under the place into the folder, and return how many there were."""
    if not (files := list(_walk(place, folder))):
        raise Failure("platform", f"There are no files at {place.uri}.", "Check the store, then resubmit.")
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        return len(list(pool.map(lambda each: _copy(*each), files)))


def _walk(place: Store, folder: Path) -> Iterator[tuple[Store, Path]]:
    yield from ((place, folder / name) for name in place.sizes())
    for name in place.folders():
        yield from _walk(place.at(name), folder / name)


def _copy(place: Store, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with place.open(file.name) as source, file.open("wb") as target:
        shutil.copyfileobj(source, target, BLOCK_BYTES)


def main(arguments: list[str]) -> None:
    try:
        for uri, folder in zip(arguments[::2], arguments[1::2], strict=True):
            print(f"Copied {download(open_store(uri), Path(folder))} files from {uri}")
    except Exception as error:
        if not is_expected(error):
            raise
        sys.exit(str(diagnose(error)))


if __name__ == "__main__":
    main(sys.argv[1:])
