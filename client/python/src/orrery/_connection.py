"""Calls any method by its name. The descriptors say where it is, so there are no stubs."""

import math
import re
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from orrery._errors import Error, from_rpc
from orrery._retries import Retries
from orrery._short_forms import Fields, parse
from orrery.v1 import (
    access_pb2,
    environment_pb2,
    method_pb2,
    model_pb2,
    render_pb2,
    session_pb2,
    world_pb2,
)

Answer = TypeVar("Answer", bound=Message)
Item = TypeVar("Item")
Other = TypeVar("Other")
Self = TypeVar("Self", bound="Closing")

_METHODS: dict[str, MethodDescriptor] = {
    method.name: method
    for module in (access_pb2, environment_pb2, model_pb2, render_pb2, session_pb2, world_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

_SAFE_TO_RETRY = {
    name
    for name, method in _METHODS.items()
    if method.GetOptions().Extensions[method_pb2.method_rules].retry
    == method_pb2.MethodRules.RETRY_SAFE
}

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.use_local_subchannel_pool", 1),
)


class Closing:
    """Something that a `with` block closes."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Stream(Closing, Generic[Item]):
    """The answers of a call that stays open. Closing it, from any thread, ends the iteration."""

    def __init__(self, call: Any, connection: "Connection", convert: Callable[[Any], Item]) -> None:
        self._call = call
        self._convert = convert
        self._connection = connection
        self._closed = False

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        try:
            answer = next(self._call)
        except grpc.RpcError as failure:
            if self._closed:
                raise StopIteration from None
            raise self._connection.error_of(failure) from None
        self._connection.answered.set()
        return self._convert(answer)

    def map(self, convert: Callable[[Item], Other]) -> "Stream[Other]":
        """A stream of what `convert` makes of each answer, to use instead of this one."""
        return Stream(self._call, self._connection, lambda answer: convert(self._convert(answer)))

    def close(self) -> None:
        self._closed = True
        self._call.cancel()


class Connection:
    def __init__(
        self,
        address: str,
        token: str,
        tls: bool,
        ca_pem: bytes | None,
        timeout: float | None,
        retry: float,
    ) -> None:
        if not re.fullmatch(r"[ -~]*", token):
            raise ValueError("token: it may have only printable ASCII characters")
        if re.match(r"https?://", address):
            raise ValueError(f"address: give the server's gRPC HOST:PORT, not the URL {address!r}")
        # gRPC would send even these to $http_proxy, which cannot reach them.
        is_local = address.startswith(("127.", "localhost:", "[::1]:"))
        options = (*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local)))
        if tls:
            credentials = grpc.ssl_channel_credentials(ca_pem)
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._address = address
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._timeout = timeout
        self._retry = retry
        self._closed = threading.Event()
        #: Set once any call on this connection has reached a server.
        self.answered = threading.Event()

    def call(
        self, method: str, request: Message | Iterator[Message], answer: type[Answer]
    ) -> Answer:
        """Tries again while the server is away, if that is safe."""
        if method not in _SAFE_TO_RETRY:
            return self.call_once(method, request, answer)
        if isinstance(request, world_pb2.ApplyRequest) and not request.request_id:
            given, request = request, world_pb2.ApplyRequest(request_id=uuid.uuid4().hex)
            request.MergeFrom(given)
        return self.with_retries(lambda timeout: self.call_once(method, request, answer, timeout))

    def call_once(
        self,
        method: str,
        request: Message | Iterator[Message],
        answer: type[Answer],
        timeout: float | None = None,
    ) -> Answer:
        timeout = self._timeout if timeout is None else timeout
        try:
            result: Answer = self._start(method, request, answer, streams=False, timeout=timeout)
        except grpc.RpcError as failure:
            raise self.error_of(failure) from None
        self.answered.set()
        return result

    def with_retries(self, attempt: Callable[[float | None], Item]) -> Item:
        """Repeats `attempt` while the server is away. It gets what is left of the timeout."""
        retries = self.retries(self._closed)
        deadline = time.monotonic() + (math.inf if self._timeout is None else self._timeout)
        while True:
            try:
                return attempt(None if self._timeout is None else deadline - time.monotonic())
            except Error as error:
                retries.pause_or_raise(error, deadline)

    def retries(self, closed: threading.Event) -> Retries:
        return Retries(self._retry, self._channel, self.answered, closed)

    def error_of(self, failure: grpc.RpcError) -> Error:
        if self._closed.is_set():
            return _closed_error()
        error = from_rpc(failure, self._address)
        if error.reason not in ("SERVER_UNREACHABLE", error.code):
            self.answered.set()
        return error

    def open(
        self, method: str, request: Message | Iterator[Message], answer: type[Answer]
    ) -> Stream[Answer]:
        return Stream(self._start(method, request, answer, streams=True), self, lambda item: item)

    def read_all(self, method: str, request: Message, answer: type[Answer]) -> list[Answer]:
        """Every answer of a stream that ends by itself. After an outage it starts again."""

        def read(_: float | None) -> list[Answer]:
            with self.open(method, request, answer) as answers:
                return list(answers)

        return self.with_retries(read)

    def pages(self, method: str, request: Any, answer: type[Answer]) -> Iterator[Answer]:
        while True:
            page = self.call(method, request, answer)
            yield page
            request.page_token = getattr(page, "next_page_token")
            if not request.page_token:
                return

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def _start(
        self,
        name: str,
        request: object,
        answer: type[Message],
        streams: bool,
        timeout: float | None = None,
    ) -> Any:
        method = _method_named(name)
        # The wrong message would otherwise be read as the right one, field number by field number.
        is_single = isinstance(request, Message)
        given = request.DESCRIPTOR if isinstance(request, Message) else method.input_type
        if (given, answer.DESCRIPTOR) != (method.input_type, method.output_type):
            raise TypeError(
                f"{name} takes {method.input_type.name} and gives {method.output_type.name}"
            )
        shape = f"{'unary' if is_single else 'stream'}_{'stream' if streams else 'unary'}"
        try:
            return getattr(self._channel, shape)(
                f"/{method.containing_service.full_name}/{name}",
                request_serializer=lambda message: message.SerializeToString(),
                response_deserializer=answer.FromString,
            )(request, metadata=self._metadata, timeout=timeout)
        except ValueError:
            if not self._closed.is_set():
                raise
            raise _closed_error() from None


def as_request(method: str, request: Message | Fields) -> Message:
    """A method's request, from its fields unless it is a message already."""
    if not isinstance(request, Mapping):
        return request
    kind = _method_named(method).input_type
    module = sys.modules[kind.file.name.removesuffix(".proto").replace("/", ".") + "_pb2"]
    return parse(request, getattr(module, kind.name))


def _method_named(name: str) -> MethodDescriptor:
    if name not in _METHODS:
        raise ValueError(f"there is no method {name!r}; there are {', '.join(_METHODS)}")
    return _METHODS[name]


def _closed_error() -> Error:
    return Error("CANCELLED", "CLIENT_CLOSED", "the client has been closed")
