"""Keeps a raised pin in a comment, where a later run still has to know the code's age."""

from __future__ import annotations

from collections.abc import Sequence

from autofix.engine.changeset import ChangeSet
from autofix.rewrite.splice import Hunk
from autofix.semantic.target import Target
from autofix.source.file import SourceFile, is_notebook
from autofix.source.former_pins import comment_on, commented_pins
from autofix.source.pins import Pin
from autofix.source.requirements import canonical


def is_still_needed(pin: Pin, changes: ChangeSet, target: Target, is_narrow: bool) -> bool:
    """Whether the run leaves work that rests on the pin. A narrow one has not seen all of it."""
    package = target.distribution(pin.requirement.name)
    name = package.name if package else canonical(pin.requirement.name)
    names = {name, canonical(pin.requirement.name)}
    if any(names.intersection(each.packages) for each in changes.not_downloaded):
        return True
    if any(finding.changed_in.partition(" ")[0] == name for finding in changes.left):
        return True
    if name == "python":
        return False
    waiting = (finding for finding in changes.left if "--download" in finding.advice)
    group = package and package.group
    return (is_narrow and package is not None) or any(
        finding.group == group or f"installed {name} " in finding.message for finding in waiting
    )


def comments_for(pins: Sequence[Pin], source: SourceFile) -> list[Hunk]:
    """They end the file, where each format allows one. In a notebook they go above the command."""
    known = commented_pins(source.text)
    if not (new := [pin for pin in pins if pin.requirement.name not in known]):
        return []
    at, indent = len(source.text), ""
    if is_notebook(source.path) and new[0].start:
        line = new[0].start[0]
        while line > 1 and source.lines[line - 2].rstrip().endswith("\\"):
            line -= 1
        at, indent = source.line_start(line), source.indent(line)
    lines = dict.fromkeys(indent + comment_on(pin.text) + source.newline for pin in new)
    opening = source.newline * (at > 0 and source.text[at - 1] not in "\r\n")
    offset = source.byte_offset(at)
    return [Hunk(offset, offset, "".join([opening, *lines]).encode())]
