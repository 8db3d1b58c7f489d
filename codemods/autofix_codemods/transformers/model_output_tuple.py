"""Models return a mapping, so unpacking the result gives the names of its fields.

Up to transformers 3 they returned tuples. Indexing and slicing still work; unpacking, `*` and `+`
do not. The rule needs to see where the model is made, and leaves it alone if its config says
`return_dict=False`.

Example:
    - _, pooled = self.bert(ids)
    + _, pooled = self.bert(ids, return_dict=False)

Safety:
    Safe: the tuple holds the same values. A result that has a name, or comes through one of the
    project's modules, is sliced with `[:]`, which gives that tuple. One that is also passed on
    becomes a tuple at its call.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Code, Facts, Finding, Fix, Instance, Site, change_call, literal, replace

from ._gate import library_rule
from ._modeling import calls, configs, models

DEEPEST = 4


@library_rule(
    "model-output-tuple",
    __doc__,
    on=(ast.Tuple, ast.List, ast.Starred),
    triggers=[",", "*"],
    breaks_in="4.0",
)
def check(node: ast.Tuple | ast.List | ast.Starred, facts: Facts) -> Iterator[Finding]:
    if not (value := _used_as_tuple(node, facts)):
        return
    sources = facts.instances.sources(site := facts.site(value))
    if not any(_returns_mapping(source, facts) for source in sources):
        return
    if not all(
        calls.called(s, facts) or isinstance(s.node, ast.BinOp | ast.Tuple) for s in sources
    ):
        return
    made, call = sources[0], sources[0].node
    is_near = len(sources) == 1 and made.module is facts.module
    is_direct = (
        is_near
        and (made == site or _is_passed_on(made, facts))
        and calls.library_models(made, facts)
    )
    if isinstance(call, ast.Call) and is_direct and all(each.arg for each in call.keywords):
        edit = change_call(call, add={"return_dict": "False"})
    else:
        edit = replace(value, Code("$result[:]", result=value))
    fix = Fix("the tuple holds the same values", [edit], either_way=True, needs="transformers 3.1")
    yield Finding(
        value, "the model now returns a mapping, and this code uses it as a tuple", fix=fix
    )


def _is_passed_on(result: Site, facts: Facts) -> bool:
    """Whether other code gets the result too. It got a tuple, and may test for one."""
    users = [each.module.parent(each.node) for each in facts.readers(result)]
    is_read_by_name = any(isinstance(user, ast.Attribute) for user in users)
    return not is_read_by_name and any(isinstance(user, ast.Call | ast.keyword) for user in users)


def _used_as_tuple(node: ast.expr, facts: Facts) -> ast.expr | None:
    """What is unpacked into the node, added to it, or spread by it."""
    match node, facts.parent(node):
        case ast.Starred(value, ast.Load()), ast.Tuple() | ast.Call():
            return value
        case _, ast.Assign([target], ast.Call() | ast.Name() as value) if target is node:
            return value
        case ast.Tuple(), ast.BinOp(left, ast.Add(), right):
            return next((it for it in (left, right) if isinstance(it, ast.Call | ast.Name)), None)
    return None


def _returns_mapping(call: Site, facts: Facts, depth: int = 0) -> bool:
    """Whether the call of a model gives a `ModelOutput` where old releases gave a tuple."""
    found = calls.called(call, facts) if depth <= DEEPEST else []
    if not found or any(each.name == "return_dict" for each in calls.passed(call, facts)):
        return False
    return any(_gives_mapping(each, forward, facts, depth) for each, forward in found)


def _gives_mapping(instance: Instance, forward: Site | None, facts: Facts, depth: int) -> bool:
    if forward and not forward.module.occurrences("use_return_dict", forward.node):
        results = facts.instances.results(forward)
        return bool(results) and all(_returns_mapping(r, facts, depth + 1) for r in results)
    if not (forward or models.library_model(instance.cls, facts)):
        return False
    made = [instance.origin, *configs.made_with(instance.origin, facts)]
    given = (configs.value_given("return_dict", each, facts) for each in made)
    turned_off = [value for value in given if value and literal(value.node) is not True]
    return len(turned_off) < max(len(made) - 1, 1)
