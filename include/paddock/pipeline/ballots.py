"""What a voter is shown, before the vote and after it. The client reads these, so they import little."""

from pydantic import BaseModel

from paddock.registry.status import Winner


class Ballot(BaseModel):
    battle_id: str
    left_reply: str
    right_reply: str


class Vote(BaseModel):
    battle_id: str
    ranking_group: str
    left: str
    right: str
    winner: Winner
