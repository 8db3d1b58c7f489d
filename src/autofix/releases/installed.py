"""The source of an installed distribution, so that today's release needs no download."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autofix.environment.distributions import Distribution, entries
from autofix.releases.archives import MOST_FILE_BYTES, decoded
from autofix.releases.sources import Sources, module_name


def installed_sources(distribution: Distribution, search_path: Sequence[str]) -> Sources | None:
    """Returns None if an import hook hides where its modules are."""
    found: dict[str, Path] = {}
    for folder in (str(distribution.metadata.parent), *search_path):
        tops = (e for e in entries(folder) if e.name.partition(".")[0] in distribution.modules)
        if found := {p.relative_to(folder).as_posix(): p for top in tops for p in _files(top)}:
            break
    texts = _Texts({name: path for name, path in found.items() if path.suffix in (".py", ".pyi")})
    compiled = frozenset(map(module_name, found.keys() - texts.keys()))
    return Sources(distribution.name, distribution.version, texts, compiled) if found else None


def _files(entry: os.DirEntry[str]) -> Iterator[Path]:
    if entry.name.endswith((".py", ".pyi", ".so", ".pyd")):
        yield Path(entry.path)
    elif entry.name.isidentifier() and entry.name != "__pycache__":
        for folder, inner, names in os.walk(entry.path):
            inner[:] = [name for name in inner if name.isidentifier() and name != "__pycache__"]
            yield from (
                Path(folder, n) for n in names if n.endswith((".py", ".pyi", ".so", ".pyd"))
            )


class _Texts(Mapping[str, str]):
    """Reads each file on first use."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        self._paths, self._read = paths, dict[str, str]()

    def __getitem__(self, name: str) -> str:
        if name not in self._read:
            path, data = self._paths[name], b""
            with suppress(OSError):
                data = path.read_bytes() if path.stat().st_size <= MOST_FILE_BYTES else b""
            self._read[name] = decoded(data)
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
