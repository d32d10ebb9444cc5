import threading
from collections.abc import Callable
from typing import Generic

from google.protobuf.message import Message

from orrery._connection import Answer, Connection, Stream
from orrery._errors import Error


def reopening_stream(
    connection: Connection,
    method: str,
    request: Message,
    answer: type[Answer],
    resume: Callable[[Answer], None] = lambda _: None,
) -> Stream[Answer]:
    """Calls a streaming method again after each outage.

    `resume` sees each answer, and changes `request` so that a new call would go on after it.
    """

    def start() -> Stream[Answer]:
        copy = type(request)()  # gRPC may read it on another thread.
        copy.CopyFrom(request)
        return connection.open(method, copy, answer)

    return Stream(_ReopeningCall(connection, start, resume), connection, lambda item: item)


class _ReopeningCall(Generic[Answer]):
    """It has the part of a gRPC call's interface that Stream uses."""

    def __init__(
        self,
        connection: Connection,
        start: Callable[[], Stream[Answer]],
        resume: Callable[[Answer], None],
    ) -> None:
        self._start = start
        self._resume = resume
        self._cancelled = threading.Event()
        self._retries = connection.retries(self._cancelled)
        self._stream = start()

    def __next__(self) -> Answer:
        while not self._cancelled.is_set():
            try:
                answer = next(self._stream)
            except Error as error:
                self._reopen(error)
            else:
                self._retries.succeed()
                self._resume(answer)
                return answer
        raise StopIteration

    def cancel(self) -> None:
        self._cancelled.set()
        self._stream.close()

    def _reopen(self, error: Error) -> None:
        try:
            self._retries.pause_or_raise(error)
        except Error:
            if not self._cancelled.is_set():
                raise
        else:
            self._stream = self._start()
            if self._cancelled.is_set():
                self._stream.close()
