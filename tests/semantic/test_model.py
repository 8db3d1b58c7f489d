"""The questions that the semantic model answers, asked directly."""

import ast
import itertools

import pytest

from autofix.codemod import (
    NO,
    UNKNOWN,
    UNTESTED,
    YES,
    Found,
    always_follows,
    bind,
    can_follow,
    is_pure,
    options_of,
    signature_of,
)
from autofix.semantic import references
from autofix.semantic.defuse import reads_after
from autofix.source.words import without_prose


def call(facts, name):
    return facts.parent(facts.occurrences(name)[0])


def argument(facts, name="use"):
    return call(facts, name).args[0]


@pytest.mark.parametrize(("a", "b"), list(itertools.product([YES, NO, UNKNOWN], repeat=2)))
def test_an_answer_is_known_only_if_every_completion_agrees(a, b):
    def completions(answer):
        return [True, False] if answer.is_unknown else [answer.truth]

    for answer, operate in ((a & b, bool.__and__), (a | b, bool.__or__)):
        results = {operate(x, y) for x in completions(a) for y in completions(b)}
        assert set(completions(answer)) == results


@pytest.mark.parametrize("result", [UNKNOWN, YES, Found()])
def test_an_answer_cannot_be_taken_for_a_bool(result):
    with pytest.raises(TypeError):
        bool(result)


def test_an_incomplete_search_proves_only_what_it_found():
    found = Found((1,), "a file does not parse")
    assert found.any(lambda item: YES).is_yes
    assert found.all(lambda item: YES).reason == "a file does not parse"
    assert found.any(lambda item: NO).is_unknown


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("x = 1\nx = 2\nuse(x)\nx = 3", "2"),
        ("x = 1\nif c: x = 2\nuse(x)", "1 2"),
        ("x = 1\nif c: x = 2\nelse: x = 3\nuse(x)", "2 3"),
        ("x = 1\nif c: x = 2\nelse: use(x)", "1"),
        ("x = 1\nif c:\n x = 2\n raise E\nuse(x)", "1"),
        ("x = 1\nfor i in c:\n use(x)\n x = 2", "1 2"),
        ("x = 1\nfor i in c:\n use(x)\n x = 2\n break", "1"),
        ("x = 1\nfor i in c:\n x = 2\n if d: continue\n x = 3\nuse(x)", "1 2 3"),
        ("x = 1\nwhile True:\n x = 2\n if d: break\nuse(x)", "2"),
        ("x = 1\ntry:\n x = 2\n x = 3\nexcept E: use(x)", "1 2 3"),
        ("x = 1\ntry: x = 2\nexcept E: x = 3\nuse(x)", "2 3"),
        ("x = 1\nx = use(x)", "1"),
        ("x, y = 1, 2\nuse(y)", "2"),
        ("x = 1\nc and (x := 2)\nuse(x)", "1 2"),
        ("x = 1\nwith suppress(E): x = 2\nuse(x)", "1 2"),
        ("x = 1\nwith lock: x = 2\nuse(x)", "2"),
        ("x = 1\nmatch c:\n case 0 if (x := 2): raise E\n case _: use(x)", "1 2"),
        ("x = 1\n[x for x in use(x)]", "1"),
        ("x = 1\nclass A:\n x = 2\n [y for y in use(x)]", "2"),
        ("x = 1\ndef f(): use(x)\nx = 2", "1 2"),
        ("x = 1\ndef f():\n global x\n x = 2\nuse(x)", "1 2"),
        ("x = 1\ndef f(): x = 2\nuse(x)", "1"),
        (
            "class A:\n x = 1\n def f(self): use(self.x)\nclass B(A):\n def g(self): self.x = 2",
            "1 2",
        ),
        ("class A:\n def f(self):\n  self.x = 1\n  use(self.x)\nclass B:\n x = 2\na.x = 3", "1 3"),
    ],
)
def test_definitions_follow_the_control_flow(facts_of, code, values):
    facts = facts_of(code)
    found = facts.definitions(argument(facts))
    assert found.is_complete
    assert " ".join(sorted(each.text for each in found)) == values


