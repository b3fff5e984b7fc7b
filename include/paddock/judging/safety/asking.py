"""Keep a service busy with chats, from threads, while the caller does something else."""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal
from paddock.judging.safety.tally import Sample
from paddock.serving.http.client import NoReply, ServiceClient
from paddock.system.retrying import retrying

RETRY_PAUSES = (1, 4)
EMPTY = Sample(reply="", problem="an empty reply", fault="submitter")


class Askers:
    """A pool of threads sends chats to one service.

    They are daemons, because a stage that is told to stop cannot wait for a slow reply.
    """

    def __init__(self, client: ServiceClient, count: int) -> None:
        self._client = client
        self._chats: SimpleQueue[tuple[int, Conversation] | None] = SimpleQueue()
        self._answers: SimpleQueue[tuple[int, Sample]] = SimpleQueue()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(count)]
        self._closed = False
        self._error: Exception | None = None
        self.count = count
        self.out = 0  # Chats that were sent and are not yet collected.

    def __enter__(self) -> "Askers":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for _thread in self._threads:
            self._chats.put(None)

    def send(self, place: int, chat: Conversation) -> None:
        self._chats.put((place, chat))
        self.out += 1

    def arrived(self, wait: float = 0) -> dict[int, Sample]:
        """Return the samples that have come since last time, waiting up to `wait` seconds for the first."""
        answers: dict[int, Sample] = {}
        with suppress(Empty):
            while True:
                place, answer = self._answers.get(timeout=0 if answers else wait)
                answers[place] = answer
        self.out -= len(answers)
        return answers

    def check(self) -> None:
        """Raise any error that a thread met. A failed request is not one: it becomes a sample's problem."""
        if self._error:
            raise self._error

    def _work(self) -> None:
        while (sent := self._chats.get()) and not self._closed:
            place, chat = sent
            try:
                self._answers.put((place, self._ask(chat)))
            except Exception as error:
                self._error = error

    def _ask(self, chat: Conversation) -> Sample:
        def may_pass(error: BaseException) -> bool:
            return isinstance(error, NoReply) and error.fault == "platform"

        try:
            reply = retrying(RETRY_PAUSES, may_pass)(self._client.reply, chat).model_output.strip()
        except Refusal as error:
            return Sample(problem=str(error), fault="submitter")
        except NoReply as error:
            return Sample(problem=str(error), fault=error.fault)
        return Sample(reply=reply) if reply else EMPTY
