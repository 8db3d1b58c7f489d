"""What the rules about torch's calls share."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from autofix.codemod import AnyOf, BoundArguments, Code, Facts, Operand, Site, Symbol, bind, method
from autofix_codemods.torch._values import is_tensor_method

_LIBRARY_NAME = re.compile(r"(?<![\w.$])(?:torch|builtins|functools)(?:\.\w+)+")
_RANDOM = re.compile(r"rand|normal$|uniform|bernoulli|multinomial|poisson|dropout|choice|sample")
_PLAIN_METHODS = frozenset(
    """add bmm clone contiguous cpu cuda detach diag dim div double expand expand_as float get
    matmul mean mm mul permute pow repeat reshape size squeeze sub sum t to transpose type type_as
    unsqueeze view""".split()
)
HIDDEN = "`*` or `**` hides arguments that decide the edit: write them out, and run autofix again."


def code(template: str, /, **operands: Operand) -> Code:
    """A template in which names such as `torch.fft.fft` follow the file's imports."""

    def hole(found: re.Match[str]) -> str:
        name = found[0].replace(".", "_")
        operands[name] = Symbol(found[0])
        return f"${name}"

    return Code(_LIBRARY_NAME.sub(hole, template), **operands)


@dataclass(frozen=True)
class TorchCall:
    name: str
    """Without `torch.`."""
    arguments: BoundArguments
    is_method: bool
    facts: Facts


def torch_call(call: ast.Call, facts: Facts, signatures: Mapping[str, str]) -> TorchCall | None:
    """The call of `torch.NAME` or of a tensor's method NAME, bound to the signature for NAME."""
    function = facts.library_name(call.func)
    if function is None:
        name = method(call)
    elif function.startswith("torch."):
        name = function.removeprefix("torch.").removeprefix("Tensor.")
    else:
        return None
    arguments = bind(call, signatures[name], method=not function) if name in signatures else None
    if arguments is None or not (function or is_tensor_method(call, facts)):
        return None
    return TorchCall(name, arguments, not function, facts)


def has_effects(node: ast.AST, facts: Facts) -> bool:
    """Whether it may matter when, or how often, an expression is evaluated."""
    for part in ast.walk(node):
        if isinstance(part, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom):
            return True
        if isinstance(part, ast.Call):
            name = facts.library_name(part.func)
            if name is None and method(part) not in _PLAIN_METHODS:
                return True
            if name and (not name.startswith(("torch.", "math.", "builtins.")) or _is_impure(name)):
                return True
    return False


def can_reorder(one: ast.expr, other: ast.expr, facts: Facts) -> bool:
    """Two draws of random numbers cannot change places, nor can a write and a read."""
    parts = [*ast.walk(one), *ast.walk(other)]
    if any(isinstance(p, ast.NamedExpr) or getattr(p, "attr", "").endswith("_") for p in parts):
        return False
    return not (has_effects(one, facts) and has_effects(other, facts))


def _is_impure(name: str) -> bool:
    return name.endswith(("_", ".next", ".input")) or bool(_RANDOM.search(name))


def is_plain(node: ast.AST) -> bool:
    """A name or a dotted name, which can be written twice at no cost."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name | ast.Constant)


def scope_of(node: ast.AST, facts: Facts) -> ast.AST:
    """The function around `node`, or else the module."""
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    return next(
        (up for up in facts.ancestors(node) if isinstance(up, functions)), facts.module.tree
    )


def reads(name: str, scope: ast.AST) -> list[ast.Name]:
    return [node for node in ast.walk(scope) if isinstance(node, ast.Name) and _reads(node, name)]


def _reads(node: ast.Name, name: str) -> bool:
    return node.id == name and not isinstance(node.ctx, ast.Store)


def literal_keys(node: ast.expr, facts: Facts) -> list[object]:
    """The keys of a dictionary that is written out here, or where its name is assigned."""
    found = facts.resolve(node)
    made = found.node if isinstance(found, Site) else node
    if isinstance(made, ast.Dict):
        return [key.value for key in made.keys if isinstance(key, ast.Constant)]
    if isinstance(made, ast.Call) and getattr(made.func, "id", "") == "dict":
        return [keyword.arg for keyword in made.keywords]
    return []


def lines_with(pattern: re.Pattern[str] | AnyOf, facts: Facts) -> Iterator[ast.AST]:
    """The nodes on the lines that match, for triggers that are not words."""
    return facts.module.nodes_on(facts.module.lines_matching(pattern))


def local_uses(node: ast.expr, facts: Facts) -> list[ast.expr]:
    """The expression, or the reads of the name that it is assigned to, until that is rebound."""
    found = _assignment(node, facts)
    if found is None:
        return [node]
    name, statement = found
    block = facts.module.block(statement)
    rebound = (
        later.end_lineno
        for later in block[block.index(statement) + 1 :]
        if isinstance(later, ast.Assign) and name in map(ast.unparse, later.targets)
    )
    first, last = statement.end_lineno or 0, next(rebound, None) or math.inf
    scope = scope_of(node, facts)
    lines = [line for line in facts.module.lines_naming(name, scope) if first < line <= last]
    near = facts.module.nodes_on(lines, scope)
    uses = [each for each in near if isinstance(each, ast.Name) and _reads(each, name)]
    return sorted(uses, key=lambda use: (use.lineno, use.col_offset))


def _assignment(node: ast.expr, facts: Facts) -> tuple[str, ast.Assign] | None:
    """`name = node`, or `name, other = node, value`."""
    parent = facts.parent(node)
    match parent, parent and facts.parent(parent):
        case ast.Assign([ast.Name(name)]) as statement, _:
            return name, statement
        case ast.Tuple(values), ast.Assign([ast.Tuple(targets)]) as statement:
            if len(targets) == len(values) and isinstance(targets[values.index(node)], ast.Name):
                return ast.unparse(targets[values.index(node)]), statement
    return None


def method_on(node: ast.AST, facts: Facts) -> str:
    """The `name` of `node.name`, or an empty string."""
    parent = facts.parent(node)
    return parent.attr if isinstance(parent, ast.Attribute) else ""
