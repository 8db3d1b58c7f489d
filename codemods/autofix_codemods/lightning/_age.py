"""Dates the code by its pins, and by its uses of what only some releases had."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from autofix.codemod import NO, UNKNOWN, YES, Answer, Facts, Finding, Site, is_of_self, library_call

from ._library import MODULE, is_class, restored, role_of

Release = tuple[int, int]
_REMOVED: dict[Release, str] = {
    (1, 0): """early_stop_callback max_nb_epochs min_nb_epochs default_save_path use_amp
        train_percent_check val_percent_check row_log_interval log_save_interval""",
    (1, 2): "filepath checkpoint_location",
    (1, 3): "hparams prefix",
    (1, 5): "distributed_backend period",
    (1, 7): "checkpoint_callback progress_bar_refresh_rate weights_summary terminate_on_nan",
    (2, 0): """gpus resume_from_checkpoint amp_level auto_lr_find replace_sampler_ddp
        from_argparse_args training_epoch_end validation_epoch_end test_epoch_end optimizer_idx""",
}
_ADDED: dict[Release, str] = {
    (1, 2): "stochastic_weight_avg",
    (1, 4): "devices",
    (1, 5): "strategy enable_checkpointing enable_progress_bar enable_model_summary",
}


def is_before(release: Release, facts: Facts) -> Answer:
    """A pin that contradicts the source may have been raised since, so then neither counts."""
    key = (__name__, release)
    if key not in facts.memo:
        pinned = facts.predates("pytorch-lightning {}.{}".format(*release))
        is_old = any(_uses(words, facts) for at, words in _REMOVED.items() if at <= release)
        is_new = any(_uses(words, facts) for at, words in _ADDED.items() if at >= release)
        signs = {*[YES] * is_old, *[NO] * is_new, *[pinned] * (not pinned.is_unknown)}
        facts.memo[key] = signs.pop() if len(signs) == 1 else UNKNOWN
    answer: Answer = facts.memo[key]
    return answer


def dated(finding: Finding, release: Release, facts: Facts) -> Finding:
    """The finding for a silent change, with what the source shows of the code's age."""
    since = "pytorch-lightning {}.{}".format(*release)
    is_old = is_before(release, facts)
    if is_old.is_unknown:
        return replace(finding, changed_in=since)
    when = {**finding.when, "the code was written for a Lightning from before this change": is_old}
    return replace(finding, when=when, changed_in=None, breaks_in=finding.breaks_in or since)


def _uses(words: str, facts: Facts) -> bool:
    live = (site for site in _sites(words, facts) if facts.guards.reaching(site.module, site.node))
    return any(_is_lightnings(site, facts) for site in live)


def _sites(words: str, facts: Facts) -> Iterator[Site]:
    for word in filter(facts.references.is_named, words.split()):
        yield from facts.references.named(word, facts.file)


def _is_lightnings(site: Site, facts: Facts) -> bool:
    cls, outer = facts.classes.around(site), [*site.module.ancestors(site.node)]
    match site.node, outer:
        case ast.keyword(), [ast.Call() as call, *_]:
            return bool(library_call(site.at(call), _takes_options, facts.about(site)))
        case ast.FunctionDef("checkpoint_location"), _:
            return restored("helpers.checkpoint_location").is_written_as(site.node)
        case ast.Attribute(owner, "from_argparse_args"), _:
            return is_class(facts.about(site).library_name(owner) or "", "Trainer")
        case ast.Attribute(_, "hparams", ast.Store()), _ if is_of_self(site.node) and cls:
            return role_of(cls, facts) == MODULE and not facts.classes.member(cls, "hparams")
        case (ast.arg("optimizer_idx"), [_, ast.FunctionDef("training_step"), *_]) | (
            ast.FunctionDef("training_epoch_end" | "validation_epoch_end" | "test_epoch_end"),
            _,
        ):
            return cls is not None and role_of(cls, facts) == MODULE
    return False


def _takes_options(name: str) -> bool:
    return is_class(name, "Trainer", "ModelCheckpoint")
