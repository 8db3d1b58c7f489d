"""The hooks of the standard library's removed methods and arguments."""

import ast
import dataclasses

from autofix.codemod import NO, Answer, Facts, Finding, Fix, LibraryCall, code, replace


def is_standard(method: ast.Attribute, facts: Facts) -> Answer:
    if not _may_be_standard(method.attr, facts):
        return NO
    return ~facts.references.defines(method.attr, facts.file)


def _may_be_standard(name: str, facts: Facts) -> bool:
    """The file's own imports decide between `xml` and lxml, and else the project's do."""
    is_named = facts.references.is_named
    if name == "isAlive":
        return is_named("threading")
    imported = [each for each in ("xml", "lxml") if facts.references.imports(facts.module, each)]
    return imported == ["xml"] if imported else is_named("xml") and not is_named("lxml")


def whole_numbers(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    shown = (each for each in use.positional if not isinstance(each, ast.Starred))
    floats = [each for each in shown if _is_float(each, facts)]
    edits = [replace(each, code("builtins.int($number)", number=each)) for each in floats]
    message = f"`{use.name}` no longer takes floats"
    fix = Fix("the function only ever accepted whole numbers", edits)
    return dataclasses.replace(finding, message=message, fix=fix) if floats else None


def _is_float(node: ast.expr, facts: Facts) -> bool:
    match facts.origin(node):
        case ast.BinOp(op=ast.Div()):
            return True
    return facts.value(node, follow_callers=False).is_floating.is_yes


def copied_iterator(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    given = facts.definitions(use.positional[0]) if use.positional else ()
    makers = [facts.about(each).callee(each.node) for each in given]
    return finding if makers and all(each.startswith("itertools.") for each in makers) else None
