"""The metrics that a service reports to Prometheus."""

import time
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paddock.serving.http.admission import Lane

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)


class Metrics:
    def __init__(self, *lanes: Lane) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="paddock", registry=self.registry)
        gauge = partial(Gauge, labelnames=["priority"], namespace="paddock", registry=self.registry)
        histogram = partial(Histogram, namespace="paddock", registry=self.registry, buckets=_SECONDS)
        self.requests = counter("requests", "Chat requests that have ended.", ["route", "status"])
        self.hang_ups = counter("hang_ups", "Requests dropped because the caller left.", ["priority"])
        self.input_tokens = counter("input_tokens", "Prompt tokens of the chats answered.")
        self.output_tokens = counter("output_tokens", "Tokens generated, over all candidates.")
        self.seconds = histogram("request_seconds", "From arrival to the last byte.", ["route", "status"])
        self.queued = histogram("queue_seconds", "From joining the queue to starting.", ["priority"])
        self.last_chat = gauge(
            "last_chat_timestamp_seconds", "When the last non-background call came.", labelnames=[]
        )
        running = gauge("requests_running", "Requests being answered.")
        waiting = gauge("requests_waiting", "Requests in the queue.")
        for lane in lanes:
            running.labels(lane.name).set_function(partial(getattr, lane, "running"))
            waiting.labels(lane.name).set_function(lane.waiting.__len__)


class Counted:
    """Middleware that counts and times the chat routes, which are those that take a POST."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 500

        async def note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note)
        finally:
            if scope.get("method") == "POST" and "route" in scope:
                self._metrics.requests.labels(scope["route"].name, status).inc()
                self._metrics.seconds.labels(scope["route"].name, status).observe(time.monotonic() - started)
