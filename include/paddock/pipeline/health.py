"""Whether deployed models answer, and where."""

from collections.abc import Iterator

from paddock.errors import Failure
from paddock.processes import describe_exit
from paddock.registry import submissions, timeline
from paddock.registry.database import Registry
from paddock.registry.status import Status
from paddock.registry.tables import SubmissionRow, now
from paddock.serving.local import LocalServices, LocalSpec
from paddock.serving.spec import Services, ServiceState, predict_url
from paddock.settings import Settings
from paddock.store import Store
from paddock.store.folder import path_of


def why_down(state: ServiceState) -> str | None:
    """Return None for a service that is ready, or is loading for the first time."""
    if state.phase == "absent":
        return "It has no service."
    if state.trouble:
        return state.trouble.message
    return None if state.exit_code is None else f"Its service {describe_exit(state.exit_code)}."


def note(registry: Registry, services: Services) -> None:
    """Bring each deployed model's `down` and its address up to date with its service."""
    with registry.reading() as session:
        rows = submissions.having(session, Status.DEPLOYED)
    for row in rows:
        state = services.state(row.service_name)
        reason = why_down(state)
        is_back = state.phase == "ready" and (row.down or state.url != row.service_url)
        if not (is_back or (reason and reason != (row.down or {}).get("reason"))):
            continue
        with registry.transaction() as session:
            if (row := submissions.get(session, row.id)).status != Status.DEPLOYED:
                continue
            if is_back:
                row.down, row.service_url = None, state.url
            else:
                row.down = {"time": now().isoformat(), **(row.down or {}), "reason": reason}
            line = f"It answers at {state.url}" if is_back else f"It is down. {reason}"
            timeline.write_log(session, row.id, "service", [line])


def address_of(settings: Settings, row: SubmissionRow) -> str:
    """Return where a deployed model's chats go. It fails where another program might get them instead."""
    if settings.on_cluster:
        return row.predict_url
    services = LocalServices(path_of(settings.services_uri))
    if spec := services.spec(row.service_name):
        if services.is_running(spec.name):
            return predict_url(spec.url, spec.name)
    elif not row.down:  # A gateway need not have the services' folder.
        return row.predict_url
    reason = row.down["reason"] if row.down else "Its service is not running."
    advice = "Try again shortly. `paddock doctor` says more."
    raise Failure("platform", f"{row.id} is down. {reason}", advice, transient=True)


def misplaced(services: Services, store: Store) -> Iterator[LocalSpec]:
    """Yield a corrected spec for each local service whose files have moved along with the store."""
    for spec in services.specs().values() if isinstance(services, LocalServices) else ():
        uris = {key: uri for key, uri in spec.model_dump(include={"model_uri", "reward_uri"}).items() if uri}
        places = {key: store.at(*uri.split("/")[-2:]) for key, uri in uris.items()}
        moved = {key: place.uri for key, place in places.items() if place.uri != uris[key] and place.sizes()}
        if moved:
            yield spec.model_copy(update=moved)


def follow_store(services: Services, store: Store) -> None:
    """Point each such service at where its files are now."""
    if isinstance(services, LocalServices):
        with services.lock:
            for spec in misplaced(services, store):
                services.deploy(spec)
