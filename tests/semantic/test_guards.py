"""Version checks are judged as Python judges them, and only the branches they take count."""

import ast
import sys
import textwrap

import numpy
import pytest
import torch

from autofix.engine.registry import known_packages
from autofix.rules.facts import Facts
from autofix.semantic.project import Project
from autofix.semantic.target import Target

HEAD = """\
import importlib.metadata, re, sys, typing, collections
import numpy as np
import torch
from packaging import version
from packaging.version import Version
from compat import NEW, at_least
import compat
"""
COMPAT = """\
import torch
from functools import lru_cache
MAJOR, MINOR, *_ = map(int, torch.__version__.split("+")[0].split("."))
NEW = (MAJOR, MINOR) >= (1, 8)
if MAJOR >= 2:
    ERA = "new"
else:
    ERA = "old"
try:
    from torch import rfft
    HAS_RFFT = True
except ImportError:
    HAS_RFFT = False
FAST = False
if NEW:
    FAST = True

@lru_cache
def at_least(major, minor=0):
    '''Whether torch is that new.'''
    parts = [int(part) for part in torch.__version__.split(".")[:2]]
    if parts[0] != major:
        return parts[0] > major
    return parts[1] >= minor
"""
INSTALLED = [
    "python=={}.{}".format(*sys.version_info),
    f"torch=={torch.__version__.partition('+')[0]}",
    "numpy<=" + ".".join(numpy.__version__.split(".")[:2]) + ",>=2.0",
]


def facts_for(tmp_path, code, *target):
    (tmp_path / "compat.py").write_text(COMPAT)
    main = tmp_path / "main.py"
    main.write_text(HEAD + textwrap.dedent(code))
    project = Project([main, tmp_path / "compat.py"])
    return Facts(project, project.parse(main), Target.parse(target, known_packages()))


def outcome(tmp_path, code, *target):
    facts = facts_for(tmp_path, code, *target)
    last = max((n for n in ast.walk(facts.module.tree) if isinstance(n, ast.If)), key=line_of)
    return facts.guards.outcome(facts.module, last.test)


def line_of(node):
    return node.lineno


def old_call(facts):
    calls = (n for n in ast.walk(facts.module.tree) if isinstance(n, ast.Call | ast.ImportFrom))
    lines = facts.module.source.lines
    return next(n for n in calls if lines[n.lineno - 1].rstrip().endswith("# this"))


@pytest.mark.parametrize(
    "check",
    [
        "torch.__version__ >= '1.8'",
        "torch.__version__ < '2.9.0'",
        "str(torch.__version__) < '2.9.0'",
        "torch.__version__ >= (2, 2)",
        "'1.9' <= torch.__version__",
        "torch.__version__.startswith(('0.', '1.'))",
        "'0.4' in torch.__version__",
        "torch.__version__[:3] in ['1.4', '1.5']",
        "float(torch.__version__[:3]) > 2.05",
        "float('.'.join(torch.__version__.split('.')[:2])) < 2.2",
        "int(torch.__version__.split('.')[1]) < 11",
        "tuple(int(p) for p in torch.__version__.split('.')[:2]) >= (1, 11)",
        "list(map(int, re.findall(r'\\d+', torch.__version__)[:2])) < [1, 7]",
        "version.parse(torch.__version__) <= version.parse('1.4.1')",
        "version.parse(version.parse(torch.__version__).base_version) >= Version('1.11')",
        "Version(torch.__version__).release[:2] == (1, 6)",
        "Version(importlib.metadata.version('torch')).major == 2",
        "np.lib.NumpyVersion(np.__version__) >= '1.20.0'",
        "sys.version_info[0] == 2",
        "sys.version_info.major > 2 and sys.version_info >= (3, 3)",
        "sys.version[0] == '2'",
        "typing.TYPE_CHECKING",
        "hasattr(torch, 'rfft')",
        "hasattr(torch, 'solve')",
        "not hasattr(torch, 'linalg') or not hasattr(torch.linalg, 'solve')",
        "getattr(torch, 'irfft', None) is not None",
        "getattr(torch, '__version__', '0') > '1.2'",
        "callable(torch.fft)",
        "NEW",
        "not compat.NEW",
        "compat.ERA == 'old'",
        "compat.HAS_RFFT",
        "compat.FAST",
        "at_least(1, 11)",
        "compat.at_least(2, minor=99)",
    ],
)
def test_outcome_is_what_python_gives(check, tmp_path, monkeypatch):
    found = outcome(tmp_path, f"if {check}: pass", *INSTALLED)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "compat", raising=False)
    namespace = {}
    exec(HEAD, namespace)
    del sys.modules["compat"]
    assert found is bool(eval(check, namespace))


