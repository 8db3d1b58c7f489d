"""What the source shows about the dtype in which checkpoints are saved and loaded."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Site, always_follows, call_on, can_follow, last_name, method

from ._objects import receiver

_HALVES = ("half", "float16", "bfloat16")
_DTYPES = (*_HALVES, "float", "float32", "double", "float64")
_RETURN_THE_MODEL = ("to", "cuda", "cpu", "eval", "train")
_DEEPEST = 6


def is_cast_at_once(load: Site, facts: Facts) -> bool:
    """Whether a model gets a dtype of the code's own choice before it is used."""
    while (call := _call_on(load)) and not _cast(call.node):
        load = call
    reads = facts.readers(load).items
    casts = [read for read in reads if (call := _call_on(read)) and _cast(call.node)]
    uses = [each for each in reads if not isinstance(each.module.parent(each.node), ast.Attribute)]
    first = [cast for cast in casts if not any(can_follow(cast, use) for use in uses)]
    return bool(first) and always_follows(first, load)


def half_saves(facts: Facts) -> list[Site]:
    """The project's calls of `save_pretrained` that may write a half-precision model."""
    if not facts.references.is_named(*_HALVES):
        return []
    saves = facts.references.method_calls("save_pretrained", facts.file)
    return [save for save in saves if any(d in _HALVES for d in _dtypes(receiver(save), facts))]


def _dtypes(model: Site, facts: Facts, depth: int = 0) -> Iterator[str]:
    """The dtypes that the code may have given to a model last."""
    if isinstance(model.node, ast.Call):
        if dtype := _cast(model.node):
            yield dtype
        elif method(model.node) in _RETURN_THE_MODEL:
            yield from _dtypes(receiver(model), facts, depth)
        else:
            given = (k.value for k in model.node.keywords if k.arg in ("dtype", "torch_dtype"))
            yield from map(last_name, given)
    elif last_name(model.node) and depth < _DEEPEST:
        values = facts.definitions(model).items
        same = (
            read
            for read in map(model.at, model.module.occurrences(last_name(model.node)))
            if ast.dump(read.node) == ast.dump(model.node)
            and facts.definitions(read).items == values
        )
        calls = filter(None, map(_call_on, same))
        casts = [call for call in calls if _cast(call.node) and can_follow(model, call)]
        last = [
            cast
            for cast in casts
            if not always_follows([c for c in casts if c != cast and can_follow(c, cast)], cast)
        ]
        for earlier in last or values:
            yield from _dtypes(earlier, facts, depth + 1)


def _call_on(model: Site) -> Site | None:
    """The call of a method that returns the model, maybe in another dtype."""
    call = call_on(model)
    return model.at(call) if call and method(call) in (*_DTYPES, *_RETURN_THE_MODEL) else None


def _cast(call: ast.AST) -> str:
    """The dtype that a call casts to, or the name of the variable that holds it."""
    match call:
        case ast.Call(ast.Attribute(_, "to"), given, keywords):
            names = [*map(last_name, given), *(last_name(each.value) for each in keywords)]
            names += [each.arg or "" for each in keywords]
            return next((name for name in names if name in _DTYPES or name.endswith("dtype")), "")
    return method(call) if method(call) in _DTYPES else ""
