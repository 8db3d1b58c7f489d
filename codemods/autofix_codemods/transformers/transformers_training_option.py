"""A shell script, a JSON or YAML file or a dict gives `TrainingArguments` a field that is gone.

`HfArgumentParser` refuses an option that it does not know. A renamed option gets its new name, and
one that changed no result is taken out. An option that the project declares or reads itself stays.
Commands in Markdown files are mended too.

Example:
    - python train.py --evaluation_strategy steps --overwrite_output_dir --do_train
    + python train.py --eval_strategy steps --do_train

Safety:
    Safe where the command starts the script with the parser, or where the code or such a command
    names the file. Any other file that has three of the library's options gets a warning with an
    unsafe fix, if some call takes options that the source does not show.
"""

import ast
from collections.abc import Iterator

from autofix.codemod import (
    Facts,
    Finding,
    Fix,
    Instance,
    Note,
    Option,
    literal,
    method,
    proven,
)

from ._gate import library_rule
from ._objects import ARGUMENTS, field_users, has_own, instances, library_class, parsed_by
from ._option_changes import INTERVALS, SAME, change_of, unsaved_evaluations
from ._option_readers import gets, is_looked_up, is_own
from ._option_sources import COMMAND_LINE, Source, sources
from ._training_calls import construction
from ._training_fields import FIELDS

_PARSING = (COMMAND_LINE, "parse_dict", "parse_json_file", "parse_yaml_file")


@library_rule(
    "transformers-training-option",
    __doc__,
    on=ast.Call,
    triggers=[*_PARSING, "TrainingArguments", "Seq2SeqTrainingArguments"],
    breaks_in="4.0",
    needs_texts=("TrainingArguments",),
)
def check(call: ast.Call, facts: Facts) -> Iterator[Finding]:
    site = facts.site(call)
    if method(call) in _PARSING:
        made = [each for place in parsed_by(site, facts) for each in place]
    elif any(each.arg is None for each in call.keywords) and construction(site, facts):
        made = instances(site, ARGUMENTS, facts)
    else:
        return
    if not any(library_class(each.cls, ARGUMENTS, facts) for each in made):
        return
    keywords = [Option(k.arg, site.at(k), site.at(k.value)) for k in call.keywords if k.arg]
    for source in sources(call, facts):
        beside = [*source.options, *keywords]
        when = {f"`{site.text}` gets these options": source.is_fed}
        found = [*_unsaved(source, beside, made, facts)]
        for option in (each for each in source.options if each.name in FIELDS):
            if not is_own(option.name, source, made, facts):
                found.append(_finding(option, source, beside, made, facts))
        yield from (each.given(when) for each in found)


def _unsaved(
    source: Source, beside: list[Option], made: list[Instance], facts: Facts
) -> Iterator[Finding]:
    if any(has_own(each, name, facts) for each in made for name in INTERVALS):
        return
    keys = facts.references.strings("save_strategy", facts.file)
    is_stored = any(isinstance(each.module.parent(each.node), ast.Subscript) for each in keys)
    is_open = source.has_more or (is_stored and not source.is_command)
    for finding in unsaved_evaluations(beside):
        if any(finding.at == each.key for each in source.options):
            yield finding.given({"nothing else says when to save": proven(not is_open)})


def _finding(
    option: Option, source: Source, beside: list[Option], made: list[Instance], facts: Facts
) -> Finding:
    name, old = option.name, FIELDS[option.name]
    change = change_of(option, beside)
    is_fraction = name == "warmup_ratio" and literal(option.value.node) != 0
    field = old.new if is_fraction else name
    users = field_users(field, facts, ast.Load) if is_fraction or not old.new else ()
    reads = [use for use in users if gets(use, made, facts)]
    if reads and is_fraction:
        change = "Pass it as `warmup_steps`, and read that with `get_warmup_steps(total)`."
    elif reads:
        change = "The project reads the field, so declare it in a subclass of the arguments."
    is_unread = source.is_command or not is_looked_up(name, facts)
    requires = {f"no other code takes `{name}` from these options": proven(is_unread)}
    if is_fraction:
        requires["nothing else sets `warmup_steps`"] = proven(not source.has_more)
    needs = f"transformers {old.since}" if old.since else None
    return Finding(
        option.key,
        f"`TrainingArguments` no longer takes `{name}`",
        [Note(use, "the field is read here") for use in reads[:1]],
        None if isinstance(change, str) else Fix(SAME, [change], requires, needs=needs),
        advice=change if isinstance(change, str) else "",
        breaks_in=f"transformers {old.gone}",
    )
