"""What browsers and SDKs need from the balancer or ingress controller in front of the servers."""

import contextlib
import http.client
import json
import socket
import time

import grpc
import pytest
import websocket
from programs import PATIENCE_SECONDS, fetch

# These are only sent as headers. The servers must allow both, and one video for each caller.
HOST = "orrery.example.com"
PAGE = "https://app.example.com"
GRPC_HOST = "grpc.example.com"
STREAM_SECONDS = 5

Address = tuple[str, int]


def check_entrance(http_address: Address, grpc_address: Address, admin: str) -> None:
    """Streams stay open and flowing, callers are told apart, and gRPC gets through."""

    def call(method: str, **request: object) -> dict:
        url = "http://%s:%d/orrery.v1.%s" % (*http_address, method)
        status, body = fetch(url, admin, json.dumps(request), HOST)
        assert status == 200, body
        return json.loads(body)

    call("WorldService/CreateWorld", name="live")
    path = "/v1/worlds/live/stream.mp4?width=64&fps=10&caption=Live"
    signed = call("AccessService/SignUrl", url=path)["url"]

    with contextlib.ExitStack() as stack:
        page = stack.enter_context(open_socket(http_address, PAGE))
        page.send("1 open " + json.dumps({"method": "Subscribe", "token": admin}))
        page.send('1 data {"world": "live", "view": {"region": {"sphere": {"radius": 9}}}}')
        with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
            open_socket(http_address, "https://other.example.com")

        videos = [stack.enter_context(get(http_address, signed, f"127.0.79.{n}")) for n in (1, 2)]
        assert [video.status for video in videos] == [200, 200]

        end = time.monotonic() + STREAM_SECONDS
        while time.monotonic() < end:
            assert all(video.read1() for video in videos)
        call("WorldService/Apply", world="live", commands=[{"spawn": {"name": "latecomer"}}])
        while "latecomer" not in (update := page.recv()):
            assert update.startswith("1 data ")

        # The first client's quota is used up, whatever address it claims to have.
        claim = {"X-Forwarded-For": "127.0.79.3"}
        with get(http_address, signed, "127.0.79.1", claim) as refusal:
            assert refusal.getheader("Orrery-Reason") == "QUOTA_EXCEEDED"

    options = [("grpc.default_authority", GRPC_HOST), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel("%s:%d" % grpc_address, options) as channel:
        list_worlds = channel.unary_unary("/orrery.v1.WorldService/ListWorlds")
        assert b"live" in list_worlds(b"", metadata=[("authorization", f"Bearer {admin}")])
        with pytest.raises(grpc.RpcError) as error:
            list_worlds(b"")
        assert ("orrery-reason", "TOKEN_REQUIRED") in error.value.trailing_metadata()


def open_socket(address: Address, origin: str) -> contextlib.closing[websocket.WebSocket]:
    connection = socket.create_connection(address, PATIENCE_SECONDS)
    url = f"ws://{HOST}/v1/socket"
    return contextlib.closing(websocket.create_connection(url, socket=connection, origin=origin))


def get(
    address: Address, path: str, client: str, headers: dict[str, str] | None = None
) -> http.client.HTTPResponse:
    """Requests `path` from the loopback address `client`. Closing the response disconnects."""
    connection = http.client.HTTPConnection(*address, PATIENCE_SECONDS, (client, 0))
    connection.request(
        "GET", path, headers={"Host": HOST, "Connection": "close", **(headers or {})}
    )
    return connection.getresponse()
