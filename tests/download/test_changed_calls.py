"""Calls are bound by the old signature, and get the old defaults."""

import pytest

from invented import Release
from old_library import PIN, gadgets, setting_in

OLD = """
    STEP = 2

    def scale(value, factor=2, offset=0):
        return value * factor + offset

    def power(base, exponent=2, verbose=False, shift=0):
        return base ** exponent + shift

    def step(value, size=STEP):
        return value + size

    def pad(text, width=4):
        return text.ljust(width, ".")

    class Machine:
        def __init__(self, size, gain=1):
            self.size, self.gain = size, gain

        def run(self, value, times=1, plus=0):
            return value * times * self.size + plus + self.gain

        @classmethod
        def make(cls, size, gain=1):
            return cls(size=size, gain=gain)
"""
NEW = """
    STEP = 5

    def scale(value, offset=0, factor=3):
        return value * factor + offset

    def power(base, *, exponent=2, shift=0):
        return base ** exponent + shift

    def step(value, size=STEP):
        return value + size

    def pad(text, width):
        return text.ljust(width, ".")

    class Machine:
        def __init__(self, size, name="", gain=1):
            self.size, self.gain = size, gain

        def run(self, value, plus=0, times=2):
            return value * times * self.size + plus + self.gain

        @classmethod
        def make(cls, gain=1, size=1):
            return cls(size=size, gain=gain)
"""


@pytest.fixture
def setting(box, monkeypatch, tmp_path):
    with setting_in(box, monkeypatch, tmp_path) as made:
        yield made


def test_every_way_of_calling_gives_the_old_numbers(setting):
    main = """
        import gadgets
        from gadgets import Machine, scale as resize

        class Big(Machine):
            def __init__(self):
                super().__init__(10, 5)

            def twice(self, value):
                return self.run(value, 2, 1)

            def run_again(self, value):
                return super().run(value)

        class Holder:
            def __init__(self):
                self.machine = Machine(2)

            def go(self):
                return self.machine.run(3)

        def wrapper(value, **options):
            return resize(value, **options)

        machine = Machine(3, 4)
        print(resize(5, 4, 1), resize(5, 4), gadgets.scale(5), resize(5, offset=1))
        print(gadgets.power(2, 3), gadgets.power(2, 3, True, 1), gadgets.step(1), gadgets.pad("a"))
        print(machine.run(2, 3), Machine.run(machine, 2, 3), Machine.make(2, 7).size)
        print(Big().twice(2), Big().run_again(2), Holder().go(), wrapper(2), wrapper(2, factor=7))
    """
    mended = setting.publish(gadgets("1.0", OLD), gadgets("2.0", NEW)).write(main, PIN).mend()
    assert (
        "resize(5, factor=4, offset=1), resize(5, factor=4), gadgets.scale(5, factor=2)" in mended
    )
    assert "gadgets.power(2, exponent=3, shift=1), gadgets.step(1, size=2)" in mended
    assert 'resize(value, **{"factor": 2, **options})' in mended
    assert setting.index.downloads == ["gadgets-1.0-py3-none-any.whl"]
    assert setting.findings("--from", "gadgets==1.0") == []


def pair(old, new, body="return x, p", new_body=None):
    return (
        gadgets("1.0", f"def f({old}):\n    {body}\n"),
        gadgets("2.0", f"def f({new}):\n    {new_body or body}\n"),
    )


def declaring(old, new, constraint):
    cls = "Choice = Above = slice\nclass f:\n  {}\n  def __init__(self, x, {}): self.p = p\n"
    table = f"constraints = {{'p': [{constraint}]}}"
    return gadgets("1.0", cls.format("pass", old)), gadgets("2.0", cls.format(table, new))


