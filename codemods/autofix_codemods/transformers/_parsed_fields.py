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

from ._objects import field_users
from ._training_fields import FIELDS

# A field that changed the training stays out of the parser, which then goes on refusing it.
KEPT = [
    name for name, old in FIELDS.items() if not (old.new or old.advice or name == "logging_dir")
]
_SUBCLASS = '''\
@dataclasses.dataclass
class Script{base}(transformers.{base}):
    """Adds the options that this script reads and transformers has dropped."""

    {fields}'''


def is_parsed(found: Instance, facts: Facts) -> bool:
    """The origin of an object that `HfArgumentParser` makes is the name of its class."""
    return facts.names.resolve(found.origin.module, found.origin.node) == found.cls


def declaration(name: str, parsed: Instance, facts: Facts) -> Edit | None:
    """Declares the field in the class that the parser gets, or in a new subclass of it."""
    cls, origin = parsed
    if isinstance(cls, Site):
        return add_attribute(cls, _field(name)) if _is_dataclass(cls) else None
    assert isinstance(origin.node, ast.expr)
    # The subclass has each field that is read, so that all their fixes add the same one.
    read = (each for each in KEPT if each == name or field_users(each, facts, ast.Load).items)
    base = cls.name.rpartition(".")[2]
    source = _SUBCLASS.format(base=base, fields="\n    ".join(map(_field, read)))
    subclass = Definition(f"Script{base}", source, ["dataclasses", "transformers"])
    return replace(origin.node, subclass).inside(origin.module)


def _field(name: str) -> str:
    default = FIELDS[name].default
    kind = "int" if default == "None" else type(ast.literal_eval(default)).__name__
    return f"{name}: {kind} = {default}"


def _is_dataclass(cls: Site) -> bool:
    assert isinstance(cls.node, ast.ClassDef)
    named = (each.func if isinstance(each, ast.Call) else each for each in cls.node.decorator_list)
    return "dataclass" in map(last_name, named)
