"""The steps of `play_entrants`, which loads one engine for a tournament and has its entrants play."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from paddock.contracts.dags import LOAD_STEPS
from paddock.contracts.judges import BattleJudge
from paddock.contracts.play import PlayRequest, PlayResult, Seat
from paddock.contracts.reports import Outcome, Progress
from paddock.contracts.status import Status
from paddock.errors import Conflict, Diagnosis, stopped
from paddock.pipeline.core.own_checks import own_checks
from paddock.pipeline.core.step import Step, Wait
from paddock.pipeline.core.subject import Conclusion
from paddock.pipeline.core.submission import WHILE_PENDING
from paddock.pipeline.core.tournament import LoadScope, LoadSubject
from paddock.pipeline.run_tournament import seats
from paddock.pipeline.run_tournament.escort import Escort, Member
from paddock.pipeline.run_tournament.field import winners_of
from paddock.pipeline.submit_model import build, launch
from paddock.pipeline.submit_model.gate import PassGate
from paddock.registry import capacity, engines, judges, quotas, tournament_play
from paddock.registry.tables.base import Json
from paddock.registry.tables.tournaments import LoadRow, SeatRow
from paddock.store.journal import Journal

_JUDGES_GPU = "the judge's GPU"


class Build(Escort[LoadSubject]):
    name = "build"
    scope = LoadScope()

    def due(self, session: Session) -> seats.Due:
        members = seats.of_load(self.subject.find(session))
        unbuilt = [seat for seat in members if not seats.has_passed(seat.submission, build.Upload)]
        return seats.due(unbuilt, [build.Quantize, build.Verify, build.Upload])


class Admit(Escort[LoadSubject]):
    """The first entrant waits for room. Any other that then does not fit is left to a later load."""

    name = "admit"
    scope = LoadScope()

    def due(self, session: Session) -> seats.Due:
        return seats.due(seats.of_load(self.subject.find(session)), [launch.Admit])

    def acquire(self) -> str | None:
        members = self.members()
        with self.subject.while_wanted() as (session, load):  # A build puts each in the queue for an engine.
            for seat in seats.of_load(load):
                if seat.submission_id in [each.subject.id for each in members[1:]]:
                    seats.put_back(session, seat)
        for member in members:
            lacks, reason = self._admit(member)
            with self.subject.while_wanted() as (session, load):
                load.lacks = None
                if reason is None:
                    _note_engine(session, load, member.subject.id)
                elif any(_has_room(session, seat) for seat in seats.of_load(load)):
                    _leave_out(session, load, member.subject.id)
                else:
                    load.lacks = lacks
                    return reason
        return None

    def _admit(self, member: Member) -> tuple[str | None, str | None]:
        """Seat an entrant on an engine, or return what it lacks and what it waits for."""
        try:
            with member.subject.changing() as (session, row):
                quotas.require_room_to_load(session, self.settings, row)
            self.attempt(member)
        except Conflict as conflict:
            return "quota", f"room in the quota. {conflict}"
        except Wait as wait:
            return "room", str(wait)
        return None, None


def _has_room(session: Session, seat: SeatRow) -> bool:
    return seat.submission.status == Status.PENDING and capacity.holds(session, seat.submission_id)


def _note_engine(session: Session, load: LoadRow, submission_id: str) -> None:
    engine = engines.of(session, submission_id)
    if engine and engine.members[:1] == [submission_id] and engine.name not in load.engines:
        load.engines = [*load.engines, engine.name]


def _leave_out(session: Session, load: LoadRow, submission_id: str) -> None:
    for seat in seats.of_load(load):
        if seat.submission_id == submission_id:
            seats.put_back(session, seat)
            load.seats = [each for each in load.seats if each != seat.id]


class Deploy(Escort[LoadSubject]):
    name = "deploy"
    scope = LoadScope()

    def due(self, session: Session) -> seats.Due:
        return seats.due(seats.of_load(self.subject.find(session)), [launch.Deploy, launch.WaitReady])


class Play(Step[LoadSubject]):
    name = "play"
    scope = LoadScope()

    _last_try = True

    def acquire(self) -> str | None:
        """Wait for services that are loading again, as after a restart, and for the judge's GPU."""
        with self.registry.reading() as session:
            load = self.subject.find(session)
            if _is_judge_taken(load):
                return _JUDGES_GPU
            playing = [seat.submission_id for seat in _playing(load)]
        waits = (launch.WaitReady(self.settings, each, connections=self.connections) for each in playing)
        return next(filter(None, (wait.acquire() for wait in waits)), None)

    def request(self) -> PlayRequest | None:
        self._catch_up()
        with self.registry.reading() as session:
            load = self.subject.find(session)
            tournament, playing = load.tournament, _playing(load)
            table, timeout = tournament_play.table_of(session, tournament), self.settings.score_timeout
            if load.serves:
                playing = [seat for seat in playing if table.players[seat.id].answered < table.chats]
            if load.seats and not playing:
                return None
            return PlayRequest(
                journal_uri=Journal.of(self.store, tournament.id).uri,
                keep=tournament.spec["keep"],
                seats=[_seat(seat, load, is_playing=seat in playing) for seat in tournament.seats],
                checks=tournament.spec["checks"],
                judge=BattleJudge.model_validate(tournament.judge) if tournament.judge else None,
                judge_name=tournament.judge_name,
                measured=judges.measured(session),
                is_last=all(seat.has_played or seat.failure or seat in playing for seat in tournament.seats),
                timeout=max([timeout, *(seat.submission.reply_timeout(timeout) for seat in playing)]),
            )

    def progress(self, progress: Progress) -> None:
        super().progress(progress)
        self._catch_up()

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        self._last_try = last_try
        return super().complete(get_outcome, last_try=last_try)

    def conclude(self, result: Json | None) -> Conclusion:
        played = PlayResult.model_validate(result or {})
        passing = [why for why in played.silent.values() if why.transient and not self._last_try]
        self._catch_up()
        with self.subject.while_wanted() as (session, load):
            if played.judge:
                judges.note(session, played.judge.spec, played.judge.name, played.judge.record)
            for seat in seats.of_load(load):
                seat.has_played |= seat.id in played.played
                if (why := played.silent.get(seat.id)) and why not in passing:
                    seats.fail(session, load.tournament, seat.submission_id, self.name, why)
            if not (passing or load.serves):
                seats.end_load(session, load)
        return Conclusion({"played": len(played.played)}, next(iter(passing), None))

    def _catch_up(self) -> None:
        with self.registry.reading() as session:
            tournament_id = self.subject.find(session).tournament_id
        tournament_play.catch_up(self.registry, Journal.of(self.store, tournament_id), tournament_id)


