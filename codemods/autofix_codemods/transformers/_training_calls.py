"""What becomes of each keyword that `TrainingArguments` no longer takes."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from autofix.codemod import (
    NO,
    Answer,
    Code,
    Edit,
    Facts,
    Finding,
    Fix,
    LibraryCall,
    Operand,
    Site,
    change_call,
    insert_after,
    last_name,
    library_call,
    literal,
    options_of,
    proven,
    remove_option,
    rename_option,
)

from ._objects import ARGUMENTS, field_users, is_instance
from ._options import in_dict
from ._training_fields import FIELDS, Field

_REASON = "the trainer gets the same settings"


def construction(call: Site, facts: Facts) -> LibraryCall | None:
    def is_arguments(name: str) -> bool:
        return name.startswith("transformers.") and name.endswith(ARGUMENTS)

    return library_call(call, is_arguments, facts)


def _gets(name: str, facts: Facts, call: Site) -> Answer:
    use = construction(call, facts)
    return use.is_reached if use and name not in use.taken else NO


@dataclass
class Rewrite:
    call: ast.Call
    facts: Facts
    rename: dict[str, str] = field(default_factory=dict)
    values: dict[ast.expr, Operand] = field(default_factory=dict)
    remove: list[ast.expr] = field(default_factory=list)
    after: list[Edit] = field(default_factory=list)
    requires: dict[str, Answer] = field(default_factory=dict)
    since: list[str] = field(default_factory=list)
    """The first release of each new keyword."""

    def fix(self) -> Fix:
        edit = change_call(self.call, rename=self.rename, values=self.values, remove=self.remove)
        last = max(self.since, key=lambda each: [*map(int, each.split("."))], default=None)
        return Fix(
            _REASON, [edit, *self.after], self.requires, needs=last and f"transformers {last}"
        )

    def take(self, name: str, given: Mapping[str | None, ast.expr]) -> str:
        """Plans the edit of one keyword, or returns advice if there is none."""
        old, value = FIELDS[name], given[name]
        is_default = literal(value) == ast.literal_eval(old.default)
        if not old.new:
            return old.advice if old.advice and not is_default else self._drop(name, value)
        if is_default and (old.new in given or old.write != "$value" or old.default == "None"):
            self.remove.append(value)
            return ""
        if options_of(self.facts.site(self.call), self.facts.defuse).named(old.new):
            return f"Pass only `{old.new}`, with the value that should count."
        self.requires |= _renamable(name, self.call, self.facts)
        self.since += filter(None, [old.since])
        if name == "warmup_ratio":
            return self._warm_up(value, given.get(old.new))
        if old.new in given or old.new in self.rename.values():
            return f"Pass only `{old.new}`, with the value that should count."
        self.rename[name] = old.new
        if old.write != "$value":
            self.values[value] = written(old, value)
        return ""

    def _warm_up(self, ratio: ast.expr, steps: ast.expr | None) -> str:
        """A number of steps won over the ratio, unless it was zero."""
        if literal(ratio) == 1:
            return "`warmup_steps=1` would be one step; pass the number of training steps."
        if steps is not None and isinstance(steps, ast.Constant) and steps.value:
            self.remove.append(ratio)
            return ""
        if (is_read := _is_used("warmup_steps", self.call, self.facts)).is_yes:
            return (
                "Pass it as `warmup_steps`. The project reads that field, and has to call "
                "`get_warmup_steps(total)` instead, as it would get the fraction."
            )
        self.requires["no code reads `warmup_steps`, which gets the fraction"] = ~is_read
        self.rename["warmup_ratio"] = "warmup_steps"
        if steps is not None:
            self.remove.append(steps)
            if not isinstance(steps, ast.Constant):
                self.values[ratio] = Code("$steps or $ratio", steps=steps, ratio=ratio)
        return ""

    def _drop(self, name: str, value: ast.expr) -> str:
        """The trainer does without the field. Code that reads it back gets a plain attribute."""
        is_read, statement = _is_used(name, self.call, self.facts), self.facts.parent(self.call)
        if not is_read.is_no and isinstance(statement, ast.Assign):
            target = statement.targets[0]
            is_moved_past = last_name(target) in map(last_name, ast.walk(value))
            is_made = is_instance(self.facts.site(self.call), ARGUMENTS, self.facts)
            if is_made.is_yes and not is_moved_past:
                code = Code(f"$args.{name} = $value", args=target, value=value)
                self.after.append(insert_after(statement, code))
                self.remove.append(value)
                return ""
        if is_read.is_yes:
            return f"The project reads `{name}` back; set it as an attribute after the call."
        self.requires |= _droppable(name, self.facts.site(value), is_read, self.facts)
        self.remove.append(value)
        return ""


def _is_used(name: str, call: ast.Call, facts: Facts, *forms: type[ast.AST]) -> Answer:
    """Whether code uses a field of training arguments, other than to pass it to this call."""
    users = field_users(name, facts, *forms or (ast.Load, ast.Constant))
    outside = users.where(lambda each: call not in each.module.ancestors(each.node))
    return outside.any(lambda each: is_instance(each, ARGUMENTS, facts))


def _renamable(name: str, call: ast.Call, facts: Facts) -> dict[str, Answer]:
    """After a rename, `getattr` with a default would silently give that default."""
    return {f"no code looks `{name}` up by a string": ~_is_used(name, call, facts, ast.Constant)}


def _droppable(name: str, value: Site, is_read: Answer, facts: Facts) -> dict[str, Answer]:
    calls = (each for each in ast.walk(value.node) if isinstance(each, ast.Call))
    is_own = any(isinstance(facts.names.resolve(value.module, c.func), Site) for c in calls)
    return {
        f"no code reads `{name}` back": ~is_read,
        f"nothing depends on evaluating `{value.text}`": proven(not is_own),
    }


def written(old: Field, value: ast.expr) -> Operand:
    if_true, is_choice, if_false = old.write.partition(" if $value else ")
    if is_choice and isinstance(value, ast.Constant):
        return if_true if value.value else if_false
    return Code(old.write, value=value)


def spread_findings(call: ast.Call, gone: Sequence[str], facts: Facts) -> Iterator[Finding]:
    site = facts.site(call)
    options = options_of(site, facts.defuse)
    names = {each.name for each in options.entries} | {keyword.arg for keyword in call.keywords}
    for option in options.named(*gone):
        name, old, fix = option.name, FIELDS[option.name], None
        if old.new and old.new not in names and old.write == "$value":
            requires = _renamable(name, call, facts)
            if old.read != "$value":
                requires[f"no code reads `{old.new}`"] = ~_is_used(old.new, call, facts)
            edits = [rename_option(option, old.new)]
            fix = Fix(_REASON, edits, requires, needs=f"transformers {old.since}")
        elif not (old.new or old.advice):
            requires = _droppable(name, option.value, _is_used(name, call, facts), facts)
            fix = Fix(_REASON, [remove_option(option)], requires)
        advice = f"Pass `{old.new}` instead." if old.new else old.advice or "Remove the option."
        message = f"`TrainingArguments` no longer takes `{name}`"
        found = Finding(option.key, message, fix=fix, advice=advice)
        yield in_dict(found, option, site, partial(_gets, name, facts), facts)
