"""What `--python` reports, on programs that are also run in the environment."""

from textwrap import dedent

import pytest

from autofix import Settings, plan
from invented import Release, make_venv, new_release

EXTRAS = {
    "gadgets/plugins.py": """
        import abc
        import contextlib
        import enum
        import functools

        def _legacy(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                kwargs.pop("pretrained", None)
                return function(*args, **kwargs)
            return wrapper

        def _logged(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper

        @_legacy
        def build(weights=None): pass

        @_logged
        def load(path): pass

        def install():
            global state
            state = 1

        class Plugin(abc.ABC):
            @abc.abstractmethod
            def name(self): pass

            def on_end(self, result):
                "It is called when the machine stops."

        class Schedule:
            def __init__(self):
                self._begin()

            def _begin(self):
                self.advance()

            def advance(self): return 0

            @classmethod
            def of(cls, steps): return cls()

        class Mixin: pass

        class Mode(enum.Enum):
            FAST = 1
            name = 2

        @contextlib.contextmanager
        def paused(seconds): yield

        class Timer:
            def __init__(this):
                this.clock = int

        class Store:
            def save(self): self.write(1)
            def export(self): self.write(1, pretty=True)
            def write(self, value, pretty=False): pass
    """,
    "gadgets/backend.py": "import os\n__import__(os.environ.get('GADGETS', 'gadgets.absent'))",
    "gadgets/labels.py": "def label(machine):\n    machine.title = 'a'\n",
    "gadgets/plots.py": "import matplotlib",
    "gadgets/lazy.py": """
        def __getattr__(name):
            if name == "late":
                return 1
            raise AttributeError(name + " was dropped; use `late`")
    """,
}
PATCHER = Release("patcher", "1", {"patcher.py": "import gadgets\ngadgets.halve = abs\n"})
EXTENSION = Release("addon", "1", {"addon.py": "import sys\nassert 'gadgets' in sys.modules\n"})


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    release = new_release().with_sources(EXTRAS)
    return make_venv(tmp_path_factory.mktemp("venv"), release, PATCHER, EXTENSION)


@pytest.fixture
def found(venv, tmp_path):
    def check(text, **others):
        header = "import functools, sys, gadgets\nfrom gadgets import Machine, plugins\n"
        for name, source in {"main": header + dedent(text), **others}.items():
            (tmp_path / f"{name}.py").write_text(source)
        changes = plan([tmp_path], Settings(python=venv.python, select=["environment"], jobs=1))
        assert not changes.skipped
        return changes.findings, venv.run("main.py", cwd=tmp_path)

    return check


REFUSED = {
    "from gadgets import area, halve": "name: the installed gadgets 2.0 has no `gadgets.halve`",
    "from gadgets.tools import clamp, halve": "name: has no `gadgets.tools`",
    "import gadgets.tools\ngadgets.tools.halve(1)": "name: has no `gadgets.tools`",
    "import gadgets.shapes.area": "name: has no `gadgets.shapes.area`",
    "gadgets.halve.__name__": "name: has no `gadgets.halve`",
    "from gadgets.shapes import *\nhalve(1)": "name: has no `gadgets.shapes.halve`",
    "Machine.describe": "name: has no `gadgets.Machine.describe`",
    "machine = Machine(1)\nmachine.describe()": "name: has no `gadgets.Machine.describe`",
    "import gadgets.lazy\ngadgets.lazy.early": "name: has no `gadgets.lazy.early`",
    "machine = Machine(1)\nmachine.verbose": "name: has no `gadgets.Machine.verbose`",
    "plugins.Mode.SLOW": "name: has no `gadgets.plugins.Mode.SLOW`",
    "plugins.paused(1, loud=True)": "call: `loud`",
    "import os\nos.path.walk": "name: has no `os.path.walk`",
    "import commands": "name: has no module `commands`",
    "if gadgets.__version__ >= '2':\n    gadgets.halve": "name: has no `gadgets.halve`",
    "try:\n    import gadgets.tools\nexcept ImportError:\n    raise": "name: `gadgets.tools`",
    "try:\n    gadgets.a\nexcept AttributeError:\n    gadgets.b": "name: has no `gadgets.b`",
    "gadgets.area(1, 2, rounded=True)": "call: takes no keyword `rounded`",
    "gadgets.area(1, 2, True)": "call: takes at most 2 positional arguments, and gets 3",
    "gadgets.area(1)": "call: needs the argument `height`",
    "gadgets.scale(1, 2, offset=3)": "call: gets `offset` both by position and by keyword",
    "size = gadgets.area\nsize(1, 2, rounded=True)": "call: `rounded`",
    "functools.partial(gadgets.area, rounded=True)(1, 2)": "call: `rounded`",
    "plugins.load('a', strict=True)": "call: `strict`",
    "plugins.Schedule.of(1, 2)": "call: at most 1 positional argument,",
    "Machine(1).run(2, quiet=True)": "call: `quiet`",
    "class Own(Machine): pass\nOwn(1, verbose=True)": "call: `verbose`",
    """
    class Own(Machine):
        def __init__(self):
            super().__init__(1, verbose=True)
    Own()
    """: "call: `verbose`",
    """
    class Own(Machine):
        def go(self):
            self.run(1, quiet=True)
    Own(1).go()
    """: "call: `quiet`",
    """
    class Own(Machine):
        def run(self):
            super().run(1, True)
    Own(1).run()
    """: "call: at most 1 positional argument,",
    """
    class Own(Machine):
        def step(self, value): pass
    Own(1).run(2)
    """: "override: calls `step`, and this override takes no keyword `count`",
    """
    class Own(plugins.Schedule):
        def advance(self, loss): pass
    Own()
    """: "override: needs the argument `loss`",
    "class Own(plugins.Store):\n    def write(s, v): pass\nOwn().export()": "override: `pretty`",
    "class Own(plugins.Plugin): pass\nOwn()": "override: requires `name`",
}


