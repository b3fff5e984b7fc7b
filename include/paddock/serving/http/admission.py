"""The service's queue. People and background work each have a lane, so neither can fill the other's."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field


class QueueFull(Exception):
    """There is no room to wait."""


@dataclass(frozen=True)
class Limits:
    at_once: int = 16
    waiting: int = 64
    background_at_once: int = 4
    background_waiting: int = 256

    @property
    def threads(self) -> int:
        return self.at_once + self.background_at_once


@dataclass
class Lane:
    name: str
    at_once: int
    max_waiting: int
    running: int = 0
    waiting: deque[asyncio.Event] = field(default_factory=deque)


class Queue:
    """Each lane is served in order of arrival. No background call starts while a person waits."""

    def __init__(self, limits: Limits) -> None:
        self.people = Lane("normal", limits.at_once, limits.waiting)
        self.background = Lane("background", limits.background_at_once, limits.background_waiting)

    @asynccontextmanager
    async def turn(self, lane: Lane) -> AsyncIterator[None]:
        called = asyncio.Event()
        lane.waiting.append(called)
        try:
            self._call_next()
            if len(lane.waiting) > lane.max_waiting:
                raise QueueFull(f"The queue is full, with {lane.max_waiting} waiting. Try again shortly.")
            await called.wait()
            yield
        finally:
            if called.is_set():
                lane.running -= 1
            else:
                lane.waiting.remove(called)
            self._call_next()

    def _call_next(self) -> None:
        for lane in (self.people, self.background):
            while lane.waiting and lane.running < lane.at_once:
                lane.running += 1
                lane.waiting.popleft().set()
            if lane.waiting:
                return
