"""One change of a library, as a `[[change]]` table of its catalogue file gives it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import cycle
from typing import Any

from autofix.libraries import schema
from autofix.semantic.arguments import parameters_of
from autofix.semantic.packages import Package, expand, parse_release


class Change:
    def __init__(
        self, table: Mapping[str, Any], package: Package, load: Callable[[str, str], Any]
    ) -> None:
        """`load` gives what a key such as `hook` or `restore` names."""
        self.kind = next((kind for kind in schema.KINDS if kind in table), "")
        if not self.kind:
            raise ValueError(f"it needs one of {', '.join(schema.KINDS)}")
        self.still_works = "deprecated_in" in table and "broke_in" not in table
        """The old form is only deprecated so far, and `broke_in` is the release that did that."""
        self._since = "deprecated_in" if self.still_works else "broke_in"
        schema.check(table, schema.KINDS[self.kind], self._since)
        self.table, self.package, self._load = table, package, load
        self.rule: str = table.get("rule", f"{package.name}-change")
        self.broke_in = self._release(self._since)
        self.until: str | None = None
        """For a target that reaches this release, another rule takes over."""
        self.needs = self._release("needs") or None
        self.back_in = self._release("back_in") or None
        subject, _, signature = table[self.kind].partition("(")
        self.names = () if self.kind in ("method", "attribute") else tuple(expand(subject))
        """The functions, classes or modules that it concerns. A `*` stands for any text."""
        members = table.get("method", table.get("attribute", "")).partition("(")[0]
        self.members = tuple(expand(members))
        """The methods or attributes that it concerns, each after the name of its class."""
        self.signature = table.get("signature", signature.strip().removesuffix(")"))
        if self.kind in ("call", "method") and not signature:
            self.signature = "self, " * (self.kind == "method") + "*args, **kwargs"

    def __getitem__(self, key: str) -> Any:
        """The value of a key, or an empty one of its type."""
        kind = schema.ANY_KIND[key]
        return self.table.get(key) or (kind[-1] if isinstance(kind, tuple) else kind)()

    def loaded(self, key: str) -> Any:
        return self._load(key, self[key]) if self[key] else None

    @property
    def source(self) -> str:
        return str(self["source"] or self.package.notes_of(self[self._since]))

    @cached_property
    def stages(self) -> list[Change]:
        """The change, and the deprecation that came before it if a rule reports that."""
        if not self["deprecation_rule"]:
            return [self]
        table = {key: value for key, value in self.table.items() if key != "broke_in"}
        earlier = Change(table | {"rule": self["deprecation_rule"]}, self.package, self._load)
        earlier.until = self.broke_in
        return [self, earlier]

    @cached_property
    def successors(self) -> dict[str, str]:
        """What `to` gives for each of the names. It lists one for all, or one for each."""
        new = list(expand(self["to"]))
        if len(new) not in (0, 1, len(self.names)):
            raise ValueError(f"to lists {len(new)} names in place of {len(self.names)}")
        pairs = zip(self.names, cycle(new))
        return {old: each + old.rpartition(".")[2] * each.endswith(".") for old, each in pairs}

    @cached_property
    def keywords(self) -> frozenset[str]:
        """The arguments that the change is about, where a call has to pass one to be affected."""
        return frozenset([*self["rename"], *self["drop"], *self["values"], *self["given"]])

    @cached_property
    def words(self) -> frozenset[str]:
        """The last part of each name, unless it is a pattern."""
        last = (name.rpartition(".")[2] for name in (*self.names, *self.members))
        return frozenset(word for word in last if "*" not in word)

    @cached_property
    def signs(self) -> frozenset[str]:
        """Words of which a project with an affected call names one. It is empty if any call is."""
        values = [old for table in self["values"].values() for old in table]
        by_position = parameters_of(self.signature).positional
        passed = [*self["drop"], *self["given"]]
        if self["old_default"] or self["keyword_from"] or (passed and "|" in self.signature):
            return frozenset()
        is_spelled = all(map(str.isidentifier, values)) and set(passed).isdisjoint(by_position)
        return frozenset([*self["rename"], *passed, *values] if is_spelled else ())

    def concerns(self, name: str) -> bool:
        return any(fnmatchcase(name, each) for each in (*self.names, *self.members))

    def _release(self, key: str) -> str:
        """A release is this library's, unless it names another, as "numpy 2.0" does."""
        package, _, release = str(self[key]).rpartition(" ")
        if release:
            parse_release(release)
        return release and f"{package or self.package.name} {release}"
