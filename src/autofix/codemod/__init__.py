"""What a rule needs. Rules import nothing of autofix but this package."""

from autofix.analysis.arguments import Arguments, bind
from autofix.analysis.facts import Facts
from autofix.analysis.module import Site
from autofix.analysis.names import Library, ProjectModule
from autofix.engine.rule import Finding, Fix, Note, Rule, Severity, rule, safe, unsafe
from autofix.rewrite.code import Call, Code, Definition, Operand, Symbol
from autofix.rewrite.edits import (
    Edit,
    change_call,
    change_function,
    extend_tuple,
    insert_after,
    insert_before,
    out_of_place,
    put_under,
    remove_statement,
    replace,
    replace_statement,
)

__all__ = [
    "Arguments",
    "Call",
    "Code",
    "Definition",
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
    "change_function",
    "extend_tuple",
    "insert_after",
    "insert_before",
    "out_of_place",
    "put_under",
    "remove_statement",
    "replace",
    "replace_statement",
    "rule",
    "safe",
    "unsafe",
]
