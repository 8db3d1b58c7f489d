"""A BERT-like model passes its `embeddings` a keyword that the project's own module does not take.

Since 4.2 the model tells that module how many tokens its cache holds, as `past_key_values_length`
and from 5.24 on as `cache_length`. A module that was put in its place raises a TypeError.

Example:
    - def forward(self, input_ids, token_type_ids, position_ids, inputs_embeds):
    + def forward(self, input_ids, token_type_ids, position_ids, inputs_embeds, cache_length=0):

Safety:
    Safe: a module that counts positions from `past_key_values_length` gets the same number.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Fix, Note, Site, add_block, change_function

from ._gate import library_rule
from ._modeling import models
from ._modeling.families import BERTS

OLD, NEW = "past_key_values_length", "cache_length"


@library_rule("replaced-embeddings", __doc__, on=ast.Assign, triggers=["embeddings"])
def check(statement: ast.Assign, facts: Facts) -> Iterator[Finding]:
    match statement:
        case ast.Assign([ast.Attribute(owner, "embeddings")], value) if _runs_it(owner, facts):
            for cls in dict.fromkeys(each.cls for each in facts.instances.of(facts.site(value))):
                if forward := models.method(cls, "forward", facts):
                    yield from _check_forward(forward, statement)


def _runs_it(owner: ast.expr, facts: Facts) -> bool:
    """Whether the library's own `forward` calls the module."""
    found = [each.cls for each in models.instances_at(facts.site(owner), facts)]
    names = [(models.library_model(cls, facts) or "").rpartition(".")[2] for cls in found]
    forwards = filter(None, (models.method(cls, "forward", facts) for cls in found))
    is_stock = bool(names) and all(name.removesuffix("Model") in BERTS for name in names)
    return is_stock and all(each.module.occurrences("super", each.node) for each in forwards)


def _check_forward(forward: Site, store: ast.Assign) -> Iterator[Finding]:
    function = forward.node
    assert isinstance(function, ast.FunctionDef)
    taken = [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]
    is_used = len(forward.module.occurrences(OLD, function)) > 1 and OLD in taken
    if NEW in taken or (function.args.kwarg and not is_used):
        return
    edits = [change_function(function, trailing={NEW: "0"}).inside(forward.module)]
    if is_used:
        edits.append(add_block(forward.at(models.body_of(forward)[0]), f"{OLD} = {NEW} or {OLD}"))
    fix = Fix(
        "the embeddings get the same positions as before",
        edits,
        either_way=True,
        needs="transformers 5.24",
    )
    message = f"the model passes `{NEW}` to its embeddings, whose `forward` does not take it"
    notes = [Note(models.header(forward), "that `forward` is defined here")]
    yield Finding(store.targets[0], message, notes, fix, breaks_in="transformers 5.24")
