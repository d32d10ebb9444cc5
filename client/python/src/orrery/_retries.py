import contextlib
import math
import random
import threading
import time

import grpc

from orrery._errors import Error

_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0


def is_outage(error: Error) -> bool:
    """Whether no server could take a call. A server that stops ends its calls with CANCELLED."""
    return error.code in ("UNAVAILABLE", "CANCELLED") and error.reason != "CLIENT_CLOSED"


class Retries:
    """Decides when one call, session or feeder tries again, while a server is away.

    `answered` is the connection's. Until it is set, an absent server is more likely a wrong
    address, and is reported at once. Setting `closed` ends a pause.
    """

    def __init__(
        self,
        seconds: float,
        channel: grpc.Channel,
        answered: threading.Event,
        closed: threading.Event,
    ) -> None:
        self._channel = channel
        self._max_outage = seconds
        self._answered = answered
        self._closed = closed
        self._failing_since: float | None = None

    def succeed(self) -> None:
        self._failing_since = None

    def pause_or_raise(
        self, error: Error, deadline: float = math.inf, *, may_pass: bool = False
    ) -> None:
        """Returns when it is time for another attempt. `deadline` goes by time.monotonic.

        With `may_pass`, the error is retried even if it is not an outage.
        """
        now = time.monotonic()
        if self._failing_since is None:
            self._failing_since = now
        lasted = now - self._failing_since
        # At random, so that a server's clients do not all come back at once.
        share = random.SystemRandom().uniform(0.5, 1)
        pause = share * min(max(lasted, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        is_temporary = may_pass or (is_outage(error) and error.reason != "NO_RENDERER")
        has_time = lasted < self._max_outage and now + pause < deadline
        if not (is_temporary and has_time and self._answered.is_set()) or self._closed.is_set():
            raise error
        self._connect(pause)
        if self._closed.wait(now + pause - time.monotonic()):
            raise error

    def _connect(self, seconds: float) -> None:
        """Unless some call is waiting, gRPC takes a step toward connecting only every 5 s."""
        with contextlib.suppress(grpc.RpcError, ValueError):  # A closed channel raises the last.
            check = self._channel.unary_unary("/grpc.health.v1.Health/Check")
            check(b"", timeout=seconds, wait_for_ready=True)
