#!/usr/bin/env python3
"""A preview service: uploads model files, and writes a page that shows each in three ways.

    python3 previews.py chair.glb robot.fbx > gallery.html

docs/guides/preview-service.md explains it.
"""

import argparse
import hashlib
import sys
from html import escape
from pathlib import Path

import orrery

WEEK_SECONDS = 7 * 86400
PAGE = """<!doctype html>
<meta charset="utf-8">
<title>Previews</title>
<script type="module" src="{http}/orrery.js"></script>
<style>img, video, orrery-view {{ display: inline-block; width: 256px; height: 256px }}</style>
{cards}"""
CARD = """<h2>{title}</h2>
<p>{notes}</p>
<img src="{thumbnail}" alt="">
<video src="{video}" muted loop controls preload="none" poster="{thumbnail}"></video>
<orrery-view src="{model}"></orrery-view>
"""


def card(client: orrery.Client, http: str, file: Path) -> str:
    # A user's file name may hold anything, and a model's name may not.
    name = "upload-" + hashlib.sha256(bytes(file.resolve())).hexdigest()[:16]
    try:
        model = client.upload_model(name, file)
    except orrery.Error as error:
        if error.code != "INVALID_ARGUMENT":
            raise
        return f"<h2>{escape(file.name)}</h2>\n<p>Refused: {escape(str(error))}</p>\n"

    def link(route: str) -> str:
        url = client.sign_url(f"/v1/models/{name}/{route}", ttl_seconds=WEEK_SECONDS)
        return escape(http + url)

    return CARD.format(
        title=escape(file.name),
        notes=escape(" ".join([f"{model.triangles:,} triangles.", *model.warnings])),
        thumbnail=link(f"thumbnail.png?hash={model.hash}&width=512&floor"),
        video=link(f"preview.mp4?hash={model.hash}&width=256"),
        model=link("model.glb"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes a page of previews of model files.")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--server", help="HOST:PORT; by default $ORRERY_SERVER, or this machine")
    parser.add_argument("--http", default="http://127.0.0.1:8080", help="as browsers reach it")
    flags = parser.parse_args()
    try:
        with orrery.Client(flags.server) as client:
            cards = "".join(card(client, flags.http, file) for file in flags.files)
    except (orrery.Error, OSError) as error:
        sys.exit(f"previews: {error}")
    sys.stdout.buffer.write(PAGE.format(http=escape(flags.http), cards=cards).encode())


if __name__ == "__main__":
    main()
