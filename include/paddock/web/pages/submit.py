"""The form for a submission: blank, filled from an earlier one, or filled from a paste."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import get_args

from fastapi import APIRouter, Response

from paddock.documents import parse_document
from paddock.errors import Conflict, Failure, Refusal
from paddock.serving.conversation import Conversation
from paddock.serving.rendering import by_templates
from paddock.stages.chats import stress_chats
from paddock.submission.formatter import Templates
from paddock.submission.model import GenerationParams, Submission
from paddock.web.access import AsSubmitter, AsViewer
from paddock.web.actions import Changing, Reading
from paddock.web.checking import Checked
from paddock.web.pages import submission_form as form
from paddock.web.pages.page import Page, PageRoute, Posted, ThisPage, Trouble, see
from quantizer.schemes import SchemeName

router = APIRouter(route_class=PageRoute)


@dataclass
class _Draft:
    texts: form.Texts
    key: str = field(default_factory=secrets.token_hex)  # So that a second click submits nothing more.
    origin: str = ""
    pasted: str = ""
    warnings: list[str] = field(default_factory=list)
    checked: Checked | None = None
    may_insist: bool = False


@router.get("/submit")
def blank(me: AsViewer, page: ThisPage, origin: str = "") -> Response:
    texts = form.texts_of(Submission.model_validate(me.submission(origin))) if origin else form.blank()
    return _render(me, page, _Draft(texts, origin=origin))


@router.post("/submit")
def press(me: AsSubmitter, page: ThisPage, posted: Posted) -> Response:
    draft = _Draft(form.with_presets(posted), pasted=posted.get("pasted", ""))
    draft.key = posted.get("key") or draft.key
    try:
        submission_id = _do(me, draft, posted.get("do", "check"))
    except (Refusal, Failure) as error:
        if isinstance(error, Conflict):  # After any other error the key stays, as its run may have started.
            draft.key = secrets.token_hex()
        return _render(me, page, draft, Trouble.of(error))
    return see(page.submission(submission_id)) if submission_id else _render(me, page, draft)


def _do(me: Changing, draft: _Draft, button: str) -> str | None:
    """The id, if it submitted."""
    if button == "paste":
        parsed = me.parse(parse_document(draft.pasted))
        draft.texts, draft.warnings, draft.pasted = form.texts_of(parsed.submission), parsed.warnings, ""
        return None
    document = form.document_of(draft.texts)
    if button == "preview":  # It is still being typed, and may have no model yet.
        draft.warnings = me.parse(document | {"model_repo": "any/model", "reward_repo": None}).warnings
        return None
    draft.warnings = me.parse(document).warnings
    if button != "insist":
        draft.may_insist = True  # The run may reach what this server cannot.
        draft.checked = me.check(document)
        draft.warnings, draft.may_insist = draft.checked.warnings, False
    return me.submit(document, draft.key).submission_id if button in ("submit", "insist") else None


def _render(me: Reading, page: Page, draft: _Draft, trouble: Trouble | None = None) -> Response:
    causes = (
        (line.removeprefix("generation_params.").partition(": ") for line in trouble.lines) if trouble else ()
    )
    return page.render(
        "submit.html",
        trouble,
        me=me,
        draft=draft,
        texts=draft.texts,
        prompt=_prompt(draft),
        wrong={} if draft.pasted else {name: problem for name, _, problem in causes},
        fields=form.FIELDS,
        templates=form.TEMPLATES,
        params=GenerationParams.model_fields,
        schemes=get_args(SchemeName),
    )


def _prompt(draft: _Draft) -> str | None:
    """A chat template is the submitter's program, so only `inspect`, in a process of its own, runs one."""
    if draft.checked and draft.checked.model:
        return draft.checked.model.sample_prompt
    with suppress(ValueError):
        asked = {"model_repo": "any/model", "formatter": form.document_of(draft.texts)["formatter"] or None}
        if isinstance(formatter := Submission.model_validate(asked).formatter, Templates):
            return by_templates(_sample_chat(), formatter)
    return None


@cache
def _sample_chat() -> Conversation:
    return stress_chats(3)[-1]  # The one that `inspect` tries.
