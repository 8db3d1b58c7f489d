"""Which classes the pickle of a value names, as far as the source shows."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from autofix.semantic.arguments import bind, signature_of
from autofix.semantic.classes import Classes
from autofix.semantic.control_flow import running_scope
from autofix.semantic.defuse import DefUse, reaching
from autofix.semantic.instances import Instances
from autofix.semantic.module import Site
from autofix.semantic.names import Library, Names
from autofix.semantic.syntax import call_on, call_with, last_name, method

NUMPY = Library("numpy.ndarray")
"""Stands for NumPy's arrays and numbers, whose pickles name several things."""
_MOST_VALUES = 800
_PLAIN_FUNCTIONS = frozenset(
    "int float str bool len range xrange repr format bytes open input".split()
)
_PLAIN_METHODS = frozenset(
    "item tolist size numel dim format join split strip lower strftime get_last_lr "
    "get_rng_state detach named_parameters parameters".split()
)
_PLAIN_LIBRARIES = ("torch.", "math.", "time.", "os.", "random.", "json.", "tqdm.trange")
_HOLDERS = frozenset(
    "dict list tuple set sorted reversed enumerate zip min max sum abs vars "
    "OrderedDict Counter".split()
)
_ADDING = frozenset("append insert extend add update setdefault add_module".split())
_PLAIN_CLASSES = frozenset(
    Library(name)
    for name in "torch.nn.Parameter torch.nn.parameter.Parameter torch.Size torch.Tensor "
    "torch.autograd.Variable builtins.int builtins.float builtins.str builtins.bool".split()
)
_CONTAINERS = (
    "Namespace",
    "Sequential",
    "Parallel",
    "ModuleList",
    "ModuleDict",
    "Encoder",
    "Decoder",
)
_ATTENTION = "MultiheadAttention modules.linear.NonDynamicallyQuantizableLinear"
_BLOCK = f"{_ATTENTION} Linear Dropout LayerNorm functional.relu functional.gelu"
# What these layers of `torch.nn` make, and the project's source does not name.
_PARTS = {
    "MultiheadAttention": _ATTENTION,
    "TransformerEncoderLayer": _BLOCK,
    "TransformerDecoderLayer": _BLOCK,
    "TransformerEncoder": "ModuleList",
    "TransformerDecoder": "ModuleList",
    "Transformer": f"{_BLOCK} ModuleList TransformerEncoder TransformerEncoderLayer "
    "TransformerDecoder TransformerDecoderLayer",
    "AdaptiveLogSoftmaxWithLoss": "Linear ModuleList Sequential",
}


@dataclass
class Contents:
    classes: dict[Site | Library, Site] = field(default_factory=dict)
    """Each class other than tensors and plain containers, with a place that makes one."""
    unseen: list[Site] = field(default_factory=list)
    """The values that may be of further classes."""
    opaque: list[Site] = field(default_factory=list)
    """The objects of a library whose parts are not known, or which no list lets torch fill."""
    states: list[Site] = field(default_factory=list)
    """The objects whose `state_dict()` is held."""
    doubt: Site | None = None
    """A setting of an optimizer that may be NumPy's, if `classes` has no NumPy value."""
    is_doubt_numpy: bool = False
    """Whether that setting is NumPy's, and only its way into the file is not shown."""

    @property
    def is_plain(self) -> bool:
        return not (self.classes or self.unseen or self.doubt)


