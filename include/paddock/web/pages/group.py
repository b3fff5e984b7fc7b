"""A ranking group's page: its judge's record, its settings, and its battles on demand."""

from collections.abc import AsyncIterator
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Depends, Request, Response
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from paddock.actions.callers import Role
from paddock.actions.interface import Actions
from paddock.chats.sets import MAX_BYTES
from paddock.contracts.api import RunReport
from paddock.contracts.dags import BATTLES_DAG
from paddock.contracts.groups import GroupSettings, JudgeChoice
from paddock.errors import Failure, Refusal
from paddock.formats.documents import explain
from paddock.registry import groups, listing
from paddock.web.access import Me
from paddock.web.pages import queries
from paddock.web.pages.page import Page, PageRoute, Posted, ThisPage, Trouble, see

_PLAIN = ("criterion", "keep", "quota")
_FORM_BYTES = 2**16  # What a browser may put around a file.

router = APIRouter(route_class=PageRoute)


@router.get("/groups")
def show(me: Me, page: ThisPage, name: str = "", run: str = "") -> Response:
    try:
        report = me.run(BATTLES_DAG, run) if run else None
    except (Refusal, Failure) as error:
        return _render(me, page, name, Trouble.of(error))
    return _render(me, page, name, report=report)


@router.post("/groups")
def press(me: Me, page: ThisPage, posted: Posted, name: str = "") -> Response:
    me.caller.require(Role.ADMIN)
    try:
        return see(page.url("groups", name=name, run=_do(me, name, posted)))
    except (Refusal, Failure) as error:
        return _render(me, page, name, Trouble.of(error), typed=posted)


async def _upload(me: Me, request: Request) -> AsyncIterator[BinaryIO | None]:
    """Yield the posted file. Nothing is read from a caller who is no admin, or of a body past the limit."""
    me.caller.require(Role.ADMIN)
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) > MAX_BYTES + _FORM_BYTES:
        raise Refusal(
            f"A file of chats must be at most {MAX_BYTES // 2**20} MiB, and be sent with its length."
        )
    async with request.form(max_files=1) as form:
        file = form.get("chats")
        yield file.file if isinstance(file, UploadFile) and file.filename else None


@router.post("/groups/chats")
def upload(me: Me, page: ThisPage, name: str, file: Annotated[BinaryIO | None, Depends(_upload)]) -> Response:
    try:
        if file is None:
            raise Refusal("Choose a file of chats first.")
        me.set_group(name, GroupSettings(chats=me.upload_chats(lambda: file).chats))
    except (Refusal, Failure) as error:
        return _render(me, page, name, Trouble.of(error))
    return see(page.url("groups", name=name))


def _do(me: Actions, name: str, posted: dict[str, str]) -> str | None:
    """Do what a button asks, and return the run's id if that started one."""
    match posted.get("do"):
        case "start":
            if (count := posted.get("count", "").strip()) and not (count.isdecimal() and len(count) < 10):
                raise Refusal("count: must be a whole number.")
            return me.start_battles(name, count=int(count) if count else None).run_id
        case "rejudge":
            return me.rejudge(name).run_id
        case "save":
            me.set_group(name, _change(me.group(name).own, posted))
        case "drop_chats":
            me.set_group(name, GroupSettings(chats=None))
        case _:
            raise Refusal("do: must be start, rejudge, save or drop_chats.")
    return None


def _change(own: GroupSettings, posted: dict[str, str]) -> GroupSettings:
    """Read the form. It leaves out a judge that is unchanged, since setting one tries it."""
    texts = {name: text.strip() for name, text in posted.items() if text.strip()}
    judge = {part: texts[f"judge.{part}"] for part in JudgeChoice.model_fields if f"judge.{part}" in texts}
    fields = {name: texts.get(name) for name in _PLAIN}
    try:
        change = GroupSettings.model_validate({**fields, "judge": judge or None})
    except ValidationError as error:
        raise Refusal(*explain(error, {})) from None
    return GroupSettings.model_validate(fields) if change.judge == own.judge else change


def _render(
    me: Actions,
    page: Page,
    name: str,
    trouble: Trouble | None = None,
    *,
    report: RunReport | None = None,
    typed: dict[str, str] | None = None,
) -> Response:
    with me.registry.reading() as session:
        used = listing.groups(session)
        known = sorted({*used, *groups.with_own_settings(session)})
        name = name or queries.busiest(session, used)
    group = me.group(name)
    texts = {key: getattr(group.own, key) or "" for key in _PLAIN}
    texts |= {f"judge.{part}": value or "" for part, value in group.own.judge or ()}
    return page.render(
        "group.html",
        trouble,
        me=me,
        group=group,
        known=known,
        is_used=group.name in used,
        usual=groups.question(me.settings, GroupSettings()),
        texts=texts | (typed or {}),
        report=report,
        run_url=report
        and page.in_airflow("dags", me.settings.dag_prefix + BATTLES_DAG, "runs", report.run_id),
    )
