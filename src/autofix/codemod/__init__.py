"""What a rule needs. Rules import nothing of autofix but this package."""

from typing import TYPE_CHECKING

from autofix.autograd.fault import Fault, Remedy
from autofix.engine.facts import Facts
from autofix.engine.rule import (
    UNTESTED,
    Finding,
    Fix,
    Note,
    Rule,
    Severity,
    repair_rule,
    rule,
    safe,
    unsafe,
)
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
from autofix.semantic.answers import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Found,
    all_of,
    any_of,
    known,
    proven,
    unknown,
)
from autofix.semantic.arguments import BoundArguments, bind, signature_of
from autofix.semantic.control_flow import always_follows, can_follow, running_scope
from autofix.semantic.instances import Instance
from autofix.semantic.module import Site
from autofix.semantic.names import Library, ProjectModule
from autofix.semantic.patterns import AnyOf
from autofix.semantic.scopes import statements
from autofix.semantic.signatures import arguments_of, default_of, returned_by
from autofix.semantic.syntax import function_around, is_super, last_name, method

if TYPE_CHECKING:
    from autofix.engine.failures import Failure as Failure
    from autofix.inference.queries import Possibility as Possibility

__all__ = [
    "NO",
    "UNKNOWN",
    "UNTESTED",
    "YES",
    "Answer",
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
    "Found",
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
    "all_of",
    "always_follows",
    "any_of",
    "arguments_of",
    "as_list",
    "bind",
    "bind_result",
    "called",
    "can_follow",
    "change_call",
    "change_function",
    "comment_above",
    "default_of",
    "dropped",
    "extend_tuple",
    "function_around",
    "inline",
    "insert_after",
    "insert_before",
    "is_super",
    "is_taken_from",
    "known",
    "last_name",
    "lift_body",
    "looked_up_names",
    "make_absolute",
    "make_relative",
    "method",
    "moved",
    "out_of_place",
    "proven",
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
    "running_scope",
    "safe",
    "signature_of",
    "statements",
    "unknown",
    "unsafe",
    "within",
]
