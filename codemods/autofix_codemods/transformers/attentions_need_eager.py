"""`output_attentions=True` gives an empty tuple unless the model uses eager attention.

The default is now torch's fused attention, which never forms the weights.

Example:
    - model = BertModel.from_pretrained(path)
    + model = BertModel.from_pretrained(path, attn_implementation="eager")
      weights = model(ids, output_attentions=True).attentions

Safety:
    Safe: eager attention is what old releases computed.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import Facts, Finding, Library, Note, Site, change_call, method, safe
from autofix_codemods.transformers._modeling import calls, configs, families, models

ASKS, CHOICE = "output_attentions", "attn_implementation"
MESSAGE = "the attentions come back empty"
ALWAYS_EAGER = (
    "BigBird Bloom ConvBert Deberta DebertaV2 Flaubert Funnel GPTNeo LED Longformer LongT5 Luke "
    "MegatronBert MPNet OpenAIGPT RoFormer SqueezeBert XLM XLNet"
)


@models.model_rule("attentions-need-eager", __doc__, [ASKS])
def check(facts: Facts) -> Iterator[Finding]:
    for node in models.nodes_naming([ASKS], facts):
        if not (isinstance(node, ast.keyword) and node.arg == ASKS):
            continue
        call = facts.site(facts.parent(node) or node)
        if not configs.is_literal(node.value, True) or _chooses_later(facts):
            continue
        for name, origin in calls.library_models(call, facts):
            if _is_fused(f"transformers.{name}"):
                yield from _choose_eager(node, origin, configs.made_with(origin, facts), facts)
        # A config that is built with the keyword, as opposed to loaded, does not choose by itself.
        built = facts.resolve(getattr(call.node, "func", node))
        if isinstance(built, Library) and configs.is_config(built, facts) and _is_fused(built.name):
            yield from _choose_eager(node, call, [call], facts)


def _chooses_later(facts: Facts) -> bool:
    return any(facts.project.mentioning(f"{start}_{CHOICE}") for start in ("", "set"))


def _is_fused(name: str) -> bool:
    family = families.family_of(name)
    return not family or family.name not in ALWAYS_EAGER.split()


def _choose_eager(at: ast.AST, origin: Site, made: list[Site], facts: Facts) -> Iterator[Finding]:
    if any(configs.value_given(CHOICE, each, facts) for each in (origin, *made)):
        return
    is_loaded = [method(m.node) == "from_pretrained" for m in made]
    if any(is_loaded) and any(configs.value_given(ASKS, each, facts) for each in (origin, *made)):
        return
    notes = [Note(origin, "the model is made here")] if at not in ast.walk(origin.node) else []
    edits = [
        change_call(each.node, add={CHOICE: '"eager"'}).inside(each.module)
        for each in made
        if isinstance(each.node, ast.Call) and facts.instances.classes_of(each)
    ]
    if len(edits) == len(made):
        fix = safe("old releases always attended this way", *edits, needs="transformers 4.36")
        yield Finding(at, MESSAGE, notes, fix)
    else:
        advice = f'Build the model with `{CHOICE}="eager"`.'
        yield Finding(at, MESSAGE, notes, severity="warning", advice=advice)