@pytest.mark.parametrize("text", REFUSED)
def test_what_fails_is_an_error(found, text):
    findings, outcome = found(text)
    kind, _, words = REFUSED[text].partition(": ")
    assert outcome.returncode
    assert {(each.rule, each.severity) for each in findings} == {(f"refused-{kind}", "error")}
    assert words in findings[0].message
    assert len(findings) == 1 or "partial" in text


ACCEPTED = [
    "import gadgets.limits\ngadgets.limits.clamp(1, high=2)",
    "from gadgets.lazy import late",
    "plugins.build(pretrained=True)",
    "gadgets.__dict__['area']",
    "plugins.Mode.FAST.value, plugins.Mode.name, plugins.Mode.__members__",
    "plugins.Timer().clock()",
    "import addon",
    "from gadgets.labels import label\nit = Machine(1)\nlabel(it)\nit.title, it.size, it.run",
    "import argparse\noptions = argparse.Namespace(rate=1)\noptions.rate",
    "class Own(Machine):\n    rate: int\n    def go(self): return self.rate",
    "plugins.Plugin.register(int)",
    "plugins.install()\nplugins.state",
    "gadgets.area(*[1], **{'height': 2})",
    "Machine.run(Machine(1), 2)",
    "try:\n    from gadgets import halve\nexcept ImportError:\n    halve = None",
    "try:\n    from gadgets import area\nexcept ImportError:\n    from gadgets.tools import area",
    "try:\n    gadgets.area(1, 2, rounded=True)\nexcept TypeError:\n    gadgets.area(1, 2)",
    "try:\n    import absent\nexcept ImportError:\n    pass",
    "if hasattr(gadgets, 'halve'):\n    gadgets.halve(1)",
    "if not hasattr(gadgets, 'area'):\n    gadgets.halve(1)",
    "OLD = gadgets.__version__.startswith('1.')\nif OLD:\n    gadgets.halve(1)",
    "import importlib.util\nif importlib.util.find_spec('absent'):\n    import absent",
    "if sys.platform == 'plan9':\n    import absent, winreg",
    "import typing\nif typing.TYPE_CHECKING:\n    from gadgets import halve",
    "def f():\n    x: gadgets.Gone = 1",
    "gadgets.halve = abs\ngadgets.halve(1)",
    "def f():\n    gadgets.halve(1)  # autofix: ignore[refused-name]",
    "machine = Machine(1)\nmachine.describe = print\nmachine.describe()",
    "def f(gadgets):\n    gadgets.halve(1)",
    """
    class Own(plugins.Mixin, Machine):
        def __init__(self):
            super().__init__(1)
            self.run(1)
    Own()
    """,
    """
    class Own(Machine):
        def run(self, value): pass
        def step(self): pass
    Own(1).run(2)
    """,
    """
    class Own(plugins.Schedule):
        def __init__(self): pass
        def advance(self, loss): pass
    Own()
    """,
    """
    class Base(plugins.Plugin): pass
    class Own(Base):
        def name(self): pass
    Own()
    """,
]


