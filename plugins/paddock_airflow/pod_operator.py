"""A stage in a pod.

KubernetesPodOperator builds the pod, starts it, and finds it again after a worker's restart. Following it is
Paddock's own, and the same in the worker and in the triggerer: the provider gives every failure one message,
deletes the evidence, and shows a deferred pod's log late or twice.
"""

import time
from collections.abc import Sequence
from typing import Any

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.sdk import Context, get_current_context
from kubernetes.client import ApiException

from paddock.cluster.api import Rejected
from paddock.errors import Failure, stopped
from paddock.pipeline.pods import StepPods
from paddock.pipeline.work import Work
from paddock.stages.contracts import Outcome, Request
from paddock_airflow.operators import StepOperator
from paddock_airflow.triggers import PodTrigger

POLL_SECONDS = 0.5
SHORT_STAGE_SECONDS = 60  # A short stage defers only once it turns out to be long.


class PodStageOperator(StepOperator, KubernetesPodOperator):
    template_fields: Sequence[str] = ()

    def run_stage(self, step: Work, request: Request) -> Outcome:
        pods = StepPods(step)
        pods.prepare(request)
        pod = pods.named(self._start(step, pods.manifest(request)))
        if not step.is_wanted():  # `settle` may have looked for pods just before this one was made.
            pod.remove()
            raise Failure.of(stopped(step.name))

        deadline = time.monotonic() + (0 if step.is_long else SHORT_STAGE_SECONDS)
        while not pod.follow():
            if time.monotonic() > deadline:
                self._defer_to(step, pod.name, request.stage)
            time.sleep(POLL_SECONDS)
        return pod.collect(request.stage)

    def rejoin(self, context: Context, event: object, pod_name: str, stage: str) -> Any:
        def collect(step: Work) -> Outcome:
            pod = StepPods(step).named(pod_name)
            if not pod.follow():  # The trigger gave up, not the pod.
                self._defer_to(step, pod_name, stage)
            return pod.collect(stage)

        return self.report(
            context, lambda step, last_try: step.complete(lambda: collect(step), last_try=last_try)
        )

    def on_kill(self) -> None:
        """The pod stays, for the next try to reattach to. If there is to be none, `settle` removes it."""

    def _start(self, step: Work, manifest: dict[str, Any]) -> str:
        context, settings = get_current_context(), step.settings
        self.kubernetes_conn_id, self.pod_template_dict = settings.kubernetes_connection, manifest
        self.labels = manifest["metadata"]["labels"]
        try:
            pod = self.get_or_create_pod(self.build_pod_request_obj(context), context)
        except ApiException as error:
            raise Rejected(
                error.status or 500, f"create pods in {settings.namespace}", str(error.body)
            ) from None
        name = str(pod.metadata and pod.metadata.name)
        context["ti"].xcom_push("pod_name", name)
        step.log(f"Running in the pod {name}")
        return name

    def _defer_to(self, step: Work, pod_name: str, stage: str) -> None:
        trigger = PodTrigger(self.step_path, step.subject, pod_name)
        self.defer(trigger=trigger, method_name="rejoin", kwargs={"pod_name": pod_name, "stage": stage})
