"""Unrelated files and comments change no fixture's findings or edits."""

import random
import tokenize
from pathlib import Path

import pytest

from autofix import plan
from test_fixtures import FIXTURES, fixtures, lay_out, settings_for

PADDING_FILES = 810
UNRELATED = "import torch\n\n\ndef unrelated_{0}(first_{0}):\n    return torch.tanh(first_{0})\n"
DIRECTIVES = ("#!", "# autofix:", "# Translated from Python 2", "# -*- coding", "# coding")
ABOUT_TEXT = ("ipython-syntax", "undecodable-comment")
MARK = "  # once: "


@pytest.fixture(scope="module")
def padding(tmp_path_factory):
    folder = tmp_path_factory.mktemp("padding")
    for number in range(PADDING_FILES):
        (folder / f"unrelated_{number}.py").write_text(UNRELATED.format(number) * (number < 10))
    return folder


@pytest.fixture(scope="module")
def code_lines():
    """Commented-out code is what would best mislead a search through text."""
    texts = (path.read_text("utf-8", "replace") for path in FIXTURES.rglob("*.py"))
    lines = {line for text in texts for line in text.split("\n")}
    return sorted({line.strip() for line in lines if line.strip() and "#" not in line})


def with_other_comments(text, code_lines, rng):
    """The file with its comments removed, and with a new one at the end of each line."""
    lines = text.split("\n")
    kept = set()
    for token in tokenize.generate_tokens(iter(f"{line}\n" for line in lines).__next__):
        row, column = token.start[0] - 1, token.start[1]
        if token.type == tokenize.COMMENT and token.string.startswith(DIRECTIVES):
            kept.add(row)
        elif token.type == tokenize.COMMENT:
            lines[row] = lines[row][:column].rstrip()
        elif token.type in (tokenize.NEWLINE, tokenize.NL) and lines[row] and row not in kept:
            lines[row] += MARK + rng.choice(code_lines)
    return "\n".join(lines)


def code_in(data):
    """The tokens of a file, without its comments and layout."""
    tokens = tokenize.generate_tokens(iter(data.decode().splitlines(keepends=True)).__next__)
    return [each.string for each in tokens if each.type != tokenize.COMMENT and each.string.strip()]


def outcome(project, fixture):
    """The padding is part of the project, but checking it too would only cost time."""
    settings = settings_for(fixture, unsafe_fixes=True, exclude="padding", jobs=1, cache=False)
    result = plan([project], settings)
    assert not result.skipped
    findings = [
        (Path(f.location.path).name, f.location.line, f.rule, f.severity, f.fix and f.fix.safety)
        for f in result.findings
    ]
    return findings, {each.absolute_path.name: code_in(each.after) for each in result.changes}


@fixtures("before", "unsafe", "keep", "report")
def test_padding_and_comments_change_nothing(fixture, tmp_path, padding, code_lines):
    if fixture.parent.name in ABOUT_TEXT:
        pytest.skip("`tokenize` cannot read it")
    project = lay_out(fixture, tmp_path / "project")
    expected = outcome(project, fixture)
    rng = random.Random(f"{fixture.parent.name}/{fixture.name}")
    for path in sorted(project.rglob("*.py")):
        path.write_text(with_other_comments(path.read_text("utf-8"), code_lines, rng), "utf-8")
    padding.rename(project / "padding")
    try:
        assert outcome(project, fixture) == expected
    finally:
        (project / "padding").rename(padding)
