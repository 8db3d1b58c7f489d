"""What the changes in `timm.toml` cannot say as data."""

import ast
from dataclasses import replace

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Site,
    can_repeat,
    change_call,
    known,
    last_name,
    literal,
    proven,
)

from ._transformers import names_a_transformer

_LAYERS = ("patch_embed", "pos_drop", "blocks", "norm", "head", "head_dist")
_PARTS = (*_LAYERS, "cls_token", "dist_token", "pos_embed", "embed_dim", "num_features")


def if_place_of_scale(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The place of `qk_scale` went to a dropout rate in 0.4.12, and then to a flag."""
    if use.keyword("qk_scale"):
        return finding
    value = use.positional[4 if use.name.endswith("Block") else 3]
    written = literal(facts.origin(value))
    is_scale = known(written is None) if written is not ... else _hint(value, "scale")
    return finding.given({"the argument in this place is `qk_scale`": is_scale})


def if_place_of_rate(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    if use.keyword("drop"):
        return finding
    is_rate = _is_of(float, use.positional[4], "drop", facts)
    return finding.given({"the fifth argument is a dropout rate": is_rate})


def if_place_of_width(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    is_width = _is_of(int, use.positional[4], "dim", facts)
    return finding.given({"the fifth argument is `embed_dim`": is_width})


def _is_of(kind: type, value: ast.expr, word: str, facts: Facts) -> Answer:
    written = literal(facts.origin(value))
    return _hint(value, word) if written is ... else known(type(written) in (kind, int))


def _hint(value: ast.expr, word: str) -> Answer:
    return UNKNOWN if word in last_name(value) else NO


def with_the_same_floor(finding: Finding, use: LibraryCall, facts: Facts) -> Finding:
    """`decay_rate` also lowered `lr_min` from one cycle to the next."""

    def has(name: str, default: int, wanted: int) -> bool:
        value = use.keyword(name)
        return (literal(facts.origin(value)) if value else default) == wanted

    is_same = has("decay_rate", 1, 1) or has("lr_min", 0, 0) or has("cycle_limit", 0, 1)
    limit = use.keyword("cycle_limit")
    fix = finding.fix and finding.fix.given(
        "no later cycle needs a lower `lr_min`", proven(is_same)
    ).given("`cycle_limit` is not 0", proven(not limit or literal(facts.origin(limit)) is not ...))
    return replace(finding, fix=fix)


def drop_inside(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    rate = use.keyword("drop_rate")
    if not rate or literal(facts.origin(rate)) == 0:
        return None
    if use.keyword("pos_drop_rate") or use.keyword("proj_drop_rate"):
        return None
    if use.name.endswith("create_model") and not names_a_transformer(use.site, facts):
        return None
    if not can_repeat(rate, facts) or not use.is_reached.is_yes:
        return replace(finding, advice="Pass the rate as `pos_drop_rate` and `proj_drop_rate`.")
    edit = change_call(
        use.call, rename={"drop_rate": "proj_drop_rate"}, add={"pos_drop_rate": rate}
    )
    return replace(
        finding, fix=Fix("dropout applies in the same layers as before", [edit], needs="timm 0.9")
    )


def if_dated_before_0_4(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """Few projects are that old, so a mere suspicion would mostly be false."""
    return finding if facts.predates("timm 0.4").is_yes else None


def unless_retrained_earlier(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """The base transformer got new weights in 0.4.12 too."""
    name = use.keyword("model_name") or use.positional[0]
    if not finding.fix or literal(facts.origin(name)) != "vit_base_patch16_224":
        return finding
    if facts.predates("timm 0.4").is_yes:
        return None
    is_later = proven(facts.predates("timm 0.5").is_no)
    return replace(finding, fix=finding.fix.given("the code ran on timm 0.4.12 or later", is_later))


def unless_registered(finding: Finding, use: LibraryCall, facts: Facts) -> Finding | None:
    """A copy of timm's file registers the old names again. A distilled model has other results."""
    name = literal(facts.origin(use.keyword("model_name") or use.positional[0]))
    if not isinstance(name, str) or not finding.fix:
        return finding
    if facts.references.definitions(name, use.site).items:
        return None
    is_free = facts.references.definitions(name.removeprefix("vit_"), use.site).is_empty
    fix = finding.fix.given("the project registers no model of the new name", is_free)
    if "distilled" in name:
        claim = "the code needs one prediction, as two now take `set_distilled_training()`"
        fix = fix.given(claim, _uses_only_layers(use.site, facts, set()))
    return replace(finding, fix=fix)


def _uses_only_layers(model: Site, facts: Facts, seen: set[Site]) -> Answer:
    def is_for_a_layer(read: Site) -> Answer:
        outer = read.module.parent(read.node)
        if isinstance(outer, ast.Attribute):
            return proven(outer.attr in _PARTS)
        if not isinstance(outer, ast.Assign):
            return UNKNOWN
        return YES if read in seen else _uses_only_layers(read, facts, seen | {read})

    return facts.readers(model).all(is_for_a_layer)
