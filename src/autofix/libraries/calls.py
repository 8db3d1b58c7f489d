"""Which library functions a call gets to, however it is written.

A call may name the function by an alias, take it from a variable, an attribute or `getattr`, go
through `partial`, `super()` or a subclass, or pass keywords to a function that hands them on.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterator, Set
from dataclasses import dataclass, replace
from itertools import islice

from autofix.libraries.constructors import provider
from autofix.libraries.forwarding import forwarding, passes_only_its_args
from autofix.rules.facts import Facts
from autofix.semantic.answers import YES, Answer, proven
from autofix.semantic.arguments import BoundArguments, bind
from autofix.semantic.module import Site
from autofix.semantic.names import Library
from autofix.semantic.references import is_of_self
from autofix.semantic.syntax import is_super, last_name

_DEEPEST = 5
_UNSEEN = ast.Name("unseen")
_MORE_POSITIONAL, _MORE_KEYWORDS = ast.Starred(_UNSEEN), ast.keyword(None, _UNSEEN)


@dataclass(frozen=True)
class LibraryCall:
    site: Site
    """The call as it is written."""
    name: str
    """The library's function or class, or its method after the name of its class."""
    positional: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]
    """The arguments of this call that the library gets. Stars stand for those from elsewhere."""
    is_reached: Answer = YES
    """Whether the call goes there, and nowhere else."""
    is_direct: bool = True
    """The call gives the function's result, so other code could take its place."""
    is_partial: bool = False
    taken: frozenset[str] = frozenset()
    """The keywords that the project's own code takes on the way."""
    is_method: bool = False
    """The first positional argument is the object before the dot."""
    signature: str = "*args, **kwargs"
    """That of the change whose hook gets the call."""

    @property
    def call(self) -> ast.Call:
        assert isinstance(self.site.node, ast.Call)
        return self.site.node

    @property
    def arguments(self) -> BoundArguments:
        given = self.bind(self.signature)
        assert given is not None
        return given

    def bind(self, signature: str) -> BoundArguments | None:
        return bind(ast.Call(self.call.func, [*self.positional], [*self.keywords]), signature)

    def keyword(self, name: str) -> ast.expr | None:
        return next((each.value for each in self.keywords if each.arg == name), None)


def library_call(site: Site, test: Callable[[str], bool], facts: Facts) -> LibraryCall | None:
    """The call, if it may get to a library function whose full name passes a test."""
    targets = list(_targets(site, facts, 0))
    wanted = [each for each in targets if each and test(each.name)]
    if not wanted:
        return None
    if {each.positional for each in wanted} == {(), (_MORE_POSITIONAL,)}:
        # The call has no positional argument that the ways could place differently.
        wanted = [replace(each, positional=(_MORE_POSITIONAL,)) for each in wanted]
    is_only = len(wanted) == len(targets) and len({each.positional for each in wanted}) == 1
    is_direct = len({each.name for each in wanted}) == 1 and all(each.is_direct for each in wanted)
    is_reached = wanted[0].is_reached & proven(is_only)
    return replace(wanted[0], is_reached=is_reached, is_direct=is_direct and is_only)


def candidate_calls(words: Collection[str], keywords: Collection[str], facts: Facts) -> list[Site]:
    """The file's calls that may name one of the functions, or that pass one of the keywords."""
    found: dict[ast.AST | None, None] = {}
    names = [*words]
    for name in names:
        for node in facts.occurrences(name):
            found |= dict.fromkeys(_calls_through(node, facts))
            names += [each for each in dict.fromkeys(_aliases(node, facts)) if each not in names]
    for keyword in keywords:
        passed = (node for node in facts.occurrences(keyword) if isinstance(node, ast.keyword))
        found |= dict.fromkeys(map(facts.parent, passed))
    return [facts.site(call) for call in found if isinstance(call, ast.Call)]


