"""Whatever a codemod does to the lines of a file, and however that file is laid out."""

import random
from pathlib import Path

from autofix.engine.own.adapter import transform_rule
from autofix.engine.own.alignment import plain_text
from autofix.engine.own.stages import stages
from autofix.engine.weave import Weave
from autofix.rules.rule import Transformed
from autofix.semantic.module import Module
from autofix.source.file import SourceFile

PARTS = [
    *("import os\n", "from a import b\n", "from a import (\n    c,\n    d,\n)\n", "import e\n"),
    *("\n", "# é\n", "x = b(1)\n", "y = e.f(\n    'é',\n)\n", "s = '''\nimport os\n'''\n"),
    *("if x:\n    y = 1\n", "if x:\n    y = 2\nelse:\n    c()\n", "@d\ndef g():\n    pass\n"),
]


def laid_out(rng, text):
    ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
    text = "".join(line + rng.choice(ends) for line in text.splitlines())
    if rng.random() < 0.4 and not text.endswith(("\n\n", "\r\r", "\n\r\n")):
        text = text.rstrip("\r\n")
    return text.encode(rng.choice(["utf-8", "utf-8-sig"]))


def test_the_result_is_the_codemods_and_keeps_the_layout():
    rng = random.Random(0)
    for _ in range(300):
        old = ["first = 1\n", *rng.choices(PARTS, k=rng.randrange(6))][rng.randrange(2) :]
        new = list(old)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(new))
            new[at : at + rng.randrange(2)] = rng.choices(PARTS, k=rng.randrange(2))
        source, wanted = SourceFile(Path("m.py"), laid_out(rng, "".join(old))), "".join(new)
        rule = transform_rule("r", "", lambda text, _, wanted=wanted: Transformed(text, wanted))
        found = [p for s in stages(Module(source, source.parse()), [rule]) for p in s.proposals]
        changes = sorted((c for p in found for c in p.fix.changes), key=lambda c: not c.shared)
        edits = {hunk: frozenset({0}) for change in changes for hunk in change.hunks}
        result = SourceFile(source.path, Weave.of(source.data).with_hunks(edits).content())
        assert plain_text(result).rstrip("\n") == wanted.rstrip("\n"), source.data
        assert result.data.startswith(b"\xef") == source.data.startswith(b"\xef")
        for end in "\r\n":
            assert end not in result.text or end in source.text or end == source.newline
