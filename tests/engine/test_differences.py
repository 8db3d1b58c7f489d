"""Diffs and weaves agree with applying the changes, on long and repetitive texts too."""

import random
from pathlib import Path

import pytest

from autofix.engine.lines import line_edits
from autofix.engine.weave import Weave
from autofix.rewrite.splice import Hunk
from autofix.source.differences import LineMatcher, differences, spliced
from autofix.source.file import SourceFile


def text(pick, lines):
    words = ["", "x = 1", "print(x)", *(f"y{n} = f({n})" for n in range(pick.choice([0, 300])))]
    return "".join(pick.choice(words) + pick.choice(["\n", "\r\n"]) for _ in range(lines))


def hunks(pick, data):
    ends = sorted(pick.sample(range(len(data) + 1), 12))
    return [
        Hunk(start, pick.choice([start, end]), text(pick, pick.randrange(3)).encode())
        for start, end in zip(ends[::2], ends[1::2], strict=True)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_differences_turn_the_old_text_into_the_new(seed):
    pick = random.Random(seed)
    old = text(pick, 400)
    new = spliced(old.encode(), hunks(pick, old), 0, len(old)).decode()
    assert spliced(old, differences(old, new), 0, len(old)) == new


def test_many_scattered_changes_among_equal_lines_stay_apart():
    old, new = ["old", "same", ""] * 2_000, ["import", *["new", "same", ""] * 2_000]
    changed = [code for code in LineMatcher(old, new).get_opcodes() if code[0] != "equal"]
    assert [old[i:j] for _, i, j, _, _ in changed] == [["old"]] * 2_000


@pytest.mark.parametrize("seed", range(20))
def test_any_choice_of_fixes_gives_the_same_file_as_hunks_and_as_line_edits(seed):
    pick = random.Random(seed)
    original = text(pick, 60).encode()
    weave = Weave.of(original)
    for first_id in (0, 10, 20):
        before, changes = weave.content(), hunks(pick, weave.content())
        weave = weave.with_hunks({h: frozenset([id]) for id, h in enumerate(changes, first_id)})
        assert weave.content() == spliced(before, changes, 0, len(before))
    assert weave.content(set()) == original
    chosen = set(pick.sample(range(26), 8))
    assert spliced(original, weave.hunks(chosen), 0, len(original)) == weave.content(chosen)
    lines = original.decode().splitlines()
    edits = line_edits("a.py", SourceFile(Path("a.py"), original), weave.hunks(chosen))
    for edit in reversed(list(edits)):
        assert tuple(lines[edit.line - 1 : edit.stop - 1]) == edit.old
        lines[edit.line - 1 : edit.stop - 1] = edit.new
    assert lines == weave.content(chosen).decode().splitlines()
