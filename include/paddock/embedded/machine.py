"""Check that this machine has the packages, memory and ports that the embedded installation needs."""

from importlib.util import find_spec

from paddock.errors import Failure, Refusal, how_to_install
from paddock.services.local import free_port, is_port_free
from paddock.system import memory

AIRFLOW_BYTES = 2**30
SMALL_SERVICE_BYTES = 3 * 2**29  # A model of 135M parameters, with a small reward model.

_TO_SERVE = ("torch", "transformers", "numba", "compressed_tensors", "prometheus_client")
_FREE_MEMORY = "Close other programs, or give the machine or its container more."


def require_airflow() -> None:
    if not find_spec("airflow"):
        raise Failure("platform", "Airflow is not installed.", how_to_install("local"))


def require_room(port: int) -> None:
    if not is_port_free(port):
        raise Refusal(f"Port {port} is in use. Choose another with --port.")
    if (free := memory.available()) < AIRFLOW_BYTES:
        message = f"Airflow needs {_gib(AIRFLOW_BYTES)} of memory, and {_gib(free)} is available."
        raise Failure("platform", message, _FREE_MEMORY)


def spare_port(taken: int) -> int:
    """Return a free port other than `taken`.

    It is below the range of outgoing connections, so that none of them takes it before it is used.
    """
    return free_port({taken}, range(26_000, 28_000))


def shortfalls() -> list[str]:
    """List the problems that would let Airflow start but keep any model from being served."""
    found = []
    if absent := [package for package in _TO_SERVE if not find_spec(package)]:
        found.append(f"No model can be served without {', '.join(absent)}. {how_to_install('local')}")
    if AIRFLOW_BYTES <= (free := memory.available()) < (needed := AIRFLOW_BYTES + SMALL_SERVICE_BYTES):
        found.append(
            f"Airflow and one small model need {_gib(needed)} of memory, and {_gib(free)} is available. "
            + _FREE_MEMORY
        )
    return found


def _gib(size: int) -> str:
    return f"{size / 2**30:.1f} GiB"
