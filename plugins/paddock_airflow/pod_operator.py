"""A stage in a pod.

KubernetesPodOperator builds the pod, starts it, and finds it again after a worker's restart. Following it is
Paddock's own, and the same in the worker and in the triggerer: the provider gives every failure one message,
deletes the evidence, and shows a deferred pod's log late or twice.
"""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, cast

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import Context, get_current_context
from kubernetes.client import ApiException

from paddock.contracts.reports import Outcome
from paddock.contracts.request import Request
from paddock.pipeline.core.step import Step
from paddock.pipeline.core.subject import Subject
from paddock.runners.pods import POLL_SECONDS, QUOTA_SECONDS, PodRunner
from paddock.settings import Settings
from paddock.system.clock import now
from paddock.system.kubernetes.api import QuotaFull, rejection
from paddock_airflow.operators import StepOperator
from paddock_airflow.triggers import PodTrigger

SHORT_STAGE_SECONDS = 60  # A short stage defers only once it turns out to be long.


class PodStageOperator(StepOperator, KubernetesPodOperator):
    template_fields: Sequence[str] = ()
    _first_asked: datetime | None = None

    def run_stage(self, step: Step[Subject], request: Request) -> Outcome:
        runner = cast(PodRunner, step.runner)
        try:
            pod = runner.start(request, step.order, partial(self._create, step.settings))
        except QuotaFull as refusal:
            first_asked = self._first_asked or now()
            if outcome := runner.without_a_pod(request, step.order, refusal, first_asked):
                return outcome
            self.defer(
                trigger=TimeDeltaTrigger(timedelta(seconds=QUOTA_SECONDS)),
                method_name="ask_again",
                kwargs={"first_asked": first_asked.isoformat()},
            )
        deadline = time.monotonic() + (0 if request.needs.is_long else SHORT_STAGE_SECONDS)
        while not pod.follow():
            if time.monotonic() > deadline:
                self._defer_to(step, pod.name, request.stage)
            time.sleep(POLL_SECONDS)
        return pod.collect(request.stage)

    def ask_again(self, context: Context, event: object, first_asked: str) -> Any:
        """Start the step again, after the namespace's quota had no room for its pod."""
        self._first_asked = datetime.fromisoformat(first_asked)
        return self.execute(context, event)

    def rejoin(self, context: Context, event: object, pod_name: str, stage: str) -> Any:
        def collect(step: Step[Subject]) -> Outcome:
            pod = cast(PodRunner, step.runner).named(pod_name, step.order)
            if not pod.follow():  # The trigger gave up, not the pod.
                self._defer_to(step, pod_name, stage)
            return pod.collect(stage)

        return self.report(
            context, lambda step, last_try: step.complete(lambda: collect(step), last_try=last_try)
        )

    def on_kill(self) -> None:
        """Leave the pod for the next try to reattach to. If there is none, `settle` removes it."""

    def _create(self, settings: Settings, manifest: dict[str, Any]) -> str:
        context = get_current_context()
        self.kubernetes_conn_id, self.pod_template_dict = settings.kubernetes_connection, manifest
        self.labels = manifest["metadata"]["labels"]
        try:
            pod = self.get_or_create_pod(self.build_pod_request_obj(context), context)
        except ApiException as error:
            raise rejection(
                error.status or 500, f"create pods in {settings.namespace}", str(error.body)
            ) from None
        name = str(pod.metadata and pod.metadata.name)
        context["ti"].xcom_push("pod_name", name)
        return name

    def _defer_to(self, step: Step[Subject], pod_name: str, stage: str) -> None:
        trigger = PodTrigger(self.step_path, step.subject.id, pod_name)
        self.defer(trigger=trigger, method_name="rejoin", kwargs={"pod_name": pod_name, "stage": stage})
