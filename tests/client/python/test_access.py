import subprocess

import pytest

import orrery
from orrery import commands
from orrery.v1 import access_pb2

ADMIN = "an-admin-token-for-tests"


def test_tokens_and_tls(start_server, tmp_path, monkeypatch):
    tokens, cert, key = (tmp_path / name for name in ("tokens", "cert.pem", "key.pem"))
    tokens.write_text(f"admin {ADMIN}\n")
    subprocess.run(
        "openssl req -x509 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 "
        "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -out cert.pem -keyout key.pem".split(),
        cwd=tmp_path,
        check=True,
    )
    with start_server("--token-file", tokens, "--tls-cert", cert, "--tls-key", key) as address:
        for options, reason in (
            ({"ca": cert}, "TOKEN_REQUIRED"),
            ({"ca": cert, "token": "wrong"}, "INVALID_TOKEN"),
            ({"tls": True, "token": ADMIN}, "SERVER_UNREACHABLE"),
            ({"token": ADMIN}, "SERVER_UNREACHABLE"),
        ):
            with orrery.Client(address, **options) as client, pytest.raises(
                orrery.Error
            ) as failure:
                client.worlds()
            assert failure.value.reason == reason

        monkeypatch.setenv("ORRERY_CA", str(cert))
        monkeypatch.setenv("ORRERY_TOKEN", ADMIN + "\n")
        with orrery.Client(address) as admin:
            admin.create_world("w", paused=True)
            request = access_pb2.MintTokenRequest(role="ROLE_PLAYER", world="w", subject="ada")
            token = admin.call("MintToken", request, access_pb2.MintTokenResponse).token
            limited = admin.mint_token("viewer", models=["box", "co*"])

        with orrery.Client(address, token=limited) as viewer:
            assert [model.name for model in viewer.models()] == ["box", "cone"]
            url = "/v1/models/box/model.glb"
            assert viewer.sign_url(url).startswith(url + "?signature=")

        with orrery.Client(address, token=token) as player:
            world = player.world("w")
            with world.subscribe(orrery.sphere((0, 0, 0), 9), avatar=commands.spawn("")) as session:
                with world.feed(session=session.secret) as feeder:
                    feeder.send(commands.set_transforms(["ada"], positions=(1, 0, 0)))
                assert next(u for u in session if len(u.moved)).positions.tolist() == [[1, 0, 0]]