@pytest.mark.parametrize(
    ("code", "target", "expected"),
    [
        ("if torch.__version__ >= '1.10': pass", "torch==1.9", True),  # Still a plain string.
        ("if NEW: pass", "torch>=1.8", True),
        ("OK = NEW  # global OK\nif OK: pass", "torch>=1.8", True),
        ("if NEW: pass", "torch>=1.7", None),
        ("if NEW: pass", "torch<1.8", False),
        ("if Version(torch.__version__) >= Version('1.7.1'): pass", "torch>=1.7", None),
        ("import six\nif six.PY2: pass", "torch>=1.7", False),
        (
            "from distutils.version import LooseVersion as V\n"
            "if V(torch.__version__) < V('1.10.0'): pass",
            "torch>=1.10",
            False,
        ),
        (
            "import pkg_resources as p\n"
            "if p.parse_version(p.get_distribution('torch').version) > p.parse_version('1.2'): 0",
            "torch>=1.3",
            True,
        ),
        ("def f(x):\n  v = torch.__version__\n  if v < '1.5' and x: pass", "torch>=2", False),
        (
            "class A:\n  def __init__(self): self.old = torch.__version__ < '1.5'\n"
            "  def f(self):\n    if self.old: pass",
            "torch>=2",
            False,
        ),
    ],
)
def test_outcome_over_a_target(code, target, expected, tmp_path):
    assert outcome(tmp_path, code, target) is expected


@pytest.mark.parametrize(
    "code",
    [
        "DEBUG = False\nif DEBUG: pass",
        "DEBUG = False\nif NEW and DEBUG: pass",
        "def f(NEW):\n  if NEW: pass",
        "def f(torch):\n  if torch.__version__ > '1': pass",
        "OLD = not NEW\ndef force():\n  global OLD\n  OLD = True\nif OLD: pass",
        "OLD = not NEW\nif len(sys.argv) > 1:\n  OLD = True\nif OLD: pass",
        "if torch.cuda.is_available(): pass",
        "if torch.version.cuda is None: pass",
        "if hasattr(torch, 'npu'): pass",
        "if sys.platform == 'win32': pass",
        "def loop(): return loop()\nif loop(): pass",
        "A = B\nB = A\nif A: pass",
        "if len(torch.__version__ * 10**9 * 10**9): pass",
        "if int(torch.__version__) > 1: pass",
        "try:\n  import apex\n  OK = True\nexcept ImportError:\n  OK = False\nif OK: pass",
    ],
)
def test_other_conditions_stay_open(code, tmp_path):
    assert outcome(tmp_path, code) is None


