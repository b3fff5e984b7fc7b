"""Point a stable address at a service, or take it away."""

from paddock.services import open_services
from paddock.stages.contracts import Reporter, Routed, RouteRequest


def run(request: RouteRequest, progress: Reporter) -> Routed:
    return Routed(
        url=open_services(request.services_uri).route(request.alias, request.service_name, request.port)
    )
