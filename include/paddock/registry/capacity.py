"""The ledger of service slots, granted to the oldest waiting submission first."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from paddock.registry.tables import SlotRow, SubmissionRow, now


def request(session: Session, submission_id: str, capacity: int) -> int:
    """Join the queue, or stay in it. Returns the place in it from 1, or 0 once the slot is granted."""
    slot = session.merge(SlotRow(submission_id=submission_id))
    if slot.granted_at:
        return 0
    slots = session.scalars(select(SlotRow).join(SubmissionRow).order_by(SubmissionRow.created_at)).all()
    queue = [other for other in slots if other.granted_at is None]
    if queue.index(slot) >= capacity - (len(slots) - len(queue)):
        return queue.index(slot) + 1
    slot.granted_at = now()
    return 0


def holds(session: Session, submission_id: str) -> bool:
    slot = session.get(SlotRow, submission_id)
    return slot is not None and slot.granted_at is not None


def release(session: Session, submission_id: str) -> None:
    session.execute(delete(SlotRow).where(SlotRow.submission_id == submission_id))
