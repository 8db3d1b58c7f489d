"""With --download, what is gone is copied with what it needs, and gives the old results."""

from pathlib import Path

import pytest

from autofix import Settings
from autofix.engine.observing import ObservingPlanner
from autofix.failures import Failure, TracebackFrame
from autofix.source.discovery import discover

USE = "from gadgets.old import f\nprint(f(6))\n"
FLAGS = "def is_fast_available():\n    return False\n"
WARNS = """
    def deprecated(why):
        raise RuntimeError("gone for good")
"""
COPIED = {
    "relative imports and a clash of names": {
        "gadgets/old.py": """
            from . import parts
            from .parts import helper as other


            def helper(x):
                return other(x) + parts.helper(x) + parts.SIZE


            def f(x):
                from .tools import halve

                return halve(helper(x))
        """,
        "gadgets/parts.py": "SIZE = 3\n\n\ndef helper(x):\n    return x * SIZE\n",
    },
    "an import under a test of what is installed": {
        "gadgets/flags.py": FLAGS,
        "gadgets/old.py": """
            from .flags import is_fast_available

            if is_fast_available():
                import fastlib as fast
                import unrelated


            def f(x):
                return fast.run(x) if is_fast_available() else x
        """,
    },
    "a fallback for compiled code": {
        "gadgets/_speedups.cpython-27mu.so": "",
        "gadgets/old.py": """
            try:
                from ._speedups import square
            except ImportError:
                def square(x):
                    return x * x

            f = square
        """,
    },
    "imported submodules and stars": {
        "gadgets/parts.py": "__all__ = ['ONE']\nONE = 1\n",
        "gadgets/old.py": """
            import xml.dom
            import xml.sax.saxutils
            from math import *

            import gadgets.tools
            from .parts import *


            def f(x):
                half = floor(gadgets.tools.halve(x))
                return xml.sax.saxutils.escape("<"), half, ONE, gadgets.clamp(x)
        """,
    },
    "a table that is filled on import, and a counter": {
        "gadgets/old.py": """
            STEPS = {}
            STEPS["same"] = abs
            calls = 0


            def register(step):
                STEPS[step.__name__] = step
                return step


            @register
            def double(x):
                return 2 * x


            def f(x):
                global calls
                calls += 1
                return calls, [step(x) for step in STEPS.values()]
        """,
    },
    "a call that today's function refuses": {
        "gadgets/old.py": "from . import area\ndef f(x):\n    return area(x, 0.3, rounded=True)\n"
    },
    "old code that other rules mend": {
        "gadgets/old.py": """
            import collections.abc
            from gadgets.shapes import scale


            def f(x):
                if not x:
                    return collections.Sized, collections.Sized
                return scale(x, 5)
        """,
    },
}


@pytest.mark.parametrize("old", COPIED.values(), ids=COPIED)
def test_a_copy_gives_the_old_results(bench, old):
    bench.library(old).write({"main.py": USE}).mend()
    assert not any("unrelated" in bench.box.read(f"vendored/{name}") for name in bench.copies)


def test_a_copy_has_its_origin_its_licence_and_only_what_it_needs(bench):
    old = """
        # Copyright the Gadget Makers
        import json
        import os

        from .big import Big
        from .shapes import area
        from .warn import deprecated


        def unused():
            return json.dumps(1)


        # Why it is done so.
        @deprecated(
            "it will go"
        )
        def f(x: int, big: Big = None):
            return area(x,   2), os.sep  # as written
    """
    quiet = "def deprecated(why):\n    return lambda function: function\n"
    files = {"gadgets/old.py": old, "gadgets/warn.py": quiet, "gadgets/big.py": "class Big: pass"}
    bench.library(files, {"gadgets/warn.py": WARNS}).write({"main.py": USE}).mend()
    assert bench.copies == ["LICENSE-gadgets-1.0.txt", "__init__.py", "gadgets_old.py"]
    assert "keep this notice" in bench.box.read("vendored/LICENSE-gadgets-1.0.txt")
    assert bench.box.read("vendored/gadgets_old.py").splitlines() == [
        "# Copyright the Gadget Makers",
        '"""Copied by autofix from gadgets 1.0, module gadgets.old.',
        "",
        "Only what this project needs is here, and it may have been changed to run today.",
        "Its licence is MIT. See LICENSE-gadgets-1.0.txt.",
        '"""',
        "",
        "import os",
        "",
        "from gadgets import area",
        "",
        "",
        "# Why it is done so.",
        'def f(x: int, big: "Big" = None):',
        "    return area(x,   2), os.sep  # as written",
    ]


