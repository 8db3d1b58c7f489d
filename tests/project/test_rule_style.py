"""Built-in rules ask the semantic model. This checks what the import contracts cannot see."""

import ast
from pathlib import Path

import pytest

import autofix_codemods

RULES = Path(autofix_codemods.__file__).parent
RAW_TEXT = "project source code words lines_matching lines_naming lines_holding".split()
ASSERTED_SAFETY = ("safe", "unsafe")


def breaches(text):
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Attribute(ast.Name("facts" | "module") | ast.Attribute(_, "module" | "facts")):
                if node.attr in RAW_TEXT:
                    yield f"line {node.lineno} reads `{node.attr}` in place of asking the model"
            case ast.alias(name) if name in ASSERTED_SAFETY:
                yield f"line {node.lineno} imports `{name}` in place of listing requirements"


def test_no_rule_reads_raw_text_or_asserts_its_own_safety():
    found = [
        f"{path.relative_to(RULES)}: {breach}"
        for path in sorted(RULES.rglob("*.py"))
        for breach in breaches(path.read_text("utf-8"))
    ]
    assert found == []


@pytest.mark.parametrize(
    "text",
    ["facts.project.size", "site.module.source.text", "from autofix.codemod import rule, safe"],
)
def test_a_breach_is_seen(text):
    assert len([*breaches(text)]) == 1
