"""Finds the names of other files in a model, as assets/bundle/references.h does.

A false match does no harm, because a file that is not found is skipped.
"""

import json
import re
import struct
import zlib

from orrery._paths import IMAGE_EXTENSIONS, extension_of, stem_of, text_of

_HEAD_BYTES = 16384
_MAX_PATH_BYTES = 1024
_MSZIP_BLOCK_BYTES = 32768
_MAX_DIRECTX_BYTES = 1 << 30
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_LONGEST_FIRST = "|".join(sorted(IMAGE_EXTENSIONS, key=len, reverse=True))
_IMAGE_EXTENSION = re.compile(rf"\.(?:{_LONGEST_FIRST})".encode(), re.IGNORECASE)
_URI = re.compile(r'"uri"\s*:\s*("(?!data:)(?:[^"\\]|\\.)*")')
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
# A keyword, options such as "-s 1 1 1 -clamp on", and the texture's name.
_MTL_MAP = re.compile(
    rf"^[ \t]*(?:map_\S*|bump|norm)[ \t]+(?:-\S+[ \t]+\S+[ \t]+(?:{_NUMBER}[ \t]+)*)*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
# How each format starts, as a pattern for its first kilobytes.
_SIGNATURES = {
    "gltf": r"glTF|\{[^\0]*\Z",
    "fbx": r"Kaydara FBX Binary|; FBX|[^\0]*FBXHeaderExtension:",
    "x": r"xof ",
    "ply": r"(?i:ply)[^\0]*format ",
    "dae": r"(?=<)[^\0]*<COLLADA",
    "obj": rf"(?:[^\0]*\n)?[ \t]*v[ \t]+{_NUMBER}[ \t]",
}


def references_in_model(filename: str, data: bytes) -> list[str]:
    """The buffers, material libraries and images that a model names."""
    match _format_of(filename, data):
        case "gltf" | "glb" | "vrm" | "vrma":
            return _in_gltf(data)
        case "fbx":
            return _in_text_or_binary(data)
        case "x":
            return _in_text_or_binary(_uncompressed_directx(data))
        case "dae":
            names = _images_in(_plain_text(data).replace("<![CDATA[", "").encode())
            return [name.replace("&apos;", "'").replace("&amp;", "&") for name in names]
        case "obj":
            return _in_obj(filename, data)
        case "ply":
            header = _plain_text(data.partition(b"end_header")[0])
            return re.findall(r"(?m)^[ \t]*comment[ \t]+(?i:TextureFile)[ \t]+(.+)", header)
    return []


def references_in_mtl(data: bytes) -> list[str]:
    """The images that an OBJ's material library names."""
    return _MTL_MAP.findall(_plain_text(data))


def _format_of(filename: str, data: bytes) -> str:
    """By content, and then by name."""
    head = _plain_text(data[:_HEAD_BYTES]).lstrip()
    known = (name for name, signature in _SIGNATURES.items() if re.match(signature, head))
    return next(known, extension_of(filename))


def _plain_text(data: bytes) -> str:
    text = data.decode("utf-16", "replace") if data.startswith(_UTF16_MARKS) else text_of(data)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _in_gltf(data: bytes) -> list[str]:
    if data.startswith(b"glTF"):
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    # Not as a whole, since the server takes comments in it, and `json` does not.
    names = []
    for literal in _URI.findall(_plain_text(data)):
        try:
            names.append(text_of(json.loads(literal).encode()))
        except ValueError:
            continue
    return names


def _in_obj(filename: str, data: bytes) -> list[str]:
    names = []
    for line in re.findall(r"(?m)^[ \t]*mtllib\b(.*)", _plain_text(data)):
        # The line is one name with spaces in it, or several names. Often it is neither, because
        # both files have been renamed since.
        names += [line, *line.split(), f"{stem_of(filename)}.mtl"]
    return names


def _in_text_or_binary(data: bytes) -> list[str]:
    return _images_in(_plain_text(data).encode() if data.startswith(_UTF16_MARKS) else data)


def _images_in(data: bytes) -> list[str]:
    """Every string that ends in an image's extension."""
    return [_string_ending_at(data, found.end()) for found in _IMAGE_EXTENSION.finditer(data)]


def _string_ending_at(data: bytes, end: int) -> str:
    """It follows its length in a binary file, and otherwise a quote or a tag."""
    for start in range(end - 1, max(end - _MAX_PATH_BYTES, 0), -1):
        if data[start - 1] in b'">' or data[start - 4 : start] == struct.pack("<I", end - start):
            return text_of(data[start:end])
    return ""


def _uncompressed_directx(data: bytes) -> bytes:
    """The body of a compressed .x file, as far as it can be read. Any other stays as it is."""
    if data[9:12] != b"zip":
        return data
    body = bytearray()
    offset = 20
    # Each block has two sizes, "CK" and a deflate stream that may refer back into the one before.
    while data[offset + 4 : offset + 6] == b"CK" and len(body) < _MAX_DIRECTX_BYTES:
        end = offset + 4 + int.from_bytes(data[offset + 2 : offset + 4], "little")
        stream = zlib.decompressobj(-zlib.MAX_WBITS, zdict=bytes(body[-_MSZIP_BLOCK_BYTES:]))
        try:
            body += stream.decompress(data[offset + 6 : end], _MSZIP_BLOCK_BYTES)
        except zlib.error:
            break
        offset = end
    return bytes(body)
