"""The uses that work on a list, and not on a range, a dict's view or an iterator."""

import ast

from autofix.codemod import Facts, Site, bind, call_with, can_follow, last_name, literal

ITERATORS = ("map", "filter", "zip")
_CHANGE = ("append", "extend", "insert", "pop", "remove", "reverse", "sort")
_NEED_A_LIST = ("random.shuffle", "numpy.random.shuffle", "json.dump", "json.dumps")
_MAKE_ARRAYS = ("numpy.array", "numpy.asarray")
_TAKE_ANYTHING = tuple(f"numpy.{name}" for name in "max min argmax argmin argsort unique".split())
"""These take what is no sequence as one object, and do not raise."""
_NEED_A_SEQUENCE = (
    *_MAKE_ARRAYS,
    *_TAKE_ANYTHING,
    *("random.choice", "random.sample", "numpy.random.choice", "numpy.random.permutation"),
    *(f"numpy.{name}" for name in "mean std median concatenate".split()),
    *(f"torch.{name}" for name in "cat stack tensor Tensor LongTensor FloatTensor".split()),
)
_READ_ONCE = """list tuple set frozenset dict sorted sum any all min max enumerate iter zip map
    filter reduce OrderedDict Counter join extend update zip_longest _listed _filter""".split()
_ANY_OBJECT_FITS = ("object", "object_", "O", "str", "str_", "bool", "bool_")


def needs_a_list(use: ast.AST, maker: str, facts: Facts) -> bool:
    is_range, is_iterator = maker == "range", maker in ITERATORS
    match user := facts.parent(use):
        case ast.Subscript(value, _, context) if value is use:
            return not is_range or not isinstance(context, ast.Load)
        case ast.Attribute(_, name):
            return name in _CHANGE or (name in ("index", "count") and not is_range)
        case ast.AugAssign(target, ast.Add() | ast.Mult(), other):
            return target is use and (not is_range or _is_builtin(other, facts))
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            other = right if left is use else left
            if is_range:  # An array takes a range as it takes a list.
                return _is_builtin(other, facts)
            return "instance" not in facts.value(other, follow_callers=False).kinds
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            return isinstance(right if left is use else left, ast.List)
        case ast.Call(args=[first, *_]) if first is use:
            name = facts.callee(user)
            if name in ("builtins.len", "builtins.reversed"):
                return is_iterator
            if name.startswith("json.") and {k.arg for k in user.keywords} & {"default", "cls"}:
                return False
            return name in _NEED_A_LIST or (name in _NEED_A_SEQUENCE and not is_range)
    return False


def raises_without_a_list(use: ast.AST, facts: Facts) -> bool:
    """Whether a use that needs a list raises without one, where others give another result."""
    match user := facts.parent(use):
        case ast.Call() if facts.callee(user) in _MAKE_ARRAYS:
            given = bind(user, "object, dtype=, *args, **kwargs")
            if dtype := given and given.get("dtype"):
                return (last_name(dtype) or literal(dtype)) not in _ANY_OBJECT_FITS
            return any(_needs_numbers(array, facts) for array in facts.readers(user))
        case ast.Call():
            return facts.callee(user) not in _TAKE_ANYTHING
    return not isinstance(user, ast.Compare)


def second_pass(call: ast.Call, reads: list[Site], facts: Facts) -> ast.AST | None:
    """A loop over the iterator that may run after a loop has used it up."""
    users = [facts.parent(read.node) or call for read in reads]
    if any(facts.callee(user) == "builtins.next" for user in users):
        return None
    loops = [read for read in reads if read.node is not call and is_looped_over(read.node, facts)]
    statements = [facts.module.statement(each.node) for each in loops]
    if any(isinstance(part, ast.Break) for each in statements for part in ast.walk(each)):
        return None
    made = facts.site(call)
    again = (b for a in loops for b in loops if can_follow(b, a, avoiding=made))
    return next((each.node for each in again), None)


def is_used_up_at_once(call: ast.Call, facts: Facts) -> bool:
    """Whether the items are read once, straight away, and their source stays as it is meanwhile."""
    match facts.parent(call):
        case ast.For(body=body):
            sources = [call.func.value] if isinstance(call.func, ast.Attribute) else call.args
            changed = {_changed_by(part) for each in body for part in ast.walk(each)}
            return changed.isdisjoint(map(ast.unparse, sources))
        case ast.Call(callee, [_, *more]) if call_with(facts.site(call)):
            is_compared = last_name(callee) in ("min", "max") and more
            is_counted = last_name(callee) == "len" and isinstance(call.func, ast.Attribute)
            return is_counted or (last_name(callee) in _READ_ONCE and not is_compared)
        case ast.Compare(_, [ast.In() | ast.NotIn()], [container]):
            return container is call
        case ast.Starred() | ast.Assign([ast.Tuple()]):
            return True
    return is_looped_over(call, facts)


def _changed_by(node: ast.AST) -> str:
    match node:
        case ast.Subscript(owner, _, ast.Store() | ast.Del()):
            return ast.unparse(owner)
        case ast.Attribute(owner, name) if name in (*_CHANGE, "update", "setdefault", "clear"):
            return ast.unparse(owner)
    return ""


def is_looped_over(node: ast.AST, facts: Facts) -> bool:
    loop = facts.parent(node)
    return isinstance(loop, ast.For | ast.comprehension) and loop.iter is node


def _needs_numbers(array: Site, facts: Facts) -> bool:
    """Whether this use raises for an array that holds one iterator or view."""
    facts = facts.about(array)
    match user := facts.parent(array.node):
        case ast.Subscript(value, index):
            return value is not array.node or ast.unparse(index) not in ("()", "...", "None")
        case ast.Attribute(_, name):
            return name in ("mean", "std", "dot", "astype")
        case ast.Call():
            name = facts.callee(user)
            return name in ("builtins.len", "numpy.mean", "numpy.std") or name.startswith("torch.")
    return isinstance(user, ast.BinOp | ast.AugAssign) or is_looped_over(array.node, facts)


def _is_builtin(node: ast.expr, facts: Facts) -> bool:
    return facts.value(node, follow_callers=False).is_a("list", "range", "number").is_yes
