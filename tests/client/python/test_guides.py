"""Runs the programs of docs/guides, as their pages say."""

import html
import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from conftest import PROGRAM, Server

import orrery

EXAMPLES = Path("client/examples").resolve()


@pytest.fixture
def server(monkeypatch, tmp_path):
    (tmp_path / "tokens").write_text("admin an-admin-token-for-the-guides\n")
    server = Server("--token-file", tmp_path / "tokens")
    monkeypatch.setenv("ORRERY_SERVER", server.address)
    monkeypatch.setenv("ORRERY_TOKEN", "an-admin-token-for-the-guides")
    yield server
    server.stop()


def run(program, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / program, *arguments], text=True)


def fetch(url, size=-1):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url) as response:
        return response.read(size)


def test_the_twin_raises_an_alarm_and_shows_it_again(server, tmp_path):
    assert "Alarm: forklift-3 is on the walkway" in run("depot.py", "feed", "--reports", "20")
    page, _, stream = run("depot.py", "wall", "--http", server.http).strip().partition("#src=")
    assert b"orrery.js" in fetch(page)
    assert fetch(server.http + unquote(stream), 8)[4:] == b"ftyp"

    run("depot.py", "incident", "--output", tmp_path / "incident.mp4")
    decode = ["ffmpeg", "-v", "error", "-i", tmp_path / "incident.mp4", "-f", "rawvideo"]
    pixels = subprocess.check_output([*decode, "-pix_fmt", "rgb24", "-"])
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, 360, 640, 3)
    red, green = frames[:, 170:190, 310:330, :2].mean(axis=(1, 2)).T
    assert (red > 1.8 * green).any(), "the forklift never turns red"
    assert red[0] < 1.8 * green[0]


def test_the_preview_page_needs_no_token_and_reports_a_bad_file(server, tmp_path):
    good, bad = tmp_path / "<b>&.glb", tmp_path / "notes.glb"
    with orrery.Client() as client:
        good.write_bytes(client.download_model("walker"))
    bad.write_text("no model")
    page = run("previews.py", "--http", server.http, good, bad)
    assert "<h2>&lt;b&gt;&amp;.glb</h2>" in page and "Refused: " in page

    sources = dict(re.findall(r'<([a-z-]+)[^>]* src="([^"]+)"', page))
    files = {tag: fetch(html.unescape(url), 8) for tag, url in sources.items()}
    assert files["img"][1:4] == b"PNG"
    assert files["video"][4:] == b"ftyp"
    assert files["orrery-view"][:4] == b"glTF"
    assert files["script"]


def test_the_dataset_has_people_with_joints_and_is_the_same_each_time(server, tmp_path):
    path = f"{Path(PROGRAM).resolve().parent}:{os.environ['PATH']}"
    made = []
    for folder in tmp_path / "first", tmp_path / "second":
        command = [EXAMPLES / "street_dataset.sh", folder, "1"]
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})
        made.append(json.loads((folder / "annotations.json").read_text()))
    coco = made[0]
    assert coco["annotations"] == made[1]["annotations"]
    assert [category["name"] for category in coco["categories"]] == ["person", "tree"]
    assert len(coco["images"]) == 3
    assert np.load(folder / "depth" / coco["images"][0]["depth_file"]).shape == (480, 640)
    people = [annotation for annotation in coco["annotations"] if annotation["category_id"] == 1]
    assert len(people) > 30 and all(person["num_keypoints"] > 0 for person in people)
