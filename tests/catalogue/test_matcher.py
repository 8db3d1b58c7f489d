"""One data file teaches autofix an invented library, and every way of writing a use is mended."""

import subprocess
import sys

import pytest

from autofix import AutofixError, Settings, plan
from autofix.libraries.restored_files import definition_in

HEAD = """
[library]
name = "shapes"
releases = "1.0..1.3 2.0"

[library.classes]
"shapes.Grid" = "shapes.load shapes.Grid.{flip,twin} shapes.pair[1] shapes.Book[str]"
"shapes.Book" = "shapes.Book[] shapes.Book.__getattr__"
"""
CHANGES = """
[[change]]
call = "shapes.{Box,scale}(size, colour=, loud=, depth=)"
broke_in = "2.0"
rename = { colour = "color" }
drop = ["loud"]

[[change]]
call = "shapes.Box.from_file"
broke_in = "2.0"
rename = { colour = "color" }

[[change]]
call = "shapes.blur(image, radius=, edge=)"
broke_in = "1.2"
keyword_from = "radius"
values.edge = { mirror = '"reflect"' }

[[change]]
call = "shapes.pad(image, mode=)"
broke_in = "1.3"
silent = true
old_default = { mode = '"zeros"' }

[[change]]
call = "shapes.solve(b, a, upper=True, *, out=)"
broke_in = "2.0"
rewrite = 'shapes.linear.solve($a, $b, side="U" if $upper else "L", out=$out)'

[[change]]
call = "shapes.labels(image)"
broke_in = "2.0"
silent = true
rewrite = "list($call)"

[[change]]
call = "shapes.layer(width, *, scale=, **rest)"
broke_in = "2.0"
drop = { scale = "None" }
advice = "Scale the input."

[[change]]
method = "shapes.Grid.append(self, row, fast=)"
broke_in = "2.0"
given = ["row"]
rewrite = "shapes.concat([$self, $row], fast=$fast)"

[[change]]
attribute = "shapes.Grid.A"
broke_in = "2.0"
value = "$self.dense()"
common = true

[[change]]
attribute = "shapes.Grid.itercells"
broke_in = "2.0"
to = "cells"
unique = true

[[change]]
name = "shapes.{misc.{area, volume},size}"
broke_in = "1.1"
to = "shapes.measure."

[[change]]
name = "shapes.{Ring,Disc}"
broke_in = "1.1"
to = "shapes.{Annulus,Circle}"

[[change]]
method = "shapes.Grid.halve(x|self)"
broke_in = "1.1"
restore = "numbers._half"

[[change]]
name = "shapes.half"
broke_in = "1.1"
restore = "numbers._half"
"""
RESTORED = '''import math
import operator
import os


def _two():
    """Two."""
    return getattr(math, "sq" + "rt")(4)


def _half(x):
    """Half of a number."""
    return operator.truediv(x, _two())
'''
IMPORTS = "import functools\nimport shapes\n"


@pytest.fixture
def mend(tmp_path):
    def mend(code, other="", changes=CHANGES, **settings):
        for folder in ("project", "restored"):
            (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / "shapes.toml").write_text(HEAD + changes)
        (tmp_path / "restored" / "numbers.py").write_text(RESTORED)
        files = {"main.py": f"{IMPORTS}{code}\n", "other.py": f"import shapes\n{other}\n"}
        for name, text in files.items():
            (tmp_path / "project" / name).write_text(text)
        chosen = Settings(codemods=[tmp_path / "shapes.toml"], jobs=1, **settings)
        result = plan([tmp_path / "project"], chosen)
        assert not result.skipped
        files |= {each.absolute_path.name: each.after.decode() for each in result.changes}
        return result, files["main.py"].removeprefix(IMPORTS).removesuffix("\n")

    return mend


PASSING = "class Own(shapes.Box):\n  def __init__(s, *a, **k):\n    super().__init__(*a, **k)\n"
FORWARDING = "class Own(shapes.Box):\n  def __init__(self, n, **kw):\n    super().__init__(n, **kw)"


