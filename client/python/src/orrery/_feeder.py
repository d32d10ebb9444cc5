import collections
import queue
import threading
import uuid
from datetime import datetime

from orrery._connection import Closing, Connection, Stream
from orrery._errors import Error, code_name
from orrery._moments import stamp_fields
from orrery._retries import is_outage
from orrery.commands import CommandLike, parse
from orrery.v1.command_pb2 import Command
from orrery.v1.world_pb2 import ApplyRequest, ApplyStreamResponse

_MAX_UNANSWERED = 64


class Feeder(Closing):
    """Sends batches of commands without waiting for each to be answered. World.feed makes one.

    A batch that the server refuses changes nothing. Its error is raised by the next `send`, `flush`
    or `close`, and the feeder can go on. When its stream breaks, it opens another and sends again
    what was unanswered. Use it from one thread at a time.
    """

    def __init__(
        self, connection: Connection, world: str, session: str, write_behind: bool
    ) -> None:
        self._connection = connection
        self._world = world
        self._session = session
        self._write_behind = write_behind
        self._closed = threading.Event()
        self._retries = connection.retries(self._closed)
        self._answered = 0

        self._changed = threading.Condition()
        self._unanswered: collections.deque[ApplyRequest] = collections.deque()
        self._outbox: queue.SimpleQueue[ApplyRequest | None] = queue.SimpleQueue()
        self._answers: Stream[ApplyStreamResponse] | None = None
        self._refusal: Error | None = None
        self._ending: Error | None = None
        threading.Thread(target=self._keep_feeding, daemon=True).start()

    def send(self, *commands: CommandLike, sampled_at: float | datetime | None = None) -> None:
        """Sends one batch, unless it raises. It blocks only while the server is behind or away.

        `sampled_at` says when its transforms are true: a world time, or a time of day.
        """
        batch = ApplyRequest(
            world=self._world,
            session=self._session,
            write_behind=self._write_behind,
            request_id=uuid.uuid4().hex,
            commands=[parse(command, Command) for command in commands],
            **stamp_fields(sampled_at),
        )
        with self._changed:
            self._wait_for_at_most(_MAX_UNANSWERED - 1)
            if self._ending:
                raise self._ending
            self._unanswered.append(batch)
            self._outbox.put(batch)
            self._changed.notify_all()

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
            self._end(Error("CANCELLED", "FEEDER_CLOSED", "the feeder has been closed"))

    def _wait_for_at_most(self, unanswered: int) -> None:
        self._changed.wait_for(lambda: len(self._unanswered) <= unanswered or self._ending)
        refusal, self._refusal = self._refusal, None
        if refusal:
            raise refusal

    def _end(self, ending: Error) -> None:
        with self._changed:
            self._ending = self._ending or ending
            self._closed.set()
            self._close_stream()
            self._changed.notify_all()

    def _close_stream(self) -> None:
        self._outbox.put(None)
        if self._answers:
            self._answers.close()

    def _keep_feeding(self) -> None:
        try:
            while not self._closed.is_set():
                try:
                    self._feed_one_stream()
                except Error as error:
                    if self._unanswered or not is_outage(error):
                        self._retries.pause_or_raise(error)
        except Error as error:
            self._end(error)

    def _feed_one_stream(self) -> None:
        """It is opened only when there is something to send, so an idle feeder outlasts outages."""
        with self._changed:
            self._changed.wait_for(lambda: self._unanswered or self._ending)
            if self._ending:
                return
            self._outbox = queue.SimpleQueue()
            for batch in self._unanswered:
                self._outbox.put(batch)
            batches = iter(self._outbox.get, None)
            self._answers = self._connection.open("ApplyStream", batches, ApplyStreamResponse)
        try:
            for answer in self._answers:
                self._take(answer)
        finally:
            self._close_stream()
        raise Error("UNAVAILABLE", "NO_ANSWER", "the server has ended the feeder's stream")

    def _take(self, answer: ApplyStreamResponse) -> None:
        refusal = None
        if answer.HasField("error"):
            message = f"batch {self._answered}: {answer.error.message}"
            refusal = Error(code_name(answer.error.code), answer.error.reason, message)
            # The server applies no later batch of this stream, so resending keeps their order.
            if refusal.code == "UNAVAILABLE":
                raise refusal
        self._answered += 1
        self._retries.succeed()
        with self._changed:
            self._refusal = self._refusal or refusal
            self._unanswered.popleft()
            self._changed.notify_all()
