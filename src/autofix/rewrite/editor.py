"""Builds new code for one file with LibCST, from slices of the old code.

Only the slice that changes is parsed, since LibCST on whole files costs a hundred times `ast`.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

import libcst as cst

from autofix.rewrite import arguments, precedence
from autofix.rewrite.arguments import bracketed
from autofix.rewrite.code import Built, Call, Code, Definition, Operand, Symbol
from autofix.rewrite.definitions import add_definition
from autofix.rewrite.splice import CannotEdit, Splice
from autofix.rewrite.splicer import Splicer, comments, parse_expression
from autofix.semantic.module import first_line
from autofix.source.file import HIDE_STRAY_BYTES, SHOW_STRAY_BYTES
from autofix.source.scanning import code_tokens

_Node = TypeVar("_Node", bound=cst.CSTNode)
_REFUSALS = (cst.ParserSyntaxError, cst.CSTLogicError, cst.CSTValidationError, UnicodeError)
_HOLE = re.compile(r"\$(\w+)")
_HOLE_PREFIX = "_autofix_hole_"


class Editor(Splicer):
    """A splicer that can also parse, build and print code."""

    def print(self, node: cst.CSTNode) -> str:
        printer = cst.Module([], default_newline=self.source.newline)
        try:
            return printer.code_for_node(node).translate(SHOW_STRAY_BYTES)
        except RecursionError as problem:  # Early releases of Python 3.12 allow 750 levels.
            raise CannotEdit("it is nested too deeply for LibCST on this Python") from problem

    def parse(self, text: str) -> cst.Module:
        config = cst.PartialParserConfig(default_newline=self.source.newline)
        try:
            return cst.parse_module(text.translate(HIDE_STRAY_BYTES), config)
        except _REFUSALS as problem:
            raise CannotEdit("LibCST cannot read this statement") from problem

    def small_statement(self, text: str) -> cst.BaseSmallStatement:
        return cst.ensure_type(self.parse(text).body[0], cst.SimpleStatementLine).body[0]

    def expression(self, node: ast.AST) -> cst.BaseExpression:
        """Parses an expression. It keeps brackets only if its lines need them to stay joined."""
        text = self.source.segment(node)
        found = cst.ensure_type(self.small_statement(f"({text})"), cst.Expr).value
        if isinstance(node, ast.Tuple | ast.GeneratorExp) and len(found.lpar) == 1:
            return found
        if any(token.kind == "newline" for token in code_tokens(text.encode("utf-8", "replace"))):
            return found
        return found.with_changes(lpar=found.lpar[1:], rpar=found.rpar[:-1])

    def call(self, node: ast.Call) -> cst.Call:
        return cst.ensure_type(self.expression(node), cst.Call).with_changes(lpar=[], rpar=[])

    def build(self, operand: Operand, at: ast.AST, needed: int) -> cst.BaseExpression:
        """Builds an operand for the place `at`, bracketed if it binds less than `needed`."""
        if isinstance(operand, Symbol):
            return cst.parse_expression(self.speller.spell(operand.name, at, operand.home))
        if isinstance(operand, Built):
            return operand.node
        if isinstance(operand, Call):
            return self._build_call(operand)
        if isinstance(operand, Definition):
            return cst.Name(add_definition(self, operand, at))
        if isinstance(operand, str):
            operand = Code(operand)
        if isinstance(operand, ast.AST):
            return bracketed(self.expression(operand), precedence.strength(operand) < needed)
        text = _name_holes(operand.template)
        shape = ast.parse(text, mode="eval").body
        if isinstance(shape, ast.Name) and shape.id.startswith(_HOLE_PREFIX):
            return self.build(operand.operands[shape.id.removeprefix(_HOLE_PREFIX)], at, needed)
        built = self._fill(cst.parse_expression(text), shape, operand.operands, at)
        return bracketed(built, precedence.strength(shape) < needed)

    def _build_call(self, call: Call) -> cst.Call:
        """Puts the arguments in the old ones' places. A comment follows its own argument."""
        old, written = self.call(call.like), arguments.written(call.like)
        wanted = [*((None, each) for each in call.positional), *call.keywords.items()]
        placed: arguments.Placed = []
        for slot, (keyword, operand) in enumerate(wanted):
            origin = slot if slot < len(written) else None
            if arguments.has_one_argument_a_line(old):
                origin = next((i for i, node in enumerate(written) if _holds(operand, node)), None)
            value = self.build(operand, call.like, precedence.LAMBDA)
            placed.append((arguments.new_argument(keyword, value), origin))
        callee = self.build(call.callee, call.like, precedence.ATOM)
        new = arguments.with_arguments(old, placed)
        return new.with_changes(func=callee, whitespace_after_func=cst.SimpleWhitespace(""))

    def build_statement(self, code: Code, at: ast.AST) -> cst.BaseSmallStatement:
        text = _name_holes(code.template)
        return self._fill(self.small_statement(text), ast.parse(text), code.operands, at)

    def _fill(
        self, template: _Node, shape: ast.AST, operands: Mapping[str, Operand], at: ast.AST
    ) -> _Node:
        # Both trees list the holes in source order, so `ast` can say what each place needs.
        holes = sorted(
            (child.lineno, child.col_offset, child.id, precedence.needed(parent, child))
            for parent in ast.walk(shape)
            for child in ast.iter_child_nodes(parent)
            if isinstance(child, ast.Name) and child.id.startswith(_HOLE_PREFIX)
        )
        fillings = [
            self.build(operands[name.removeprefix(_HOLE_PREFIX)], at, needed)
            for _, _, name, needed in holes
        ]
        filled = template.visit(_Filler(fillings))
        assert isinstance(filled, type(template))
        return filled

    def replace_expression(self, node: ast.expr, operand: Operand) -> None:
        parent = self.module.parent(node)
        start, end = self.source.span(node)
        has_brackets = self.source.text[start - 1 : start] + self.source.text[end : end + 1] == "()"
        is_argument = isinstance(parent, ast.Call) and node is not parent.func
        needed = 0 if has_brackets and not is_argument else precedence.needed(parent, node)
        text = self.print(self.build(operand, node, needed))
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

    def replace(self, node: ast.AST, new: cst.CSTNode) -> None:
        self.replace_text(node, self.print(new))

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
        self.splice(start, end, self._quoted_for(node, text))
        if "#" not in old:
            return
        line = first_line(self.module.statement(node))
        indent, offset = self.source.indent(line), self.source.line_start(line)
        gone = Counter(comments(old)) - Counter(comments(text))
        if moved := [indent + comment + self.source.newline for comment in gone.elements()]:
            self._splices.append(Splice(offset, offset, "".join(moved), origin=start))

    def _quoted_for(self, node: ast.AST, text: str) -> str:
        """Swaps the quotes in an f-string, whose code cannot hold its own before Python 3.12."""
        if '"' not in text or '"' in self.source.segment(node):
            return text
        strings = [up for up in self.module.ancestors(node) if isinstance(up, ast.JoinedStr)]
        if strings and self.source.segment(strings[-1]).endswith('"'):
            return text.replace('"', "'")
        return text


def _holds(operand: Operand, node: ast.expr) -> bool:
    if isinstance(operand, Code):
        return any(_holds(inner, node) for inner in operand.operands.values())
    return operand is node


def _name_holes(template: str) -> str:
    return _HOLE.sub(_HOLE_PREFIX + r"\1", template)


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


class _Filler(cst.CSTTransformer):
    def __init__(self, fillings: list[cst.BaseExpression]) -> None:
        self._fillings = iter(fillings)

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        if not original_node.value.startswith(_HOLE_PREFIX):
            return updated_node
        return bracketed(next(self._fillings), bool(original_node.lpar))
