"""`sorted` and `list.sort` no longer take a function that compares two items.

`functools.cmp_to_key` makes a key of it that gives the same order.

Example:
    - boxes.sort(cmp=by_area)
    + boxes.sort(key=functools.cmp_to_key(by_area))

Safety:
    Safe. A call that also has a `key` is reported.

Source:
    https://docs.python.org/3/whatsnew/3.0.html
"""

import ast
from collections.abc import Iterator

from autofix.codemod import NO, Call, Code, Facts, Finding, Fix, Site, Symbol, method, replace, rule
from autofix_codemods.python._python2 import may_be_python2

NAMES = ("sort", "sorted")
MESSAGE = "sorting no longer takes a function that compares two items"


@rule("python2-sort-cmp", group="python", on=ast.Call, triggers=NAMES, applies=may_be_python2)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    is_function = facts.callee(call) == "builtins.sorted"
    keywords = {keyword.arg or "**": keyword.value for keyword in call.keywords}
    extra = call.args[is_function:]
    compare = keywords.pop("cmp", None) or (extra[0] if extra else None)
    if compare is None or isinstance(compare, ast.Starred):
        return
    if not is_function and (method(call) != "sort" or (extra and not _takes_two(compare, facts))):
        return
    if not facts.dialect.runs_on_python3(call).is_yes:
        return
    is_own = NO if is_function else facts.references.defines("sort", facts.file)
    when = {"the object that is sorted is a list": ~is_own}
    if keywords.keys() - {"reverse"} or extra[1:] or isinstance(compare, ast.Constant):
        advice = "Pass one `key`: `functools.cmp_to_key` makes one of such a function."
        yield Finding(call, MESSAGE, advice=advice, when=when)
        return
    key = Code("$to_key($compare)", to_key=Symbol("functools.cmp_to_key"), compare=compare)
    new = Call(call, call.func, call.args[:is_function], {"key": key, **keywords})
    yield Finding(
        call, MESSAGE, fix=Fix("`cmp_to_key` gives the same order", [replace(call, new)]), when=when
    )


def _takes_two(node: ast.expr, facts: Facts) -> bool:
    """The first argument of a tensor's `sort` is an axis."""
    found = facts.resolve(node)
    function = found.node if isinstance(found, Site) else node
    return isinstance(function, ast.Lambda | ast.FunctionDef) and len(function.args.args) == 2
