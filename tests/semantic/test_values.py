"""What `facts.value` says about an expression, asked directly."""

import ast

import pytest

from autofix.semantic import references

IMPORTS = "import argparse, math, numpy as np, torch\n"


def marked(facts, word="use"):
    calls = (facts.parent(name) for name in facts.occurrences(word))
    return next(call.args[0] for call in calls if isinstance(call, ast.Call))


@pytest.fixture
def value_of(facts_of):
    def ask(code, **others):
        facts = facts_of(IMPORTS + code, **others)
        return facts.value(marked(facts))

    return ask


@pytest.mark.parametrize(
    ("expression", "kind"),
    [
        ("{1, 2}", "set"),
        ("sorted({1})", "list"),
        ("{}.values()", "view"),
        ("range(3)", "range"),
        ("zip([1], [2])", "iterator"),
        ("(n for n in [1])", "generator"),
        ("open('a')", "file"),
        ("open('a').read().strip()", "str"),
        ("np.random.rand()", "number"),
        ("np.sqrt(2)", "array"),
    ],
)
def test_kind(value_of, expression, kind):
    assert value_of(f"use({expression})").is_a(kind).is_yes


@pytest.mark.parametrize(
    "code",
    [
        "def f(x): use(np.sqrt(x))",
        "use(np.ma.array([1]) * 2)",
        "use(np.ones((1, 1)).view(np.matrix))",
        "def f(x): use(x.astype(int))",
    ],
)
def test_what_only_looks_like_a_plain_array_is_not_proven_one(value_of, code):
    assert value_of(code).is_a("array").is_unknown


@pytest.mark.parametrize(
    ("code", "rank"),
    [
        ("use(torch.ones(2, 3)[0, :, None])", 2),
        ("x = torch.ones(2, 3); use(x[x > 0])", 1),
        ("use(torch.ones(2, 3).max(1, keepdim=True)[1])", 2),
        ("use(np.where(np.ones((2, 2)))[0])", 1),
        ("def f(shape): use(torch.zeros(shape))", None),
        ("def f(a): use(torch.ones(2) if a else torch.ones(2, 2))", None),
        ("x = torch.ones(2); x.unsqueeze_(0); use(x)", None),
        ("def f(n):\n x = torch.ones(2)\n for _ in range(n): x = x[None]\n use(x)", None),
        ("def f():\n x = torch.ones(())\n while x.dim() < 4: x = x[None]\n use(x * 2)", None),
        ("x = torch.empty(0); torch.mm(torch.eye(2), torch.eye(2), out=x); use(x)", None),
        ("use(np.ones((2, 2)).mean(0, None, None, True))", None),
        ("use(np.array({1, 2}))", None),
        ("use(np.ones((2, 2)).nonzero()[0])", 1),
        ("x = np.ones(2); x.shape = (1, 2); use(x)", None),
    ],
)
def test_rank(value_of, code, rank):
    assert value_of(code).rank == rank


@pytest.mark.parametrize(
    ("code", "is_integral"),
    [
        ("use(2 ** -1)", False),
        ("def f(n): use(len(n) // 2)", True),
        ("def f(n): use(n / 2)", False),
        ("def f(n): use(2 ** int(n))", None),
        ("p = argparse.ArgumentParser(); p.add_argument('--n', type=int, default=1)\n"
         "use(p.parse_args().n)", True),
        ("p = argparse.ArgumentParser(); p.add_argument('--n', type=int, default=0.5)\n"
         "use(p.parse_args().n)", None),
    ],
)  # fmt: skip
def test_whether_a_number_is_an_integer(value_of, code, is_integral):
    assert value_of(code).is_integral.truth is is_integral


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        ("np.zeros(2)", "float64"),
        ("np.ones(2, np.uint8) * 2", "uint8"),
        ("torch.from_numpy(np.fft.fft(np.random.rand(4)))", "complex128"),
        ("torch.fft.rfft(torch.rand(4)).abs()", "float32"),
        # NumPy 1 and NumPy 2 disagree.
        ("np.ones(2, np.float32) * np.sqrt(2)", None),
    ],
)
def test_dtype(value_of, expression, dtype):
    assert value_of(f"use({expression})").dtypes == {dtype}


def test_positions_and_counts(value_of):
    def holds(expression, field):
        found = value_of(f"x = torch.rand(4)\nuse({expression})").possibilities
        return {getattr(each, field) for each in found} == {True}

    assert holds("x.topk(2)[1] + 1", "is_position")
    assert not holds("x.long()", "is_position")
    assert holds("x.size(0) * 2", "is_natural")
    assert not holds("x.size(0) - 2", "is_natural")


def test_roles_stop_where_an_operation_sets_the_dtype(facts_of):
    code = "n = torch.arange(4); first = n + 1; second = n * 2\n"
    facts = facts_of(IMPORTS + code + "torch.rand(9)[first[second.argsort()]]")
    first, second = (facts.parent(facts.occurrences(name)[0]).value for name in ("first", "second"))
    assert [role for role, _ in facts.roles(first)] == ["indices"]
    assert not facts.roles(second)


def test_sources_pass_casts_and_calls(facts_of):
    facts = facts_of(IMPORTS + "def make(): return torch.full((2,), 1)\nuse(make().float() * 2)")
    assert "torch.full" in {each.made_by for each in facts.sources(marked(facts))}


METER = """
class Meter:
    def __init__(self): self.total = 0
    def read(self): use(self.total)
"""
HEIR = "from main import Meter\nclass Heir(Meter):\n    def add(self): self.total += {}\n"


@pytest.mark.parametrize(("step", "is_integral"), [("1", True), ("0.5", None)])
def test_a_store_in_another_file_counts_in_a_project_of_any_size(value_of, step, is_integral):
    padding = {f"empty{number}": "" for number in range(101)}
    assert value_of(METER, heir=HEIR.format(step), **padding).is_integral.truth is is_integral


COUNTER = """
class Counter:
    dtype = torch.long
    def __init__(self): self.is_soft, self.cast = False, lambda x: x.long()
    def count(self, x): return x.long()
    @property
    def start(self): return torch.zeros(2).long()
    def read(self, x): use({})
"""
BUILT = "class Heir(Counter):\n    def __init__(self): super().__init__(); "


@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("self.count(x)", "class Heir(Counter):\n    def count(self, x): return x.float()"),
        ("self.count(x)", "class Mixin:\n    count = abs\nclass Heir(Mixin, Counter): pass"),
        ("self.count(x)", "def soften(counter): counter.count = abs"),
        ("self.count(x)", "setattr(Counter, 'count', max)"),
        ("self.count(x)", BUILT + "self.count = abs"),
        ("self.cast(x)", BUILT + "self.cast = abs"),
        ("self.cast(x)", "def soften(counter): counter.cast = abs"),
        ("self.start", "class Heir(Counter):\n    start = torch.zeros(2)"),
        ("torch.ones(2, dtype=self.dtype)", "class Heir(Counter):\n    dtype = torch.float"),
        ("x.float() if self.is_soft else x.long()", BUILT + "self.is_soft = True"),
    ],
)
def test_a_member_of_self_may_be_overridden_or_assigned(value_of, read, change):
    code = COUNTER.format(read)
    assert value_of(code + "class Heir(Counter): pass").is_integral.is_yes
    assert value_of(code + change).is_integral.is_unknown


def test_a_search_that_is_cut_short_gives_unknown(value_of, monkeypatch):
    monkeypatch.setattr(references, "_MOST_FILES", 0)
    assert value_of(METER, heir=HEIR.format("1")).is_integral.is_unknown
