"""The signs of Python 2, and the questions that the rules about it ask."""

import pytest

from autofix.codemod import must_be_integer


@pytest.mark.parametrize(
    ("text", "is_ruled_out"),
    [
        ("print(f'{x}')", True),
        ("def size(x) -> int: pass", True),
        ("super().step()", True),
        ("super(Net, self).step()  # not super().step()", False),
        ("print('(a) -> b', 'pdf')", False),
    ],
)
def test_only_syntax_rules_out_python_2(text, is_ruled_out, facts_of):
    assert facts_of(text).dialect.is_python2.is_no == is_ruled_out


@pytest.mark.parametrize(
    ("text", "is_sign"),
    [
        ("xrange(3)", True),
        ("import cPickle\ncPickle.load(f)", True),
        ("xrange = range\nxrange(3)", False),
        ("import _pickle as cPickle", False),
        ("try:\n    import cPickle\nexcept ImportError:\n    pass", False),
        ("import six\nsix.itervalues(d)", False),
        ("import pandas\nframe.iteritems()", False),
        ("table.iteritems()", True),
        ("from multiprocessing import Queue", False),
        ("try:\n    xrange(3)\nexcept KeyboardInterrupt:\n    pass", True),
    ],
)
def test_old_names(text, is_sign, facts_of):
    assert facts_of(text).dialect.has_old_names == is_sign


@pytest.mark.parametrize(
    ("text", "is_proven"),
    [
        ("import cPickle as pickle", True),
        ("for step in steps:\n    {}.has_key(step)", True),
        ("def count():\n    xrange(3)\n    count()\ncount()", True),
        ("def count():\n    xrange(3)\n    count()", False),
        ("if verbose:\n    xrange(3)", False),
        ("table.iteritems()", False),
        ("class Net:\n    def train(self):\n        xrange(3)\nother.train()", False),
        ("import cPickle\nprint(f'{x}')", False),
    ],
)
def test_an_old_name_proves_python_2_only_if_it_always_runs(text, is_proven, facts_of):
    assert facts_of(text).dialect.is_python2.is_yes == is_proven


@pytest.mark.parametrize(
    ("uses", "is_needed"),
    [
        ("range(half + 1)", True),
        ("print(half)\nitems[:half]", True),
        ("print(half)\nif small: range(half)", False),
        ("if small: half = int(half + 0.5)\nrange(half)", False),
        ("if isinstance(half, int): range(half)", False),
        ("table[half]", False),
    ],
)
def test_quotient_that_must_be_an_integer(uses, is_needed, facts_of):
    facts = facts_of(f"half = n / 2\n{uses}")
    (division,) = facts.dialect.classic_divisions()
    assert must_be_integer(facts.site(division), facts) == is_needed