@pytest.mark.parametrize(
    "code",
    ["def f(x):\n if c: x = 1\n use(x)", "for x in c: use(x)", "x = 1\nx += 1\nuse(x)", "use(x)"],
)
def test_a_value_that_is_not_written_out_leaves_the_definitions_incomplete(facts_of, code):
    facts = facts_of(code)
    assert not facts.definitions(argument(facts)).is_complete
    assert facts.origin(argument(facts)) is argument(facts)


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("print(make())", [2]),
        ("x = make(); a(x)\n x = 2\n b(x)", [2]),
        ("x = make()\n x += 1\n b(x)", [3]),
        ("for i in c:\n  a(x)\n  x = make()", [3]),
        ("y, x = 1, make()\n a(y)\n return lambda: x", [4]),
        ("x = make()\n return [x for x in c]", []),
    ],
)
def test_readers_are_those_that_the_value_reaches(facts_of, body, lines):
    facts = facts_of(f"def f():\n {body}")
    found = facts.readers(call(facts, "make"))
    assert found.is_complete
    assert [each.line for each in found] == lines


@pytest.mark.parametrize(
    ("other", "is_complete"),
    [
        ("from main import x", False),
        ("import main as m\nm.x", False),
        ("from main import *\nx", False),
        ("from main import *\n# x", True),
        ("from elsewhere import x", True),
    ],
)
def test_a_global_may_be_read_by_the_files_that_import_it(facts_of, other, is_complete):
    facts = facts_of("x = make()", other=other)
    assert facts.readers(call(facts, "make")).is_complete == is_complete


@pytest.mark.parametrize(
    ("body", "can", "always"),
    [
        ("make()\n use()", True, True),
        ("use()\n make()", False, False),
        ("for i in c:\n  use()\n  make()", True, False),
        ("make()\n if c: use()", True, False),
        ("make()\n if c: return\n use()", True, False),
        ("make()\n if c: raise E\n use()", True, True),
        ("make()\n c and use()", True, False),
        ("make()\n for i in c: use()", True, True),
        ("if c: make()\n else: use()", False, False),
    ],
)
def test_order_of_execution(facts_of, body, can, always):
    facts = facts_of(f"def f():\n {body}")
    first, later = (facts.site(call(facts, name)) for name in ("make", "use"))
    assert (can_follow(later, first), always_follows([later], first)) == (can, always)


@pytest.mark.parametrize(
    ("body", "truth"),
    [
        ("use(x)", False),
        ("if hasattr(x, 'old'): use(x)", True),
        ("if not hasattr(x, 'old'): return\n use(x)", True),
        ("has = hasattr(x, 'old')\n if has: use(x)", True),
        ("if hasattr(y, 'other'): use(x)", False),
        ("use(x)\n if hasattr(x, 'old'): pass", False),
        ("if isinstance(x, list): use(x)", True),
        ("try: use(x)\n except TypeError: pass", True),
        ("try: a(); use(x)\n except (OSError, TypeError): pass", None),
        ("try: use(x)\n except OSError: pass", False),
        ("with pytest.raises(TypeError): use(x)", True),
        ("self.assertRaises(TypeError, lambda: use(x))", True),
    ],
)
def test_the_guard_query(facts_of, body, truth):
    facts = facts_of(f"def f(x):\n {body}")
    asked = {"errors": ["TypeError"], "names": ["old"], "typed": argument(facts)}
    assert facts.is_guarded(call(facts, "use"), **asked).truth is truth


def test_references_follow_aliases_and_say_when_files_were_left_out(facts_of, monkeypatch):
    others = {
        "a": "from main import helper as h\nh()",
        "b": "import main\nmain.helper()",
        "c": "def helper(): pass\nhelper()",
    }
    facts = facts_of("def helper(): pass", **others)
    helper = facts.site(facts.module.tree.body[0])
    found = facts.references.to(helper)
    assert found.is_complete
    assert [each.text for each in found] == ["h", "main.helper"]
    monkeypatch.setattr(references, "_MOST_FILES", 1)
    assert not references.References(facts.names).to(helper).is_complete


