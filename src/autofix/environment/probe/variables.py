"""Notes the environment variables that each library reads, as they may decide its import."""

import os
import sys
from typing import Any, Dict, List, Set

_GO_BETWEENS = ("os", "collections.abc", "_collections_abc")
_read: Dict[str, Set[str]] = {}


def watch() -> None:
    mapping: Any = type(os.environ)
    read_item = mapping.__getitem__

    def noting(environ: Any, key: Any) -> Any:
        frame = sys._getframe()
        while frame.f_back:
            frame = frame.f_back
            module = str(frame.f_globals.get("__name__"))
            if module not in _GO_BETWEENS and type(key) is str:
                _read.setdefault(module.partition(".")[0], set()).add(key)
                break
        return read_item(environ, key)

    mapping.__getitem__ = noting


def read_by(dotted: str) -> List[str]:
    """The variables that the library of a name has asked for so far."""
    return sorted(_read.get(dotted.partition(".")[0], ()))