DEAD = [
    "with pytest.raises(RuntimeError):\n  torch.solve(b, a) # this",
    "import base64\nif hasattr(base64, 'decodebytes'): pass\nelse:\n  f() # this",
    "try:\n  import builtins\nexcept:\n  from __builtin__ import open # this",
    "if NEW: pass\nelif x:\n  torch.solve(b, a) # this",
    "y = (0 if NEW else\n  torch.solve(b, a)) # this",
    "y = (NEW or\n  torch.solve(b, a)) # this",
    "def f():\n  if NEW:\n    return 1\n  if x:\n    torch.solve(b, a) # this",
    "def f():\n  if x:\n    return 1\n  elif NEW:\n    raise E\n  torch.solve(b, a) # this",
    "if not NEW:\n  def f():\n    torch.solve(b, a) # this",
    "if hasattr(torch, 'a_newer_name'): pass\nelse:\n  torch.solve(b, a) # this",
    "try:\n  from collections.abc import Set\nexcept ImportError:\n  from a import Set # this",
    "try:\n  from torch._six import inf # this\nexcept ImportError:\n  from math import inf",
    "try:\n  from torch._six import inf # this\nexcept:\n  inf = float('inf')",
    "try:\n  y = torch.rfft(x, 1) # this\nexcept AttributeError:\n  y = torch.fft.rfft(x)",
    "try:\n  y = torch.fft.rfft(x)\nexcept AttributeError:\n  y = torch.rfft(x, 1) # this",
    "try:\n  y = torch.linalg.eigh(x)\nexcept:\n  y = torch.symeig(x) # this",
    "try:\n  y = torch.solve(b, a) # this\nexcept RuntimeError:\n  y = torch.linalg.solve(a, b)",
    "try:\n  y = torch.load(f, weights_only=0)\nexcept TypeError:\n  y = torch.load(f) # this",
]
LIVE = [
    "try:\n  from torch._six import inf # this\nexcept ImportError:\n  import warnings",
    "if torch.distributed.group.WORLD is None:\n  torch.solve(b, a) # this",
    "if not torch.cuda.has_half:\n  torch.solve(b, a) # this",
    "if NEW:\n  torch.solve(b, a) # this",
    "if x or not NEW:\n  torch.solve(b, a) # this",
    "if hasattr(torch, 'solve'):\n  torch.solve(b, a) # this",
    "def f():\n  if NEW and x:\n    return 1\n  torch.solve(b, a) # this",
    "if NEW:\n  raise SystemExit('too new')\ntorch.solve(b, a) # this",
    "try:\n  from apex import inf\nexcept ImportError:\n  from torch._six import inf # this",
    "try:\n  from torch._six import inf # this\nexcept ImportError:\n  print('oh')",
    "try:\n  from torch._six import inf # this\nexcept ImportError:\n  inf = 0\n  raise",
    "try:\n  y = torch.solve(b, a) # this\nexcept RuntimeError:\n  y = torch.zeros(3)",
    "try:\n  y = torch.rfft(x, 1) # this\nexcept TypeError:\n  y = None",
    "try:\n  y = torch.tensor(x)\nexcept TypeError:\n  y = torch.rfft(x, 1) # this",
    "try:\n  y = model.module\nexcept AttributeError:\n  y = torch.rfft(x, 1) # this",
]


@pytest.mark.parametrize("code", DEAD + LIVE)
def test_dead_code(code, tmp_path):
    facts = facts_for(tmp_path, code)
    assert facts.guards.is_dead(facts.module, old_call(facts)) is (code in DEAD)


def test_a_branch_knows_the_releases_that_reach_it(tmp_path):
    code = "if at_least(1, 11): pass\nelif NEW:\n  f() # this"
    facts = facts_for(tmp_path, code, "torch>=1.4", "numpy>=2.3")
    target = facts.target_at(old_call(facts))
    assert target.releases("torch") == ((1, 8), (1, 9), (1, 10))
    assert target.releases("numpy") == facts.target.releases("numpy")


def test_a_name_means_what_the_live_branch_binds(tmp_path):
    code = "try:\n  from torch import rfft\nexcept ImportError:\n  def rfft(): 0\nrfft() # this"
    for target, expected in (("torch>=1.8", None), ("torch<1.8", "torch.rfft")):
        facts = facts_for(tmp_path, code, target)
        assert facts.library_name(old_call(facts).func) == expected