SAFE, UNSAFE, MANUAL = ([(2, "error", safety)] for safety in ("safe", "unsafe", None))
ASKED, WARNED = [(2, "warning", "unsafe")], [(2, "warning", None)]
CHECKED = "if p not in {}: raise ValueError(p)\n    return x, p"
DEFAULTS = {
    "number": (pair("x, p=1", "x, p=0.5"), SAFE),
    "free text": (pair("x, p=','", "x, p=' '", "return p.join(x)"), SAFE),
    "equal": (pair("x, p=(1, 2)", "x, p=[1, 2.0]"), []),
    "reports only": (
        pair("x, verbose=1, n_jobs=1", "x, verbose=0, n_jobs=2", "return locals()"),
        [],
    ),
    "unused today": (pair("x, p=1", "x, p=2", new_body="return x"), []),
    "None means the same": (
        pair("x, p=2", "x, p=None", new_body="return 2 if p is None else p"),
        [],
    ),
    "None means more": (
        pair("x, p=2", "x, p=None", new_body="if p is None: p = 3\n    return p"),
        SAFE,
    ),
    "None is looked up": (pair("x, p=2", "x, p=None", new_body="return p or setting()"), []),
    "None is kept": (pair("x, p=2", "x, p=None"), ASKED),
    "became an object": (pair("x, p=2", "x, p=object()"), []),
    "became deprecated": (pair("x, p=True", "x, p='deprecated'"), []),
    "was deprecated": (pair("x, p='deprecated'", "x, p=False"), []),
    "was an object": (pair("x, p=object()", "x, p=1"), []),
    "warned": (pair("x, p='warn'", "x, p=100", "if p == 'warn': p = 10\n    return p"), ASKED),
    "was None for the same": (pair("x, p=None", "x, p=5", "return p or 5"), []),
    "still a choice": (pair("x, p='a'", "x, p='b'", CHECKED.format("('a', 'b')")), SAFE),
    "no choice now": (pair("x, p='a'", "x, p='b'", new_body=CHECKED.format("('b',)")), WARNED),
    "no key now": (pair("x, p='a'", "x, p='b'", new_body="return {'b': x}[p]"), WARNED),
    "out of range": (pair("x, p=0", "x, p=1", new_body="assert p > 0\n    return p"), WARNED),
    "checked elsewhere": (pair("x, p='a'", "x, p='b'", "return x.other(p)"), ASKED),
    "for another library": (pair("x, p='a'", "x, p='b'", "return open(x, p)"), SAFE),
    "word of another parameter": (pair("x, p='a'", "x, p='b', q='a'", "return x.other(p)"), ASKED),
    "declared choice": (declaring("p='a'", "p='b'", "Choice('a', 'b')"), SAFE),
    "declared without it": (declaring("p='a'", "p='b'", "Choice('b')"), WARNED),
    "declared bound": (declaring("p=0", "p=1", "Above(0)"), ASKED),
    "another type": (pair("x, p=True", "x, p='max'"), ASKED),
    "protects": (
        pair("x, weights_only=False", "x, weights_only=True", "return weights_only"),
        WARNED,
    ),
}
POSITIONS = {
    "renamed in place": (pair("x, p", "x, q", "pass"), []),
    "renamed behind a move": (pair("x, p, r=1", "p, x, s=1", "pass"), SAFE),
    "taken by a star": (pair("x, p", "x, *more, p=1", "pass"), []),
    "gone with a value": (pair("x, p=0, r=1", "x, r=1", "pass"), MANUAL),
    "gone at its default": (pair("x, p=2, r=1", "x, r=1", "pass"), UNSAFE),
    "positional only": (pair("x, p", "p, x, /", "pass"), MANUAL),
}


@pytest.mark.parametrize("case", [*DEFAULTS, *POSITIONS])
def test_only_a_proven_change_gets_a_safe_edit(setting, case):
    releases, expected = (DEFAULTS | POSITIONS)[case]
    call = "gadgets.f(1)" if case in DEFAULTS else "gadgets.f(1, 2)"
    assert setting.publish(*releases).write(f"import gadgets\n{call}\n", PIN).findings() == expected


def test_code_that_chooses_by_the_release_is_left_alone(setting):
    main = """
        import gadgets
        IS_NEW = gadgets.__version__ >= "2"
        print(gadgets.scale(5, 1, 4) if IS_NEW else gadgets.scale(5, 4, 1))
        try:
            gadgets.power(2, 3)
        except TypeError:
            gadgets.power(2, exponent=3)
    """
    assert (
        setting.publish(gadgets("1.0", OLD), gadgets("2.0", NEW)).write(main, PIN).findings() == []
    )


def test_defaults_give_way_to_what_is_passed_later(setting):
    main = """
        import functools, json, gadgets
        later = functools.partial(gadgets.f, 1)
        print(later(), later(p=7), gadgets.f(1, **json.loads('{"q": 9}') or {}))
    """
    releases = pair("x, p=1, q=2", "x, p=3, q=4", "return x, p, q")
    mended = setting.publish(*releases).write(main, PIN).mend()
    assert "partial(gadgets.f, 1, p=1, q=2)" in mended
    assert '**{"p": 1, "q": 2, **(json' in mended


def test_fields_of_a_dataclass_are_parameters(setting):
    head = "from dataclasses import dataclass, field\n@dataclass\nclass Options:\n"
    old = gadgets(
        "1.0", f"{head}  size: int\n  rate: float = 0.1\n  steps: int = field(default=5)\n"
    )
    new = gadgets("2.0", f"{head}  size: int\n  steps: int = 9\n  rate: float = 0.1\n")
    main = "from gadgets import Options\nprint(sorted(vars(Options(1, 0.5)).items()))\n"
    assert "Options(1, rate=0.5, steps=5)" in setting.publish(old, new).write(main, PIN).mend()


