"""`sorted` and `list.sort` no longer take a function that compares two items.

`functools.cmp_to_key` makes a key of it that gives the same order.

Example:
    - boxes.sort(cmp=by_area)
    + boxes.sort(key=functools.cmp_to_key(by_area))

Safety:
    Safe. A call that also has a `key` is reported.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Call, Code, Facts, Finding, Site, Symbol, method, replace, rule, safe
from autofix_codemods._written import project_defines
from autofix_codemods.python._python2 import may_be_guarded, may_be_python2

MESSAGE = "sorting no longer takes a function that compares two items"


@rule("python2-sort-cmp", group="python", on=ast.Module, triggers=["sort", "sorted"])
def check(_: ast.Module, facts: Facts) -> Iterator[Finding]:
    module = facts.module
    lines = module.lines_holding(["sorted(", ".sort("]) if may_be_python2(facts) else []
    for call in module.nodes_on(lines):
        is_function = facts.callee(call) == "builtins.sorted"
        if not isinstance(call, ast.Call) or not (is_function or method(call) == "sort"):
            continue
        keywords = {keyword.arg or "**": keyword.value for keyword in call.keywords}
        extra = call.args[is_function:]
        compare = keywords.pop("cmp", None) or (extra[0] if extra else None)
        if compare is None or isinstance(compare, ast.Starred) or may_be_guarded(call, facts):
            continue
        if not is_function and (
            (extra and not _takes_two(compare, facts)) or project_defines("sort", facts)
        ):
            continue
        if keywords.keys() - {"reverse"} or extra[1:] or isinstance(compare, ast.Constant):
            advice = "Pass one `key`: `functools.cmp_to_key` makes one of such a function."
            yield Finding(call, MESSAGE, advice=advice)
            continue
        key = Code("$to_key($compare)", to_key=Symbol("functools.cmp_to_key"), compare=compare)
        new = Call(call, call.func, call.args[:is_function], {"key": key, **keywords})
        yield Finding(call, MESSAGE, fix=safe("the order is the same", replace(call, new)))


def _takes_two(node: ast.expr, facts: Facts) -> bool:
    """The first argument of a tensor's `sort` is an axis."""
    found = facts.resolve(node)
    function = found.node if isinstance(found, Site) else node
    return isinstance(function, ast.Lambda | ast.FunctionDef) and len(function.args.args) == 2
