"""The command-line options that the project declares with argparse or optparse."""

from __future__ import annotations

import ast

from autofix.semantic.answers import Found
from autofix.semantic.module import Site
from autofix.semantic.references import References


def flags_of(declaration: ast.AST) -> list[str]:
    """The spellings that a call such as `add_argument("-l", "--lr")` declares."""
    written = declaration.args if isinstance(declaration, ast.Call) else []
    texts = (each.value for each in written if isinstance(each, ast.Constant))
    return [text for text in texts if isinstance(text, str)]


def declared_options(attribute: str, near: Site, references: References) -> Found[Site]:
    """The calls that declare an option whose parsed value has this name, as `local_rank`."""
    found = [references.method_calls(name, near) for name in ("add_argument", "add_option")]
    calls = Found(tuple(call for each in found for call in each), max(e.missing for e in found))
    return calls.where(
        lambda call: attribute in (f.lstrip("-").replace("-", "_") for f in flags_of(call.node))
    )
