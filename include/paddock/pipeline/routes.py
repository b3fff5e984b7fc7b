"""Where a stable name's address on the cluster disagrees with the registry."""

from http import HTTPStatus

from sqlalchemy import select

from paddock.pipeline.work import Work
from paddock.registry.tables import AliasRow, SubmissionRow


def misrouted(work: Work) -> dict[str, str]:
    """Each such name, with the submission that has it or, if none does, the one that its address leads to."""
    if not work.settings.on_cluster:
        return {}
    from paddock.cluster.api import Namespace, Rejected  # The local mode needs no Kubernetes client.
    from paddock.cluster.kserve import KServeServices

    namespace = Namespace(work.settings.namespace, work.connections.kubernetes)
    try:
        routes = KServeServices(namespace, work.settings.installation).routes()
    except Rejected as refusal:
        if refusal.status != HTTPStatus.FORBIDDEN:
            raise
        work.log(f"Warning: the addresses of promoted models were not checked. {refusal}")
        return {}
    with work.registry.reading() as session:
        named = dict(session.execute(select(AliasRow.name, SubmissionRow).join(AliasRow)).all())
        wrong = {name: row.id for name, row in named.items() if routes.get(name) != row.service_name}
        for name in routes.keys() - named.keys():
            owner = select(SubmissionRow.id).where(SubmissionRow.service_name == routes[name])
            if submission_id := session.scalar(owner):
                wrong[name] = submission_id
    return dict(sorted(wrong.items()))