@pytest.mark.parametrize(
    "export", ["from main import Net as Model", "import main\nModel = main.Net"]
)
def test_a_class_is_found_through_a_reexport_under_another_name(facts_of, export):
    user = "from api import Model\nclass Big(Model): pass\nModel()\n"
    facts = facts_of("class Net: pass", api=export + "\n", user=user)
    net = facts.site(facts.module.tree.body[0])
    assert [use.line for use in facts.references.to(net) if use.module.path.stem == "user"] == [
        2,
        3,
    ]
    assert [heir.node.name for heir in facts.classes.subclasses(net)] == ["Big"]


def test_one_binder_serves_the_projects_own_functions():
    function, given = ast.parse("def f(self, a, b=1, *, c, d=2): pass\nf(1, c=3)").body
    assert list(bind(given.value, signature_of(function, bound=True))) == ["a", "c"]
    assert bind(given.value, signature_of(function)) is None


@pytest.mark.parametrize(
    "code",
    [
        b'x = "#"; name()',
        b"x = 1  # it's\nname()  # that's",
        b'x = """ \' \\""" """; name(); y = "\'"',
        b'x = r"\\""; name(); y = ""',
        b'x = "a\\\r\nb"; name(); y = ""',
        b'x = f"""{name()}"""',
        b'x = f"{d["#"] + name()}"',
    ],
)
def test_code_is_never_taken_for_prose(code):
    assert b"name()" in without_prose(code)


@pytest.mark.parametrize("code", [b"# name", b"'''\nname\n'''", b"f\"{d['a']:{n}}\"  # name"])
def test_prose_is_blanked_and_positions_stay(code):
    blanked = without_prose(code)
    assert b"name" not in blanked
    assert list(map(len, blanked.splitlines())) == list(map(len, code.splitlines()))


def test_uses_pass_variables_views_and_the_given_operators(facts_of):
    facts = facts_of(
        """
        def f(box):
            a = make()
            b = a.view(-1)[0]
            box.kept = b
            print(b + 1)
        """
    )
    made = call(facts, "make")
    for through, last in (((), "b + 1"), ((ast.Add,), "print(b + 1)")):
        found = facts.uses(made, through)
        assert found.is_complete
        assert [ast.unparse(facts.parent(use)) for use in found] == ["box.kept = b", last]


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("print(a); use(a)", YES),
        ("flag and use(a)", YES),
        ("print(a); flag and use(a)", UNKNOWN),
    ],
)
def test_a_value_is_meant_for_a_use_that_nothing_can_take_over(facts_of, body, answer):
    facts = facts_of(f"def f(flag):\n    a = make()\n    {body}\n")
    assert facts.is_meant_for(call(facts, "make"), [facts.site(call(facts, "use"))]) == answer


@pytest.mark.parametrize(
    ("opening", "files", "is_own"),
    [
        ("", ["jax/bird/evaluate"], False),
        ("import sys; sys.path.append('jax/bird')", ["jax/bird/evaluate"], True),
        ("", ["lib/evaluate"], True),
        ("", ["libs/own/src/evaluate", "libs/own/setup"], True),
    ],
)
def test_a_far_file_does_not_hide_a_library_of_its_name(facts_of, opening, files, is_own):
    facts = facts_of(f"{opening}\nimport evaluate", **dict.fromkeys(files, ""))
    assert bool(facts.project.find(facts.module.path, "evaluate")) == is_own


def test_a_projects_own_copy_is_not_the_installed_package(facts_of):
    facts = facts_of("", other="import attrs, yaml", yaml="")
    used = [facts.references.may_use(facts.module, name) for name in ("attrs", "yaml", "toml")]
    assert used == [True, False, False]


