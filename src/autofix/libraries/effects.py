"""Whether an edit may drop, repeat or move the evaluation of an expression."""

from __future__ import annotations

import ast
import re

from autofix.rules.facts import Facts
from autofix.semantic.answers import YES, Answer, all_of, proven, unknown
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import reaching
from autofix.semantic.module import Site
from autofix.semantic.syntax import is_plain, literal, method

_PURE_METHODS = frozenset(
    """abs add astype bmm clamp clone contiguous cpu cuda detach diag dim div double exp expand
    expand_as flatten float get item log long matmul max mean min mm mul norm numel permute pow
    repeat reshape sign size sqrt squeeze sub sum t to transpose type type_as unsqueeze view
    view_as""".split()
)
_PURE_FUNCTIONS = re.compile(
    r"builtins\.(abs|bool|dict|float|getattr|hasattr|int|isinstance|len|max|min|pow|range|round|str)"
    r"|math\.\w+|os\.path\.\w+|torch\.(autograd\.Variable|\w*Tensor)"
    r"|(torch(\.fft|\.linalg|\.nn\.functional)?|numpy(\.fft|\.linalg)?)\.[a-z]\w*(?<!_)"
)
_RANDOM_OR_STATEFUL = re.compile(
    r"rand|normal$|bernoulli|multinomial|poisson|dropout|rrelu|gumbel|batch_norm|seed"
    r"|\.(set|use_|save|load|from(file|iter)|put|place|copyto|fill)"
)
_BINDING_OR_SUSPENDING = ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom


def is_pure(node: ast.AST, facts: Facts) -> Answer:
    """Whether evaluating an expression changes nothing, and draws no random number."""
    return all_of(_is_pure_step(part, facts) for part in ast.walk(node))


def can_reorder(one: ast.expr, other: ast.expr, facts: Facts) -> Answer:
    """Whether two expressions give the same values in either order."""
    is_independent = _is_fixed(one, other, facts) or _is_fixed(other, one, facts)
    return YES if is_independent else is_pure(one, facts) & is_pure(other, facts)


def can_repeat(node: ast.expr, facts: Facts) -> bool:
    """Holds for a literal or a dotted name that can be written twice, as it has no effect."""
    return is_plain(node) and is_pure(node, facts).is_yes


def _is_pure_step(node: ast.AST, facts: Facts) -> Answer:
    match node:
        case ast.Call(_, arguments, keywords):
            name = facts.callee(node)
            is_tabled = _PURE_FUNCTIONS.fullmatch(name) and not _RANDOM_OR_STATEFUL.search(name)
            # The `get` of a queue takes no key.
            is_method = method(node) in _PURE_METHODS and (arguments or method(node) != "get")
            writes = any(each.arg in ("out", "inplace") for each in keywords) or (
                name.startswith("torch.nn.functional.")
                and any(literal(a) is True for a in arguments)
            )
            is_harmless = not writes and (is_tabled if name else is_method)
        case ast.Attribute(owner, name) if not facts.library_name(node):
            is_harmless = not _runs_own_code(owner, name, facts)
        case ast.Subscript(owner):
            is_defined = facts.references.is_named("__getitem__")
            is_harmless = not (is_defined and "instance" in facts.value(owner).kinds)
        case _:
            return proven(not isinstance(node, _BINDING_OR_SUSPENDING))
    return YES if is_harmless else unknown(f"`{facts.text(node)}` may have an effect")


def _runs_own_code(owner: ast.expr, name: str, facts: Facts) -> bool:
    """Whether the member may be a property or a method of the project that does more than read."""
    found = facts.references.definitions(name, facts.site(owner))
    members = found.where(_may_have_an_effect)
    return not (members.is_empty.is_yes or facts.value(owner).is_a("tensor", "array").is_yes)


def _may_have_an_effect(member: Site) -> bool:
    match member.node, member.module.parent(member.node):
        case ast.FunctionDef(body=[ast.Return(ast.expr() as value)]), _ if is_plain(value):
            return False
        case ast.FunctionDef(), ast.ClassDef():
            return True
    return False


def _is_fixed(node: ast.expr, other: ast.expr, facts: Facts) -> bool:
    """Holds for a literal, and for a variable that evaluating `other` cannot rebind."""
    if not isinstance(node, ast.Name):
        return not any(isinstance(part, ast.Name) for part in ast.walk(node))
    scopes = {running_scope(facts.site(each.node)) for each in reaching(facts.module, node)}
    return len(scopes) <= 1 and not any(isinstance(part, ast.NamedExpr) for part in ast.walk(other))
