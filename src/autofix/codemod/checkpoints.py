"""Finds the project's own `torch.save` calls whose file a `torch.load` may read."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from autofix.rules.facts import Facts
from autofix.semantic.answers import Answer, Found, proven
from autofix.semantic.arguments import bind
from autofix.semantic.imports import leads_to, loaded_as
from autofix.semantic.instances import Instances
from autofix.semantic.module import Site
from autofix.semantic.names import Library, ProjectModule
from autofix.semantic.optimizer_state import OptimizerState, Setting
from autofix.semantic.pickled import NUMPY as NUMPY
from autofix.semantic.pickled import Contents as Contents
from autofix.semantic.pickled import Pickled, mentions
from autofix.semantic.references import is_of_self
from autofix.semantic.running_code import code_run_by
from autofix.semantic.scopes import lookup
from autofix.semantic.syntax import function_around, last_name, literal

_FIELD = re.compile(r"\{[^{}]*\}|%[\d.]*[sdif]")
_OF_A_MODEL = frozenset({"eval", "train", "parameters", "state_dict", "forward", "modules"})
_MOST_LINKS = 6
_T = TypeVar("_T")


class Save(NamedTuple):
    value: Site
    source: Site
    """One of the places where the value is made."""
    file: Site | None


class Match(NamedTuple):
    saves: Sequence[Save]
    is_sure: Answer
    """Whether the load is shown to read what one of them wrote."""


class Checkpoints:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._instances = Instances(facts.project, facts.names, facts.classes, keeps_wrappers=True)
        self._optimizers = OptimizerState(facts.classes, facts.defuse, self._instances)
        self._answers: dict[object, object] = {}
        self._files: dict[Site, set[object]] = {}

    @classmethod
    def of(cls, facts: Facts) -> Checkpoints:
        if cls not in facts.memo:
            facts.memo[cls] = cls(facts)
        found: Checkpoints = facts.memo[cls]
        return found

    @cached_property
    def saves(self) -> Found[Save]:
        uses = self._facts.references.attributes("save", ast.Load, self._facts.file, beside="torch")
        names = self._facts.names
        calls = (use for use in uses if names.library_name(use.module, use.node) == "torch.save")
        found = (self._once(Checkpoints._saves_at, call) for call in calls)
        return Found(tuple(save for each in found for save in each))

    def contents(self, save: Save) -> Contents:
        return self._once(Checkpoints._contents, save, False)

    def is_plain(self, save: Save) -> bool:
        return self._once(Checkpoints._contents, save, True).is_plain

    def state_of(self, owner: Site) -> Contents:
        """What the `state_dict()` of an object holds beyond tensors."""
        return self._with_settings(Contents(states=[owner]))

    def code_run_by(self, classes: Iterable[Site | Library]) -> Site | None:
        """A place where one of the classes may run code. A file chooses their arguments."""
        own = (cls for cls in classes if isinstance(cls, Site))
        return next(filter(None, (self._once(Checkpoints._code_run_by, cls) for cls in own)), None)

    def _once(self, question: Callable[..., _T], *about: object) -> _T:
        """What a save writes is the same for each file that loads, so their checks share it."""
        project, module, target = self._facts.project, self._facts.module, self._facts.target
        if (key := (question, about)) not in self._answers:
            with project.lasting(Checkpoints, lambda: Facts(project, module, target)) as facts:
                if key not in facts.memo:
                    # A points-to analysis of its own keeps the answer free of earlier questions.
                    facts.memo[key] = question(Checkpoints(facts), *about)
                self._answers[key] = facts.memo[key]
        return cast(_T, self._answers[key])

    def _code_run_by(self, cls: Site) -> Site | None:
        return code_run_by(cls, self._facts.names)

    def _saves_at(self, callee: Site) -> list[Save]:
        return list(self._saves_by(callee, _MOST_LINKS))

    def _contents(self, save: Save, until_unseen: bool) -> Contents:
        pickled = Pickled(self._facts.classes, self._facts.defuse, self._instances, until_unseen)
        pickled.add_source(save.source)
        pickled.add_changes(save.value)
        found = pickled.contents
        found.classes = {c: at for c, at in found.classes.items() if self._can_reach(c, save)}
        return found if until_unseen and found.unseen else self._with_settings(found)

    def _with_settings(self, contents: Contents) -> Contents:
        """Adds the NumPy numbers that the project gives to a saved optimizer or scheduler."""
        if NUMPY in contents.classes or not self._facts.references.is_named("numpy"):
            return contents
        for owner in filter(self._optimizers.may_have_groups, contents.states):
            settings = self._once(Checkpoints._settings, owner.at(owner.module.tree))
            for setting, is_held in self._optimizers.numpy_in(owner, settings):
                if (is_held & setting.is_numpy).is_yes:
                    return replace(contents, classes={**contents.classes, NUMPY: setting.value})
                if not contents.is_doubt_numpy:
                    contents.doubt, contents.is_doubt_numpy = setting.value, setting.is_numpy.is_yes
        return contents

    def _settings(self, near: Site) -> list[Setting]:
        return self._optimizers.settings(near)

    def _can_reach(self, cls: Site | Library, save: Save) -> bool:
        """An attribute of the same name may lead to a class of an unrelated script."""
        if isinstance(cls, Library) or cls.module in (save.value.module, save.source.module):
            return True
        return not self._facts.references.importers(cls.module).is_empty.is_yes

    def matching(self, load: Site, file: Site | None) -> Match:
        """Matches by the file's name, else by the keys that are read, else by the members."""
        uses = [use.module.parent(use.node) for use in self._reads(load)]
        keys = set(filter(None, map(self._key, self._reads(load))))
        fitting = [save for save in self.saves if _share_most(keys, self._keys(save))]
        named = [save for save in (fitting or self.saves) if self._is_same_file(file, save.file)]
        if named and (fitting or not keys or not any(map(self._keys, named))):
            return Match(named, proven(True))
        if keys:
            is_other_file = len(keys) == 1 and any(isinstance(n, str) for n in self._names(file))
            return Match([] if is_other_file else fitting, proven(len(keys) > 1))
        members = {use.attr for use in uses if isinstance(use, ast.Attribute)}
        return Match([save for save in self.saves if self._has(save, members)], proven(False))

    def _saves_by(self, callee: Site, links: int) -> Iterator[Save]:
        call = callee.module.parent(callee.node)
        if not isinstance(call, ast.Call) or call.func is not callee.node:
            return
        given, helper = bind(call, "obj, f, *args, **kwargs"), function_around(callee)
        if given and "obj" in given:
            value, file = callee.at(given["obj"]), callee.at(given["f"]) if "f" in given else None
            for source in self._instances.sources(value):
                # What is loaded and saved again holds nothing new.
                if self._facts.about(source).callee(source.node) != "torch.load":
                    yield Save(value, source, file)
        elif helper and helper.args.vararg and not helper.args.args and links:
            for use in self._facts.references.to(callee.at(helper)):
                yield from self._saves_by(use, links - 1)
        else:
            yield Save(callee, callee.at(call.args[0] if call.args else call), None)

    def _reads(self, value: Site, links: int = 1) -> Iterator[Site]:
        """The reads of a result, also in the callers of a function that returns it."""
        for read in self._facts.readers(value):
            function = function_around(read)
            if isinstance(read.module.parent(read.node), ast.Return) and function and links:
                for use in self._facts.references.to(read.at(function)):
                    if isinstance(call := use.module.parent(use.node), ast.Call):
                        yield from self._reads(use.at(call), links - 1)
            else:
                yield read

    @staticmethod
    def _key(use: Site) -> str:
        """The string with which a dict is indexed or searched here."""
        outer = use.module.parent(use.node)
        match outer, outer and use.module.parent(outer):
            case (ast.Subscript(_, key) | ast.Compare(key, [ast.In() | ast.NotIn()]), _) | (
                ast.Attribute(_, "get" | "pop"),
                ast.Call(_, [key, *_]),
            ):
                return text if isinstance(text := literal(key), str) else ""
        return ""

    def _keys(self, save: Save) -> set[object]:
        later = set[object](map(self._key, mentions(save.value))) - {""}
        match save.source.node:
            case ast.Dict(keys):
                return later | set(filter(None, (getattr(key, "value", None) for key in keys)))
            case ast.Call(function, _, keywords) if last_name(function) in ("dict", "OrderedDict"):
                return later | {keyword.arg for keyword in keywords}
        return later

    def _has(self, save: Save, members: set[str]) -> bool:
        classes = self._facts.classes
        for cls in self._instances.classes_of(save.source) if members else ():
            is_model = any(name.startswith("torch.nn.") for name in classes.library_bases(cls))
            if is_model and members & _OF_A_MODEL:
                return True
            if isinstance(cls, Site) and all(
                classes.member(cls, name) or classes.on_self(cls, name, ast.Store)
                for name in members
            ):
                return True
        return False

    def _is_same_file(self, read: Site | None, written: Site | None) -> bool:
        names = self._once(Checkpoints._names, written)
        return any(
            fnmatchcase(a, b) if isinstance(a, str) and isinstance(b, str) else a == b
            for a in self._names(read)
            for b in names
        )

    def _names(self, file: Site | None) -> set[object]:
        if file and file not in self._files:
            self._files[file] = set(self._identify(file, _MOST_LINKS))
        return self._files[file] if file else set()

    def _identify(self, path: Site, links: int) -> Iterator[object]:
        """Yields a pattern for the file's name, and the places and attributes that give it."""
        last: ast.AST | None = None
        match node := path.node:
            case ast.Constant(str(text)):
                yield from _pattern(_FIELD.sub("*", text))
            case ast.JoinedStr(parts):
                texts = (str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
                yield from _pattern("".join(texts))
            case ast.Attribute(_, name):
                yield name, is_of_self(node) and self._facts.classes.around(path)
            case ast.Name(_, ast.Load()) if links:
                for source in self._instances.sources(path):
                    yield from [source, *self._identify(source, links - 1)]
            case ast.Name() if isinstance(item := path.module.parent(node), ast.withitem):
                last = item.context_expr
            case ast.BinOp(last, ast.Mod()) | ast.BinOp(_, _, last):
                pass
            case ast.Call(ast.Attribute(last, "format")):
                pass
            case ast.Call(function, [first, *_] as parts):
                last = parts[-1] if last_name(function) in ("join", "Path") else first
        if last and links:
            yield from self._identify(path.at(last), links - 1)


def import_name(cls: Site, facts: Facts) -> str | None:
    """The module in which `pickle` looks for a class. None unless another file can import it."""
    if cls.module is facts.module or cls.module.parent(cls.node) is not cls.module.tree:
        return None
    importers = [each.module for each in facts.references.importers(cls.module)]
    return loaded_as(facts.project, cls.module, importers)


def is_importable(cls: Site, name: str, facts: Facts) -> bool:
    """Whether the file imports the class's module anyway, or has it below its own folder."""
    beside = facts.module.path.parent.joinpath(*name.split("."))
    is_beside = cls.module.import_path.with_suffix("") == beside
    return is_beside or leads_to(facts.project, facts.module, cls.module)


def module_in_scope(cls: Site, load: ast.Call, facts: Facts) -> str | None:
    """The name under which the file has imported the class's module, if it holds at the load."""
    for each in facts.module.tree.body:
        is_earlier = isinstance(each, ast.Import | ast.ImportFrom) and each.lineno < load.lineno
        for name in (a.asname or a.name for a in vars(each)["names"]) if is_earlier else ():
            found = facts.names.name(facts.module, name, load)
            home = facts.names.module_of(found) if isinstance(found, ProjectModule) else None
            if home is cls.module and len(lookup(facts.module, name, load)[1]) == 1:
                return str(name)
    return None


def _share_most(read: set[str], written: set[object]) -> bool:
    return 2 * len(read & written) > len(read)


def _pattern(path: str) -> list[str]:
    """The file's name, unless it is little more than a suffix."""
    name = re.split(r"[/\\]", path)[-1]
    return [name] if len(re.findall(r"[^\W_]", name.partition(".")[0])) > 1 else []
