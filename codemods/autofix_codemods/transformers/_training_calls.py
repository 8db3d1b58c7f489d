"""What becomes of each keyword that `TrainingArguments` no longer takes."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from autofix.codemod import (
    Code,
    Edit,
    Facts,
    Finding,
    Operand,
    Site,
    change_call,
    insert_after,
    safe,
)

from ._objects import declares, instance_of
from ._spreads import spread_items
from ._training_fields import FIELDS, Field

ARGUMENTS = "TrainingArguments"


@dataclass
class Rewrite:
    call: ast.Call
    facts: Facts
    rename: dict[str, str] = field(default_factory=dict)
    values: dict[ast.expr, Operand] = field(default_factory=dict)
    remove: list[ast.expr] = field(default_factory=list)
    after: list[Edit] = field(default_factory=list)

    def edits(self) -> list[Edit]:
        edit = change_call(self.call, rename=self.rename, values=self.values, remove=self.remove)
        return [edit, *self.after]

    def take(self, name: str, given: Mapping[str | None, ast.expr]) -> str:
        """Returns advice if the keyword cannot be rewritten."""
        old, value = FIELDS[name], given[name]
        is_default = ast.unparse(value) == ast.unparse(ast.parse(old.default))
        if not old.new:
            return old.advice if old.advice and not is_default else self._drop(name, value)
        if is_default and (old.new in given or old.write != "$value" or old.default == "None"):
            self.remove.append(value)
            return ""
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
        if getattr(ratio, "value", None) == 1:
            return "`warmup_steps=1` would be one step; pass the number of training steps."
        if steps is not None and isinstance(steps, ast.Constant) and steps.value:
            self.remove.append(ratio)
            return ""
        if any(_reads("warmup_steps", self.facts)):
            return (
                "Pass it as `warmup_steps`. The project reads that field, and has to call "
                "`get_warmup_steps(total)` instead, as it would get the fraction."
            )
        self.rename["warmup_ratio"] = "warmup_steps"
        if steps is not None:
            self.remove.append(steps)
            if not isinstance(steps, ast.Constant):
                self.values[ratio] = Code("$steps or $ratio", steps=steps, ratio=ratio)
        return ""

    def _drop(self, name: str, value: ast.expr) -> str:
        """The trainer does without it. Code that reads it back gets it as a plain attribute."""
        if any(_reads(name, self.facts)):
            statement = self.facts.parent(self.call)
            if not isinstance(statement, ast.Assign) or _mentions(value, statement.targets[0]):
                return f"The project reads `{name}` back; set it as an attribute after the call."
            code = Code(f"$args.{name} = $value", args=statement.targets[0], value=value)
            self.after.append(insert_after(statement, code))
        self.remove.append(value)
        return ""


def _mentions(value: ast.expr, target: ast.expr) -> bool:
    return ast.unparse(target) in (ast.unparse(node) for node in ast.walk(value))


def written(old: Field, value: ast.expr) -> Operand:
    if isinstance(value, ast.Constant) and (
        choices := re.match(r"(.*) if .* else (.*)", old.write)
    ):
        return choices[1 if value.value else 2]
    return Code(old.write, value=value)


def spread_findings(
    call: ast.Call, is_lost: Callable[[str], bool], facts: Facts
) -> Iterator[Finding]:
    items = spread_items(call, facts)
    names = {item.name for item in items} | {keyword.arg for keyword in call.keywords}
    for item in (item for item in items if is_lost(item.name)):
        old, message = FIELDS[item.name], f"`TrainingArguments` no longer takes `{item.name}`"
        reason = "it trains with the same settings"
        is_plain = old.new and old.new not in names and old.write == "$value"
        if (
            item.is_private
            and is_plain
            and (old.read == "$value" or not any(_reads(old.new, facts)))
        ):
            fix = safe(reason, item.renamed(old.new), needs=f"transformers {old.since}")
            yield Finding(item.key, message, fix=fix)
        elif item.is_private and not (old.new or old.advice or any(_reads(item.name, facts))):
            yield Finding(item.key, message, fix=safe(reason, item.removed()))
        else:
            advice = f"Pass `{old.new}` instead." if old.new else old.advice or "Leave it out."
            yield Finding(item.key, message, advice=advice)


def _reads(name: str, facts: Facts) -> Iterator[ast.AST]:
    """In this file where the object is shown to be such arguments; in others, by the name."""
    for path in facts.project.holding(f".{name}"):
        module = facts.project.module(path)
        for node in module.nodes_on(module.lines_holding([f".{name}"])) if module else ():
            if isinstance(node, ast.Attribute) and node.attr == name:
                owner = ast.unparse(node.value)
                is_named = re.search(r"train\w*_arg|(self|trainer)\.args$", owner)
                is_here = module is facts.module
                if (
                    instance_of(node.value, ARGUMENTS, facts)
                    if is_here and not is_named
                    else is_named
                ):
                    yield node


def is_passed(name: str, facts: Facts) -> bool:
    """Whether the project may build its arguments with that keyword."""
    places = facts.project.holding(f"{name}=", f"{name} =", f'"{name}":', f"'{name}':")
    return any(b"Arguments(" in facts.project.read(path) for path in places)


def has_copy(name: str, facts: Facts) -> bool:
    """Whether the project has its own copy of the class, which may arrive instead."""
    header = "class TrainingArguments:"
    for path in facts.project.holding(header):
        if module := facts.project.module(path):
            classes = module.statements_on(module.lines_holding([header]), module.tree)
            if any(declares(Site(module, cls), name) for cls in classes):
                return True
    return False
