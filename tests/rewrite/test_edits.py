"""Each edit that rules can ask for, on awkward layouts."""

import ast
import itertools

import pytest

from autofix.codemod import (
    Call,
    Code,
    Definition,
    Symbol,
    change_call,
    change_function,
    extend_tuple,
    insert_after,
    insert_before,
    out_of_place,
    put_under,
    remove_statement,
    rename_function,
    replace,
    set_parameters,
)
from autofix.rewrite.editor import Editor
from autofix.semantic.names import Names
from autofix.semantic.project import Project


@pytest.fixture
def edited(tmp_path):
    def apply(text, kind, make):
        """Applies `make` to the first node of `kind`."""
        path = tmp_path / "main.py"
        path.write_bytes(text.encode())
        project = Project([path])
        module = project.parse(path)
        everything = module.nodes_on(range(1, text.count("\n") + 2))
        editor = Editor(module, Names(project))
        make(next(node for node in everything if isinstance(node, kind))).build(editor)
        for splice in sorted(editor.splices, key=lambda s: (s.start, s.end))[::-1]:
            text = text[: splice.start] + splice.text + text[splice.end :]
        ast.parse(text)
        return text

    return apply


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f()", "f(k=1)"),
        ("f(a)", "f(a, k=1)"),
        ("f(*a, **b)", "f(*a, **b, k=1)"),
        ("f(x for x in y)", "f((x for x in y), k=1)"),
        ("f(\n    a, b\n)", "f(\n    a, b, k=1\n)"),
        ("f(\n    a, b,\n)", "f(\n    a, b, k=1,\n)"),
        ("f(\n    a,\n)", "f(\n    a,\n    k=1,\n)"),
        ("f(a,\n  b)", "f(a,\n  b,\n  k=1)"),
        ("f(\n  a,  # one\n  b,  # two\n)", "f(\n  a,  # one\n  b,  # two\n  k=1,\n)"),
        ("f(\n  a,\n  b  # two\n)", "f(\n  a,\n  b,  # two\n  k=1\n)"),
        ("if c:\r\n\tf(\r\n\t\ta,\r\n\t)\r\n", "if c:\r\n\tf(\r\n\t\ta,\r\n\t\tk=1,\r\n\t)\r\n"),
        ("(f) ( (a) , * b )", "(f) ( (a), * b, k=1 )"),
        ("f(  # (\n  a,  # ),\n)", "f(  # (\n  a,  # ),\n  k=1,\n)"),
        ("y = (m\n     .f('é'))", "y = (m\n     .f('é', k=1))"),
    ],
)
def test_added_keyword_follows_the_layout(edited, before, after):
    assert edited(before, ast.Call, lambda call: change_call(call, add={"k": "1"})) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(v=1)", "f()"),
        ("f(\n    v=1\n)", "f()"),
        ("f(a, v=1)", "f(a)"),
        ("f(v=1, b=2)", "f(b=2)"),
        ("f(a,\n  v=1)", "f(a)"),
        ("f(a, v=1,\n  b=2)", "f(a,\n  b=2)"),
        ("f(a,\n  v=1, b=2)", "f(a,\n  b=2)"),
        ("f(\n  a,  # one\n  v=1,\n)", "f(\n  a,  # one\n)"),
        ("f(\n  a,\n  v=1,  # why\n  b=2,\n)", "# why\nf(\n  a,\n  b=2,\n)"),
        ("f(a,  # one\n  v=1)", "# one\nf(a)"),
    ],
)
def test_removed_keyword_loses_no_comment(edited, before, after):
    def make(call):
        return change_call(call, remove=[k.value for k in call.keywords if k.arg == "v"])

    assert edited(before, ast.Call, make) == after


def test_call_is_changed_and_wrapped_at_once(edited):
    def make(call):
        return change_call(call, append=["0"], rename={"a": "b"}, around=Code("$call + 1"))

    assert edited("f(x, a=2).y", ast.Call, make) == "(f(x, 0, b=2) + 1).y"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(b, a)", "g(a, b)"),
        ("f(b=(yield), a=1)", "g(1, (yield))"),
        ("f(b,\n  a)", "g(a,\n  b)"),
        ("f(\n  b,  # right\n  a,  # left\n)", "g(\n  a,  # left\n  b,  # right\n)"),
    ],
)
def test_swapped_arguments_take_their_comments(edited, before, after):
    def make(call):
        written = [*call.args, *(keyword.value for keyword in call.keywords)]
        return replace(call, Call(call, "g", written[::-1]))

    assert edited(before, ast.Call, make) == after