@pytest.mark.parametrize(
    ("code", "other"),
    [
        ("shapes.Box(1, colour=2)", ""),
        ("from shapes import Box as B\nB(1, colour=2)", ""),
        ("make = shapes.Box\nmake(1, colour=2)", ""),
        ("from other import B\nB(1, colour=2)", "from shapes import Box as B"),
        ("(shapes.Box if input() else shapes.scale)(1, colour=2)", ""),
        ('getattr(shapes, "Box")(1, colour=2)', ""),
        ('kinds = {"a": shapes.Box}\nkinds["a"](1, colour=2)', ""),
        ("functools.partial(shapes.Box, colour=2)", ""),
        ("make = functools.partial(shapes.Box, 1)\nmake(colour=2)", ""),
        ("def build(kind=shapes.Box):\n  return kind(1, colour=2)\nbuild()", ""),
        ('options = {"colour": 2}\nshapes.Box(1, **options)', ""),
        ("shapes.Box(1, **dict(colour=2))", ""),
        ("class Own(shapes.Box):\n  def __init__(self):\n    super().__init__(1, colour=2)", ""),
        ("class O(shapes.Box):\n  def __init__(s):\n    shapes.Box.__init__(s, 1, colour=2)", ""),
        ("from other import Own\nOwn(1, colour=2)", "class Own(shapes.Box): pass"),
        ("from other import Own\nOwn(1, colour=2)", FORWARDING),
        ("def make(**rest):\n  return shapes.Box(1, **rest)\nmake(colour=2)", ""),
        (
            "class A:\n  def __init__(self):\n    self.kind = shapes.Box\n"
            "  def run(self):\n    return self.kind(1, colour=2)",
            "",
        ),
    ],
)
def test_keyword_is_renamed_however_the_call_is_written(code, other, mend):
    result, mended = mend(code, other)
    assert mended == code.replace("colour", "color")
    assert not result.left


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("shapes.Box(1, 2, True, 3)", "shapes.Box(1, 2, depth=3)"),
        ("shapes.Box(1, loud=True, colour=2)", "shapes.Box(1, color=2)"),
        ('shapes.Box(1, **{"depth": 1, "loud": 0})', 'shapes.Box(1, **{"depth": 1})'),
        ('shapes.blur(x, 2, "mirror")', 'shapes.blur(x, radius=2, edge="reflect")'),
        ('e = "mirror"\nprint(e)\nshapes.blur(x, edge=e)', None),
        ("shapes.blur(x, edge='mirror')", "shapes.blur(x, edge='reflect')"),
        (f"{PASSING}Own(1, 2, True)", f"{PASSING}Own(1, 2)"),
        ("k = shapes.Box\nk.from_file(f, colour=2)", "k = shapes.Box\nk.from_file(f, color=2)"),
        ("shapes.layer(4, scale=None, bias=1)", "shapes.layer(4, bias=1)"),
        ("shapes.solve(b, a)", 'import shapes.linear\nshapes.linear.solve(a, b, side="U")'),
        (
            "import shapes.linear\nshapes.solve(b, a, u, out=o)",
            'import shapes.linear\nshapes.linear.solve(a, b, side="U" if u else "L", out=o)',
        ),
        (
            "g = shapes.load()\nfor r in g:\n  g = g.flip().append(r)",
            "g = shapes.load()\nfor r in g:\n  g = shapes.concat([g.flip(), r])",
        ),
        ("a, b = shapes.pair()\nb.twin.A", "a, b = shapes.pair()\nb.twin.dense()"),
        ('shapes.Book().part[:2]["a"].A', 'shapes.Book().part[:2]["a"].dense()'),
        ("with shapes.Grid() as g:\n  g.A", "with shapes.Grid() as g:\n  g.dense()"),
        ("def f(g):\n  return g.itercells()", "def f(g):\n  return g.cells()"),
        ("shapes.Disc, shapes.Ring", "shapes.Circle, shapes.Annulus"),
        ("from shapes.misc import area\narea", "from shapes.measure import area\narea"),
        ('getattr(shapes.misc, "area")(1)', "import shapes.measure\nshapes.measure.area(1)"),
    ],
)
def test_operation_gives_its_edit(code, expected, mend):
    result, mended = mend(code)
    assert mended == (expected or code.replace("edge=e", 'edge="reflect"'))
    assert not result.left


@pytest.mark.parametrize(
    "code",
    [
        "shapes.Box(1, color=2)",
        "@dataclass\nclass Own(shapes.Box):\n  colour: int\nOwn(1, colour=2)",
        "def Box(colour): pass\nBox(colour=2)",
        "class O(shapes.Box):\n  def __init__(s, colour, **k):\n    super().__init__(1, **k)\n"
        "O(colour=2)",
        'def f(**k):\n  k.pop("colour")\n  return shapes.Box(1, **k)\nf(colour=2)',
        "if shapes.__version__ < '2':\n  shapes.Box(1, colour=2)",
        'shapes.pad(x, "edge")',
        'shapes.pad(x, **{"mode": 1})',
        "def pad(*a, **k):\n  return shapes.pad(*a, mode=1, **k)\npad(x)",
        "def tinted(f):\n  return lambda colour: f()\n"
        "@tinted\ndef f(**k):\n  return shapes.Box(1, **k)\nf(colour=2)",
        "list(shapes.labels(x))",
        "rows = []\nrows.append(1)",
        "def f(g):\n  g.append(1)\n  return g.A",
        "a, b = shapes.pair()\na.A",
        "shapes.Book()[0].A",
        "class Own(shapes.Grid):\n  def append(self, row): pass\nOwn().append(1)",
        'g = shapes.load()\nif hasattr(g, "A"):\n  g.A',
        "class Own:\n  def itercells(self): pass\nOwn().itercells()",
    ],
)
def test_look_alike_gets_no_finding(code, mend):
    assert not mend(code)[0].findings


