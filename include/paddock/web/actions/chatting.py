"""What an app key can do: chat and vote."""

from functools import cached_property

from paddock.errors import Conflict, Failure
from paddock.pipeline import health, voting
from paddock.registry import aliases
from paddock.registry.database import Registry, open_registry
from paddock.registry.status import Status
from paddock.registry.tables import BattleRow
from paddock.serving.client import NoReply, ServiceClient
from paddock.serving.conversation import Conversation, Reply
from paddock.serving.line import Line
from paddock.settings import Settings
from paddock.web import refitting
from paddock.web.bodies import Ballot, Vote, Winner
from paddock.web.callers import Caller, Forbidden, Role
from paddock.web.host import Host


class Chatting:
    role = Role.APP

    def __init__(self, settings: Settings, caller: Caller, host: Host, line: Line) -> None:
        caller.require(self.role)
        self.settings = settings
        self.caller = caller
        self._host = host
        self._line = line

    @cached_property
    def registry(self) -> Registry:
        return open_registry(self.settings)

    def chat(self, id_or_name: str, conversation: Conversation) -> Reply:
        """Nothing of it is stored."""
        with self.registry.reading() as session:
            row = aliases.resolve(session, id_or_name)
        if row.status != Status.DEPLOYED:
            raise Conflict(f"{row.id} is {row.status}; only a deployed model can chat.")
        url = health.address_of(self.settings, row)
        try:
            with ServiceClient(url, self.settings.chat_timeout, line=self._line) as client:
                return client.reply(conversation)
        except NoReply as error:
            advice = "It may be loading or busy: try again."
            raise Failure("platform", f"{row.id} gave {error}.", advice, transient=True) from error

    def ask(self, conversation: Conversation, group: str = "single") -> Ballot:
        return voting.ask(self.settings, conversation, group, opened_by=self._voter(None), line=self._line)

    def vote(self, battle_id: str, winner: Winner, voter: str | None = None) -> Vote:
        self._require_own(battle_id)
        cast = voting.vote(self.settings, battle_id, winner, self._voter(voter), repeatable=True)
        refitting.soon(self.settings, cast.ranking_group)
        return cast

    def _require_own(self, battle_id: str) -> None:
        """An app may also vote on a battle that names no opener, as one from `paddock battles ask`."""
        with self.registry.reading() as session:
            battle = session.get(BattleRow, battle_id)
        if battle is None or self.caller.is_admin or battle.opened_by == self._voter(None):
            return
        if battle.opened_by or self.caller.role != Role.APP:
            raise Forbidden("Only whoever asked for a battle, or an admin, can vote on it.")

    def _voter(self, named: str | None) -> str:
        """An app's voters are filed under its name, so that it cannot vote as a user or as another app."""
        if self.caller.role == Role.APP:
            return f"app:{self.caller.name}/{named}" if named else f"app:{self.caller.name}"
        if named not in (None, self.caller.name) and not self.caller.is_admin:
            raise Forbidden("voter: only an app key or an admin can vote for another.")
        return named or self.caller.name
