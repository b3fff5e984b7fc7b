"""How much room a submission's service takes in the ledger."""

from paddock.errors import Failure
from paddock.serving.sizing import Sizing
from paddock.settings import Settings
from paddock.stages.contracts import Inspection


def room_for(settings: Settings, inspection: Inspection, replicas: int) -> tuple[int, int]:
    """The size of the ledger's pool, and the GPUs that a service takes from it."""
    sizing = sizing_of(settings, inspection)
    return (settings.serving_gpus, sizing.gpus * replicas) if sizing else (settings.max_services, 0)


def sizing_of(settings: Settings, inspection: Inspection) -> Sizing | None:
    if settings.serves_on_gpus and inspection.sizing is None:
        raise Failure("platform", "It was inspected for an engine that takes no GPU.", "Resubmit it.")
    return inspection.sizing if settings.serves_on_gpus else None
