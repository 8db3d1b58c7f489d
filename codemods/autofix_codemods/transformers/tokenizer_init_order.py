"""The constructor of `PreTrainedTokenizer` now reads the vocabulary.

It calls `get_vocab`, so a subclass has to load its vocabulary before it calls that constructor.

Example:
    - super().__init__(unk_token=unk_token)
      self.vocab = load_vocab(path)
    + super().__init__(unk_token=unk_token)

Safety:
    There is no fix: the statements that move up may read what the base class sets, and a special
    token that the vocabulary lacks now gets a new id.
"""

import ast
from collections.abc import Iterable, Iterator

from autofix.codemod import Facts, Finding, Note, Site, is_super, last_name, own_method, proven

from ._gate import library_rule

BASE = "PreTrainedTokenizer"
ADVICE = "Call `super().__init__` after the vocabulary is loaded."


@library_rule("tokenizer-init-order", __doc__, on=ast.ClassDef, triggers=[BASE], breaks_in="4.34")
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    bases = [facts.library_name(base) or "" for base in definition.bases]
    if len(bases) != 1 or not (bases[0].startswith("transformers.") and bases[0].endswith(BASE)):
        return
    cls = facts.site(definition)
    body = constructor.body if (constructor := own_method(cls, "__init__")) else []
    if not (call := next(filter(_calls_base, body), None)):
        return
    before, after = body[: body.index(call)], body[body.index(call) + 1 :]
    early, late = _reached(before, cls, facts), _attributes(after, ast.Store)
    reader = own_method(cls, "get_vocab")
    reading = _reached([reader], cls, facts) if reader else []
    for name, read in _attributes(reading, ast.Load).items():
        is_set = name in _attributes(early, ast.Store) or facts.classes.declared(cls, name)
        if name in late and not is_set:
            notes = [Note(read, "`get_vocab` reads it here"), Note(late[name], "it is set here")]
            message = f"the base class needs `self.{name}`, which is not set yet"
            parts = (node for each in reading for node in ast.walk(each))
            is_read = proven(not any(isinstance(n, ast.Try | ast.If | ast.IfExp) for n in parts))
            is_read &= ~facts.is_guarded(read, errors=["AttributeError"], names=[name])
            yield Finding(call, message, notes, advice=ADVICE, when={"it is read": is_read})
            return


def _calls_base(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(owner, "__init__"))):
            return is_super(owner)
    return False


def _attributes(code: Iterable[ast.AST], use: type[ast.expr_context]) -> dict[str, ast.Attribute]:
    return {
        node.attr: node
        for each in code
        for node in ast.walk(each)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, use)
        and last_name(node.value) == "self"
    }


def _reached(code: Iterable[ast.AST], cls: Site, facts: Facts) -> list[ast.AST]:
    """The code, with the class's methods and properties that it uses."""
    found = list(code)
    for each in found:
        members = (facts.classes.declared(cls, name) for name in _attributes([each], ast.Load))
        found += [member.node for member in members if member and member.node not in found]
    return found
