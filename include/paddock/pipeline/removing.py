"""What every step that gives up a service does."""

from datetime import timedelta
from typing import ClassVar

from paddock.pipeline.step import Conclusion, Step
from paddock.pipeline.stopping import stop_stages
from paddock.registry import capacity
from paddock.registry.status import Purpose, Status
from paddock.registry.tables import Json
from paddock.stages.contracts import RemoveRequest
from paddock.stages.remove import SAVED_LOG_LINES
from paddock.submission.names import service_for

REMOVAL_LASTS = timedelta(minutes=30)  # At most: an older one was left by a run that died.


class Removal(Step):
    """Stops stages, saves the evidence, removes services, and only then frees their room."""

    runs_while = tuple(Status)
    stops: ClassVar[tuple[str, ...]] = ()  # Steps, by name.
    frees: ClassVar[tuple[Purpose, ...]] = ()  # The room that those steps hold.
    removes: ClassVar[tuple[Purpose, ...]] = ()  # Services, whose room is freed once they are gone.

    @property
    def removing(self) -> tuple[Purpose, ...]:
        return self.removes

    def went_wrong(self) -> bool:
        return False

    def request(self) -> RemoveRequest | None:
        stop_stages(self, self.stops)
        with self.changing() as (session, row):
            for purpose in self.frees:
                capacity.release(session, row.id, purpose)
        names = [service_for(row.service_name, purpose) for purpose in self.removing]
        present = [name for name in names if self.services.state(name).phase != "absent"]
        for name in present:
            self.log(*(f"service | {line}" for line in self.services.log(name, SAVED_LOG_LINES)))
            self.log(*self.services.describe(name), routine=not self.went_wrong())
        return RemoveRequest.of(self.settings.services_uri, present)

    def conclude(self, result: Json | None) -> Conclusion:
        removed = self.removing
        with self.changing() as (session, row):
            for purpose in removed:
                capacity.release(session, row.id, purpose)
            if Purpose.SERVICE in removed:
                row.service_url = None
        return Conclusion({"status": row.status.value})