class Pickled:
    """Collects the contents of the values that it is given."""

    def __init__(
        self, classes: Classes, defuse: DefUse, instances: Instances, until_unseen: bool = False
    ) -> None:
        """`until_unseen` ends the search once the contents cannot be shown to be plain."""
        self._until_unseen = until_unseen
        self.contents = Contents()
        self._classes, self._names = classes, classes.names
        self._defuse, self._instances = defuse, instances
        self._seen = set[tuple[Site, bool]]()
        self._opened = set[Site]()

    def add(self, value: Site, is_held: bool = True) -> None:
        """A value that is not held is only computed with, so that just NumPy's types carry over."""
        if isinstance(value.node, ast.Constant) or (value, is_held) in self._seen:
            return
        if self._until_unseen and self.contents.unseen:
            return
        self._seen.add((value, is_held))
        if len(self._seen) > _MOST_VALUES:
            self.contents.unseen.append(value)
            return
        for source in self._instances.sources(value):
            self.add_source(source, is_held)
        if is_held:
            self.add_changes(value)

    def add_source(self, source: Site, is_held: bool = True) -> None:
        """As `add`, for one of the sources of a value."""
        match node := source.node:
            case ast.Constant() | ast.JoinedStr() | ast.Compare() | ast.UnaryOp(ast.Not()):
                pass
            case ast.BinOp(ast.Constant(str())):
                pass
            case ast.BinOp(left, operator, right):
                joins = isinstance(operator, ast.Add | ast.Mult) and isinstance(left, ast.List)
                self._add_all(source, [left, right], is_held and joins)
            case ast.UnaryOp(_, operand) | ast.Starred(operand):
                self._add_all(source, [operand], is_held)
            case ast.Call():
                self._call(source, node, is_held)
            case _ if (items := _items(node)) is not None:
                self._add_all(source, items, is_held)
            case _:
                self._read(source, is_held)
        for read in self._defuse.readers(source) if is_held and _can_change(source.node) else ():
            self._add_all(read, stored_through(read), True)
            if parameter := parameter_for(read, self._names):
                for use in self._defuse.reads_of(parameter):
                    self._add_all(use, stored_through(use), True)

    def add_changes(self, value: Site) -> None:
        """Adds what a function puts into the object that one of its variables holds."""
        for mention in mentions(value):
            self._add_all(mention, stored_through(mention), True)

    def _add_all(self, near: Site, nodes: Iterable[ast.AST], is_held: bool) -> None:
        for node in nodes:
            self.add(near.at(node), is_held)

    def _read(self, source: Site, is_held: bool) -> None:
        """Handles a name, an attribute, an item or a target that could not be followed further."""
        node, outer = source.node, source.module.parent(source.node)
        named = self._names.resolve(source.module, node)
        if isinstance(outer, ast.AugAssign) and outer.target is node:
            earlier = reaching(source.module, node) if isinstance(node, ast.Name) else []
            values = [outer.value, *(each.value for each in earlier if each.value)]
            self._add_all(source, values, is_held and isinstance(outer.value, ast.List))
        elif isinstance(named, Library) and named.name.startswith(("torch.nn.", "torch.relu")):
            self._hold(named, source, is_held)
        elif isinstance(named, Library) and named.name.startswith((*_PLAIN_LIBRARIES, "numpy.")):
            pass
        elif isinstance(named, Site) and isinstance(named.node, ast.ClassDef):
            self._hold(named, source, is_held)
            if is_held and not all(map(_is_transparent, self._classes.library_bases(named))):
                self.contents.opaque.append(source)
        elif wholes := self._instances.collections(source):
            for whole in (each for each in wholes if (each, False) not in self._seen):
                self._seen.add((whole, False))
                # What a plain collection is shown to hold is among the sources already.
                if _items(whole.node) is None:
                    self.add_source(whole, False)
        elif isinstance(node, ast.Subscript):
            self.add(source.at(node.value), is_held)
        elif last_name(node) in ("shape", "__name__"):
            pass
        elif isinstance(node, ast.Attribute) and node.attr in ("data", "T", "__dict__"):
            self.add(source.at(node.value), False)
        elif isinstance(node, ast.arg) and (classes := self._instances.classes_of(source)):
            self._instance(classes, source, is_held)
        elif not (isinstance(node, ast.Attribute) and self._is_setting(source.at(node.value))):
            self.contents.unseen.append(source)

    def _is_setting(self, owner: Site) -> bool:
        return any(method(each.node) == "parse_args" for each in self._instances.sources(owner))

    def _call(self, source: Site, call: ast.Call, is_held: bool) -> None:
        function = self._names.library_name(source.module, call.func) or ""
        home, _, name = function.rpartition(".")
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        if name in _HOLDERS and home in ("builtins", "collections"):
            self._add_all(source, arguments, is_held and name != "vars")
        elif home == "builtins" and name == "round":
            self._add_all(source, call.args[:1] * (len(arguments) > 1), False)
        elif isinstance(call.func, ast.Attribute) and call.func.attr == "state_dict":
            self.contents.states.append(source.at(call.func.value))
        elif name in _PLAIN_FUNCTIONS if home == "builtins" else method(call) in _PLAIN_METHODS:
            pass
        elif method(call) == "numpy" or (home == "numpy" and name != "load") or name == "get_state":
            self._hold(NUMPY, source, True)
        elif method(call) in ("parse_args", "parse_known_args"):
            self._options(source, is_held)
        elif function.startswith(_PLAIN_LIBRARIES) and (name.islower() or "Tensor" in name):
            self._add_all(source, call.args[:1] * (home == "torch.nn.utils"), is_held)
        elif classes := self._instances.classes_of(source):
            if self._instance(classes, source, is_held):
                self._add_all(source, arguments, True)
        elif isinstance(call.func, ast.Attribute):
            self.add(source.at(call.func.value), False)
        else:
            self.contents.unseen.append(source)

    def _options(self, source: Site, is_held: bool) -> None:
        self._hold(Library("argparse.Namespace"), source, is_held)
        for keyword in source.module.occurrences("type") if is_held else ():
            value = keyword.value if isinstance(keyword, ast.keyword) else keyword
            if self._names.library_name(source.module, value) == "pathlib.Path":
                self._hold(Library("pathlib.Path"), source.at(value), True)

    def _instance(self, classes: list[Site | Library], source: Site, is_held: bool) -> bool:
        """Returns whether the object may keep its arguments in a way that no source shows."""
        keeps_arguments = False
        for cls in (each for each in classes if each not in _PLAIN_CLASSES):
            name = cls.name if isinstance(cls, Library) else ""
            if not is_held or (_is_function(name) and not name.startswith("torchvision.models.")):
                self.contents.unseen.append(source)
                continue
            self._hold(cls, source, True)
            is_container = any(b.endswith(_CONTAINERS) for b in self._classes.library_bases(cls))
            for part in _PARTS.get(name.removeprefix("torch.nn."), "").split():
                self._hold(Library(f"torch.nn.{part}"), source, True)
            if not all(map(_is_transparent, self._classes.library_bases(cls))):
                self.contents.opaque.append(source)
            elif isinstance(cls, Site):
                self._members(cls)
                keeps_arguments |= not self._classes.member(cls, "__init__")
            keeps_arguments |= is_container
        return keeps_arguments

    def _members(self, cls: Site) -> None:
        classes = self._classes
        is_sequence = any(name.endswith(_CONTAINERS) for name in classes.library_bases(cls))
        for owner in (each for each in classes.own(cls) if each not in self._opened):
            self._opened.add(owner)
            for init in map(owner.at, owner.module.occurrences("__init__", owner.node)):
                if isinstance(call := owner.module.parent(init.node), ast.Call) and is_sequence:
                    self._add_all(owner, call.args, True)
            for mention in map(owner.at, owner.module.occurrences("self", owner.node)):
                self._add_all(mention, stored_through(mention), True)
                if isinstance(member := owner.module.parent(mention.node), ast.Attribute):
                    self._add_all(mention, stored_through(mention.at(member)), True)

    def _hold(self, cls: Site | Library, source: Site, is_held: bool) -> None:
        if is_held:
            self.contents.classes.setdefault(cls, source)


