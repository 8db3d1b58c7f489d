"""Worker processes are no longer forked on Linux.

Each now imports the script again, and gets its work by pickling. So a script without an
`if __name__ == "__main__"` guard fails, and so does a worker that is given a lambda.

Example:
    - loader = DataLoader(data, num_workers=4)
    + loader = DataLoader(data, num_workers=4, multiprocessing_context="fork")

Safety:
    Safe: the code only ever ran with forked workers. A project that names `set_start_method` is
    left alone.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    Symbol,
    call_on,
    can_repeat,
    change_call,
    declared_options,
    literal,
    method,
    rule,
    running_scope,
)

LOADERS = ("torch.utils.data.DataLoader", "torch.utils.data.dataloader.DataLoader")
HOMES = ("multiprocessing", "torch.multiprocessing")
PICKLED = ("target", "initializer", "collate_fn", "worker_init_fn")


@rule(
    "worker-start-method",
    group="python",
    on=ast.Call,
    triggers=["num_workers", "Pool", "Process"],
    breaks_in="python 3.14",
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    home, _, name = (function := facts.callee(call)).rpartition(".")
    is_plain = home in HOMES and name in ("Pool", "Process")
    if not (is_plain or function in LOADERS) or not (cause := _cause(call, facts)):
        return
    if is_plain:
        context = Code(f'$get("fork").{name}', get=Symbol(f"{home}.get_context"))
        edit: Edit | None = change_call(call, callee=context)
    else:
        edit = _forking_loader(call, facts)
    if edit and not facts.references.is_named("set_start_method"):
        fix = Fix("the workers are forked, as they were", [edit])
        yield Finding(call, f"workers are no longer forked, and {cause}", fix=fix)


def _cause(call: ast.Call, facts: Facts) -> str:
    given = (facts.origin(each.value) for each in call.keywords if each.arg in PICKLED)
    if any(isinstance(each, ast.Lambda) for each in given):
        return "a lambda cannot be sent to a new process"
    is_top = running_scope(facts.site(call)) is facts.module.tree
    tests = facts.guards.controlling_tests(facts.module, call)
    if is_top and not tests and facts.module.path.suffix == ".py" and _is_started(call, facts):
        return "each worker would run this script again"
    return ""


def _is_started(call: ast.Call, facts: Facts) -> bool:
    """Whether the top level itself starts the workers, and no `__name__` test may prevent it."""
    if facts.occurrences("__main__"):
        return False
    if facts.callee(call).endswith("Pool"):
        return True
    for read in facts.readers(call):
        outer = read.module.parent(read.node)
        is_looped = isinstance(outer, ast.For | ast.comprehension | ast.Call)
        is_counted = isinstance(outer, ast.Call) and facts.callee(outer) == "builtins.len"
        if method(call_on(read)) == "start" or (is_looped and not is_counted):
            return read.module is facts.module
    return False


def _forking_loader(call: ast.Call, facts: Facts) -> Edit | None:
    """None unless the source shows workers. A loader without them refuses a context."""
    given = {each.arg: each.value for each in call.keywords}
    if not (count := given.get("num_workers")) or given.keys() & {None, "multiprocessing_context"}:
        return None
    defaults = [literal(facts.origin(count))]
    if isinstance(count, ast.Attribute):
        options = declared_options(count.attr, facts.site(count), facts.references)
        keywords = (each for option in options for each in getattr(option.node, "keywords", ()))
        defaults = [literal(each.value) for each in keywords if each.arg == "default"]
    if not defaults or not all(isinstance(each, int) and each > 0 for each in defaults):
        return None
    context = Code('"fork" if $count else None', count=count)
    if isinstance(count, ast.Constant):
        context = Code('"fork"')
    edit = change_call(call, add={"multiprocessing_context": context})
    return edit if can_repeat(count, facts) else None
