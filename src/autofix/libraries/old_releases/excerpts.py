"""A statement of an old module as text to copy, and the names that it takes from that module."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property, lru_cache

from autofix.releases.module_text import DEFINITIONS, ModuleText, dotted_name
from autofix.releases.source_api import Function
from autofix.semantic.module import Import, Module, first_line
from autofix.semantic.scopes import lookup
from autofix.source.file import position

# These decorators also translate arguments, so the function needs them.
_DOES_MORE_THAN_WARN = re.compile(r"arg|kw|param|key|positional|alias|renam|mov|prop")
_WILL_GO = re.compile(r"will be (retired|removed)")


class CannotCopy(Exception):
    """The message says why, as the end of "it cannot be copied, as ..."."""


class Excerpt:
    def __init__(self, text: ModuleText, statement: ast.stmt, guard: ast.If | None = None) -> None:
        """With a `guard`, the statement is taken from that `if`, and copied under its test."""
        self.text, self.statement, self.guard = text, statement, guard
        self._module = _module_of(text)
        self._parents = {
            c: p for p in ast.walk(guard or statement) for c in ast.iter_child_nodes(p)
        }
        self._imported: set[tuple[ast.stmt, str]] = set()
        self._edits: dict[tuple[int, int], str] = {}

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All that is copied. What only warns of the removal is left out."""
        found: list[ast.AST] = [self.statement, *([self.guard.test] if self.guard else [])]
        for node in found:
            idle = list(filter(_only_warns, getattr(node, "decorator_list", ())))
            idle += _farewell(node) if isinstance(node, Function) else []
            for each in idle:
                self.drop_lines(each)
            found += [each for each in ast.iter_child_nodes(node) if each not in idle]
        return found

    @property
    def imports(self) -> list[Import]:
        return [node for node in self.nodes if isinstance(node, Import)]

    def globals(self) -> Iterator[ast.Name]:
        """Yields each name that is looked up in the module, and is not bound by the lookup."""
        for node in self.nodes:
            is_updated = isinstance(self._parents.get(node), ast.AugAssign)
            if isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Load) or is_updated):
                scope, bound = lookup(self._module, node.id, node)
                # In a class, `size = size` reads the module's.
                is_early = (
                    isinstance(scope, ast.ClassDef)
                    and position(bound[0].node)[2:] >= (position(node)[2:])
                )
                if scope is self.text.tree or is_early:
                    yield node

    def chain(self, node: ast.expr) -> list[ast.expr]:
        """For `a` in `a.b.c`, gives `a`, `a.b` and `a.b.c`."""
        links = [node]
        while isinstance(outer := self._parents.get(links[-1]), ast.Attribute):
            links.append(outer)
        return links

    def call_of(self, callee: ast.expr) -> ast.Call | None:
        outer = self._parents.get(callee)
        return outer if isinstance(outer, ast.Call) and outer.func is callee else None

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Yields each node around this one, with its child on the way."""
        while outer := self._parents.get(node):
            yield outer, node
            node = outer

    def function_around(self, node: ast.AST) -> Function | None:
        """The outermost function whose body has the node. If None, an import may evaluate it."""
        around = [o for o, n in self.ancestors(node) if isinstance(o, Function) and n in o.body]
        return around[-1] if around else None

    def annotation_around(self, node: ast.AST) -> ast.expr | None:
        """The annotation of a parameter or a result that has the node."""
        for outer, inner in self.ancestors(node):
            is_of_parameter = isinstance(outer, ast.arg)
            if isinstance(inner, ast.expr) and (
                is_of_parameter or inner is vars(outer).get("returns")
            ):
                return inner
        return None

    def callee_around(self, argument: ast.AST) -> str:
        outer = self._parents.get(argument)
        return dotted_name(outer.func) if isinstance(outer, ast.Call) else ""

    def is_required(self, statement: Import) -> bool:
        """Whether importing the copy surely runs an import, and fails if that does."""
        around = [outer for outer, _ in self.ancestors(statement)]
        is_chosen = any(isinstance(e, ast.If | ast.ExceptHandler | Function) for e in around)
        return not (is_chosen or self.may_fail(statement))

    def may_fail(self, node: ast.AST) -> bool:
        """Whether a `try` expects an import here to fail."""
        return any(
            isinstance(outer, ast.Try)
            and inner in outer.body
            and any(not isinstance(each.body[-1], ast.Raise) for each in outer.handlers)
            for outer, inner in self.ancestors(node)
        )

    def replace(self, node: ast.AST, new: str) -> None:
        self._edits[self.text.source.span(node)] = new

    def replace_statement(self, statement: ast.stmt, lines: list[str]) -> None:
        indent = self.text.source.indent(statement.lineno)
        joint = f"\n{indent}" if statement.col_offset == len(indent) else "; "
        self.replace(statement, joint.join(lines))

    def quote(self, annotation: ast.expr) -> None:
        self.replace(
            annotation, repr(ast.unparse(annotation)).replace("'", '"', 2 * _plain(annotation))
        )

    def drop_lines(self, node: ast.AST) -> None:
        line, _, last, _ = position(node)
        self._edits[self.text.source.line_start(line), self.text.source.line_start(last + 1)] = ""

    def import_before(self, read: ast.AST, line: str) -> None:
        """Adds an import just above the statement with a read, unless one has surely run."""
        source, statements = self.text.source, []
        for outer, inner in self.ancestors(read):
            block = next(
                (b for b in vars(outer).values() if isinstance(b, list) and inner in b), []
            )
            if isinstance(inner, ast.stmt):
                if any((each, line) in self._imported for each in block[: block.index(inner) + 1]):
                    return
                text = source.lines[inner.lineno - 1].lstrip()
                is_alone = inner.col_offset == len(source.indent(inner.lineno))
                is_in_class = isinstance(outer, ast.ClassDef)
                statements += [inner] * (
                    is_alone and not is_in_class and not text.startswith("elif")
                )
        if not (statements and self.function_around(statements[0])):
            raise CannotCopy(f"it needs `{line}`, which may fail")
        self._imported.add((statements[0], line))
        at = source.line_start(self._top_line(statements[0]))
        indent = source.indent(statements[0].lineno)
        self._edits[at, at] = f"{self._edits.get((at, at), '')}{indent}{line}\n"

    def render(self) -> str:
        """The text with its comments and edits. A member of a class loses its indentation."""
        source, statement = self.text.source, self.statement
        start, end = source.span(statement)
        last = source.lines[position(statement)[2] - 1]
        rest = source.text[end : source.line_start(position(statement)[2]) + len(last)]
        end += len(rest.rstrip()) if rest.strip().startswith("#") else 0
        indent = source.indent(statement.lineno)
        if statement.col_offset == len(indent):
            start = source.line_start(self._top_line(statement))
        text = self._edited(start, end) + "\n"
        if self.guard:
            test = self._edited(*source.span(self.guard.test))
            test = f"({test})" if "\n" in test else test
            return f"if {test}:\n{'' if text[0].isspace() else '    '}{text}"
        if statement not in self.text.tree.body:
            strings = (n for n in self.nodes if isinstance(n, ast.Constant | ast.JoinedStr))
            long = (n for n in strings if n.lineno != n.end_lineno)
            if any(not isinstance(self._parents[each], ast.Expr) for each in long):
                raise CannotCopy("it has a string of several lines, which would change")
            return re.sub(rf"(?m)^{indent}", "", text) if indent else textwrap.dedent(text)
        return text

    def _edited(self, start: int, end: int) -> str:
        pieces, text = [], self.text.source.text
        # An edit inside a quoted annotation is passed over.
        for (first, last), new in sorted(self._edits.items(), key=_outer_first):
            if start <= first and last <= end:
                pieces += [text[start:first], new]
                start = last
        return "".join([*pieces, text[start:end]])

    def _top_line(self, statement: ast.stmt) -> int:
        """The first of the comment lines just above. Those that open the file are its notice."""
        lines, line = self.text.source.lines, first_line(statement)
        while line > 1 and lines[line - 2].lstrip().startswith("#"):
            line -= 1
        return line if line > 1 else first_line(statement)


def paragraph_start(text: ModuleText, statement: ast.stmt) -> int:
    """The first line of the run of simple statements that this top-level one is part of."""
    body, index = text.tree.body, text.tree.body.index(statement)
    while index and not isinstance(body[index], DEFINITIONS):
        above = body[index - 1]
        if isinstance(above, DEFINITIONS) or first_line(body[index]) > position(above)[2] + 1:
            break
        index -= 1
    return first_line(body[index])


def notice(text: ModuleText) -> list[str]:
    """The comments that open a module, and a docstring that speaks of copyright."""
    body, docstring = text.tree.body, ast.get_docstring(text.tree) or ""
    code = body[1:] if docstring else body
    lines = text.source.lines[: first_line(code[0]) - 1] if code else text.source.lines
    if docstring:
        lines = [*lines[: body[0].lineno - 1], *lines[position(body[0])[2] :]]
    idle = re.compile(r"#!|#.*(coding[:=]|flake8|pylint|isort|mypy|ruff|type:|autofix)")
    found = [line.rstrip() for line in lines if line.startswith("#") and not idle.match(line)]
    if re.search(r"(?i)copyright|licen[cs]e", docstring):
        found += [f"# {line}".rstrip() for line in docstring.splitlines()]
    return found


def _outer_first(edit: tuple[tuple[int, int], str]) -> tuple[int, bool, int]:
    (start, end), _ = edit
    return start, start != end, -end


def _plain(annotation: ast.expr) -> bool:
    return not {"'", '"'} & set(ast.unparse(annotation))


def _only_warns(decorator: ast.expr) -> bool:
    call = decorator if isinstance(decorator, ast.Call) else None
    name = dotted_name(call.func if call else decorator).rpartition(".")[2].lower()
    forwards = call is not None and any(each.arg == "target" for each in call.keywords)
    return "deprecat" in name and not forwards and not _DOES_MORE_THAN_WARN.search(name)


def _farewell(function: Function) -> list[ast.stmt]:
    """The warning with which a function begins, if it only says that the function will go."""
    match function.body[ast.get_docstring(function) is not None :]:
        case [ast.Expr(ast.Call(callee, [message, *_])) as first, second, *_]:
            is_alone = function.lineno < first.lineno and position(first)[2] < second.lineno
            is_warning = dotted_name(callee) == "warnings.warn"
            return [first] * bool(is_alone and is_warning and _WILL_GO.search(ast.unparse(message)))
    return []


@lru_cache(maxsize=32)
def _module_of(text: ModuleText) -> Module:
    """The excerpts of a module share its scopes, which take a walk of all of it."""
    return Module(text.source, text.tree, b"")
