"""What is known of modules that are not there: who distributes them, and which are Python's."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path


def is_standard(top: str) -> bool:
    """Whether some release of Python has had the module in its standard library."""
    return top in sys.stdlib_module_names or top in _section("standard")


def is_platform_specific(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _section("platform"))


def distribution_for(top: str) -> str | None:
    return _distributions().get(top)


def advice_to_install(modules: Sequence[str]) -> str:
    """A guessed name stays out of the command, as a stranger may own that name on the index."""
    sure = sorted({name for top in modules if (name := distribution_for(top))})
    others = [top for top in modules if not distribution_for(top)]
    parts = [f"In that environment, run `pip install {' '.join(sure)}`."] if sure else []
    if others:
        listed, it = ", ".join(f"`{top}`" for top in others), "each" if others[1:] else "it"
        parts.append(
            f"autofix does not know which package provides {listed}: the project may build {it}, "
            "or reach it through `sys.path`."
        )
    if others and not sure:
        parts.append(
            f"If not, check the name on the index before `pip install {' '.join(others)}`."
        )
    return " ".join(parts)


@cache
def _distributions() -> dict[str, str]:
    pairs = (word.partition("=") for word in _section("distributions"))
    return {top: name or top.replace("_", "-").lower() for top, _, name in pairs}


@cache
def _section(title: str) -> list[str]:
    text = Path(__file__).with_name("packages.txt").read_text("utf-8")
    lines = text.partition(f"[{title}]\n")[2].partition("\n[")[0].splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]
