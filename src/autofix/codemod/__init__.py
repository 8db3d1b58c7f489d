"""What a rule needs. Rules import nothing of autofix but this package."""

from typing import TYPE_CHECKING

from autofix.autograd.fault import Fault, FaultKind, Remedy
from autofix.libraries.call_edits import HIDDEN, omits, spread_options
from autofix.libraries.calls import LibraryCall, candidate_calls, is_partial, library_call
from autofix.libraries.constructors import own_method, provider
from autofix.libraries.effects import can_reorder, can_repeat, is_pure
from autofix.libraries.homes import import_prefixes
from autofix.libraries.integer_uses import must_be_integer
from autofix.libraries.lookup import NameLookup
from autofix.libraries.option_edits import add_option, remove_option, rename_option, set_option
from autofix.libraries.receivers import is_instance, library_classes
from autofix.libraries.removed_names import removed_names
from autofix.libraries.restored_files import definition_in, restored_definition
from autofix.libraries.rows import Row, called, dropped, fitting, moved
from autofix.libraries.templates import Template
from autofix.libraries.version_checks import refusing_checks
from autofix.rewrite.calls import change_call
from autofix.rewrite.classes import (
    add_attribute,
    add_base,
    add_block,
    add_block_after,
    add_method,
    add_method_before,
    replace_block,
)
from autofix.rewrite.code import Call, Code, Definition, Operand, Symbol
from autofix.rewrite.edits import Edit, as_list, change_string, replace
from autofix.rewrite.functions import change_function, extend_tuple, rename_function, set_parameters
from autofix.rewrite.imports import make_absolute, make_relative, rebind
from autofix.rewrite.statements import (
    bind_result,
    comment_above,
    comment_out,
    insert_after,
    insert_before,
    lift_body,
    move_after,
    out_of_place,
    put_under,
    remove_statement,
    replace_statement,
    skip_unless,
)
from autofix.rewrite.templates import code
from autofix.rules.facts import Facts
from autofix.rules.rule import (
    Finding,
    Fix,
    Note,
    Rule,
    Severity,
    repair_rule,
    rule,
    safe,
    unsafe,
    with_patches,
)
from autofix.semantic.answers import (
    NO,
    UNKNOWN,
    UNTESTED,
    YES,
    Answer,
    Found,
    all_of,
    any_of,
    known,
    proven,
    unknown,
)
from autofix.semantic.arguments import BoundArguments, bind, default_of, signature_of
from autofix.semantic.command_line import declared_options, flags_of
from autofix.semantic.control_flow import always_follows, can_follow, running_scope
from autofix.semantic.defuse import assigned_value, leaked_reads, reaching
from autofix.semantic.dialect import TRANSLATION_MARKER
from autofix.semantic.instances import Instance
from autofix.semantic.module import Site
from autofix.semantic.names import Library, ProjectModule
from autofix.semantic.options import Option, Options, options_in, options_of
from autofix.semantic.protection import swallowing_handler
from autofix.semantic.references import is_of_self
from autofix.semantic.scopes import statements
from autofix.semantic.siblings import Siblings
from autofix.semantic.syntax import (
    call_on,
    call_with,
    function_around,
    is_plain,
    is_super,
    last_name,
    literal,
    method,
    operation_on,
    subscript_by,
)

if TYPE_CHECKING:
    from autofix.failures import Failure as Failure
    from autofix.inference.possibilities import Inferred as Inferred
    from autofix.inference.possibilities import Possibility as Possibility
    from autofix.semantic.option_tables import OptionTable as OptionTable

__all__ = [
    "HIDDEN",
    "NO",
    "TRANSLATION_MARKER",
    "UNKNOWN",
    "UNTESTED",
    "YES",
    "Answer",
    "BoundArguments",
    "Call",
    "Code",
    "Definition",
    "Edit",
    "Facts",
    "Fault",
    "FaultKind",
    "Finding",
    "Fix",
    "Found",
    "Instance",
    "Library",
    "LibraryCall",
    "NameLookup",
    "Note",
    "Operand",
    "Option",
    "Options",
    "ProjectModule",
    "Remedy",
    "Row",
    "Rule",
    "Severity",
    "Siblings",
    "Site",
    "Symbol",
    "Template",
    "add_attribute",
    "add_base",
    "add_block",
    "add_block_after",
    "add_method",
    "add_method_before",
    "add_option",
    "all_of",
    "always_follows",
    "any_of",
    "as_list",
    "assigned_value",
    "bind",
    "bind_result",
    "call_on",
    "call_with",
    "called",
    "can_follow",
    "can_reorder",
    "can_repeat",
    "candidate_calls",
    "change_call",
    "change_function",
    "change_string",
    "code",
    "comment_above",
    "comment_out",
    "declared_options",
    "default_of",
    "definition_in",
    "dropped",
    "extend_tuple",
    "fitting",
    "flags_of",
    "function_around",
    "import_prefixes",
    "insert_after",
    "insert_before",
    "is_instance",
    "is_of_self",
    "is_partial",
    "is_plain",
    "is_pure",
    "is_super",
    "known",
    "last_name",
    "leaked_reads",
    "library_call",
    "library_classes",
    "lift_body",
    "literal",
    "make_absolute",
    "make_relative",
    "method",
    "move_after",
    "moved",
    "must_be_integer",
    "omits",
    "operation_on",
    "options_in",
    "options_of",
    "out_of_place",
    "own_method",
    "proven",
    "provider",
    "put_under",
    "reaching",
    "rebind",
    "refusing_checks",
    "remove_option",
    "remove_statement",
    "removed_names",
    "rename_function",
    "rename_option",
    "repair_rule",
    "replace",
    "replace_block",
    "replace_statement",
    "restored_definition",
    "rule",
    "running_scope",
    "safe",
    "set_option",
    "set_parameters",
    "signature_of",
    "skip_unless",
    "spread_options",
    "statements",
    "subscript_by",
    "swallowing_handler",
    "unknown",
    "unsafe",
    "with_patches",
]