def test_new_string_in_an_f_string_takes_the_other_quote(edited):
    def make(call):
        return change_call(call, add={"k": '"U"'})

    assert edited('f"{g(x)}"', ast.Call, make) == "f\"{g(x, k='U')}\""


def test_brackets_that_are_no_longer_needed_go(edited):
    assert edited("(a / b).c", ast.BinOp, lambda node: replace(node, "f(a)")) == "f(a).c"
    assert edited("1 - (a < b)", ast.Compare, lambda node: replace(node, "f(a)")) == "1 - f(a)"
    assert edited("g(a / b)", ast.BinOp, lambda node: replace(node, "f(a)")) == "g(f(a))"


PLACES = ["_.a", "_[0]", "_()", "-_", "_ ** b", "b ** _", "b - _", "_ - b", "b * _", "not _"]
PLACES += ["_ < b", "_ and b", "_ if b else c", "b if _ else c", "f(_)", "f(*_)", "[a for a in _]"]
PLACES += ["{**_}", "{_: 1}", "b[_:]", "b[_]", "lambda: _", "f'{_}'", "_, b"]
FILLINGS = ["1", "-1", "p + q", "p ** q", "not p", "p or q", "p < q", "p if q else r", "lambda: p"]
FILLINGS += ["p, q", "(p := q)", "{p}"]


def test_brackets_keep_the_meaning_in_every_place(edited):
    class Fill(ast.NodeTransformer):
        def visit_Constant(self, node):
            return ast.parse(filling, mode="eval").body if node.value is ... else node

    for place, filling in itertools.product(PLACES, FILLINGS):
        text = place.replace("_", "...")

        def make(module, filling=filling):
            hole = next(n for n in ast.walk(module) if getattr(n, "value", None) is ...)
            return replace(hole, filling)

        found = ast.parse(edited(text, ast.Module, make))
        assert ast.dump(found) == ast.dump(Fill().visit(ast.parse(text))), (place, filling)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x += y  # note", "x = x + y  # note"),
        ("x -= a - b", "x = x - (a - b)"),
        ("x *= (a +\n      b)", "x = x * (a +\n         b)"),
        ("x /= a \\\n    * b", "x = x / (a \\\n    * b)"),
        ("x **= -a", "x = x ** -a"),
        ("x += a if b else c; z = 1", "x = x + (a if b else c); z = 1"),
        ("s.x[0] @= y", "s.x[0] = s.x[0] @ y"),
    ],
)
def test_out_of_place(edited, before, after):
    assert edited(before, ast.AugAssign, out_of_place) == after


def test_out_of_place_can_keep_the_dtype(edited):
    found = edited("x += y", ast.AugAssign, lambda write: out_of_place(write, keep_dtype=True))
    assert found == "x = (x + y).to(x.dtype)"


