"""The constructor of `PreTrainedTokenizer` now reads the vocabulary.

It calls `get_vocab`, so a subclass has to load its vocabulary before it calls that constructor.

Example:
    - super().__init__(unk_token=unk_token)
      self.vocab = load_vocab(path)
    + super().__init__(unk_token=unk_token)

Safety:
    The call moves only past statements that use nothing of the base class, and that leave its
    arguments alone. A special token that the vocabulary lacks now gets a new id at once, as
    `from_pretrained` has given it since 3.0. So the fix is unsafe for a class that is built
    directly, and for code that may be older.
"""

import ast
from collections.abc import Iterator
from itertools import takewhile

from autofix.codemod import (
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    Note,
    Site,
    called,
    move_after,
    own_method,
    proven,
)

from ._construction import always_read, can_pass
from ._gate import library_rule
from ._python_tokenizers import attributes, calls_base, changed, reached, vocabulary_code

BASE = "PreTrainedTokenizer"
ADVICE = "Call `super().__init__` after the vocabulary is loaded."


@library_rule("tokenizer-init-order", __doc__, on=ast.ClassDef, triggers=[BASE], breaks_in="4.34")
def check(definition: ast.ClassDef, facts: Facts) -> Iterator[Finding]:
    bases = [facts.library_name(base) or "" for base in definition.bases]
    if len(bases) != 1 or not (bases[0].startswith("transformers.") and bases[0].endswith(BASE)):
        return
    cls = facts.site(definition)
    body = constructor.body if (constructor := own_method(cls, "__init__")) else []
    if not (call := next(filter(calls_base, body), None)):
        return
    before, after = body[: body.index(call)], body[body.index(call) + 1 :]
    early, late = (attributes(reached(each, cls, facts), ast.Store) for each in (before, after))
    reading = vocabulary_code(cls, facts)
    needed = attributes(reading, ast.Load)
    for name, read in needed.items():
        if name in late and name not in early and not facts.classes.declared(cls, name):
            notes = [
                Note(read, "`get_vocab` reads the attribute here"),
                Note(late[name], "the attribute is set here"),
            ]
            message = f"the base class needs `self.{name}`, which is not set yet"
            unset = late.keys() - early.keys()
            is_read = proven(not unset.isdisjoint(always_read(reading[0], cls, facts)))
            is_read &= ~facts.is_guarded(read, errors=["AttributeError"], names=[name])
            passed = list(takewhile(lambda it: can_pass(call, it, cls, facts), after))
            fix = None
            if changed(reached(after[len(passed) :], cls, facts)).isdisjoint(needed):
                claim = "the vocabulary has every special token"
                requires = {claim: _keeps_ids(call, cls, facts)}
                fix = Fix("the same vocabulary is loaded", [move_after(call, passed[-1])], requires)
            advice = "" if fix else ADVICE
            yield Finding(
                call,
                message,
                notes,
                fix,
                advice=advice,
                when={"the base class's constructor reads the attribute": is_read},
            )
            return


def _keeps_ids(call: ast.stmt, cls: Site, facts: Facts) -> Answer:
    """`from_pretrained` added the special tokens that were missing, and the constructor did not."""
    if not any(isinstance(node, ast.keyword) for node in ast.walk(call)):
        return YES
    uses = [facts.references.to(each) for each in facts.classes.family(cls)]
    is_built = any(
        isinstance(use.node, ast.expr) and called(use.node, facts.about(use))
        for found in uses
        for use in found
    )
    is_loaded = not is_built and all(found.is_complete for found in uses)
    return proven(is_loaded and facts.predates("transformers 3.0").is_no)