def _is_judge_taken(load: LoadRow) -> bool:
    """Say whether another load has the judge's GPU, of which only one is set aside, or comes first for it."""

    def comes_first(other: LoadRow) -> bool:
        if other.number < load.number:
            return other.step in (Deploy.name, Play.name)
        # A later load may have begun to play while this one was being built.
        return other.step == Play.name and _JUDGES_GPU not in (other.progress or {}).get("note", "")

    others = (each for each in load.tournament.loads if each is not load and each.ended_at is None)
    return bool((load.tournament.judge or {}).get("gpus")) and any(map(comes_first, others))


def _playing(load: LoadRow) -> list[SeatRow]:
    served = (
        each for each in seats.of_load(load) if each.submission.status in (Status.PENDING, Status.DEPLOYED)
    )
    return [seat for seat in served if not seat.failure and (load.serves or not seat.has_played)]


def _seat(seat: SeatRow, load: LoadRow, *, is_playing: bool) -> Seat:
    return Seat(
        id=seat.id,
        label=seat.label,
        is_baseline=seat.is_baseline,
        has_failed=seat.failure is not None,
        predict_url=seat.submission.predict_url if is_playing else None,
        to_the_end=load.serves or load.tournament.is_comparison,
    )


class GoLive(Escort[LoadSubject]):
    """Only those that would be kept come this far, so only they pay for the stress check and the gates."""

    name = "go_live"
    scope = LoadScope()

    def due(self, session: Session) -> seats.Due:
        load = self.subject.find(session)
        winners = winners_of(load.tournament, tournament_play.table_of(session, load.tournament))
        members = [seat for seat in seats.of_load(load) if seat.id in winners and not seat.is_guest]
        checks = own_checks(self.settings, WHILE_PENDING)
        return seats.due(members, [launch.StressCheck, PassGate, *checks, launch.GoLive])

    def arrive(self) -> Conclusion:
        with self.subject.while_wanted() as (session, load):
            seats.end_load(session, load)
        return Conclusion()


class EndLoad(Step[LoadSubject]):
    """This step runs last, however the run went. The tournament's own run frees the room."""

    name = "settle"
    scope = LoadScope(is_last=True)

    def conclude(self, result: Json | None) -> Conclusion:
        if self.subject.is_at(self.name):  # It was cut short.
            self.stop_stages(LOAD_STEPS)
        with self.subject.while_wanted() as (session, load):
            seats.end_load(session, load, stopped(load.step or self.name).message)
        if load.failure is None:
            return Conclusion()
        advice = "Its tournament starts another load, and fails if that does too."
        return Conclusion(earlier_failure=Diagnosis(fault="platform", message=load.failure, advice=advice))
