"""`doctor`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import EXIT_FAILED, AsJson, emit, say
from paddock.cli.reach import here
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
    from paddock.cli.reach import connections_of
    from paddock.client.airflow import connect
    from paddock.doctor import installation
    from paddock.doctor.arena import check_arena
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
            check_arena(findings, settings, store, connections)
        if settings.mode == "kubernetes":
            from paddock.doctor.cluster import ClusterChecks

            ClusterChecks(settings, connections, store).run(findings, has_store=has_store)
    if smoke and findings.ok:
        _smoke(findings, settings, model)

    problems = sum(not finding.ok for finding in findings.all)
    summary = (
        "All works, but read the notes." if any(each.is_warning for each in findings.all) else "All is well."
    )
    if problems:
        summary = f"{problems} problem(s). Checks that depend on them were left out."
    emit(as_json, {"ok": findings.ok, "findings": findings.all}, summary)
    if problems:
        raise typer.Exit(EXIT_FAILED)


def _announce(finding: "Finding") -> None:
    text = " ".join(filter(None, (finding.message, finding.advice)))
    word, style = (
        ("note", "yellow") if finding.is_warning else ("ok", None) if finding.ok else ("FAILED", "red")
    )
    say(f"{word:<7}{finding.check:<17} {text}", style)


def _smoke(findings: "Findings", settings: "Settings", model: str) -> None:
    from paddock.cli.arguments import document_of
    from paddock.cli.watch import watch
    from paddock.client.waiting import await_action, require_unfailed
    from paddock.contracts.conversation import Conversation

    paddock, deployed = here(settings), []

    def deploy() -> str:
        require_unfailed(record := watch(paddock, paddock.submit(document_of(model)).submission_id))
        deployed.append(record)
        return f"{record.submission_id} is {record.status}"

    def chat() -> str:
        try:
            reply = paddock.chat(deployed[0].submission_id, Conversation().then("You", "Hello!"))
        except Failure:
            if ".svc" in str(deployed[0].predict_url) and "KUBERNETES_SERVICE_HOST" not in os.environ:
                return "it answered the stress check's chats; its address cannot be reached from outside"
            raise
        return f"it said {reply.model_output!r}"

    def remove() -> str:
        await_action(paddock, paddock.deactivate(deployed[0].submission_id))
        return "its service is gone"

    if findings.check("smoke: deploy", deploy):
        findings.check("smoke: chat", chat)
        findings.check("smoke: remove", remove)
