import queue
import threading

from orrery._connection import Connection
from orrery._errors import Error
from orrery._retries import is_outage
from orrery.v1.session_pb2 import AcknowledgeRequest, AcknowledgeResponse

_RETRY_SECONDS = 0.2
_TEMPORARY_CODES = ("DEADLINE_EXCEEDED", "INTERNAL", "RESOURCE_EXHAUSTED", "UNKNOWN")


class Acknowledger:
    """Sends a session's acknowledgements on an AcknowledgeStream, so that its loop never waits.

    The server sends no more updates if the last acknowledgement is lost. So when the stream breaks,
    a thread opens another and sends that one again.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._latest: AcknowledgeRequest | None = None
        #: The requests of the open stream, which None ends. It is None while no thread runs.
        self._requests: queue.SimpleQueue[AcknowledgeRequest | None] | None = None

    def send(self, request: AcknowledgeRequest) -> None:
        with self._lock:
            self._latest = request
            if self._requests is not None:
                self._requests.put(request)
            else:
                self._open()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._requests is not None:
                self._requests.put(None)

    def _open(self) -> None:
        if not self._closed.is_set():
            self._requests = queue.SimpleQueue()
            self._requests.put(self._latest)
            arguments = (self._requests, self._latest)
            threading.Thread(target=self._stream, args=arguments, daemon=True).start()

    def _stream(
        self, requests: "queue.SimpleQueue[AcknowledgeRequest | None]", first: AcknowledgeRequest
    ) -> None:
        try:
            each = iter(requests.get, None)
            self._connection.call_once("AcknowledgeStream", each, AcknowledgeResponse)
            temporary = False
        except Error as error:
            # Any other error ends the session's own stream too, and that reports it.
            temporary = is_outage(error) or error.code in _TEMPORARY_CODES
        requests.put(None)
        if temporary:
            self._closed.wait(_RETRY_SECONDS)
        with self._lock:
            self._requests = None
            if temporary or self._latest is not first:
                self._open()
