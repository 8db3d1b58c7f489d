"""What a rule needs. Rules import nothing of autofix but this package."""

from typing import TYPE_CHECKING

from autofix.analysis.arguments import Arguments, bind
from autofix.analysis.autograd.fault import Fault, Remedy
from autofix.analysis.facts import Facts
from autofix.analysis.instances import Instance
from autofix.analysis.module import Site
from autofix.analysis.names import Library, ProjectModule
from autofix.analysis.patterns import AnyOf
from autofix.analysis.scopes import statements
from autofix.analysis.shims import shims
from autofix.analysis.signatures import arguments_of, default_of, returned_by
from autofix.codemod.looked_up_names import Catalogue, looked_up_names
from autofix.codemod.name_findings import is_taken_from
from autofix.codemod.removed_names import removed_names
from autofix.codemod.rows import Row, called, dropped, inline, moved, within
from autofix.engine.rule import Finding, Fix, Note, Rule, Severity, repair_rule, rule, safe, unsafe
from autofix.rewrite.class_edits import (
    add_attribute,
    add_base,
    add_block,
    add_block_after,
    add_method,
    replace_block,
)
from autofix.rewrite.code import Call, Code, Definition, Operand, Symbol
from autofix.rewrite.edits import (
    Edit,
    as_list,
    bind_result,
    change_call,
    change_function,
    comment_above,
    extend_tuple,
    insert_after,
    insert_before,
    lift_body,
    make_absolute,
    make_relative,
    out_of_place,
    put_under,
    rebind,
    remove_item,
    remove_statement,
    replace,
    replace_statement,
)

if TYPE_CHECKING:
    from autofix.analysis.flow.queries import Possibility as Possibility
    from autofix.analysis.observed import Failure as Failure

__all__ = [
    "AnyOf",
    "Arguments",
    "Call",
    "Catalogue",
    "Code",
    "Definition",
    "Edit",
    "Facts",
    "Fault",
    "Finding",
    "Fix",
    "Instance",
    "Library",
    "Note",
    "Operand",
    "ProjectModule",
    "Remedy",
    "Row",
    "Rule",
    "Severity",
    "Site",
    "Symbol",
    "add_attribute",
    "add_base",
    "add_block",
    "add_block_after",
    "add_method",
    "arguments_of",
    "as_list",
    "bind",
    "bind_result",
    "called",
    "change_call",
    "change_function",
    "comment_above",
    "default_of",
    "dropped",
    "extend_tuple",
    "inline",
    "insert_after",
    "insert_before",
    "is_taken_from",
    "lift_body",
    "looked_up_names",
    "make_absolute",
    "make_relative",
    "moved",
    "out_of_place",
    "put_under",
    "rebind",
    "remove_item",
    "remove_statement",
    "removed_names",
    "repair_rule",
    "replace",
    "replace_block",
    "replace_statement",
    "returned_by",
    "rule",
    "safe",
    "shims",
    "statements",
    "unsafe",
    "within",
]
