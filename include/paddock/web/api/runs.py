"""Runs: follow one, or start a scheduled DAG now."""

from fastapi import APIRouter

from paddock.contracts.api import RunReport
from paddock.web.access import Me

router = APIRouter(tags=["Runs"])


@router.get("/runs/{dag}/{run_id}")
def get_run(me: Me, dag: str, run_id: str) -> RunReport:
    """Say how a run that an action started is faring. If it failed, the record's stages say why."""
    return me.run(dag, run_id)


@router.post("/retire")
def retire(me: Me, dry_run: bool = False) -> RunReport:
    """Start `deactivate_models`. It is for admins."""
    return me.retire(dry_run=dry_run)


@router.post("/reconcile")
def reconcile(me: Me, dry_run: bool = False, remove_unknown: bool = False) -> RunReport:
    """Start `reconcile`. It is for admins."""
    return me.reconcile(dry_run=dry_run, remove_unknown=remove_unknown)