def test_a_reference_run_does_not_settle_a_guess_that_has_another_unknown():
    assert (UNTESTED & YES) is UNTESTED
    assert (UNTESTED & UNKNOWN) is (UNKNOWN & UNTESTED) is UNKNOWN


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("use(x); g(x)", 1),
        ("g(x, use(x), x)", 1),
        ("x = use(x); g(x)", 0),
        ("use(x); x = 1; g(x)", 0),
        ("while y: g(x); use(0)", 1),
        ("for x in y: g(x); use(0)", 0),
        ("later = lambda: x; use(0)", 1),
    ],
)
def test_the_reads_after_a_call_are_those_that_may_get_the_same_value(facts_of, body, count):
    facts = facts_of(f"def f(x, y):\n    {body}\n")
    site = facts.site(call(facts, "use"))
    assert len(reads_after("x", site).items) == count
    assert reads_after("x", site).is_complete and not reads_after("g", site).is_complete


@pytest.mark.parametrize(
    ("expression", "hints"),
    [
        ("ids[0] + 1", {"integer"}),
        ("(given > 0).unsqueeze(1)", {"bool"}),
        ("given.view(-1)", {"outside"}),
        ("given * 0.5", {"float"}),
        ("rate", set()),
        ("given.size(0)", set()),
    ],
)
def test_dtype_hints_follow_the_operands_that_decide_the_dtype(facts_of, expression, hints):
    facts = facts_of(
        f"def f(given, rate=0.1):\n    best, ids = given.topk(2)\n    use({expression})\n"
    )
    assert facts.dtype_hints(argument(facts)) == hints


@pytest.mark.parametrize(
    "store",
    [
        "a.x, b = c",
        "[b, a.x] = c",
        "(\n a.x,  # first\n\n b\n) = c",
        "a.x, \\\n b = c",
        "for a.x, b in c: pass",
        "with c as (a.x, b): pass",
    ],
)
def test_a_store_among_several_targets_is_found_in_another_file(facts_of, store):
    facts = facts_of("", other=store)
    assert facts.references.attributes("x", ast.Store, facts.file).is_empty.is_no


def test_options_that_another_function_makes_are_found_with_their_readers_unseen(facts_of):
    facts = facts_of("def step(batch): use(**batch)\nstep({'past': 1})")
    options = options_of(facts.site(call(facts, "use")), facts.defuse, facts.instances.sources)
    assert options.holds("past").is_yes
    assert not options.readers.is_complete


def test_side_questions_do_not_use_up_the_budget_of_the_points_to_analysis(facts_of, monkeypatch):
    monkeypatch.setattr("autofix.semantic.instances._MOST_STEPS", 12)
    code = "class A:\n def __init__(self, x): self.x = x\n def f(self): use(self.x)\nA(dict())"
    facts = facts_of(code, other="class B: pass\nb = B()\n" + "b.x = 0\n" * 20)
    assert [each.text for each in facts.instances.sources(facts.site(argument(facts)))] == [
        "dict()"
    ]


@pytest.mark.parametrize(("rest", "answer"), [("", True), (", True", None), (", inplace=c", None)])
def test_an_activation_in_place_is_not_pure(facts_of, rest, answer):
    facts = facts_of(f"import torch.nn.functional as F\nuse(F.leaky_relu(x, 0.2{rest}))")
    assert is_pure(argument(facts), facts).truth is answer


@pytest.mark.parametrize(("owner", "values"), [("main", ["1", "2.5"]), ("other", ["1"])])
def test_another_file_may_assign_a_top_level_variable(facts_of, owner, values):
    setting = f"import main\nother = make()\n{owner}.rate = 2.5\n"
    facts = facts_of("rate = 1\ndef f():\n    use(rate)\n", setting=setting)
    read, is_changed = argument(facts), owner == "main"
    assert [each.text for each in facts.definitions(read)] == values
    assert (facts.origin(read) is read) == is_changed
    assert facts.value(read).is_integral.is_yes != is_changed