def test_python_2_is_translated(bench):
    bench.library({"gadgets/old.py": "def f(x):\n    print 'got', x\n    return 0777\n"})
    bench.write({"main.py": USE}).autofix("fix", "--in-place", status=0)
    assert bench.prints(bench.new, "main.py") == "got 6\n511\n"


def test_a_missing_package_is_imported_only_where_it_is_used(bench):
    old = "import cloud\n\n\ndef f(x):\n    if x < 0:\n        cloud.get(x)\n    return x\n"
    bench.library({"gadgets/old.py": old}).write({"main.py": USE}).autofix("fix", "--in-place")
    assert bench.prints(bench.new, "main.py") == "6\n"


def test_a_variable_that_the_library_still_sets_is_read_there(bench):
    setting = "LEVEL = 1\n\n\ndef set_level(level):\n    global LEVEL\n    LEVEL = level\n"
    old = setting + "\n\ndef f(x):\n    return x * LEVEL\n"
    main = "from gadgets.old import f, set_level\nset_level(3)\nprint(f(2))\n"
    bench.library({"gadgets/old.py": old}, {"gadgets/old.py": setting})
    bench.write({"main.py": main}).mend()


def test_every_way_to_name_what_is_gone(bench):
    old = """
        class Box:
            SIDES = 6

            @staticmethod
            def twice(x):
                return 2 * x

            @classmethod
            def name(cls):
                return cls.__name__
    """
    files = {
        "a.py": "import gadgets\nhalve = 4\nprint(gadgets.halve(halve))\n",
        "b.py": "import gadgets.tools\ngadgets.tools._DIVISOR = 4\nprint(gadgets.tools.halve(2))\n",
        "c.py": "from gadgets import tools\nprint(tools.halve(3), tools.clamp(3))\n",
        "d.py": "from gadgets.tools import *\nprint(halve(4), clamp(4))\n",
        "e.py": "from gadgets import *\nprint(halve(area(2, 3)))\n",
        "f.py": "from gadgets.box import Box\nprint(Box.SIDES, Box.twice(2), Box.name())\n",
    }
    bench.library({"gadgets/box.py": old}, {"gadgets/box.py": "class Box:\n    pass\n"})
    bench.write(files).mend(*files)
    assert bench.box.read("vendored/gadgets_tools.py").count("def halve") == 1


def test_a_method_that_is_gone_becomes_a_function(bench):
    main = "import gadgets\nm = gadgets.Machine(3)\nprint(m.describe(), m.describe(**{}))\n"
    bench.library().write({"main.py": main}).mend()
    assert "print(Machine_describe(m), " in bench.box.read("main.py")


def test_a_setting_that_the_library_would_not_see_is_not_copied(bench):
    old = "N = [1]\ndef f(x):\n    N[0] = x\ndef g():\n    return N[0]\n"
    bench.library({"gadgets/old.py": old}, {"gadgets/old.py": "def g():\n    return 1\n"})
    assert "today's `g` would not see" in bench.write({"main.py": USE}).refusal()


