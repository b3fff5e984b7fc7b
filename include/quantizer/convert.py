"""From a source to a finished checkpoint."""

import json
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from quantizer.adapters import read_model, with_base
from quantizer.checkpoint import CONFIG, INDEX, Checkpoint
from quantizer.downloads import release
from quantizer.errors import UnusableModel
from quantizer.fidelity import KL_LIMITS, Fidelity
from quantizer.matching import require_match
from quantizer.plan import Plan, plan_for
from quantizer.schemes import SchemeName
from quantizer.shards import write_shards
from quantizer.sources import Folder, Source, open_source
from quantizer.templates import template_files
from quantizer.weights import check_finite

Progress = Callable[[int, int], None]  # Input bytes done, and in all.


@dataclass(frozen=True)
class Report:
    scheme: SchemeName
    group_size: int | None
    bytes_in: int
    bytes_out: int
    seconds: float
    unquantized: dict[str, str]  # Tensor name to reason.
    fidelity: Fidelity | None = None  # Its time is not among `seconds`.

    def __str__(self) -> str:
        groups = f", groups of {self.group_size}" if self.group_size else ""
        kept = [f"  {count} unquantized: {why}" for why, count in Counter(self.unquantized.values()).items()]
        sizes = f"{self.bytes_in / 1e6:,.1f} MB to {self.bytes_out / 1e6:,.1f} MB"
        verified = [f"Verified in {self.fidelity.seconds:.1f} s: {self.fidelity}"] if self.fidelity else []
        return "\n".join([f"{sizes} ({self.scheme}{groups}) in {self.seconds:.1f} s", *kept, *verified])


def write_weights(
    checkpoint: Checkpoint,
    plan: Plan,
    folder: Path,
    device: str = "cpu",
    progress: Progress | None = None,
    *,
    skip: Collection[str] = (),
) -> Generator[Path, None, None]:
    """Write the shards, their index and the config. The caller may take each file away as it is yielded.

    The shards named in `skip` are not made, and what only they need is not fetched.
    """
    rest = replace(plan, shards={name: shard for name, shard in plan.shards.items() if name not in skip})
    total = checkpoint.nbytes
    done = total - sum(conversion.source.nbytes for shard in rest.shards.values() for conversion in shard)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    yield from write_shards(checkpoint.source, rest, folder, device, advance)
    for name, document in ((INDEX, plan.index), (CONFIG, plan.config)):
        (folder / name).write_text(json.dumps(document, indent=2) + "\n")
        yield folder / name


def quantize(
    model: str,
    out: Path,
    scheme: SchemeName,
    *,
    revision: str | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    verify: bool = False,
) -> Report:
    """Quantize a folder, an S3 prefix or a repo into `out`, which appears whole or not at all.

    With `verify`, it raises `Unfaithful` if the result is too far from the original.
    """
    started = time.monotonic()
    out = out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UnusableModel(f"{out} already exists.", "Name a new or empty folder.")
    checkpoint = read_model(with_base(_open(model, revision), _open))
    require_match(checkpoint)
    plan = plan_for(checkpoint, scheme)
    if not (plan and plan.scheme):
        scheme = "none"

    fidelity, templates = None, template_files(checkpoint.source)
    with _staging(out) as folder:
        if plan:
            list(write_weights(checkpoint, plan, folder, device, progress))
        for file in checkpoint.companion_files if plan else checkpoint.files:
            shutil.copyfile(checkpoint.source.fetch(file), folder / file)
            release(checkpoint.source, file)
        for file, content in templates.items():
            (folder / file).write_bytes(content)
        if not plan:
            check_finite(Folder(folder), checkpoint.tensors)
        seconds = time.monotonic() - started
        if verify and scheme != "none":
            from quantizer.verification import compare  # It imports torch and transformers.

            fidelity = compare(checkpoint, str(folder), KL_LIMITS[scheme], device)
            if excess := fidelity.excess(scheme):
                raise excess

    unquantized = plan.unquantized if plan else {tensor.name: "as asked" for tensor in checkpoint.tensors}
    if method := checkpoint.quantized_with:
        unquantized = dict.fromkeys(unquantized, f"the model is already quantized, with {method}")
    return Report(
        scheme=scheme,
        group_size=plan.group_size if plan else None,
        bytes_in=checkpoint.nbytes,
        bytes_out=plan.index["metadata"]["total_size"] if plan else checkpoint.nbytes,
        seconds=seconds,
        unquantized=unquantized,
        fidelity=fidelity,
    )


def _open(model: str, revision: str | None) -> Source:
    is_folder = Path(model).exists() or model.startswith(".")
    return open_source(str(Path(model).resolve()) if is_folder else model, revision)


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """A folder whose files move into `out` on success. `out` is never replaced: it may be a mount point."""
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=out, prefix=".unfinished-") as scratch:
            yield Path(scratch)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == CONFIG):
                file.rename(out / file.name)
    except BaseException:
        if is_new:
            shutil.rmtree(out)
        raise
