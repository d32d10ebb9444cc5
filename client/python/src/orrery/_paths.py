"""File names as models give them: written on another machine, by any tool, in any encoding.

The rules are those of assets/bundle/paths.h. Nothing here touches the disk.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from urllib.parse import unquote_to_bytes

IMAGE_EXTENSIONS = tuple("png jpg jpeg webp bmp tga gif psd ppm pgm tif tiff dds ktx2".split())
COMPANION_EXTENSIONS = (*IMAGE_EXTENSIONS, "mtl", "bin", "glbin", "glbuf", "buf", "buffer")


def text_of(data: bytes) -> str:
    """UTF-8, in which a byte outside any valid sequence is read as Windows-1252."""
    return re.sub(
        "[\udc80-\udcff]",
        lambda stray: bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", "replace"),
        data.decode(errors="surrogateescape"),
    )


def split_path(path: str) -> list[str]:
    """The folders and name of a path with either kind of slash. ".." is left only at the front."""
    parts: list[str] = []
    for part in re.split(r"[/\\]", path):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return parts


def stem_of(path: str) -> str:
    return _name_of(path).rsplit(".", 1)[0]


def extension_of(path: str) -> str:
    _, dot, extension = _name_of(path).rpartition(".")
    return extension.lower() if dot else ""


def folded(name: str) -> str:
    """`name` in lower case and without accents, which file systems compose in different ways."""
    letters = unicodedata.normalize("NFD", text_of(os.fsencode(name)))
    return re.sub("[\u0300-\u036f]", "", letters).lower()


def spellings(reference: str) -> list[str]:
    """The paths that `reference` may stand for: itself, and then with percent-escapes decoded."""
    reference = re.sub('^"(.*)"$', r"\1", reference.strip()).removeprefix("file:")
    return [reference, text_of(unquote_to_bytes(reference))]


def resolve(reference: str, folder: str, paths: Iterable[str]) -> str | None:
    """Which of `paths` a file in `folder` means by `reference`.

    The best match is the exact path; then that path folded; then the nearest file of that name in
    any folder; and, for an image, the same with another image extension.
    """
    matches = [
        (_likeness(split_path(f"{folder}/{spelling}"), split_path(path)), path)
        for path in paths
        for spelling in spellings(reference)
        if _name_of(spelling) and _may_be(spelling, path)
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _name_of(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _may_be(wanted: str, found: str) -> bool:
    extensions = {extension_of(wanted), extension_of(found)}
    alike = len(extensions) == 1 or extensions.issubset(IMAGE_EXTENSIONS)
    return alike and folded(stem_of(wanted)) == folded(stem_of(found))


def _likeness(wanted: list[str], found: list[str]) -> tuple[int, ...]:
    """Earlier members count for more."""
    ours, theirs = [folded(part) for part in wanted], [folded(part) for part in found]
    return (
        wanted == found,
        ours == theirs,
        extension_of(wanted[-1]) == extension_of(found[-1]),
        _shared(ours[-2::-1], theirs[-2::-1]),
        wanted[-1] == found[-1],
        _shared(ours[:-1], theirs[:-1]),
        -len(found),
    )


def _shared(a: Sequence[str], b: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))
