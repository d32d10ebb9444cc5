"""A model on disk, with the buffers, materials and textures that it names, as one upload."""

import html
import io
import os
import re
import zipfile
from pathlib import Path
from urllib.parse import unquote

# A model is not trusted to say what may be sent: only such files go, and only from near it.
_COMPANIONS = "bin|glbin|glbuf|buffer|buf|mtl|png|jpeg|jpg|webp|tga|bmp|gif|psd"
_EXTENSION = re.compile(rf"\.(?:{_COMPANIONS})".encode(), re.IGNORECASE)
_USUAL_FOLDERS = ("textures", "texture", "tex", "images", "sourceimages", "maps", "materials")
_MAX_PATH_BYTES = 512


def gather(model: Path) -> tuple[str, bytes]:
    """The upload's filename and bytes: the file itself, or a zip of it and its companions."""
    files = {model.resolve(): model.read_bytes()}
    [(home, data)] = files.items()
    if not data.startswith(b"PK"):
        mentions = _mentions(data)
        if model.suffix.lower() == ".obj":
            mentions.add(f"{model.stem}.mtl".lower())
        for companion in _find(mentions, home.parent):
            files[companion] = companion.read_bytes()
        for library in [path for path in files if path.suffix.lower() == ".mtl"]:
            for texture in _find(_mentions(files[library]), library.parent):
                files[texture] = texture.read_bytes()
    if len(files) == 1:
        return model.name, data

    root = os.path.commonpath([path.parent for path in files])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        # With no dates, the same files give the same bytes, which the server knows to skip.
        for path, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(path.relative_to(root).as_posix()), content)
    return home.relative_to(root).as_posix(), packed.getvalue()


def _mentions(data: bytes) -> set[str]:
    """All text that ends as a companion's name does. Formats differ in where a name starts."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    mentions = set()
    for found in _EXTENSION.finditer(data):
        text = data[max(0, found.end() - _MAX_PATH_BYTES) : found.end()].decode(errors="replace")
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
        for spelling in (text, html.unescape(unquote(text))):
            mentions.add(re.sub(r"[\\/]+", "/", spelling).lower())
    return mentions


def _find(mentions: set[str], folder: Path) -> set[Path]:
    """For each mention, the file near `folder` with the longest path that it ends in."""
    if not mentions:
        return set()
    nearby = _companions_under(folder, "", mentions)
    for sibling in _children(folder.parent):
        if sibling.name.lower() in _USUAL_FOLDERS:
            nearby = _companions_under(sibling, sibling.name.lower() + "/", mentions) | nearby
    found = set()
    for mention in mentions:
        matches = [name for name in nearby if _ends_in(mention, name)]
        if matches:
            found.add(nearby[max(matches, key=len)])
    return found


def _companions_under(folder: Path, prefix: str, mentions: set[str]) -> dict[str, Path]:
    """By path and by bare name. It looks only into folders that are mentioned or usual."""
    own, deeper = {}, {}
    for path in _children(folder):
        name = path.name.lower()
        if path.is_dir():
            is_usual = name in _USUAL_FOLDERS or name.endswith(".fbm")
            if not path.is_symlink() and (is_usual or any(f"{name}/" in m for m in mentions)):
                deeper.update(_companions_under(path, f"{prefix}{name}/", mentions))
        elif path.is_file() and _EXTENSION.fullmatch(os.fsencode(path.resolve().suffix)):
            own[name] = own[prefix + name] = path
    return deeper | own


def _ends_in(mention: str, name: str) -> bool:
    return mention.endswith(name) and not mention[: -len(name)][-1:].isalnum()


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []
