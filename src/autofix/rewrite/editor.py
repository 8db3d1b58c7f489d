"""Writes new code for one file, from templates and slices of the old code."""

from __future__ import annotations

import ast
import re
from collections import Counter

from autofix.rewrite import precedence
from autofix.rewrite.alignment import shifts
from autofix.rewrite.arguments import WrittenCall, new_argument
from autofix.rewrite.code import Built, Call, Code, Definition, Operand, Symbol
from autofix.rewrite.definitions import add_definition
from autofix.rewrite.layout import bracketed
from autofix.rewrite.splice import CannotEdit, Splice
from autofix.rewrite.splicer import Splicer, comments, parse_expression
from autofix.rewrite.style import quoted
from autofix.semantic.module import first_line
from autofix.source.scanning import code_tokens

_HOLE = re.compile(r"\$(\w+)")
_HOLE_PREFIX = "_autofix_hole_"


class Editor(Splicer):
    """A splicer that can also build code."""

    def expression(self, node: ast.AST) -> str:
        """Returns an expression's text, in brackets if its items or its lines need them."""
        text = self.source.segment(node)
        try:
            parse_expression(f"({text})")
        except SyntaxError as problem:
            raise CannotEdit("a part of it cannot stand alone") from problem
        kinds = (token.kind for token in code_tokens(text.encode("utf-8", "replace")))
        return bracketed(text, isinstance(node, ast.Tuple) or "newline" in kinds)

    def build(self, operand: Operand, at: ast.AST, needed: int = precedence.LAMBDA) -> str:
        """Builds an operand for the place `at`, bracketed if it binds less than `needed`."""
        if isinstance(operand, Symbol):
            return self.speller.spell(operand.name, at, operand.home)
        if isinstance(operand, Built):
            return operand.text
        if isinstance(operand, Call):
            return self._build_call(operand)
        if isinstance(operand, Definition):
            return add_definition(self, operand, at)
        if isinstance(operand, str):
            operand = Code(operand)
        if isinstance(operand, ast.Slice):  # Its hole is in a subscript, and takes no brackets.
            return self.source.segment(operand)
        if isinstance(operand, ast.AST):
            return bracketed(self.expression(operand), precedence.strength(operand) < needed)
        shape = ast.parse(_name_holes(operand.template), mode="eval").body
        if isinstance(shape, ast.Name) and shape.id.startswith(_HOLE_PREFIX):
            return self.build(operand.operands[shape.id.removeprefix(_HOLE_PREFIX)], at, needed)
        return bracketed(self._fill(operand, shape, at), precedence.strength(shape) < needed)

    def _build_call(self, call: Call) -> str:
        """Puts the arguments in the old ones' places. A comment follows its own argument."""
        old, new = WrittenCall(self.source, call.like), []
        wanted = [*(("", each) for each in call.positional), *call.keywords.items()]
        for index, (keyword, operand) in enumerate(wanted):
            slot = index if index < len(old.values) else None
            if old.has_one_argument_a_line:
                slot = next((i for i, node in enumerate(old.values) if _holds(operand, node)), None)
            new.append(new_argument(keyword, self.build(operand, call.like), slot))
        return self.build(call.callee, call.like, precedence.ATOM) + old.listed(new)

    def build_statement(self, code: Code, at: ast.AST) -> str:
        return self._fill(code, ast.parse(_name_holes(code.template)), at)

    def _fill(self, code: Code, shape: ast.AST, at: ast.AST) -> str:
        """`shape` is the template's tree, which says how tightly each hole's code must bind."""
        holes = sorted(
            (child.lineno, child.col_offset, precedence.needed(parent, child))
            for parent in ast.walk(shape)
            for child in ast.iter_child_nodes(parent)
            if isinstance(child, ast.Name) and child.id.startswith(_HOLE_PREFIX)
        )
        needs = (needed for _, _, needed in holes)
        text = quoted(self.module, code.template.strip(), at).replace("\n", self.source.newline)
        return _HOLE.sub(lambda hole: self.build(code.operands[hole[1]], at, next(needs)), text)

    def replace_expression(self, node: ast.expr, operand: Operand) -> None:
        parent = self.module.parent(node)
        start, end = self.source.span(node)
        has_brackets = self.source.text[start - 1 : start] + self.source.text[end : end + 1] == "()"
        is_argument = isinstance(parent, ast.Call) and node is not parent.func
        needed = 0 if has_brackets and not is_argument else precedence.needed(parent, node)
        text = self.build(operand, node, needed)
        if needed == 0 and self._frees_brackets(node, text):
            self.replace_text(node, text, margin=1)
            return
        if isinstance(parent, ast.FormattedValue) and text.startswith("{"):
            text = f"({text})"
        if isinstance(node, ast.GeneratorExp) and is_argument and parent is not None:
            # A lone generator argument shares its brackets with the call.
            text = f"({text})" if self.source.span(parent)[1] == end else text
        self.replace_text(node, text)

    def _frees_brackets(self, node: ast.expr, text: str) -> bool:
        """Whether the old operation needed the brackets around it, and the new code does not."""
        needed = precedence.needed(self.module.parent(node), node)
        if not isinstance(node, ast.BinOp | ast.Compare) or "\n" in text or "\r" in text:
            return False
        new = parse_expression(f"({text})")
        return precedence.strength(node) < needed <= precedence.strength(new)

    def replace_text(self, node: ast.AST, text: str, margin: int = 0) -> None:
        """Replaces a node. Comments that the new text lacks move above the statement."""
        start, end = self.source.span(node)
        start, end = start - margin, end + margin
        # As in `return(x)`, the neighbours may touch a bracket that is now a word.
        if _is_word(self.source.text[start - 1 : start]) and _is_word(text[:1]):
            text = " " + text
        if _is_word(self.source.text[end : end + 1]) and _is_word(text[-1:]):
            text += " "
        old = self.source.text[start:end]
        self._splice_aligned(node, start, end, text)
        if "#" not in old:
            return
        line = first_line(self.module.statement(node))
        indent, offset = self.source.indent(line), self.source.line_start(line)
        gone = Counter(comments(old)) - Counter(comments(text))
        if moved := [indent + comment + self.source.newline for comment in gone.elements()]:
            self._splices.append(Splice(offset, offset, "".join(moved), origin=start))

    def _splice_aligned(self, node: ast.AST, start: int, end: int, text: str) -> None:
        """A new callee also moves the lines of its call's arguments."""
        source, call = self.source.text, self.module.parent(node)
        whole = call if isinstance(call, ast.Call) and call.func is node else node
        stop = max(self.source.span(whole)[1], end)
        if "\n" not in source[start:stop]:
            self.splice(start, end, text)
            return
        column = start - source.rfind("\n", 0, start) - 1
        moved = shifts(source[start:stop], text + source[end:stop], column)
        lines = text.split("\n")
        for row, line in enumerate(lines):
            shift = moved.get(row, 0)
            lines[row] = " " * shift + line[max(-shift, 0) :]
        self.splice(start, end, "\n".join(lines))
        later = (at + 1 for at in range(end, stop) if source[at] == "\n")
        for row, at in enumerate(later, len(lines)):
            if shift := moved.get(row, 0):
                self._indents.setdefault(at, Splice(at, at + max(-shift, 0), " " * shift))


def _holds(operand: Operand, node: ast.expr) -> bool:
    if isinstance(operand, Code):
        return any(_holds(inner, node) for inner in operand.operands.values())
    return operand is node


def _name_holes(template: str) -> str:
    return _HOLE.sub(_HOLE_PREFIX + r"\1", template)


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"
