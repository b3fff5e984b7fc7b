"""What a viewer can do besides: read."""

from paddock.airflow_client import DAG_IDS
from paddock.errors import Conflict, NotFound
from paddock.registry import aliases, battles, history, listing, timeline
from paddock.registry.record import Record, read_record
from paddock.registry.tables import BattleRow, Json
from paddock.web.actions.chatting import Chatting
from paddock.web.bodies import Feedback, LogLine, Page, RatingPoint, Run, Verdict
from paddock.web.callers import Role


class Reading(Chatting):
    role = Role.VIEWER

    def record(self, id_or_name: str) -> Record:
        return read_record(self.registry, id_or_name)

    def submission(self, id_or_name: str) -> Json:
        """As it was submitted, with the defaults filled in."""
        with self.registry.reading() as session:
            row = aliases.resolve(session, id_or_name)
        if row.submission is None:
            raise Conflict(f"{row.id} was refused, so its settings were not kept. Submit a corrected one.")
        return row.submission

    def listing(self, query: listing.Query, offset: int = 0, limit: int = 50) -> Page[Record]:
        with self.registry.reading() as session:
            records = [*map(Record.of, listing.rows(session, query, offset, limit))]
            return Page(items=records, total=listing.count(session, query))

    def log(
        self, id_or_name: str, offset: int = 0, limit: int = 500, everything: bool = False
    ) -> Page[LogLine]:
        """A negative offset counts from the end."""
        with self.registry.reading() as session:
            row = aliases.resolve(session, id_or_name)
            lines, total = timeline.page_of_log(session, row.id, offset, limit, everything=everything)
            return Page(items=[*map(LogLine.model_validate, lines)], total=total)

    def rating_history(self, id_or_name: str) -> list[RatingPoint]:
        with self.registry.reading() as session:
            return [
                *map(RatingPoint.model_validate, history.of(session, aliases.resolve(session, id_or_name)))
            ]

    def feedback(self, id_or_name: str, offset: int = 0, limit: int = 50) -> Feedback:
        """Who said what is only for admins and those whom they name: anyone can own a model in a group."""
        with self.registry.reading() as session:
            row = aliases.resolve(session, id_or_name)
            voted, outcomes = battles.votes_on(session, row.id, offset, limit)
        whole = self.caller.is_admin or self.caller.name in self.settings.chat_readers
        return Feedback(
            thumbs_up=outcomes["won"],
            thumbs_down=outcomes["lost"],
            ties=outcomes["tied"],
            feedback={battle.id: _verdict(battle, row.id, whole=whole) for battle in voted},
        )

    def run(self, dag: str, run_id: str) -> Run:
        airflow = self._host.airflow(self.caller)
        if dag in DAG_IDS and run_id.strip(".") and (state := airflow.find_run(airflow.dag_id(dag), run_id)):
            return Run(dag=dag, run_id=run_id, state=state)
        raise NotFound(f"There is no run {run_id[:200]} of {dag[:80]}.")


def _verdict(battle: BattleRow, name: str, *, whole: bool) -> Verdict:
    own, other = ("left", "right") if battle.left == name else ("right", "left")
    said = {
        "user_id": battle.voter,
        "conversation": battle.conversation,
        "reply": getattr(battle, f"{own}_reply"),
        "opponent_reply": getattr(battle, f"{other}_reply"),
    }
    return Verdict(
        time=battle.decided_at or battle.created_at,
        thumbs_up=None if battle.winner == "tie" else battle.winner == own,
        opponent=getattr(battle, other),
        **(said if whole else dict.fromkeys(said)),
    )