@pytest.mark.parametrize(
    ("code", "severity", "safety"),
    [
        ("shapes.Box(1, loud=input())", "error", "unsafe"),
        ("shapes.Box(1, colour=2, **{'color': 3})", "error", None),
        ("(shapes.Box if input() else dict)(1, colour=2)", "warning", "unsafe"),
        ('o = {"colour": 2}\nshapes.Box(1, **o)\nprint(o["colour"])', "error", None),
        ("shapes.layer(4, scale=0.5)", "error", None),
        ("def f(s):\n  shapes.layer(4, scale=s)", "error", "unsafe"),
        ("shapes.solve(input(), input())", "error", "unsafe"),
        ("def f(**k):\n  k.pop(KEY)\n  shapes.Box(1, **k)\nf(colour=2)", "warning", "unsafe"),
        (
            "class A:\n  def f(self, **k): shapes.Box(1, **k)\n  def g(self): self.f(colour=2)\n"
            "class B(A):\n  def f(self, colour): pass",
            "warning",
            "unsafe",
        ),
        ("shapes.solve(*both)", "error", None),
        ("functools.partial(shapes.solve, b)", "error", None),
        ("shapes.pad(x)", "warning", "unsafe"),
        (
            "class O(shapes.Box):\n  def __new__(c, n, colour): pass\nO(1, colour=2)",
            "warning",
            "unsafe",
        ),
        ("shapes.labels(x)", "warning", "unsafe"),
        ("def f(g=None):\n  (g or shapes.load()).A", "warning", "unsafe"),
    ],
)
def test_doubt_leaves_the_code_as_it_is(code, severity, safety, mend):
    result, mended = mend(code)
    assert mended == code
    assert [(f.severity, f.fix and f.fix.safety) for f in result.findings] == [(severity, safety)]


def test_common_member_is_sought_only_where_the_library_is_imported(mend, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "far.py").write_text("from main import g\ng.A\n")
    result, _ = mend("g = shapes.load()\ng.A")
    assert [finding.location.line for finding in result.findings] == [4]


def test_silent_changes_are_mended_once(mend):
    result, mended = mend("shapes.labels(shapes.pad(x))", unsafe_fixes=True)
    assert mended == 'list(shapes.labels(shapes.pad(x, mode="zeros")))'
    assert not result.left


def test_library_is_a_target_and_a_group(mend):
    code = "shapes.Box(1, colour=2)"
    assert not mend(code, target=["shapes<2"])[0].findings
    assert not mend(code, ignore=["shapes"])[0].findings


def test_restored_definition_takes_a_methods_object(mend):
    assert mend("shapes.load().halve()")[1].endswith("\n_half(shapes.load())")


def test_restored_definition_comes_with_what_it_needs(mend):
    _, mended = mend("print(shapes.half(3))")
    assert "import os" not in mended
    ran = subprocess.run(
        [sys.executable, "-c", mended.replace("import shapes", "import math")],
        capture_output=True,
        text=True,
    )
    assert ran.stdout == "1.5\n", ran.stderr


