"""Keeps a dropped field of `TrainingArguments` as an option of the script that reads it."""

from __future__ import annotations

import ast

from autofix.codemod import (
    Definition,
    Edit,
    Facts,
    Instance,
    Site,
    add_attribute,
    last_name,
    replace,
)

from ._training_fields import FIELDS

_SUBCLASS = '''\
@dataclasses.dataclass
class Script{base}(transformers.{base}):
    """Adds the options that this script reads and transformers has dropped."""

    {field}'''


def is_parsed(found: Instance, facts: Facts) -> bool:
    """The origin of an object that `HfArgumentParser` makes is the name of its class."""
    return facts.names.resolve(found.origin.module, found.origin.node) == found.cls


def declaration(name: str, parsed: Instance) -> Edit | None:
    """Declares the field in the class that the parser gets, or in a new subclass of it."""
    (cls, origin), default = parsed, ast.literal_eval(FIELDS[name].default)
    field = f"{name}: {type(default).__name__} = {FIELDS[name].default}"
    if default is None or not isinstance(origin.node, ast.expr):
        return None
    if isinstance(cls, Site):
        return add_attribute(cls, field) if _is_dataclass(cls) else None
    base = cls.name.rpartition(".")[2]
    source = _SUBCLASS.format(base=base, field=field)
    subclass = Definition(f"Script{base}", source, ["dataclasses", "transformers"])
    return replace(origin.node, subclass).inside(origin.module)


def _is_dataclass(cls: Site) -> bool:
    assert isinstance(cls.node, ast.ClassDef)
    named = (each.func if isinstance(each, ast.Call) else each for each in cls.node.decorator_list)
    return "dataclass" in map(last_name, named)
