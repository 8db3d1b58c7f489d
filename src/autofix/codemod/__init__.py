"""What a rule needs. Rules import nothing of autofix but this package."""

from autofix.analysis.arguments import Arguments, bind
from autofix.analysis.facts import Facts
from autofix.analysis.module import Site
from autofix.analysis.names import Library, ProjectModule
from autofix.engine.rule import Finding, Fix, Note, Rule, Severity, rule, safe, unsafe
from autofix.rewrite.code import Code, Operand, Symbol
from autofix.rewrite.edits import (
    Edit,
    change_call,
    insert_before,
    out_of_place,
    put_under,
    replace,
    replace_statement,
)

__all__ = [
    "Arguments",
    "Code",
    "Edit",
    "Facts",
    "Finding",
    "Fix",
    "Library",
    "Note",
    "Operand",
    "ProjectModule",
    "Rule",
    "Severity",
    "Site",
    "Symbol",
    "bind",
    "change_call",
    "insert_before",
    "out_of_place",
    "put_under",
    "replace",
    "replace_statement",
    "rule",
    "safe",
    "unsafe",
]