@pytest.mark.parametrize(
    "code",
    [
        "def _half(x):\n  return shapes.half(x)\nprint(_half(3))",
        "import operator as x\nprint(shapes.half(3))",
        "_two = 7\nprint(shapes.half(3) + _two - 7)",
    ],
)
def test_restored_definition_gives_way_to_the_files_own_names(code, mend):
    _, mended = mend(code)
    mended = IMPORTS.replace("import shapes", "") + mended.replace("import shapes", "")
    ran = subprocess.run([sys.executable, "-c", mended], capture_output=True, text=True)
    assert ran.stdout == "1.5\n", ran.stderr


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ('name = "a.b"\nbroke_in = "1.1"\nadvise = "x"', "change 1: .* did you mean 'advice'"),
        ('name = "a.b"\nto = "a.c"', "broke_in is missing"),
        ('name = "a.b"\nto = "a.c"\nbroke_in = 1.1', "broke_in must be a string"),
        ('name = "a.b"\nto = "a.c"\nbroke_in = "1"', "not a minor release"),
        ('name = "a.b"\nto = "a.c"\nbroke_in = "3.0"', "later than all"),
        ('name = "a.b"\nbroke_in = "1.1"', "it needs one of to"),
        ('name = "a.{b,c,d}"\nto = "a.{e,f}"\nbroke_in = "1.1"', "lists 2 names in place of 3"),
        ('call = "a.b(x)"\nbroke_in = "1.1"\nrewrite = "a.c($y)"', "no parameter 'y'"),
        ('call = "a.b(x)"\nbroke_in = "1.1"\nrewrite = "a.c($x"', "not a Python expression"),
        ('call = "a.b(x)"\nbroke_in = "1.1"\nhook = "none.f"', "the hook 'none.f' does not load"),
        ('name = "a.b"\n[rules.x]', r"\[rules\] must come before"),
        ('name = "a.b"\nto = "a.c"\nbroke_in = ""', "not a minor release"),
        ('name = "a.{b,c"\nto = "a.d."\nbroke_in = "1.1"', "braces of name"),
        ('call = "b"\nto = "a.c"\nbroke_in = "1.1"', "'b' is not a full name"),
        ('call = "a.b"\nto = "new-b"\nbroke_in = "1.1"', "to must be a name"),
        ('call = "a.b(x: int)"\nto = "a.c"\nbroke_in = "1.1"', "'x:' is not the name of"),
        ('call = "a.b(x)"\ndrop = ["y"]\nbroke_in = "1.1"', "no parameter 'y'"),
        ('method = "a.B.c(x)"\nto = "d"\nbroke_in = "1.1"', "starts with self"),
        ('call = "a.b"\nold_default.x = "wrap"\nbroke_in = "1.1"', "needs quotes"),
        ('call = "a.b"\nvalues.x.old = 1\nbroke_in = "1.1"', "strings of code"),
        ('name = "a.b"\nvalue = "$self.c"\nbroke_in = "1.1"', "no parameter 'self'"),
        ("name = ", "shapes.toml: .*line 10"),
    ],
)
def test_faulty_file_is_refused_with_its_cause(change, complaint, mend):
    with pytest.raises(AutofixError, match=complaint):
        mend("", changes=f"[[change]]\n{change}\n")


@pytest.mark.parametrize(
    ("library", "complaint"),
    [
        ('name = "py-shapes"\nreleases = "2.0"', "list those in imports"),
        ('name = "shapes"\nreleases = ""', "releases lists none"),
        ('name = "shapes"\nreleases = "2.0@soon"', "not a date"),
        ('name = "shapes"\nreleases = "2.0"\n[change]', "double brackets"),
    ],
)
def test_faulty_library_is_refused_with_its_cause(library, complaint, tmp_path):
    (file := tmp_path / "shapes.toml").write_text(f"[library]\n{library}\n")
    with pytest.raises(AutofixError, match=complaint):
        plan([tmp_path], Settings(codemods=[file]))


def test_files_own_variable_is_not_taken_for_a_restored_one(tmp_path):
    code = "import torch\n_Eig = 1\nprint(list(map(torch.eig, [])), _Eig)\n"
    (tmp_path / "a.py").write_text(code)
    [finding] = plan([tmp_path], Settings(select=["torch"])).findings
    lines = [line for edit in finding.fix.edits for line in edit.new]
    assert any(line.startswith("_Eig_ = ") for line in lines), lines


def test_restored_file_has_only_plain_imports(tmp_path):
    (file := tmp_path / "old.py").write_text("from math import pi\ndef area(r): return pi * r\n")
    with pytest.raises(ValueError, match=r"line 1 of old\.py is not a plain import"):
        definition_in(file, "area")


def test_plug_in_adds_a_library_with_a_hook(box):
    site = box.folder.parent / "site"
    (site / "toy-1.dist-info" / "entry_points.txt").write_text("[autofix.codemods]\ns = plugged\n")
    (site / "plugged").mkdir()
    (site / "plugged" / "__init__.py").touch()
    (site / "plugged" / "ruff.toml").write_text("line-length = 100\n")
    (site / "plugged" / "_hooks.py").write_text(
        "def spare(finding, use, facts):\n    return None if use.keyword('depth') else finding\n"
    )
    change = CHANGES.split("\n\n")[0] + '\nhook = "_hooks.spare"\n'
    (site / "plugged" / "shapes.toml").write_text(HEAD + change)
    code = "import shapes\nshapes.Box(1, colour=2)\nshapes.Box(1, colour=2, depth=1)\n"
    (box.folder / "a.py").write_text(code)
    found = plan([box.folder], Settings(target=["shapes>=2"])).findings
    assert [(f.rule, f.group, f.location.line) for f in found] == [("shapes-change", "shapes", 2)]


def test_explain_lists_the_changes_and_their_sources(box):
    box.write({"shapes.toml": HEAD + CHANGES.split("\n\n")[0] + '\nsource = "the 2.0 notes"\n'})
    shown = box.autofix("explain", "shapes-change", "--codemod", "shapes.toml", status=0).stdout
    assert "shapes 2.0: shapes.{Box,scale} (colour, loud)" in shown
    assert shown.endswith("Source:\n    the 2.0 notes\n")
