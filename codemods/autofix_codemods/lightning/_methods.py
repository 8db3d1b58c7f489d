"""Edits to the methods of a class that also keep its relatives working."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import indent

from autofix.codemod import (
    NO,
    YES,
    Answer,
    Code,
    Edit,
    Facts,
    Operand,
    Site,
    add_block,
    add_block_after,
    add_method_before,
    is_of_self,
    is_super,
    own_method,
    proven,
    remove_statement,
    rename_function,
    replace,
    statements,
)

from ._library import CALLBACK, DATA, MODULE, base_of, role_of


@dataclass(frozen=True)
class Method:
    site: Site
    node: ast.FunctionDef
    cls: Site
    role: str

    @staticmethod
    def at(site: Site, facts: Facts) -> "Method | None":
        """The method, if it is one of a Lightning class."""
        outer = site.module.parent(site.node)
        if isinstance(site.node, ast.FunctionDef) and isinstance(outer, ast.ClassDef):
            role = role_of(site.at(outer), facts)
            if role and site.node.args.args:
                return Method(site, site.node, site.at(outer), role)
        return None

    @property
    def owner(self) -> str:
        return self.node.args.args[0].arg

    @property
    def first_statement(self) -> Site:
        body = self.node.body
        return self.site.at(body[min(ast.get_docstring(self.node) is not None, len(body) - 1)])

    @property
    def results(self) -> list[ast.expr]:
        returns = (each for each in statements(self.node.body) if isinstance(each, ast.Return))
        return [each.value for each in returns if each.value]

    def is_first(self, facts: Facts) -> bool:
        """Whether it overrides none of the project's methods."""
        return not facts.classes.member(self.cls, self.node.name, after=self.cls)

    def super_calls(self) -> Iterator[ast.Call]:
        for node in self.site.module.occurrences(self.node.name, self.node):
            call = self.site.module.parent(node)
            if isinstance(node, ast.Attribute) and is_super(node.value):
                yield from [call] if isinstance(call, ast.Call) else []

    def without_super_calls(self) -> list[Edit]:
        """For a hook that the library had with an empty body."""
        module = self.site.module
        return [
            (
                remove_statement(outer) if isinstance(outer, ast.Expr) else replace(call, "None")
            ).inside(module)
            for call in self.super_calls()
            for outer in [module.parent(call)]
        ]


def versions(cls: Site, name: str, facts: Facts) -> list[Method]:
    """The methods of that name in a class and its relatives."""
    declared = (facts.classes.declared(each, name) for each in facts.classes.family(cls))
    return [found for site in declared if site and (found := Method.at(site, facts))]


def mentions(cls: Site, word: str, facts: Facts) -> list[Site]:
    family = facts.classes.family(cls)
    return [each.at(node) for each in family for node in each.module.occurrences(word, each.node)]


def free_name(cls: Site, name: str, facts: Facts) -> str:
    return free_name(cls, f"_{name}", facts) if mentions(cls, name, facts) else name


@dataclass
class ClassEdit:
    """Collects the edits of one fix, whose new methods go above the old one."""

    old: Method
    facts: Facts
    holes: Mapping[str, Operand] = field(default_factory=dict)
    is_complete: Answer = YES
    """Whether the edits reach every use and override."""
    _edits: list[Edit] = field(default_factory=list)
    _methods: list[str] = field(default_factory=list)

    def edits(self) -> list[Edit]:
        code = Code("\n\n".join(self._methods), **self.holes)
        return [*[add_method_before(self.old.site, code)] * bool(self._methods), *self._edits]

    def add(self, *edits: Edit) -> None:
        self._edits += edits

    def add_method(self, header: str, body: str) -> None:
        self._methods.append(f"def {header}:\n{indent(body, '    ')}")

    def rename(self, new: str) -> None:
        """Renames the method, its overrides and their uses."""
        old, facts = self.old, self.facts
        family = facts.classes.family(old.cls)
        is_idle = {call.func for call in old.super_calls()}
        found = facts.references.named(old.node.name, old.site)
        self.is_complete &= proven(family.is_complete and found.is_complete)
        for site in found:
            is_related = facts.classes.around(site) in family.items
            match site.node:
                case ast.FunctionDef() as function if is_related:
                    self.add(rename_function(function, new).inside(site.module))
                case ast.Attribute(owner) as use if use not in is_idle:
                    is_own = is_of_self(use) or is_super(owner)
                    if is_related if is_own else self._is_of_family(site.at(owner)):
                        self.add(replace(use, Code(f"$x.{new}", x=owner)).inside(site.module))
                case ast.Name() if is_related:
                    self.is_complete = NO
        self.add(*old.without_super_calls())

    def _is_of_family(self, owner: Site) -> bool:
        instances, family = self.facts.instances, self.facts.classes.family(self.old.cls)
        classes = [each[0] for each in instances.of(owner)] or instances.classes_named(owner)
        self.is_complete &= proven(bool(classes))
        return any(each in family.items for each in classes)

    def run_in(self, hook: str, parameters: str, body: str, *, last: bool = False) -> None:
        """Makes a hook run some lines, which name `{self}` and its parameters in braces."""
        cls, facts = self.old.cls, self.facts
        names = ["self", *(each.partition("=")[0] for each in parameters.replace(",", " ").split())]
        inherited = facts.classes.member(cls, hook)
        if own := inherited and own_method(cls, hook) and Method.at(inherited, facts):
            self._extend(own, names, body, last)
        else:
            lines = [body.format(**dict(zip(names, names, strict=True)))]
            is_plain = base_of(cls, facts).endswith((MODULE, DATA, CALLBACK))
            if inherited or not is_plain:
                above = inherited and Method.at(inherited, facts)
                passed = names[1 : len(above.node.args.args) if above else None]
                lines.insert(not last, f"super().{hook}({', '.join(passed)})")
            self.add_method(
                f"{hook}({', '.join(filter(None, ['self', parameters]))})", "\n".join(lines)
            )
        for each in versions(cls, hook, facts):
            if each.cls not in facts.classes.own(cls) and not any(each.super_calls()):
                # Where the class had the hook, the override was meant to replace it.
                self.is_complete &= NO if inherited else YES
                passed = [arg.arg for arg in each.node.args.args[1 : len(names)]]
                self.add(add_block(each.first_statement, f"super().{hook}({', '.join(passed)})"))

    def _extend(self, hook: Method, names: list[str], body: str, last: bool) -> None:
        own = dict(zip(names, (each.arg for each in hook.node.args.args), strict=False))
        own.setdefault("dataloader_idx", "0")
        is_unfit = any(f"{{{name}}}" in body and name not in own for name in names)
        has_return = any(isinstance(each, ast.Return) for each in statements(hook.node.body))
        if is_unfit or (last and has_return) or own.get("outputs") == "batch":
            self.is_complete = NO
        elif last:
            code = Code(body.format(**own), **self.holes)
            self.add(add_block_after(hook.site.at(hook.node.body[-1]), code))
        else:
            self.add(add_block(hook.first_statement, Code(body.format(**own), **self.holes)))
