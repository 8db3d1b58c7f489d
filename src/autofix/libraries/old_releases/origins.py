"""How a copy says where it came from. Later runs read this, so the words must never change."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from autofix.semantic.module import Module

PACKAGE_DOCSTRING = "Code that its libraries no longer have, copied from their old releases."
_ORIGIN = re.compile(r"Copied by autofix from (\S+) (\S+), module ([\w.]+)\.$", re.MULTILINE)


class Origin(NamedTuple):
    distribution: str
    version: str
    module: str

    def __str__(self) -> str:
        return f"Copied by autofix from {self.distribution} {self.version}, module {self.module}."


def origin_of(module: Module) -> Origin | None:
    found = _ORIGIN.match(ast.get_docstring(module.tree) or "")
    return Origin(*found.groups()) if found else None
