import queue
import threading

from orrery._connection import Closing, Connection
from orrery._errors import Error, code_name
from orrery.commands import CommandLike, parse
from orrery.v1.command_pb2 import Command
from orrery.v1.world_pb2 import ApplyRequest, ApplyStreamResponse

_MAX_UNANSWERED = 64


class Feeder(Closing):
    """Sends batches of commands without waiting for each to be answered. World.feed makes one.

    A batch that the server refuses changes nothing. Its error is raised by the next `send`, `flush`
    or `close`, and the feeder can go on. Use it from one thread at a time.
    """

    def __init__(self, connection: Connection, world: str, session: str) -> None:
        self._world = world
        self._session = session
        self._batches: queue.SimpleQueue[ApplyRequest | None] = queue.SimpleQueue()
        self._answers = connection.open(
            "ApplyStream", iter(self._batches.get, None), ApplyStreamResponse
        )
        self._changed = threading.Condition()
        self._unanswered = 0
        self._refusal: Error | None = None
        self._ending: Error | None = None
        threading.Thread(target=self._read_answers, daemon=True).start()

    def send(self, *commands: CommandLike) -> None:
        """Sends one batch, unless it raises. It blocks only while the server is far behind."""
        parsed = [parse(command, Command) for command in commands]
        batch = ApplyRequest(world=self._world, session=self._session, commands=parsed)
        with self._changed:
            self._wait_for_at_most(_MAX_UNANSWERED - 1)
            if self._ending:
                raise self._ending
            self._unanswered += 1
        self._batches.put(batch)

    def flush(self) -> None:
        """Waits until every batch so far has been applied."""
        with self._changed:
            self._wait_for_at_most(0)
            if self._ending and self._unanswered:
                raise self._ending

    def close(self) -> None:
        """Flushes, and ends the stream."""
        try:
            self.flush()
        finally:
            self._batches.put(None)
            self._answers.close()

    def _wait_for_at_most(self, unanswered: int) -> None:
        self._changed.wait_for(lambda: self._unanswered <= unanswered or self._ending)
        refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal

    def _read_answers(self) -> None:
        ending = Error("CANCELLED", "FEEDER_CLOSED", "the feeder has been closed")
        try:
            for answer in self._answers:
                self._take(answer)
        except Error as error:
            ending = error
        with self._changed:
            self._ending = ending
            self._changed.notify_all()

    def _take(self, answer: ApplyStreamResponse) -> None:
        with self._changed:
            if answer.HasField("error") and not self._refusal:
                error = answer.error
                message = f"batch {answer.batch}: {error.message}"
                self._refusal = Error(code_name(error.code), error.reason, message)
            self._unanswered -= 1
            self._changed.notify_all()
