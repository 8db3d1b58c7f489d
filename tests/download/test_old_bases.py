"""With --download, a base class is copied if a subclass relies on what it has lost."""

import pytest

from invented import Release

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


SLOW = """
    class PreTrainedTokenizer:
        def tokenize(self, text):
            return self._tokenize(text)


    class GPT2Tokenizer(PreTrainedTokenizer):
        def _tokenize(self, text):
            return text.split()


    class RobertaTokenizer(GPT2Tokenizer):
        pass
"""
FAST = """
    class PreTrainedTokenizer:
        def tokenize(self, text):
            return self._tokenize(text)


    class GPT2Tokenizer:
        def tokenize(self, text):
            return text.split()


    class RobertaTokenizer(GPT2Tokenizer):
        pass
"""
SHOUTING = """
    from transformers import RobertaTokenizer


    class Shouting(RobertaTokenizer):
        def _tokenize(self, text):
            return super()._tokenize(text.upper())


    print(Shouting().tokenize("a b"))
"""


def test_a_slow_tokenizer_is_copied_down_to_the_common_base(bench):
    file = "transformers/__init__.py"
    old = Release("transformers", "4.12.0", {file: SLOW})
    bench.releases(old, Release("transformers", "5.0.0", {file: FAST}))
    bench.write({"main.py": SHOUTING, "requirements.txt": "transformers==4.12.0"}).mend()
    copy = bench.box.read("vendored/transformers_init.py")
    assert "class GPT2Tokenizer" in copy and "class PreTrainedTokenizer" not in copy
