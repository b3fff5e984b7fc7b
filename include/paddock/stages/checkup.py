"""Run the checks of `paddock doctor` that need a pod with the rights of `deploy`."""

from importlib.metadata import version

from paddock.contracts.deployment import Checkup, CheckupRequest
from paddock.contracts.reports import Reporter
from paddock.errors import Failure
from paddock.system.kubernetes import rights
from paddock.system.kubernetes.api import Namespace


def run(request: CheckupRequest, progress: Reporter) -> Checkup:
    namespace, problem = Namespace(request.namespace), None
    try:
        namespace.apply("inferenceservices", request.service, dry_run=True)
    except Failure as failure:
        problem = failure.diagnosis
    missing = rights.missing(namespace, rights.DEPLOY)
    return Checkup(version=version("paddock"), missing_rights=missing, service_problem=problem)
