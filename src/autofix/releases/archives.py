"""Reads the Python source out of a wheel or an sdist. No file of it is written to disk."""

from __future__ import annotations

import bz2
import email
import gzip
import io
import lzma
import posixpath
import re
import stat
import tarfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple

from autofix.releases.sources import Sources, UnavailableError, module_name

MOST_TEXT_BYTES = 150 << 20
MOST_FILE_BYTES = 10 << 20
MOST_UNPACKED_BYTES = 600 << 20
MOST_ENTRIES = 100_000
_LICENCE = re.compile(r"(?i)(?:licen[cs]e|copying|notice)[\w-]*(?:\.(?:txt|md|rst|\w*\d))?")
_COMPILED = (".so", ".pyd", ".pyx")
_NOT_INSTALLED = re.compile(r"(?:setup|conftest|versioneer)\.py|(?:docs?|examples?|tests?)/.*")
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)


class _Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]
    link: str | None = None
    """What it points to, if it is a link."""


class _Refused(Exception):
    """The message continues a sentence that starts with the archive's name."""


def read_archive(file: IO[bytes], filename: str, name: str, version: str) -> Sources:
    try:
        is_zip = filename.endswith((".whl", ".zip"))
        files = dict(_wanted(_zipped(file) if is_zip else _tarred(file, filename)))
    except _Refused as problem:
        raise UnavailableError(f"{filename} is refused: {problem}") from None
    except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile):
        raise UnavailableError(f"{filename} is damaged") from None
    if filename.endswith(".whl"):
        code = {re.sub(r"^[^/]+\.data/(?:pure|plat)lib/", "", p): v for p, v in files.items()}
        about = {p: v for p, v in files.items() if p.partition("/")[0].endswith(".dist-info")}
    else:
        files = {path.partition("/")[2]: data for path, data in files.items()}
        code = _installed(files)
        about = {path: data for path, data in files.items() if "/" not in path}
    code = {p: v for p, v in code.items() if all(map(str.isidentifier, module_name(p).split(".")))}
    texts = {path: decoded(data) for path, data in code.items() if path.endswith((".py", ".pyi"))}
    if not texts:
        raise UnavailableError(f"{filename} holds no Python source")
    compiled = frozenset(module_name(path) for path in code if path.endswith(_COMPILED))
    notices = _notices(about) or _notices({p: v for p, v in files.items() if p.count("/") < 2})
    return Sources(name, version, texts, compiled, _licence(about), notices, filename)


def _wanted(entries: Iterable[_Entry]) -> Iterator[tuple[str, bytes]]:
    """Yields the source and the metadata, and compiled modules without their content."""
    total = 0
    for count, entry in enumerate(entries):
        path, name = posixpath.normpath(entry.path), posixpath.basename(entry.path)
        is_text = name.endswith((".py", ".pyi")) or name in ("METADATA", "PKG-INFO")
        if count >= MOST_ENTRIES:
            raise _Refused(f"it is too large, with over {MOST_ENTRIES} files")
        if _leaves(entry.path) or ".." in re.split(r"[/\\]", entry.path):
            raise _Refused("it has a path that leaves the archive")
        if entry.link is not None:
            if is_text or _leaves(posixpath.join(posixpath.dirname(path), entry.link)):
                raise _Refused("it has a link in place of source, or one that leaves the archive")
        elif is_text or _LICENCE.fullmatch(name):
            total += entry.size
            if entry.size > MOST_FILE_BYTES or total > MOST_TEXT_BYTES:
                raise _Refused("its source is too large when unpacked")
            yield path, entry.read()
        elif name.endswith(_COMPILED):
            yield path, b""


def _leaves(path: str) -> bool:
    return bool(re.match(r"/|\.\.(?:/|$)|[A-Za-z]:", posixpath.normpath(path.replace("\\", "/"))))


def _zipped(file: IO[bytes]) -> Iterator[_Entry]:
    def read(member: zipfile.ZipInfo) -> bytes:
        # The other methods unpack a block without any bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _Refused("it is compressed in an unusual way")
        with archive.open(member) as content:
            return content.read(min(member.file_size, MOST_FILE_BYTES))

    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            link = read(member).decode(errors="replace") if is_link else None
            yield _Entry(member.filename, member.file_size, partial(read, member), link)


def _tarred(file: IO[bytes], filename: str) -> Iterator[_Entry]:
    def read(member: tarfile.TarInfo) -> bytes:
        content = archive.extractfile(member) if member.isfile() else None
        return content.read() if content else b""

    openers: dict[str, Any] = {"gz": gzip.open, "tgz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
    opener = openers.get(filename.rpartition(".")[2])
    stream: Any = _Bounded(opener(file) if opener else file)
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            link = member.linkname if member.issym() or member.islnk() else None
            if member.size > MOST_UNPACKED_BYTES:
                raise _Refused("it is too large when unpacked")
            yield _Entry(member.name, member.size, partial(read, member), link)


class _Bounded:
    """A tar file has to be unpacked as a whole, even the parts that are passed over."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._left = stream, MOST_UNPACKED_BYTES

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise _Refused("it is too large when unpacked")
        return data


def _installed(files: dict[str, bytes]) -> dict[str, bytes]:
    """Tells from an sdist's layout what it would install, since `setup.py` is never run."""
    marked = [p.rpartition("/")[0] for p in files if p.endswith(".egg-info/PKG-INFO")]
    usual = [
        folder
        for folder in ("src", "lib", "python")
        if f"{folder}/__init__.py" not in files
        and any(path.startswith(f"{folder}/") and path.endswith(".py") for path in files)
    ]
    root = min(map(posixpath.dirname, marked), key=len) if marked else [*usual, ""][0]
    prefix = f"{root}/" if root else ""
    inside = {p.removeprefix(prefix): v for p, v in files.items() if p.startswith(prefix)}
    return {path: data for path, data in inside.items() if not _NOT_INSTALLED.fullmatch(path)}


def decoded(data: bytes) -> str:
    try:
        text = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, ValueError, LookupError):
        text = data.decode(errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _notices(files: dict[str, bytes]) -> str:
    paths = sorted(path for path in files if _LICENCE.fullmatch(posixpath.basename(path)))
    return "\n".join(dict.fromkeys(decoded(files[path]) for path in paths))


def _licence(files: dict[str, bytes]) -> str:
    paths = sorted((path for path in files if path.endswith(("/METADATA", "PKG-INFO"))), key=len)
    fields = email.message_from_string(decoded(files[paths[0]]) if paths else "")
    classes = (str(each) for each in fields.get_all("Classifier", []))
    names = [str(fields.get(key, "")).strip() for key in ("License-Expression", "License")]
    names += [each.rpartition(" :: ")[2] for each in classes if each.startswith("License ::")]
    # Some releases put the whole text into the field.
    short = (name for name in names if name.isprintable() and 0 < len(name) <= 80)
    return next((name for name in short if name not in ("UNKNOWN", "OSI Approved")), "")
