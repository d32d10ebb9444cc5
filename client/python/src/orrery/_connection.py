"""Calls any method by its name. The descriptors say where it is, so there are no stubs."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from orrery._errors import from_rpc
from orrery.v1 import access_pb2, model_pb2, render_pb2, session_pb2, world_pb2

Answer = TypeVar("Answer", bound=Message)
Item = TypeVar("Item")
Other = TypeVar("Other")
Self = TypeVar("Self", bound="Closing")

_METHODS: dict[str, MethodDescriptor] = {
    method.name: method
    for module in (access_pb2, model_pb2, render_pb2, session_pb2, world_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 5_000),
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

    def __init__(self, call: Any, address: str, convert: Callable[[Any], Item]) -> None:
        self._call = call
        self._convert = convert
        self._address = address
        self._closed = False

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        try:
            return self._convert(next(self._call))
        except grpc.RpcError as failure:
            if self._closed:
                raise StopIteration from None
            raise from_rpc(failure, self._address) from None

    def map(self, convert: Callable[[Item], Other]) -> "Stream[Other]":
        """A stream of what `convert` makes of each answer, to use instead of this one."""
        return Stream(self._call, self._address, lambda answer: convert(self._convert(answer)))

    def close(self) -> None:
        self._closed = True
        self._call.cancel()


class Connection:
    def __init__(
        self, address: str, token: str, tls: bool, ca_pem: bytes | None, timeout: float | None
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

    def call(
        self, method: str, request: Message | Iterator[Message], answer: type[Answer]
    ) -> Answer:
        start: Callable[..., Answer] = self._starter(method, request, answer, streams=False)
        try:
            return start(request, metadata=self._metadata, timeout=self._timeout)
        except grpc.RpcError as failure:
            raise from_rpc(failure, self._address) from None

    def open(
        self, method: str, request: Message | Iterator[Message], answer: type[Answer]
    ) -> Stream[Answer]:
        start = self._starter(method, request, answer, streams=True)
        return Stream(start(request, metadata=self._metadata), self._address, lambda item: item)

    def pages(self, method: str, request: Any, answer: type[Answer]) -> Iterator[Answer]:
        while True:
            page = self.call(method, request, answer)
            yield page
            request.page_token = getattr(page, "next_page_token")
            if not request.page_token:
                return

    def close(self) -> None:
        self._channel.close()

    def _starter(self, name: str, request: object, answer: type[Message], streams: bool) -> Any:
        method = _METHODS.get(name)
        if method is None:
            raise ValueError(f"there is no method {name!r}; there are {', '.join(_METHODS)}")
        # The wrong message would otherwise be read as the right one, field number by field number.
        is_single = isinstance(request, Message)
        given = request.DESCRIPTOR if isinstance(request, Message) else method.input_type
        if (given, answer.DESCRIPTOR) != (method.input_type, method.output_type):
            raise TypeError(
                f"{name} takes {method.input_type.name} and gives {method.output_type.name}"
            )
        shape = f"{'unary' if is_single else 'stream'}_{'stream' if streams else 'unary'}"
        return getattr(self._channel, shape)(
            f"/{method.containing_service.full_name}/{name}",
            request_serializer=lambda message: message.SerializeToString(),
            response_deserializer=answer.FromString,
        )
