"""The `betas` of Adam and AdamW must be floats.

`betas=(0, 0.99)`, common in GAN training, raises a ValueError. So does an option declared with
`type=float, default=0`, since argparse does not convert a default that is not a string.

Example:
    - Adam(parameters, betas=(0, 0.99))
    + Adam(parameters, betas=(0.0, 0.99))

Safety:
    Safe: the number is the same.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Edit, Facts, Finding, Site, bind, observed, replace, rule, safe
from autofix_codemods.torch._calls import code
from autofix_codemods.torch._classes import construction
from autofix_codemods.torch._project import project_nodes
from autofix_codemods.torch._values import may_be_int

MESSAGE = "`betas` must be floats, and one is an int"
FLOATS = "builtins.tuple(builtins.map(builtins.float, $betas))"
IN_OPTIONS = f'{{key: {FLOATS.replace("$betas", "value")} if key == "betas" else value'
IN_OPTIONS += " for key, value in $options.items()}"
NAMES = tuple(
    f"torch.optim.{module}{name}"
    for name in ("Adam", "AdamW")
    for module in ("", f"{name.lower()}.")
)


def explain(failure: observed.Failure, facts: Facts) -> Iterator[Finding]:
    for call in observed.failing(failure, "betas must be either both floats", facts):
        keywords = call.keywords if isinstance(call, ast.Call) else []
        named = [each.value for each in keywords if each.arg == "betas"]
        given = named or getattr(call, "args", [])[2:3]
        edits = [replace(betas, code(FLOATS, betas=betas)) for betas in given] or [
            replace(each.value, code(IN_OPTIONS, options=each.value))
            for each in keywords
            if each.arg is None
        ]
        if edits:
            yield Finding(call, MESSAGE, fix=safe("the number is the same", *edits))


@rule(
    "adam-integer-beta",
    group="torch",
    on=ast.Call,
    triggers=("Adam", "AdamW", "betas"),
    breaks_in="torch 2.6",
    explain=explain,
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    made = construction(call, facts)
    if not made or made.library_class not in NAMES:
        return
    arguments = bind(call, made.signature("params=, lr=, betas=, *args, **kwargs"))
    if arguments and "betas" in arguments and (edits := _edits(arguments["betas"], facts)):
        fix = safe("the number is the same", *edits)
        yield Finding(call, MESSAGE, fix=fix)


def _edits(betas: ast.expr, facts: Facts) -> list[Edit]:
    if isinstance(betas, ast.Tuple | ast.List):
        return [
            replace(beta, f"{beta.value}.0")
            if isinstance(beta, ast.Constant) and type(beta.value) is int
            else replace(beta, code("builtins.float($beta)", beta=beta))
            for beta in betas.elts
            if _is_int(beta, facts)
        ]
    pairs = [each for each in _sources(betas, facts) if isinstance(each, ast.Tuple | ast.List)]
    if any(_is_int_literal(beta) for pair in pairs for beta in pair.elts):
        converted = code(FLOATS, betas=betas)
        return [replace(betas, converted)]
    return []


def _is_int(beta: ast.expr, facts: Facts) -> bool:
    return any(map(_is_int_literal, _sources(beta, facts))) or may_be_int(beta, facts)


def _is_int_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) is int


def _sources(node: ast.expr, facts: Facts) -> Iterator[ast.AST]:
    """The expression, what its name is assigned, and the defaults of settings with its name."""
    yield node
    if isinstance(found := facts.resolve(node), Site):
        yield found.node
    elif isinstance(node, ast.Name):
        for function in (up for up in facts.ancestors(node) if isinstance(up, ast.FunctionDef)):
            names = [parameter.arg for parameter in function.args.args]
            defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
            yield from (default for name, default in defaults if name == node.id)
    elif isinstance(node, ast.Attribute):
        words = {node.attr, node.attr.rpartition("_")[2]}
        for other in (other for word in words for _, other in project_nodes(word, facts)):
            if isinstance(other, ast.Call) and node.attr in map(_option_name, other.args):
                yield from (keyword.value for keyword in other.keywords if keyword.arg == "default")


def _option_name(flag: ast.expr) -> str:
    text = flag.value if isinstance(flag, ast.Constant) else None
    return text.lstrip("-").replace("-", "_") if isinstance(text, str) and text[:1] == "-" else ""
