"""A model on disk, with the buffers, materials and textures that it names, as one upload.

A model is not trusted to say what may be sent: only files with the extension of a companion are
taken, and only from near the model. The rules are those of assets/bundle/gather.h.
"""

import io
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

from orrery import _paths
from orrery._references import references_in_model, references_in_mtl

_USUAL_FOLDERS = ("textures", "texture", "tex", "images", "sourceimages", "maps", "materials")
_MAX_CLIMB = 2  # How many folders a reference may climb by "..".


def gather(model: Path) -> tuple[str, bytes]:
    """The upload's filename and bytes: the file itself, or a zip of it and its companions."""
    data = model.read_bytes()
    filename = _paths.text_of(os.fsencode(model.name))
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return filename, data

    home = model.resolve()
    surroundings = _Surroundings(home)
    named = surroundings.find(references_in_model(filename, data), home.parent)
    files = {path: path.read_bytes() for path in named}
    for library in [path for path in files if _paths.extension_of(path.name) == "mtl"]:
        for texture in surroundings.find(references_in_mtl(files[library]), library.parent):
            files[texture] = texture.read_bytes()
    if not files:
        return filename, data
    files[home] = data
    root = os.path.commonpath([path.parent for path in files])

    def path_in_zip(path: Path) -> str:
        return _paths.text_of(os.fsencode(path.relative_to(root).as_posix()))

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        # With no dates, the same files give the same bytes, which the server knows to skip.
        for path, content in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(path_in_zip(path)), content)
    return path_in_zip(home), packed.getvalue()


class _Surroundings:
    """The folders around a model, each listed at most once."""

    def __init__(self, model: Path) -> None:
        self._listings: dict[Path, tuple[list[Path], list[str]]] = {}
        self._usual_folders = {model.parent}
        for name in (*_USUAL_FOLDERS, f"{model.stem}.fbm"):
            for parent in (model.parent, model.parent.parent):
                if folder := self._descend(parent, [name]):
                    self._usual_folders.add(folder)

    def find(self, references: list[str], folder: Path) -> set[Path]:
        """The companions that a file in `folder` means by `references`."""
        found = set()
        for reference in set(references):
            folders = sorted({*self._usual_folders, *self._named_folders(reference, folder)})
            candidates = [path for near in folders for path in self._list(near)[1]]
            if path := _paths.resolve(reference, str(folder), candidates):
                found.add(Path(path))
        return found

    def _named_folders(self, reference: str, home: Path) -> Iterator[Path]:
        """An absolute path is never followed, but each of its tails is tried from `home`."""
        for spelling in _paths.spellings(reference):
            names = _paths.split_path(spelling)[:-1]
            for tail in (names[start:] for start in range(len(names) + 1)):
                if tail.count("..") <= _MAX_CLIMB and (folder := self._descend(home, tail)):
                    yield folder

    def _descend(self, folder: Path, names: list[str]) -> Path | None:
        for name in names:
            if name == "..":
                folder = folder.parent
                continue
            wanted = _paths.folded(name)
            alike = [
                child for child in self._list(folder)[0] if _paths.folded(child.name) == wanted
            ]
            if not alike:
                return None
            folder = folder / name if folder / name in alike else alike[0]
        return folder

    def _list(self, folder: Path) -> tuple[list[Path], list[str]]:
        """Its folders, and its companions."""
        if folder not in self._listings:
            try:
                children = sorted(folder.iterdir())
            except OSError:
                children = []
            self._listings[folder] = (
                [child for child in children if os.path.isdir(child)],
                [str(child) for child in children if _is_companion(child)],
            )
        return self._listings[folder]


def _is_companion(path: Path) -> bool:
    # A link named like an image may lead to anything.
    return os.path.isfile(path) and all(
        _paths.extension_of(name) in _paths.COMPANION_EXTENSIONS
        for name in (path.name, os.path.realpath(path))
    )
