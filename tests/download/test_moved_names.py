"""With --download, a name that moved is imported from its new place, and a namesake is not."""

import pytest

PLAIN = "def twice(x):\n    return x * 2\n"


def test_a_function_with_the_same_code_is_imported(bench):
    main = """
        import gadgets
        from gadgets.tools import clamp as limit

        print(limit(3), gadgets.clamp(-1))
    """
    bench.library().write({"main.py": main}).mend()
    assert "from gadgets.limits import clamp as limit" in bench.box.read("main.py")
    assert not (bench.box.folder / "vendored").exists()


def test_the_shortest_public_path_is_taken(bench):
    new = {"gadgets/maths/__init__.py": "from ._core import *", "gadgets/maths/_core.py": PLAIN}
    bench.library({"gadgets/old.py": PLAIN}, new)
    bench.write({"main.py": "from gadgets.old import twice\nprint(twice(2))\n"}).mend()
    assert bench.box.read("main.py").startswith("from gadgets.maths import twice\n")


def test_an_old_re_export_proves_a_move_though_the_code_has_changed(bench):
    old = {"gadgets/old.py": "from .core import twice", "gadgets/core.py": PLAIN}
    bench.library(old, {"gadgets/core.py": "def twice(x):\n    return x + x\n"})
    bench.write({"main.py": "from gadgets.old import twice\nprint(twice(2))\n"}).mend()
    assert bench.box.read("main.py").startswith("from gadgets.core import twice\n")


def test_namesakes_are_not_taken_for_the_old_things(bench):
    helped = "STEP = {}\n\n\ndef advance(x):\n    return x + STEP\n\n\n"
    new = {"gadgets/other.py": helped.format(2) + PLAIN.replace("2", "3")}
    main = "from gadgets.old import advance, twice\nprint(twice(2), advance(1))\n"
    bench.library({"gadgets/old.py": helped.format(1) + PLAIN}, new).write({"main.py": main}).mend()
    assert bench.box.read("main.py").startswith("from vendored.gadgets_old import advance, twice\n")


def test_a_module_that_moved(bench):
    files = {
        "a.py": "from gadgets import old\nprint(old.twice(1))\n",
        "b.py": "import gadgets.old\nprint(gadgets.old.twice(2), gadgets.area(1, 2))\n",
        "c.py": "import gadgets.old as o\nprint(o.twice(3))\n",
        "d.py": "from gadgets.old import *\nprint(twice(4))\n",
    }
    bench.library({"gadgets/old.py": PLAIN}, {"gadgets/maths.py": PLAIN}).write(files).mend(*files)
    assert all("gadgets.maths" in bench.box.read(name) for name in files)
    assert not (bench.box.folder / "vendored").exists()


def test_what_the_library_only_passed_on_comes_from_its_owner(bench):
    bench.library({"gadgets/old.py": "from functools import reduce"})
    bench.write({"main.py": "from gadgets.old import reduce\nprint(reduce(max, [1, 2]))\n"}).mend()
    assert bench.box.read("main.py").startswith("from functools import reduce\n")


def test_an_idle_import_is_dropped_and_a_fallback_is_left(bench):
    tried = "try:\n    from gadgets import clamp\nexcept ImportError:\n    clamp = None\nprint(1)\n"
    bench.library().write({"main.py": "from gadgets import halve\n" + tried}).mend()
    assert bench.box.read("main.py") == tried


CATCHES = """
    import gadgets.engine
    from gadgets.errors import Jammed

    try:
        gadgets.engine.start()
    except Jammed:
        print("caught")
"""
RAISES = "def start():\n    raise {}()\n"
JAMMED = {
    "gadgets/errors.py": "class Jammed(Exception):\n    pass\n",
    "gadgets/engine.py": "from .errors import Jammed\n" + RAISES.format("Jammed"),
}


def test_an_exception_that_only_got_a_docstring_is_imported(bench):
    new = {"gadgets/engine.py": 'class Jammed(Exception):\n    "Why."\n' + RAISES.format("Jammed")}
    bench.library(JAMMED, new).write({"main.py": CATCHES}).mend()
    assert "from gadgets.engine import Jammed" in bench.box.read("main.py")


def test_an_exception_that_the_library_raises_is_not_copied(bench):
    new = {"gadgets/engine.py": "class Jammed(OSError):\n    code = 1\n" + RAISES.format("Jammed")}
    bench.library(JAMMED, new).write({"main.py": CATCHES})
    assert [each["fix"]["safety"] for each in bench.findings()] == ["unsafe"]
    bench.autofix("fix", "--in-place", "--unsafe-fixes")
    assert bench.prints(bench.new, "main.py") == "caught\n"


def test_a_copy_of_an_exception_that_another_has_replaced_is_unsafe(bench):
    bench.library(JAMMED, {"gadgets/engine.py": RAISES.format("OSError")})
    findings = bench.write({"main.py": CATCHES}).findings()
    assert [each["fix"]["safety"] for each in findings] == ["unsafe"]


def moving(definition, answer, changed=None):
    """`THING` moves to another module, and the function `ask` goes on using it."""
    ask = f"from .{{}} import THING\ndef ask(value):\n    return {answer}\n"
    old = {"gadgets/old.py": definition, "gadgets/engine.py": ask.format("old")}
    return old, {"gadgets/new.py": changed or definition, "gadgets/engine.py": ask.format("new")}


ASKS = "from gadgets.engine import ask\nfrom gadgets.old import THING\n"
ENUM = "import enum\nclass THING(enum.Enum):\n    A = 1\n"


@pytest.mark.parametrize(
    ("library", "code", "safety"),
    [
        (moving("THING = object()", "value is THING"), "print(ask(THING))", "safe"),
        (moving("THING = {}", "THING.get(value)"), "THING[1] = 2\nprint(ask(1))", "safe"),
        (moving(ENUM, "value is THING.A", ENUM + "    B = 2"), "print(ask(THING.A))", "unsafe"),
        (
            moving("class THING: pass", "THING()", "class THING: size = 1"),
            "print(isinstance(ask(1), THING))",
            "unsafe",
        ),
    ],
    ids=["sentinel", "table", "enumeration", "tested class"],
)
def test_what_the_code_shares_with_the_library_is_not_copied(bench, library, code, safety):
    bench.library(*library).write({"main.py": f"{ASKS}{code}\n"})
    assert [each["fix"]["safety"] for each in bench.findings()] == [safety]
    bench.autofix("fix", "--in-place", "--unsafe-fixes")
    assert bench.prints(bench.new, "main.py") in ("True\n", "2\n")


def test_a_table_that_the_code_only_reads_keeps_its_old_entries(bench):
    bench.library(*moving("THING = {1: 2}", "len(THING)", "THING = {1: 3}"))
    bench.write({"main.py": ASKS + "print(THING[1], ask(0))\n"}).mend()