@pytest.mark.parametrize(
    ("before", "ahead", "behind", "removed"),
    [
        (
            "if c:\n  del x  # n\n",
            "if c:\n  new()\n  del x  # n\n",
            "if c:\n  del x  # n\n  new()\n",
            "if c:\n  # n\n  pass\n",
        ),
        ("if c: del x", "if c: new(); del x", "if c: del x; new()", "if c: pass"),
        ("del x; y\n", "new()\ndel x; y\n", "del x; new(); y\n", "pass; y\n"),
        ("y\r\ndel x", "y\r\nnew()\r\ndel x", "y\r\ndel x\r\nnew()", "y\r\n"),
    ],
)
def test_statements_are_added_and_removed(edited, before, ahead, behind, removed):
    assert edited(before, ast.Delete, lambda s: insert_before(s, Code("new()"))) == ahead
    assert edited(before, ast.Delete, lambda s: insert_after(s, Code("new()"))) == behind
    assert edited(before, ast.Delete, remove_statement) == removed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x += 1  # n\n", "with m():\n    x += 1  # n\n"),
        ("a(); x += 1; y()  # n", "a()\nwith m():\n    x += 1\ny()  # n"),
        ("if c: a(); x += 1; y()\n", "if c:\n    a()\n    with m():\n        x += 1\n    y()\n"),
        ("if c: x += 1\n", "if c:\n    with m():\n        x += 1\n"),
        (
            "if c:\n\tx += f(\n\t\t1)\n",
            "if c:\n\twith m():\n\t\tx += f(\n\t\t\t1)\n",
        ),
        (
            "if c:\n  x += '''a\n  b'''\n",
            "if c:\n  with m():\n    x += '''a\n  b'''\n",
        ),
    ],
)
def test_put_under_indents_code_but_not_strings(edited, before, after):
    assert edited(before, ast.AugAssign, lambda write: put_under([write], "m()")) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a", "None, a, None"),
        ("a, b", "None, a, b, None"),
        ("(a), (b)", "None, (a), (b), None"),
        ("(a, b,)", "(None, a, b, None,)"),
        ("a if b else c", "None, a if b else c, None"),
    ],
)
def test_returned_tuple_grows(edited, before, after):
    found = edited(
        f"return {before}", ast.Return, lambda r: extend_tuple(r.value, before=1, after=1)
    )
    assert found == f"return {after}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("self", "ctx, k=0"),
        ("self, a=(1)", "ctx, a=(1), k=0"),
        ("self, *a, **b", "ctx, *a, k=0, **b"),
        ("self,\n      a: int,  # n\n", "ctx,\n      a: int,\n      k=0,  # n\n"),
    ],
)
def test_header_changes(edited, before, after):
    def make(function):
        return change_function(function, decorator="d", first="ctx", trailing={"k": "0"})

    assert edited(f"def f({before}): 1", ast.FunctionDef, make) == f"@d\ndef f({after}): 1"


HELPER = Definition("_h", 'def _h():\n    """Doc."""\n    return torch.e', ["torch"])


def test_definition_is_added_once_in_the_style_of_the_file(edited):
    def make(call):
        return change_call(call, callee=HELPER)

    found = edited("import torch as th\n\n# About g.\ndef g():\n  f()\n", ast.Call, make)
    assert found == (
        'import torch as th\n\n\ndef _h():\n  """Doc."""\n  return th.e\n\n\n'
        "# About g.\ndef g():\n  _h()\n"
    )
    assert edited(found, ast.Call, make) == found


def test_definition_does_not_replace_the_users_name(edited):
    found = edited("def _h(): pass\nf()", ast.Call, lambda call: change_call(call, callee=HELPER))
    added, own, call = ast.parse(found).body[-3:]
    assert own.name == "_h" != added.name == call.value.func.id


def test_symbol_gets_an_import_if_it_has_none(edited):
    found = edited(
        "f()\n", ast.Call, lambda call: change_call(call, callee=Symbol("torch.fft.fft"))
    )
    assert found == "import torch\ntorch.fft.fft()\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def de(self, a, b): pass", "def g(self, b, new): pass"),
        ("def de(self, a,  # why\n  b): pass", "# why\ndef g(self,\n  b,\n  new): pass"),
        (
            "def de(self, a, b: int = (1), *c): pass",
            "def g(self, b: int = (1), new=None, *c): pass",
        ),
        ("def de(\n  self,\n  a,\n  b,\n): pass", "def g(\n  self,\n  b,\n  new,\n): pass"),
    ],
)
def test_new_header_keeps_the_layout_of_the_parameters_that_stay(edited, before, after):
    renamed = edited(before, ast.FunctionDef, lambda function: rename_function(function, "g"))

    def change(function):
        return set_parameters(function, [*function.args.args[::2], "new"])

    assert edited(renamed, ast.FunctionDef, change) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("é = old(1,\n        2)\n", "é = longer(1,\n           2)\n"),
        ("far_longer(1,\r\n           2)\r\n", "longer(1,\r\n       2)\r\n"),
        ("old(1, [2,\n        3],\n    4)\n", "longer(1, [2,\n           3],\n       4)\n"),
        ("old(1,\n    [\n        2,\n    ])\n", "longer(1,\n       [\n           2,\n       ])\n"),
        ("old(\n    1,\n    2)\n", "longer(\n    1,\n    2)\n"),
        ("old(1,\n  2)\n", "longer(1,\n  2)\n"),
        ("old('''a\n    b''',\n    2)\n", "longer('''a\n    b''',\n       2)\n"),
    ],
)
def test_a_line_under_a_bracket_moves_with_it(edited, before, after):
    assert edited(before, ast.Call, lambda call: replace(call.func, "longer")) == after
    assert edited(before, ast.Call, lambda call: change_call(call, callee="longer")) == after
