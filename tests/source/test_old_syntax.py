"""Files that do not parse are repaired where that is all they need, and named otherwise."""

import ast
import random

import pytest

from autofix import Settings, plan
from autofix.source.tabs import reindented


def planned(tmp_path, data, **settings):
    (tmp_path / "old.py").write_bytes(data)
    return plan([tmp_path], Settings(**settings))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"print 'a'\r\nprint 'b'", b"print('a')\r\nprint('b')"),
        (b"# coding: latin-1\nprint '\xe9'\n", b"# coding: latin-1\nprint('\xe9')\n"),
        (b"\xef\xbb\xbfx.cuda(async=1)\r\n", b"\xef\xbb\xbfx.cuda(non_blocking=1)\r\n"),
        ("'é😀', x.to(d, async=1)\n".encode(), "'é😀', x.to(d, non_blocking=1)\n".encode()),
        (b"print x.cuda(async=1)\n", b"print(x.cuda(non_blocking=1))\n"),
        (b"f((*a)).cuda(async=1)\n", b"f(*a).cuda(non_blocking=1)\n"),
        (
            b"from __future__ import print_function\nprint(1, 2)\nraise E, 1\n",
            b"from __future__ import print_function\nprint(1, 2)\nraise E(1)\n",
        ),
        (b"if x:\n\ts = '''\n\t'''\n        y\n", b"if x:\n\ts = '''\n\t'''\n\ty\n"),
        (
            b"if x:\n    if y:\n\t# c\n\tf(1,\n\t  2)\n        g()\n",
            b"if x:\n    if y:\n        # c\n        f(1,\n          2)\n        g()\n",
        ),
        (
            b"if x:\n    f()\n    f()\nif y:\n\tf()\n        g()\n",
            b"if x:\n    f()\n    f()\nif y:\n    f()\n    g()\n",
        ),
        (b"if x:\n\tprint 1\nif y:\n  f()\n", b"if x:\n\tprint(1)\nif y:\n  f()\n"),
        (b"print 1\nprint('%d' % 1)\nprint(1, 2)\n", b"print(1)\nprint('%d' % 1)\nprint((1, 2))\n"),
        (b"print dict(zip(range(2), 'ab'))\n", b"print(dict(zip(range(2), 'ab')))\n"),
        (b"print not {}.has_key(1)\n", b"print(1 not in {})\n"),
    ],
)
def test_repair_changes_no_other_byte(before, after, tmp_path):
    result = planned(tmp_path, before)
    assert [change.after for change in result.changes] == [after]
    assert not result.skipped


@pytest.mark.parametrize(
    "data",
    [
        b"def half(:\n",
        b"x.cuda(async=True\n",
        b"x.cuda(async=True)\nprint 'a' 1\n",
        b"y = (*a)\n",
        b"print f'{x}'\n",
        b"from jobs.async import run\n",
        b"x.cuda(async=True, non_blocking=True)\n",
        b"x.cuda(async=True)  # autofix: ignore[async-keyword]\n",
    ],
)
def test_file_that_no_repair_makes_whole_is_named(data, tmp_path):
    result = planned(tmp_path, data, unsafe_fixes=True)
    assert not result.findings
    assert result.skipped[0].reason.startswith("does not parse: line 1")


def test_unselected_repair_is_named(tmp_path):
    result = planned(tmp_path, b"print 1\n", select=["autograd"])
    assert not result.findings
    assert "python2-syntax" in result.skipped[0].reason


def test_later_fixes_point_into_the_users_file_and_need_the_repair(tmp_path):
    result = planned(tmp_path, b"import numpy\nx.cuda(async=1), numpy.int\n")
    repair, alias = result.fixed
    assert (alias.location.line, alias.location.column) == (2, 18)
    assert not result.only(lambda finding: finding is not repair).changes


@pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf"])
def test_doubtful_division_is_reported_until_a_person_has_looked(bom, tmp_path):
    code = b"@cache\r\ndef mean(a, n):\r\n    return a / n, range(n %s 2)\r\n"
    comment, rest = planned(tmp_path, bom + code % b"/").changes[0].after.split(b"\r\n", 1)
    assert comment.startswith(bom + b"# ")
    assert rest == code % b"//"
    second = planned(tmp_path, comment + b"\r\n" + rest)
    assert [finding.rule for finding in second.left] == ["python2-division"]
    assert not second.changes
    assert not planned(tmp_path, rest).findings


@pytest.mark.parametrize(
    "data",
    [
        b"print 1\nclass Score:\n    def __cmp__(self, other): return 0\n",
        b"print 1\nclass Sizes:\n    last = [n for n in (1, 2)], n\n",
        b"import cPickle\nclass Score:\n    def __cmp__(self, other): return 0\n",
        b"def mean(table, n):\n    for value in table.itervalues():\n        yield value / n\n",
    ],
)
def test_file_keeps_failing_while_it_could_give_other_results(data, tmp_path):
    result = planned(tmp_path, data)
    assert not result.changes
    assert any("line 3 gives the same results" in f.fix.reason for f in result.left if f.fix)
    assert planned(tmp_path, data, unsafe_fixes=True).changes


def test_unsafe_fixes_mend_every_division_before_the_old_name_goes(tmp_path):
    result = planned(
        tmp_path, b"def f(a, b):\n    return xrange(3), a / b / b\n", unsafe_fixes=True
    )
    assert result.changes[0].after.endswith(b"range(3), _old_div(_old_div(a, b), b)\n")
    assert {finding.fix.safety for finding in result.fixed} == {"unsafe"}


def test_mixed_indentation_keeps_the_blocks_that_python_2_saw():
    rng = random.Random(0)

    def block(width, depth):
        for _ in range(rng.randint(1, 3)):
            tabs = rng.randint(0, width // 8)
            indent = "\t" * tabs + " " * (width - 8 * tabs)
            is_header = depth < 4 and rng.random() < 0.5
            yield indent + ("if x:\n" if is_header else "f()\n")
            if is_header:
                yield from block(width + rng.choice([2, 4, 8]), depth + 1)

    for _ in range(300):
        lines = list(block(0, 0))
        new = "".join(reindented(lines, range(len(lines)), []))
        assert ast.dump(ast.parse(new)) == ast.dump(ast.parse("".join(lines).expandtabs(8)))
