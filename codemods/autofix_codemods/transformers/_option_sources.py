"""The dicts, configuration files and commands from which a call may fill training arguments."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from autofix.codemod import (
    NO,
    UNKNOWN,
    YES,
    Answer,
    Facts,
    Option,
    Site,
    last_name,
    literal,
    method,
    options_in,
    proven,
)

from ._training_fields import COMMON, FIELDS

if TYPE_CHECKING:
    from autofix.codemod import OptionTable

COMMAND_LINE = "parse_args_into_dataclasses"
_PARSERS = ("ArgumentParser", "HfArgumentParser")
_WORDS = (*FIELDS, "load_best_model_at_end")


class Source(NamedTuple):
    options: Sequence[Option]
    is_fed: Answer
    """Whether the call gets these options."""
    is_command: bool = False
    has_more: bool = False
    """Whether a shell variable or a YAML file's defaults may hold further options."""


def sources(call: ast.Call, facts: Facts) -> Iterator[Source]:
    """The call is a method of `HfArgumentParser`, or a constructor that gets `**options`."""
    if method(call) == COMMAND_LINE:
        if not (call.args or "args" in (each.arg for each in call.keywords)):
            yield from _commands(facts)
        return
    given = [*call.args, *(each.value for each in call.keywords)][:1]
    if not method(call).startswith("parse_"):
        given = [each.value for each in call.keywords if each.arg is None]
    written = options_in(map(facts.site, given), facts.defuse, facts.instances.sources)
    if method(call) == "parse_dict":
        yield from _by_dict([*dict.fromkeys([*written.entries, *_stored(given, facts)])])
    if not written.entries.is_complete:
        yield from _files(given, facts)


def _by_dict(options: Sequence[Option]) -> Iterator[Source]:
    """Groups the entries by the statement that writes them."""
    homes = [each.key.module.statement(each.key.node) for each in options]
    for home in dict.fromkeys(homes):
        own = [each for each, at in zip(options, homes, strict=True) if at is home]
        # A single assignment may go into any of the dicts, so the values beside it are not known.
        others = [each for each in options if each.name not in FIELDS] if len(own) == 1 else []
        unknown = (each._replace(value=each.key.at(home)) for each in others if each not in own)
        yield Source([*own, *unknown], YES)


def _stored(given: Sequence[ast.expr], facts: Facts) -> Iterator[Option]:
    """What callers assign to the dicts, also under a second name, before they hand them on."""
    made = (source for each in given for source in facts.instances.sources(facts.site(each)))
    reads = [read for each in made if type(each.node) is ast.Dict for read in facts.readers(each)]
    for read in [*reads, *(alias for each in reads for alias in facts.readers(each))]:
        item = read.module.parent(read.node)
        match item, item and read.module.parent(item):
            case ast.Subscript(_, ast.Constant(str(name)) as key), ast.Assign([target], value):
                if target is item:
                    yield Option(name, read.at(key), read.at(value))


def _commands(facts: Facts) -> Iterator[Source]:
    for table in (each for each in facts.option_tables(*_WORDS) if each.words and each.options):
        # Prose is edited only where it shows the script.
        is_fed = _starts_this_parser(table, facts)
        if is_fed.is_yes or (is_fed.is_unknown and _seems_so(table) and table.path.suffix != ".md"):
            words = _of_the_script(table.words)
            flags = {word.partition("=")[0] for word in words}
            options = [each for each in table.options if f"--{each.name}" in flags]
            yield Source(options, is_fed, is_command=True, has_more=_has_loose_variable(words))


def _of_the_script(words: Sequence[str]) -> Sequence[str]:
    """`accelerate launch` has options of the same names, which stand before the script."""
    scripts = (at for at, word in enumerate(words) if word.endswith(".py"))
    return words[next(scripts, 0) :] if "launch" in words else words


def _has_loose_variable(words: Sequence[str]) -> bool:
    """`$@` does not count, since the command has to work without arguments too."""
    start = next((at for at, word in enumerate(words) if word.endswith(".py")), 0)
    return any(
        word.startswith("$") and word.strip("${}") not in "@*" and not before.startswith("-")
        for before, word in pairwise(words[start:])
    )


def _starts_this_parser(command: OptionTable, facts: Facts) -> Answer:
    """A script counts if it is this file, or imports it and builds no parser of its own."""
    if not (scripts := set(facts.scripts_of(command))):
        return UNKNOWN
    importers = (each.module for each in facts.references.importers(facts.module))
    plain = (each for each in importers if not any(map(each.occurrences, _PARSERS)))
    ours = {facts.module.path, *(each.path for each in plain)}
    return NO if scripts.isdisjoint(ours) else proven(scripts <= ours)


def _files(given: Sequence[ast.expr], facts: Facts) -> Iterator[Source]:
    if not (tables := [each for each in facts.option_tables(*_WORDS) if not each.words]):
        return
    steps = _computed_from(given, facts)
    texts = {text for step in steps if isinstance(text := literal(step.node), str)}
    names = (texts | {last_name(step.node) for step in steps}) - {""}
    # The code takes either a section of a file or the whole of it.
    in_parts = {each.path for each in tables if each.section in names}
    for table in tables:
        is_named = any(_is_the_file(table, text, facts) for text in texts)
        is_named = is_named or _is_passed(table, steps, facts)
        is_taken = table.section in names if table.path in in_parts else not table.section
        is_shown = is_named and is_taken and _count(table) > 1
        if is_shown or _seems_so(table):
            has_more = any(each.name in ("<<", "defaults") for each in table.options)
            yield Source(table.options, proven(is_shown), has_more=has_more)


def _is_the_file(table: OptionTable, text: str, facts: Facts) -> bool:
    """Of several files with that name, it is the one in the script's folder or above it."""
    if not table.is_named_by(text):
        return False
    named = {each.path for each in facts.option_tables(*_WORDS, *COMMON) if each.is_named_by(text)}
    near = (folder / text for folder in facts.module.path.parents)
    return len(named) == 1 or table.path == next((path for path in near if path in named), None)


def _computed_from(given: Sequence[ast.expr], facts: Facts) -> list[Site]:
    """The backward slice, also through callers and through `with open(name) as file`."""
    starts = [s for each in map(facts.site, given) for s in (each, *facts.instances.sources(each))]
    steps = [step for each in starts for step in facts.about(each).backward_slice(each.node)]
    for step in [each for each in steps if isinstance(each.node, ast.Name)]:
        for source in facts.instances.sources(step):
            if isinstance(item := source.module.parent(source.node), ast.withitem):
                steps += facts.about(source).backward_slice(item.context_expr)
    return steps


def _is_passed(table: OptionTable, steps: Sequence[Site], facts: Facts) -> bool:
    """Whether the name comes from `sys.argv`, and a command gives this file to the script."""
    if not any(last_name(step.node) == "argv" for step in steps):
        return False
    naming = (
        c for c in facts.option_tables(table.path.name) if any(map(table.is_named_by, c.words))
    )
    return any(_starts_this_parser(command, facts).is_yes for command in naming)


def _seems_so(table: OptionTable) -> bool:
    """Saved arguments, which have `_n_gpu`, are a record of a run."""
    return _count(table) > 2 and not any(each.name == "_n_gpu" for each in table.options)


def _count(table: OptionTable) -> int:
    return sum(each.name in COMMON or each.name in FIELDS for each in table.options)