@pytest.mark.parametrize("text", ACCEPTED)
def test_what_runs_is_left_alone(found, text):
    findings, outcome = found(text)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert not findings


DOUBTED = [
    "class Own(plugins.Store):\n    def write(self, value): pass\nOwn().save()",
    "class Own(Machine):\n    def step(self): pass\nOwn(1).step()",
    "class Own(Machine):\n    def later(self): return self.verbose",
    "def later():\n    plugins.build(progress=True)",
    "import patcher\ngadgets.halve(1)",
    "import os\nos.environ['GADGETS'] = 'math'\nimport gadgets.backend",
    "import compat\ngadgets.halve(1)",
    "import compat\nif compat.is_old_available():\n    gadgets.clamp(1)",
    "import compat\ndef old(): gadgets.clamp(1)\nif compat.is_old_available():\n    old()",
    "class Own(plugins.Plugin):\n    name = 1\n    def on_end(self, result, index): pass",
]


@pytest.mark.parametrize("text", DOUBTED)
def test_what_may_run_is_a_warning(found, text):
    compat = "import gadgets\ngadgets.halve = abs\ndef is_old_available(): print()\n"
    findings, outcome = found(text, compat=compat)
    assert outcome.returncode == 0
    assert [finding.severity for finding in findings] == ["warning"]


def test_a_refused_name_has_the_librarys_hint_and_names_the_download(found):
    (finding,), _ = found("from gadgets.lazy import early")
    assert "early was dropped; use `late`" in finding.advice
    assert "--download" in finding.advice


def test_a_librarys_optional_dependency_is_a_missing_package(found):
    (finding,), _ = found("import gadgets.plots")
    assert (finding.severity, finding.message) == ("warning", "`matplotlib` is not installed")


def test_the_projects_module_behind_a_changed_path_is_no_library(found, tmp_path):
    (own := tmp_path / "lib" / "patcher").mkdir(parents=True)
    for path in (own / "__init__.py", own / "parts.py", own.parent / "__init__.py"):
        path.touch()
    findings, outcome = found("sys.path.insert(0, 'lib')\nimport patcher.parts")
    assert (findings, outcome.returncode) == ((), 0)


def test_a_package_that_needs_another_first_is_broken_without_it(found):
    (finding,), _ = found("", other="import addon\nimport gadgets\n")
    assert (finding.rule, finding.severity) == ("broken-package", "error")


def test_a_failed_import_is_tried_again_when_its_variable_changes(found, monkeypatch):
    assert [each.severity for each in found("import gadgets.backend")[0]] == ["error"]
    monkeypatch.setenv("GADGETS", "math")
    assert not found("import gadgets.backend")[0]


def test_a_bare_folder_does_not_hide_an_installed_library(found, tmp_path):
    (tmp_path / "gadgets").mkdir()
    (finding,), outcome = found("gadgets.halve", **{"gadgets/prepare": ""})
    assert (finding.severity, outcome.returncode) == ("error", 1)


def test_a_module_of_a_subpackage_does_not_hide_its_namesake(found, tmp_path):
    (tmp_path / "app" / "loggers").mkdir(parents=True)
    files = dict.fromkeys(["app/__init__", "app/loggers/__init__"], "")
    files["app/loggers/gadgets"] = "import gadgets\ngadgets.halve\n"
    (finding,), outcome = found("import app.loggers.gadgets", **files)
    assert (finding.severity, outcome.returncode) == ("error", 1)


def test_missing_packages_are_listed_once(found, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "helpers.py").touch()
    (finding,), _ = found("import cv2, helpers, rare_thing", other="import cv2\nimport yaml\n")
    assert (finding.rule, finding.severity) == ("missing-package", "warning")
    assert finding.message == "3 packages are not installed: `cv2`, `rare_thing`, `yaml`"
    assert finding.advice.count("pip install") == 1
    assert "`pip install opencv-python pyyaml`" in finding.advice
    assert "which package provides `rare_thing`" in finding.advice
