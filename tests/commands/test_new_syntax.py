"""Syntax that is newer than the running Python is read and edited, and is not taken for old."""

import json

import pytest

from notebooks import code_of, notebook
from sandbox import program

USE = "oldlib.old(1)"
NEW = [
    f"def f[T: (int, str), *Ts, **P](a: T = {USE}): return {USE}",
    f"class A[\n  T = int,  # é\n](B, key={USE}): x = {USE}\nclass C[É]: y = {USE}",
    f"type X={USE}\ntype Y[T] = list[{USE}]; z = {USE}\ntype = type[0] = {USE}",
    f"try: pass\nexcept* ValueError: {USE}",
    f"def f(*a: *Ts): return b[*a, {USE}], b[*{USE}]",
    f'x = f"é{{d["k"] + {USE}!r:>{{{USE}}}}} {{{{" "b" f\'{{{USE} = }}\', {USE}',
    f'x = f"{{f"{{f"{{{USE}}}"}}"}}{{"\\n".join({USE})}}\\N{{DASH SIGN}}"'.replace("DASH", "PLUS"),
    f'x = f"{{\n  {USE}  # it\'s "so"\n}}"',
    f'x = t"a{{{USE}}}" rt"\\{{b:{{c}}}}", t"", {USE}',
    f"try: pass\nexcept ValueError, TypeError: {USE}",
    f"import socket\ntry: pass\nexcept OSError, socket.timeout:\n    {USE}",
    f"def f[T](a, b):\n    try: pass\n    except a, b: {USE}",
    f"try: pass\nexcept a, b, c: {USE}",
]
PYTHON_2 = ["e", "Argument", "self.error", "(number, message)"]


def mended(text):
    """A field that prints its own code keeps the old label."""
    return text.replace(".old(", ".new(").replace(
        "{oldlib.new(1) = }", "oldlib.old(1) = {oldlib.new(1) !r}"
    )


def test_each_form_gets_the_plain_edit(box):
    files = {f"f{index}.py": program(text) for index, text in enumerate(NEW)}
    box.write(files | {"a.ipynb": notebook("import oldlib", *NEW)})
    box.autofix("fix", "--in-place", status=0)
    for name, text in files.items():
        assert box.read(name) == mended(text), name
    assert code_of(box.read("a.ipynb"))[1:] == [mended(text) for text in NEW]


def test_an_operand_may_have_new_syntax(box):
    box.write({"a.py": program('x = (oldlib.twice(t"{d["k"]}"\n  + y))')})
    box.autofix("fix", "--in-place", status=0)
    assert box.read("a.py") == program('x = (2 * (t"{d["k"]}"\n  + y))')


@pytest.mark.parametrize("name", PYTHON_2)
def test_python_2s_except_is_still_python_2(box, name):
    box.write({"a.py": program("try: pass", f"except IOError, {name}:", "    pass")})
    report = json.loads(box.autofix("check", "--format", "json", status=1).stdout)
    assert [finding["rule"] for finding in report["findings"]] == ["python2-syntax"]


def test_a_real_fault_beside_new_syntax_is_named_with_its_line(box):
    box.write({"a.py": program("type X = int", "x = = 1"), "b.py": program("def f[1 2](): pass")})
    report = json.loads(box.autofix("check", "--format", "json", status=1).stdout)
    assert [file["reason"][:23] for file in report["skipped"]] == [
        "does not parse: line 3:",
        "does not parse: line 2:",
    ]
