"""Which tensors a model shared in transformers 4, as today's `_tied_weights_keys` states it."""

from __future__ import annotations

import ast
from collections import defaultdict

from autofix.codemod import Facts, Site, literal

from . import models
from .assembly import Assembly
from .parts import EACH, Part, Path, Slot

TABLE = "_tied_weights_keys"


def listed(model: Site, facts: Facts) -> list[str]:
    """The names in the class's table or 4.x list."""
    declared = facts.classes.member(model, TABLE)
    table = literal(declared.node) if declared else ()
    return [str(name) for name in table] if isinstance(table, list | tuple | dict) else []


class Ties:
    def __init__(self, model: Site, facts: Facts) -> None:
        assembly = Assembly.of(model, facts)
        root, self.unsure = assembly.root, assembly.unsure_shares
        self.in_constructor, assembly.has_tied = assembly.has_tied, False
        self.holds_models = any(slot.part.is_model for slot in root.slots.values())
        self.by_hand = _table(root)
        """What the constructors share themselves."""
        self.unconditional = {
            target: source
            for target, source in self.by_hand.items()
            if _holder(root, target) is not _holder(root, source) and not assembly.has_asked_to_tie
        }
        """The single tensors among those, which loading has to tie whatever the config says."""
        self.is_lost = False
        """Whether a getter promises a tie that could not be followed."""
        override = models.method(model, "tie_weights", facts)
        if not override or models.own_calls(override, "tie_weights"):
            self.is_lost = not _tie_head(assembly, model)
            for part in root.own_parts():
                assembly.ask(part, "_tie_weights")
        self.by_library = bool(_table(root).items() - self.by_hand.items())
        """Whether the library made one of the ties, so that it is missing today."""
        assembly.ask(root, "tie_weights")
        self.table = _table(root)


def _holder(root: Part, dotted: str) -> Part | None:
    return root.at(dotted.rpartition(".")[0]) if "." in dotted else root


def _tie_head(assembly: Assembly, model: Site) -> bool:
    """Ties as the library did, and gives False if the getters cannot be followed."""
    root = assembly.root
    if models.method(model, "get_output_embeddings", assembly.facts):
        head = assembly.ask(root, "get_output_embeddings")
    elif "lm_head.weight" in listed(model, assembly.facts):
        head = root.member("lm_head")
    else:
        return True
    # A head that the getter makes anew each time is no part of the model.
    if isinstance(head, ast.Constant) or (isinstance(head, Part) and not head.home):
        return True
    source = assembly.ask(root, "get_input_embeddings")
    if not (isinstance(head, Part) and isinstance(source, Part)):
        return False
    # Either may be a bare parameter, or a layer of the project's own without a `weight`.
    if head.is_tensor or not (head.member("weight") and (weight := source.member("weight"))):
        return False
    head.store("weight", Slot(weight))
    # The getters vouch for the paths, whichever branch of the constructor made them.
    for end in (head, source):
        part = end
        while part.home and part is not root:
            owner, name = part.home
            if name in owner.slots and not isinstance(owner.formulas.get(name), ast.Constant):
                owner.slots[name] = owner.slots[name]._replace(is_sure=name != EACH)
            part = owner
    reached = [slots[-1].part for _, slots in root.walk() if _is_fixed(slots)]
    return head in reached and source in reached


def _is_fixed(slots: list[Slot]) -> bool:
    return all(slot.is_fixed for slot in slots)


def _table(root: Part) -> dict[str, str]:
    places: dict[Part, list[tuple[Path, Path]]] = defaultdict(list)
    for path, slots in root.walk():
        if slots[-1].part.is_tensor and _is_fixed(slots):
            inner = next((at + 1 for at, slot in enumerate(slots) if slot.part.is_model), 0)
            places[slots[-1].part].append((path, path[:inner]))
    table = {}
    for tensor, found in places.items():
        found.sort(key=lambda place: place[0] != tensor.origin())
        # A model inside this one has its own table for the ties within it.
        one_each: dict[Path, Path] = {}
        for path, inner_model in found:
            one_each.setdefault(inner_model or path, path)
        source, *targets = (".".join(path) for path in one_each.values())
        table.update(dict.fromkeys(targets, source))
    return table


def spelled(table: dict[str, str], opening: str = f"{TABLE} = ", closing: str = "") -> str:
    entries = [f'"{target}": "{source}"' for target, source in table.items()]
    if len(line := f"{opening}{{{', '.join(entries)}}}{closing}") <= 92:
        return line
    return f"{opening}{{\n" + "".join(f"    {entry},\n" for entry in entries) + f"}}{closing}"
