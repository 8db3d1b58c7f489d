"""With --download, a base class is copied if a subclass relies on what it has lost."""

import pytest

BASE = """
    class Root:
        def __init__(self):
            self.seen = 0


    class Loop(Root):
        def run(self, x):
            self.before(x)
            return x

        def before(self, x):
            pass

        def _scaled(self, x):
            return 2 * x
"""
TODAY = """
    class Root:
        pass


    class Loop(Root):
        def run(self, x):
            return x
"""
MAIN = "from gadgets.loops import Loop\n\n\nclass Mine(Loop):\n{}\n\nprint(Mine().run(3))\n"
HOOK = "    def before(self, x):\n        print('before', x)\n"
RELIANCES = {
    "a hook": HOOK,
    "a method": "    def run(self, x):\n        return self._scaled(x)\n",
    "an attribute": "    def run(self, x):\n        self.seen += x\n        return x\n",
}


@pytest.mark.parametrize("body", RELIANCES.values(), ids=RELIANCES)
def test_the_old_base_is_copied(bench, body):
    bench.library({"gadgets/loops.py": BASE}, {"gadgets/loops.py": TODAY})
    bench.write({"main.py": MAIN.format(body)}).mend()
    assert bench.box.read("main.py").startswith("from vendored.gadgets_loops import Loop\n")


def test_a_subclass_that_needs_nothing_lost_is_left(bench):
    body = "    def run(self, x):\n        self.seen = x\n        return self.seen\n\n" + HOOK
    bench.library({"gadgets/loops.py": BASE}, {"gadgets/loops.py": TODAY})
    assert bench.write({"main.py": MAIN.format(body)}).findings() == []


def test_the_copy_is_unsafe_where_the_library_tests_for_its_class(bench):
    tested = TODAY + "\n\n    def start(loop):\n        assert isinstance(loop, Loop)\n"
    bench.library({"gadgets/loops.py": BASE}, {"gadgets/loops.py": tested})
    bench.write({"main.py": MAIN.format(HOOK)}).refusal()
    assert [each["fix"]["safety"] for each in bench.findings()] == ["unsafe"]


def test_a_deleted_class_brings_the_old_base_that_it_relies_on(bench):
    gone = BASE + "\n\n    class Fast(Loop):\n        def run(self, x):\n"
    gone += "            return self._scaled(x)\n"
    bench.library({"gadgets/loops.py": gone}, {"gadgets/loops.py": TODAY})
    bench.write({"main.py": "from gadgets.loops import Fast\nprint(Fast().run(3))\n"}).mend()
