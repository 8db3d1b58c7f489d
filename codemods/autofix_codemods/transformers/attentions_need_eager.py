"""`output_attentions=True` gives an empty tuple unless the model uses eager attention.

The default is now torch's fused attention, which never forms the weights.

Example:
    - model = BertModel.from_pretrained(path)
    + model = BertModel.from_pretrained(path, attn_implementation="eager")
      weights = model(ids, output_attentions=True).attentions

Safety:
    Safe: eager attention is what old releases computed. Unsafe where `**` may pass a choice.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Library,
    Note,
    Site,
    any_of,
    change_call,
    literal,
    method,
)

from ._gate import library_rule
from ._modeling import calls, configs, families

ASKS, CHOICE = "output_attentions", "attn_implementation"
MESSAGE = "the model no longer returns attention weights with its default kind of attention"
ALWAYS_EAGER = (
    "BigBird Bloom ConvBert Deberta DebertaV2 Flaubert Funnel GPTNeo LED Longformer LongT5 Luke "
    "MegatronBert MPNet OpenAIGPT RoFormer SqueezeBert XLM XLNet"
)


@library_rule("attentions-need-eager", __doc__, on=ast.keyword, triggers=[ASKS], is_silent=True)
def check(keyword: ast.keyword, facts: Facts) -> Iterator[Finding]:
    if keyword.arg != ASKS or literal(keyword.value) is not True:
        return
    call = facts.parent(keyword)
    if not isinstance(call, ast.Call) or facts.references.is_named(f"_{CHOICE}", f"set_{CHOICE}"):
        return
    made = [(f"transformers.{n}", at) for n, at in calls.library_models(facts.site(call), facts)]
    # A config that is built with the keyword, as opposed to loaded, does not choose by itself.
    if isinstance(built := facts.resolve(call.func), Library) and configs.is_config(built, facts):
        made.append((built.name, facts.site(call)))
    for name, origin in made:
        if not (family := families.family_of(name)) or family.name not in ALWAYS_EAGER.split():
            yield from _choose_eager(keyword, origin, facts)


def _choose_eager(at: ast.AST, origin: Site, facts: Facts) -> Iterator[Finding]:
    made = configs.made_with(origin, facts)
    is_loaded = any(method(each.node) == "from_pretrained" for each in made)
    for name in (CHOICE, ASKS) if is_loaded else (CHOICE,):
        if any(configs.value_given(name, each, facts) for each in (origin, *made)):
            return
    notes = [Note(origin, "the model is made here")] if at not in ast.walk(origin.node) else []
    edits = [
        change_call(each.node, add={CHOICE: '"eager"'}).inside(each.module)
        for each in made
        if isinstance(each.node, ast.Call) and facts.instances.classes_of(each)
    ]
    if not edits or len(edits) < len(made):
        advice = f'Build the model with `{CHOICE}="eager"`.'
        yield Finding(at, MESSAGE, notes, severity="warning", advice=advice)
        return
    is_unchosen = facts.references.named(CHOICE, facts.file).is_empty
    is_unchosen |= ~any_of(calls.options(each, facts).holds(CHOICE) for each in made)
    fix = Fix(
        "old releases always used the eager kind of attention", edits, needs="transformers 4.36"
    )
    yield Finding(at, MESSAGE, notes, fix, when={f"`**` passes no `{CHOICE}`": is_unchosen})
