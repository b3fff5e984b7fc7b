"""`doctor`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import EXIT_FAILED, AsJson, emit, say
from paddock.errors import Failure

if TYPE_CHECKING:
    from paddock.doctor.findings import Finding, Findings
    from paddock.settings import Settings

SMOKE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def doctor(
    smoke: Annotated[
        bool, typer.Option("--smoke", help="Also deploy, chat with and remove a model.")
    ] = False,
    model: Annotated[str, typer.Option(metavar="FILE|REPO", help="The model for --smoke.")] = SMOKE_MODEL,
    as_json: AsJson = False,
) -> None:
    """Check that the installation has all it needs. Run it where Airflow's tasks run."""
    from paddock.cli.airflow import connect, connections_of
    from paddock.doctor import installation
    from paddock.doctor.findings import Findings
    from paddock.settings import Settings
    from paddock.store import open_store

    settings, findings = Settings.load(), Findings(_announce)
    if findings.check("settings", lambda: installation.check_settings(settings)):
        has_registry = findings.check("registry", lambda: installation.check_registry(settings))
        installation.check_airflow(findings, lambda: connect(settings))
        connections = connections_of(settings)
        store = open_store(settings.store_uri, connections.s3)
        has_store = findings.check("store", lambda: installation.check_store(store))
        if has_registry and has_store:
            has_store = findings.check("store's marker", lambda: installation.check_marker(settings, store))
        if has_registry:
            findings.check("deployed models", lambda: installation.check_deployed(settings, connections))
        if settings.on_cluster:
            from paddock.doctor.cluster import ClusterChecks

            ClusterChecks(settings, connections, store).run(findings, has_store=has_store)
    if smoke and findings.ok:
        _smoke(findings, settings, model)

    problems = sum(not finding.ok for finding in findings.all)
    summary = (
        f"{problems} problem(s). Checks that depend on them were left out." if problems else "All is well."
    )
    emit(as_json, {"ok": findings.ok, "findings": findings.all}, summary)
    if problems:
        raise typer.Exit(EXIT_FAILED)


def _announce(finding: "Finding") -> None:
    text = " ".join(filter(None, (finding.message, finding.advice)))
    say(f"{'ok' if finding.ok else 'FAILED':<7}{finding.check:<18}{text}", None if finding.ok else "red")


def _smoke(findings: "Findings", settings: "Settings", model: str) -> None:
    from paddock.cli.airflow import connect
    from paddock.cli.arguments import read_submission
    from paddock.cli.lifecycle import stop_service
    from paddock.cli.watch import watch
    from paddock.pipeline import submitting
    from paddock.registry.database import open_registry
    from paddock.registry.record import Record
    from paddock.serving.client import NoReply, ServiceClient
    from paddock.serving.conversation import Conversation

    deployed: list[Record] = []

    def deploy() -> str:
        registry, parsed = open_registry(settings), read_submission(model, settings.model_roots)
        record = watch(
            settings, submitting.submit(registry, connect(settings), parsed, settings.longest_service_name)
        )
        if failure := record.failure:
            message = f"{record.submission_id} failed at {failure.stage}: {failure.message}"
            raise Failure(failure.fault, message, failure.advice)
        deployed.append(record)
        return f"{record.submission_id} is {record.status}"

    def chat() -> str:
        try:
            with ServiceClient(str(deployed[0].predict_url), settings.stress_timeout) as client:
                return f"it said {client.reply(Conversation().then('You', 'Hello!')).model_output!r}"
        except NoReply as error:
            if ".svc" in str(deployed[0].predict_url) and "KUBERNETES_SERVICE_HOST" not in os.environ:
                return "it answered the stress check's chats; its address cannot be reached from outside"
            raise Failure("platform", f"The service gave {error}.", "Read `paddock logs`.") from error

    def remove() -> str:
        stop_service(settings, deployed[0].submission_id, wait=True)
        return "its service is gone"

    if findings.check("smoke: deploy", deploy):
        findings.check("smoke: chat", chat)
        findings.check("smoke: remove", remove)