def _calls_through(node: ast.AST, facts: Facts) -> Iterator[ast.Call]:
    """The calls that have the node in their callee, or hand it to `partial`."""
    for outer in islice(facts.ancestors(node), 3):
        if isinstance(outer, ast.Call) and (
            outer.func is node or is_partial(facts.site(outer), facts)
        ):
            yield outer
        node = outer


def _aliases(node: ast.AST, facts: Facts) -> Iterator[str]:
    """The names that a function gets where it is mentioned without being called."""
    if isinstance(node, ast.alias) and node.asname:
        yield node.asname
    if not isinstance(node, ast.expr):
        return
    for outer in facts.ancestors(node):
        match outer:
            case ast.Assign(targets, value) if value is node:
                yield from filter(None, map(last_name, targets))
            case ast.AnnAssign(target, _, value) if value is node:
                yield from filter(None, [last_name(target)])
            case ast.ClassDef(name, bases) if node in bases:
                yield from (name, "__init__")
            case ast.keyword(str(name)):
                yield name
            case ast.arguments(args=positional, kwonlyargs=others):
                yield from (each.arg for each in (*positional, *others) if each.arg != "self")
            case ast.Call(callee) if last_name(callee) in ("partial", "getattr"):
                node = outer
                continue
            case ast.IfExp() | ast.BoolOp() | ast.Dict() | ast.List() | ast.Tuple():
                node = outer
                continue
        return


def is_partial(site: Site, facts: Facts) -> bool:
    """Whether it is a call of `functools.partial` that shows its function."""
    match site.node:
        case ast.Call(callee, [first, *_]) if not isinstance(first, ast.Starred):
            return facts.names.library_name(site.module, callee) == "functools.partial"
    return False


def _targets(site: Site, facts: Facts, depth: int) -> Iterator[LibraryCall | None]:
    """Yields None for each callee that is the project's own, or that the source does not show."""
    call = site.node
    assert isinstance(call, ast.Call)
    written = LibraryCall(site, "", tuple(call.args), tuple(call.keywords))
    if not is_partial(site, facts):
        return _through(site.at(call.func), written, facts, depth)
    keywords = (*call.keywords, _MORE_KEYWORDS)
    partly = replace(written, positional=(*call.args[1:],), keywords=keywords)
    partly = replace(partly, is_direct=False, is_partial=True)
    return _through(site.at(call.args[0]), partly, facts, depth)


def _through(
    callee: Site, call: LibraryCall, facts: Facts, depth: int
) -> Iterator[LibraryCall | None]:
    """Where the arguments of `call` go, if it calls the value of `callee`."""
    found = _named(callee, facts) if depth <= _DEEPEST else None
    node = callee.node
    if isinstance(node, ast.Attribute) and node.attr == "__init__":
        positional = call.positional[not is_super(node.value) :]
        call = replace(call, positional=positional, is_direct=False)
    if isinstance(found, Site) and isinstance(found.node, ast.ClassDef):
        call = replace(_without(_fields(found, facts), call), is_direct=False)
        # The project's own `__new__` gets the same arguments, and may rely on their old names.
        yield from [None] * bool(facts.classes.member(found, "__new__"))
        found = provider(found, "__init__", facts)
    if isinstance(found, Library) or (found and isinstance(found.node, ast.FunctionDef)):
        targets = _into(found, call, facts, depth)
        yield from targets
        if any(targets) and _may_be_overridden(callee, facts):
            yield None
    elif isinstance(node, ast.Attribute) and node.attr.startswith("from_") and depth <= _DEEPEST:
        # An alternative constructor is often called on a variable that holds the class.
        classes = facts.instances.classes_named(callee.at(node.value))
        for member in [_member(cls, node.attr, facts) for cls in classes] or [None]:
            yield from _into(member, call, facts, depth)
    elif is_partial(callee, facts) and isinstance(node, ast.Call) and depth <= _DEEPEST:
        later = replace(call, positional=(_MORE_POSITIONAL,), is_direct=False)
        later = replace(later, keywords=(*call.keywords, _MORE_KEYWORDS))
        yield from _through(callee.at(node.args[0]), later, facts, depth + 1)
    elif depth <= _DEEPEST and (not isinstance(node, ast.Attribute) or is_of_self(node)):
        for source in facts.instances.sources(callee):
            yield from [None] if source == callee else _through(source, call, facts, depth + 1)
    else:
        yield None


