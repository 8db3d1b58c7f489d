"""The hooks for a loading script of the project's own."""

import ast
from dataclasses import replace as changed

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    LibraryCall,
    change_call,
    last_name,
    literal,
    reaching,
    rebind,
    restored_definition,
)

from ._paths import end_of

_POSITIONS = {"load_dataset": 5, "load_dataset_builder": 4}
"""How many arguments each restored function takes by position."""
_RENAMED = ("script_version", "use_auth_token", "ignore_verifications")


def if_script(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    name, callee = use.name.rpartition(".")[2], use.call.func
    function = restored_definition(__file__, f"scripts.{name}")
    if any(map(function.is_written_as, facts.ancestors(use.call))):
        return None
    sources = facts.instances.sources(use.site.at(use.arguments.get("path") or use.call))
    if not any(_is_script(end_of(each, facts).node) for each in sources):
        return None
    if facts.callee(use.call) != use.name or len(use.call.args) > _POSITIONS[name]:
        return finding
    edit = change_call(use.call, callee=function)
    match reaching(facts.module, callee) if isinstance(callee, ast.Name) else []:
        case [(ast.ImportFrom() as statement, ast.alias() as alias, _)] if alias.name == name:
            reads = facts.defuse.reads_of(facts.site(alias))
            calls = (each.module.parent(each.node) for each in reads)
            if all(len(getattr(each, "args", ())) <= _POSITIONS[name] for each in calls):
                edit = rebind(statement, {alias: function})
            else:
                return finding  # Another call passes more by position than the function takes.
    fix = Fix("the script's own builder class still makes the rows", [edit], needs="datasets 2.14")
    # The keywords that Datasets has renamed are mended first, while the call is still its own.
    return finding if any(map(use.keyword, _RENAMED)) else changed(finding, fix=fix, advice="")


def _is_script(end: ast.AST) -> bool:
    end = end.values[-1] if isinstance(end, ast.JoinedStr) and end.values else end
    return last_name(end) == "__file__" or str(literal(end)).endswith(".py")


def task_templates(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """Making a template has no effect."""
    given = use.keyword("task_templates")
    if not isinstance(given, ast.List | ast.Tuple):
        return finding
    if not all(facts.callee(each).startswith("datasets.tasks.") for each in given.elts):
        return finding
    edit = change_call(use.call, remove=[given])
    return changed(
        finding, fix=Fix("the task templates were read only by `prepare_for_task`", [edit])
    )
