"""What a rule needs. Rules import nothing of autofix but this package."""

from typing import TYPE_CHECKING

from autofix.autograd.fault import Fault, Remedy
from autofix.engine.facts import Facts
from autofix.engine.rule import Finding, Fix, Note, Rule, Severity, repair_rule, rule, safe, unsafe
from autofix.libraries.looked_up_names import Catalogue, looked_up_names
from autofix.libraries.name_findings import is_taken_from
from autofix.libraries.removed_names import removed_names
from autofix.libraries.rows import Row, called, dropped, inline, moved, within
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
from autofix.semantic.arguments import BoundArguments, bind
from autofix.semantic.instances import Instance
from autofix.semantic.module import Site
from autofix.semantic.names import Library, ProjectModule
from autofix.semantic.patterns import AnyOf
from autofix.semantic.scopes import statements
from autofix.semantic.shims import shims
from autofix.semantic.signatures import arguments_of, default_of, returned_by

if TYPE_CHECKING:
    from autofix.engine.failures import Failure as Failure
    from autofix.inference.queries import Possibility as Possibility

__all__ = [
    "AnyOf",
    "BoundArguments",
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