def _into(
    function: Site | Library | None, call: LibraryCall, facts: Facts, depth: int
) -> list[LibraryCall | None]:
    if isinstance(function, Library):
        return [replace(call, name=function.name.removesuffix(".__init__"))]
    return (list(_handed_on(function, call, facts, depth)) if function else []) or [None]


def _may_be_overridden(callee: Site, facts: Facts) -> bool:
    node, classes = callee.node, facts.classes
    if not (isinstance(node, ast.Attribute) and is_of_self(node)):
        return False
    heirs = classes.subclasses(cls).items if (cls := classes.around(callee)) else ()
    return any(classes.declared(heir, node.attr) for heir in heirs)


def _fields(cls: Site, facts: Facts) -> set[str]:
    """The keywords that the project's own dataclasses add to the constructor of their base."""
    classes = (each.node for each in facts.classes.own(cls))
    bodies = (
        each.body for each in classes if isinstance(each, ast.ClassDef) and each.decorator_list
    )
    return {last_name(s.target) for body in bodies for s in body if isinstance(s, ast.AnnAssign)}


def _without(taken: Set[str], call: LibraryCall) -> LibraryCall:
    keywords = tuple(each for each in call.keywords if each.arg not in taken)
    return replace(call, keywords=keywords, taken=call.taken | taken)


def _member(
    cls: Site | Library, name: str, facts: Facts, skip: bool = False
) -> Site | Library | None:
    found = provider(cls, name, facts, skip) if isinstance(cls, Site) else cls
    return Library(f"{found.name}.{name}") if isinstance(found, Library) else found


def _named(callee: Site, facts: Facts) -> Site | Library | None:
    """The function, class or method that an expression names without any data flow."""
    found = facts.names.resolve(callee.module, callee.node)
    if isinstance(found, Library | Site) or not isinstance(node := callee.node, ast.Attribute):
        return found if isinstance(found, Library | Site) else None
    is_own = is_super(node.value) or is_of_self(node)
    cls = facts.classes.around(callee) if is_own else facts.names.resolve(callee.module, node.value)
    if not (isinstance(cls, Site) and isinstance(cls.node, ast.ClassDef)):
        return None
    member = _member(cls, node.attr, facts, skip=is_super(node.value))
    # What `self` lacks in its class may be an attribute that holds a function.
    return None if isinstance(member, Library) and is_of_self(node) else member


def _handed_on(
    function: Site, call: LibraryCall, facts: Facts, depth: int
) -> Iterator[LibraryCall | None]:
    """Follows the keywords that one of the project's functions takes by `**` and passes on."""
    node = function.node
    if not (isinstance(node, ast.FunctionDef) and node.args.kwarg):
        return
    spreads, taken, is_plain = forwarding(function, node.args.kwarg, facts)
    for spread in spreads:
        for inner in _targets(function.at(spread), facts, depth + 1):
            if inner is None:
                yield None
                continue
            fixed = {each.arg for each in spread.keywords if each.arg}
            rest = _without(taken | inner.taken | fixed, call)
            is_alone = len(spread.keywords) == len(fixed) + 1
            keeps_order = is_alone and passes_only_its_args(function, inner.positional, facts)
            yield replace(
                rest,
                name=inner.name,
                positional=call.positional if keeps_order else (_MORE_POSITIONAL,),
                keywords=(*rest.keywords, _MORE_KEYWORDS),
                is_reached=call.is_reached & inner.is_reached & is_plain,
                is_direct=False,
            )
