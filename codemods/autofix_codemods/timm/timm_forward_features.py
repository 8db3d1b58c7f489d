"""A vision transformer's `forward_features` gives all tokens, and `forward_head` pools them.

It used to give the class token. A caller now gets one more axis. A subclass that overrides it is
passed a mask that it does not take, and what it has pooled would be pooled again.

Example:
    - features = model.forward_features(images)
    + features = model.forward_features(images)[:, 0]

Safety:
    A subclass gets its old `forward`, which is safe where its result is seen to be pooled. The edit
    of a call is safe if `--from` or a pin shows that the code was written before timm 0.6.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Code,
    Facts,
    Finding,
    Fix,
    Library,
    Site,
    add_method,
    is_super,
    last_name,
    literal,
    method,
    operation_on,
    proven,
    provider,
    replace,
    rule,
    statements,
)

from ._transformers import is_transformer, names_a_transformer

NAME = "forward_features"
FORWARD = "def forward(self, x):\n    return self.{}(self.forward_features(x))"


@rule(
    "timm-forward-features",
    group="timm",
    on=(ast.FunctionDef, ast.Call),
    triggers=[NAME],
    breaks_in="timm 0.6",
    applies=lambda facts: facts.references.is_named("timm"),
)
def check(node: ast.FunctionDef | ast.Call, facts: Facts) -> Iterator[Finding]:
    if isinstance(node, ast.FunctionDef):
        yield from _override(node, facts) if node.name == NAME else ()
    elif isinstance(node.func, ast.Attribute) and node.func.attr == NAME:
        is_librarys = _is_librarys(facts.site(node.func.value), facts)
        if is_librarys and not _takes_tokens(node, facts):
            fix = Fix(
                "`[:, 0]` picks the class token, which the method used to return",
                [replace(node, Code("$x[:, 0]", x=node))],
                needs="timm 0.6",
            )
            yield Finding(node, f"`{NAME}` gives all tokens now", fix=fix, changed_in="timm 0.6")


def _override(function: ast.FunctionDef, facts: Facts) -> Iterator[Finding]:
    if not isinstance(outer := facts.parent(function), ast.ClassDef):
        return
    cls, returns = facts.site(outer), statements(function.body)
    if not _gets_from_timm(cls, "forward", facts) or facts.classes.member(cls, "forward_head"):
        return
    results = [each.value for each in returns if isinstance(each, ast.Return) and each.value]
    is_pooled = any(_pools(part.node) for each in results for part in facts.backward_slice(each))
    if is_pooled or facts.predates("timm 0.6").is_yes:
        are_pooled = all(_is_pooled(facts.site(each), facts) for each in results)
        claim = {"the method pools its result": proven(are_pooled) | facts.predates("timm 0.6")}
        fix = Fix(
            "the added `forward` does what timm's old one did",
            [add_method(cls, FORWARD.format("head"))],
            claim,
        )
        yield Finding(function, f"`forward` now expects all tokens from `{NAME}`", fix=fix)
    elif len(function.args.args) == 2 and not (function.args.kwarg or function.args.kwonlyargs):
        claim = {"the method gives all tokens": ~facts.predates("timm 0.6")}
        fix = Fix(
            "the added `forward` passes no mask, as before",
            [add_method(cls, FORWARD.format("forward_head"))],
            claim,
            needs="timm 0.6",
        )
        message = f"`forward` now passes a mask to `{NAME}`"
        yield Finding(function, message, fix=fix, breaks_in="timm 1.0")


def _pools(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(_, ast.Tuple([ast.Slice(), index, *_])):
            return literal(index) == 0
        case ast.Call(_, [axis], []) | ast.Call(_, [], [ast.keyword("dim", axis)]):
            return method(node) == "mean" and literal(axis) == 1
    return False


def _is_pooled(value: Site, facts: Facts, depth: int = 0) -> bool:
    """Follows variables, and layers of the model that take one argument."""
    match value.node:
        case _ if _pools(value.node):
            return True
        case ast.Call(ast.Attribute(ast.Name("self")), [inner], []):
            return _is_pooled(value.at(inner), facts, depth)
        case ast.Name() if depth < 5:
            return (
                facts.definitions(value)
                .all(lambda each: proven(_is_pooled(each, facts, depth + 1)))
                .is_yes
            )
    return False


def _gets_from_timm(cls: Site | Library, member: str, facts: Facts, skip: bool = False) -> bool:
    found = provider(cls, member, facts, skip) if isinstance(cls, Site) else cls
    return isinstance(found, Library) and is_transformer(found.name)


def _is_librarys(receiver: Site, facts: Facts) -> bool:
    if is_super(receiver.node):
        cls = facts.classes.around(receiver)
        return cls is not None and _gets_from_timm(cls, NAME, facts, skip=True)

    def is_one(source: Site) -> bool:
        if facts.about(source).callee(source.node).endswith(".create_model"):
            return names_a_transformer(source, facts)
        classes = facts.instances.classes_of(source)
        return bool(classes) and all(_gets_from_timm(each, NAME, facts) for each in classes)

    sources = facts.instances.sources(receiver)
    return bool(sources) and all(map(is_one, sources))


def _takes_tokens(call: ast.Call, facts: Facts) -> bool:
    """Code that picks tokens, or pools them, was written for today's result."""
    for read in facts.readers(call):
        outer = read.module.parent(read.node)
        if isinstance(outer, ast.Subscript) and isinstance(outer.slice, ast.Tuple):
            return True
        if operation_on(read) in ("forward_head", "pool", "mean") or last_name(outer) == "permute":
            return True
    return False
