"""Where a stable name's address on the cluster disagrees with the registry."""

from http import HTTPStatus
from typing import NamedTuple

from sqlalchemy import select

from paddock.pipeline.work import Work
from paddock.registry import timeline
from paddock.registry.status import StageState
from paddock.registry.tables import AliasRow, SubmissionRow


class Misroute(NamedTuple):
    name: str
    submission_id: str | None  # The one that has the name or, if none does, that its address leads to.
    is_known: bool  # False where a later copy of the registry may have made the address as it is.


def misrouted(work: Work) -> list[Misroute]:
    """Return each such name, the known ones first."""
    if not work.settings.on_cluster:
        return []
    from paddock.cluster.api import Namespace, Rejected  # The local mode needs no Kubernetes client.
    from paddock.cluster.kserve import KServeServices

    namespace = Namespace(work.settings.namespace, work.connections.kubernetes)
    try:
        routes = KServeServices(namespace, work.settings.installation).routes()
    except Rejected as refusal:
        if refusal.status != HTTPStatus.FORBIDDEN:
            raise
        work.log(f"Warning: the addresses of promoted models were not checked. {refusal}")
        return []
    with work.registry.reading() as session:
        named = dict(session.execute(select(AliasRow.name, SubmissionRow).join(AliasRow)).all())
        wrong = []
        for name in routes.keys() | named.keys():
            if (row := named.get(name)) and row.service_name == routes.get(name):
                continue
            target = session.scalar(select(SubmissionRow).filter_by(service_name=routes.get(name, "")))
            # The registry knows why an address leads elsewhere only if a promotion there was cut short.
            promotion = timeline.find(target, "promote") if target else None
            is_known = not routes.get(name) or bool(promotion and promotion.state != StageState.SUCCESS)
            wrong.append(Misroute(name, owner.id if (owner := row or target) else None, is_known))
    return sorted(wrong, key=lambda route: (not route.is_known, route.name))