def parameter_for(argument: Site, names: Names) -> Site | None:
    """The parameter of one of the project's functions that gets an argument."""
    call = call_with(argument)
    callee = call and names.resolve(argument.module, call.func)
    if not (call and isinstance(callee, Site) and isinstance(callee.node, ast.FunctionDef)):
        return None
    given = bind(call, signature_of(callee.node))
    taking = (p for p in callee.node.args.args if given and given.get(p.arg) is argument.node)
    return next(map(callee.at, taking), None)


def mentions(value: Site) -> Iterator[Site]:
    """Each use of a variable in the function that reads it, where it may hold the same object."""
    if isinstance(node := value.node, ast.Name):
        bound = set(reaching(value.module, node))
        for each in value.module.occurrences(node.id, running_scope(value)):
            if isinstance(each, ast.Name) and not bound.isdisjoint(reaching(value.module, each)):
                yield value.at(each)


def stored_through(read: Site) -> list[ast.expr]:
    """The values that one use of an object puts into it, as `x.a = value` or `x.append(value)`."""
    match outer := read.module.parent(read.node):
        case ast.Attribute(owner, _, ast.Store()) | ast.Subscript(owner, _, ast.Store()):
            return [outer] if owner is read.node else []
        case ast.AugAssign(target, _, ast.List() as items) if target is read.node:
            return [items]
        case ast.Call(ast.Name("setattr"), [owner, _, value]) if owner is read.node:
            return [value]
    if (call := call_on(read)) and last_name(call.func) in _ADDING:
        return [*call.args[-1:], *(keyword.value for keyword in call.keywords)]
    return []


def _is_function(name: str) -> bool:
    """`defaultdict` is a class, but `get_state_dict` and `asdict` are not."""
    last = name.rpartition(".")[2]
    is_container = last.endswith(("dict", "deque")) and "_" not in last and last != "asdict"
    return last.islower() and not is_container


def _is_transparent(name: str) -> bool:
    """Whether an object of a library's class holds only what the project gives it."""
    if name.startswith("torch.nn."):
        return not any(word in name for word in ("Lazy", "Distributed"))
    return name.endswith("Namespace") or name in ("pathlib.Path", "torch.utils.data.Dataset")


def _items(node: ast.AST) -> list[ast.expr] | None:
    """What a display or a comprehension holds."""
    match node:
        case ast.Dict(_, items) | ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()):
            return items
        case ast.Set(items):
            return items
        case ast.DictComp(_, item) | ast.ListComp(item) | ast.SetComp(item):
            return [item]
        case ast.GeneratorExp(item):
            return [item]
    return None


def _can_change(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        name = last_name(node.func)
        return name in ("dict", "list", "parse_args") or name[:1].isupper()
    return isinstance(node, ast.Dict | ast.List | ast.DictComp | ast.ListComp)