def test_catalogue_decides_on_the_functions_that_it_knows(setting):
    def yaml(version, default):
        text = f"def load(stream, depth={default}): return depth\n"
        return Release("PyYAML", version, {"yaml/__init__.py": text + text.replace("load", "walk")})

    setting.install(yaml("5.1", 1), yaml("6.0", 2))
    setting.index.add_wheel("pyyaml", "5.1", yaml("5.1", 1).sources)
    main = "import yaml\nyaml.walk('a')\nyaml.load('a')\n"
    assert setting.write(main, {"requirements.txt": "PyYAML==5.1"}).findings() == SAFE
    # Without an environment, the target release is read from the index too.
    setting.index.add_wheel("pyyaml", "6.0", yaml("6.0", 2).sources)
    setting.box.autofix("fix", "--in-place", "--download")
    assert "yaml.walk('a', depth=1)" in setting.box.read("main.py")


def test_calls_of_moved_names_and_in_copies_need_no_pin(setting):
    scale = "def scale(value, {}):\n    return value * factor + offset\n"
    clamp = "def clamp(value, {}):\n    return max(low, min(high, value))\n"
    tools = """
        from gadgets import scale
        from gadgets.limits import clamp
        def triple(value):
            return scale(value, 3, 1)
    """
    limits = clamp.format("low=0, high=1")
    old = gadgets("1.0", scale.format("factor=2, offset=0"), tools=tools, limits=limits)
    new = gadgets("2.0", scale.format("offset=0, factor=3"), limits=clamp.format("high=9, low=0"))
    main = """
        import gadgets
        from gadgets.tools import clamp, triple
        print(clamp(5), clamp(5, 6, 7), gadgets.scale(5), triple(5))
    """
    mended = setting.publish(old, new).write(main).mend()
    assert "clamp(5, high=1), clamp(5, low=6, high=7), gadgets.scale(5, factor=2)" in mended
    assert "No findings" in setting.autofix("check").output


@pytest.mark.parametrize("refused", ["power(2, 3)", "pad('a')", "scale(1, 2, offset=3)"])
def test_one_refused_call_dates_the_others(setting, refused):
    main = f"import gadgets\nprint(gadgets.{refused}, gadgets.step(1))\n"
    mended = setting.publish(gadgets("1.0", OLD), gadgets("2.0", NEW)).write(main).mend()
    assert "step(1, size=2)" in mended


def test_call_that_the_catalogue_leaves_failing_is_mended(setting):
    def sklearn(version, parameters):
        ridge = f"class Ridge:\n    def __init__(self, {parameters}): print(fit_intercept)\n"
        files = {"sklearn/__init__.py": "", "sklearn/linear_model.py": ridge}
        return Release("scikit-learn", version, files)

    old = sklearn("0.22", "alpha=1, fit_intercept=True, tol=1")
    setting.publish(old, sklearn("1.5", "alpha=1, *, fit_intercept=True, tol=2"))
    main = "from sklearn.linear_model import Ridge\nRidge(0.5, False)\nRidge(0.5)\n"
    mended = setting.write(main, {"requirements.txt": "scikit-learn==0.22"}).mend()
    assert mended.endswith("Ridge(0.5, fit_intercept=False)\nRidge(0.5)\n")


def test_star_that_may_reach_a_moved_parameter_is_reported(setting):
    text = "def scale(value, {}):\n    return value * factor + offset\n"
    old, new = text.format("factor=2, offset=0"), text.format("offset=0, factor=2")
    main = """
        from gadgets import scale
        pair, one = (1, 3), (1,)
        scale(*pair)
        scale(*one)
        scale(*map(int, input()))
        scale(*map(int, input()), factor=3)
        def passing(*args):
            return scale(*args)
    """
    setting.publish(gadgets("1.0", old), gadgets("2.0", new)).write(main, PIN)
    assert [(line, fix) for line, _, fix in setting.findings()] == [(3, None), (5, None)]


DEPRECATING = """
    def deprecating(function):
        return lambda value, *rest: function(value, **dict(zip({order}, rest)))

    @deprecating
    def scale(value, *, factor=2, offset=0):
        return value * factor + offset
"""


@pytest.mark.parametrize(
    ("order", "findings"), [(("factor", "offset"), SAFE), (("offset", "factor"), [])]
)
def test_positions_that_a_decorator_took_need_an_earlier_release(setting, order, findings):
    text = "def scale(value, {}):\n    return value * factor + offset\n"
    first = gadgets("1.0", text.format("{}=2, {}=0".format(*order)))
    second = gadgets("2.0", DEPRECATING.format(order=order))
    last = gadgets("3.0", text.format("*, factor=2, offset=0"))
    setting.publish(first, second, last).write("import gadgets\nprint(gadgets.scale(5, 4))\n")
    assert setting.findings() == findings