REFUSED = {
    "needs compiled code, `gadgets._core.run`": {
        "gadgets/_core.cpython-311-x86_64-linux-gnu.so": "",
        "gadgets/old.py": "from ._core import run\n\n\ndef f(x):\n    return run(x)\n",
    },
    "too many to review": {"gadgets/old.py": "def f(x):\n" + "    x += 1\n" * 1600},
    "needs `cloud`, which cannot be imported": {
        "gadgets/old.py": "import cloud\n\n\nclass f(cloud.Base):\n    pass\n"
    },
    "would fail on import": {"gadgets/old.py": "import re\n\n\nclass f(re.Nothing):\n    pass\n"},
    "needs `cloud`, which": {
        "gadgets/old.py": "try:\n    import cloud\nexcept ImportError:\n    raise\nf = cloud.f\n"
    },
    "reads files": {"gadgets/old.py": "def f(x):\n    return open(__file__ + '.txt')\n"},
    "fills on import": {
        "gadgets/more.py": "from .old import add\n\n\n@add\ndef g():\n    pass\n",
        "gadgets/old.py": "ALL = []\ndef add(x):\n    ALL.append(x)\ndef f(x):\n    return ALL\n",
    },
}


@pytest.mark.parametrize(("reason", "old"), REFUSED.items(), ids=REFUSED)
def test_what_cannot_be_copied_is_reported_with_the_reason(bench, reason, old):
    assert reason in bench.library(old).write({"main.py": USE}).refusal()


def test_a_copy_that_would_fail_does_not_cost_the_others(bench):
    old = "import re\n\n\nclass Bad(re.Nothing):\n    pass\n\n\ndef f(x):\n    return x\n"
    main = "from gadgets.old import Bad, f\nprint(Bad, f)\n"
    bench.library({"gadgets/old.py": old}).write({"main.py": main}).autofix("fix", "--in-place")
    assert "from vendored.gadgets_old import f" in bench.box.read("main.py")
    assert "Bad" not in bench.box.read("vendored/gadgets_old.py")


def test_a_variable_that_the_project_sets_in_the_library_makes_the_copy_unsafe(bench):
    bench.library({"gadgets/old.py": "N = 1\ndef f(x):\n    return N\n"}, {"gadgets/old.py": ""})
    bench.write({"main.py": "import gadgets.old\ngadgets.old.N = 2\n" + USE}).refusal()
    assert [each["fix"]["safety"] for each in bench.findings()] == ["unsafe"]


CATALOGUE = """
[library]
name = "gadgets"
releases = "1.0 2.0"

[[change]]
name = "gadgets.halve"
broke_in = "2.0"
"""


@pytest.mark.parametrize(
    "keys", ['no_copy = true\nadvice = "Divide."', 'to = "abs"\nassumes = "x"']
)
def test_the_catalogue_has_the_last_word(bench, keys):
    main = "from gadgets import clamp, halve\nprint(clamp(1), halve(1))\n"
    bench.library().write({"main.py": main, "../gadgets.toml": CATALOGUE + keys})
    bench.autofix("fix", "--in-place", "--codemod", "../gadgets.toml")
    assert "from gadgets import halve\nfrom gadgets.limits import clamp" in bench.box.read(
        "main.py"
    )


UNCOPYABLE = '''
    import ast

    from autofix.codemod import Code, Finding, Fix, insert_before, rule


    def explain(failure, facts):
        first = facts.module.tree.body[0]
        edit = insert_before(first, Code("padding = " + repr("-" * 60)))
        yield Finding(first, "the run failed", fix=Fix("it moves the import down", [edit]))


    @rule("closed-site", on=ast.ImportFrom, explain=explain)
    def check(node, facts):
        """`halve` needs a site that has closed."""
        yield Finding(node, "`halve` needs a site that has closed", no_copy=True)
'''


def test_what_may_not_be_copied_stays_so_after_a_run_has_moved_it(bench):
    main = "print(1)\nfrom gadgets.tools import halve\nprint(halve(4))\n"
    bench.library().write({"main.py": main, "rules.py": UNCOPYABLE})
    path = bench.box.folder.resolve() / "main.py"
    settings = Settings(python=str(bench.new.python), download=True, codemods=("rules.py",))
    tree = discover([Path()], ("rules.py",), Path().resolve())
    planner = ObservingPlanner.start(tree, settings, None)
    assert not planner.changes.fixed
    failure = Failure("OSError", "", (TracebackFrame(path, 1, "<module>", in_project=True),))
    (moving,) = planner.explain(failure, path)
    assert [each.rule for each in planner.adopt(moving).changes.fixed] == ["closed-site"]
