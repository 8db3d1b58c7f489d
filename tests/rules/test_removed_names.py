"""Every name of the catalogue is tried, in each spelling, on the installed libraries."""

from types import ModuleType

import pytest

from autofix import Settings, plan
from autofix.engine.registry import installed
from autofix.libraries.name_changes import rows_of
from autofix.rewrite.code import Symbol
from installed import exists, is_installed, load_torchvision, look_up

CATALOGUES = {each.package.name: each for each in installed().catalogues}
BASIC = ("numpy", "pillow", "python", "torch", "torchvision")
LIBRARIES = [
    pytest.param(name, marks=[] if name in BASIC else pytest.mark.libraries) for name in CATALOGUES
]


def mend(tmp_path, files, **settings):
    for name, code in files.items():
        (tmp_path / name).write_text(code)
    result = plan([tmp_path], Settings(jobs=1, **settings))
    assert not result.skipped
    return result, {**files, **{c.absolute_path.name: c.after.decode() for c in result.changes}}


def spellings(row):
    """Programs that leave what the old name stood for in `found`."""
    owner, _, name = row.old.rpartition(".")
    if owner == "builtins":
        return [f"found = {name}\n"]
    if not owner or row.is_hidden:
        name = row.old
        return [f"import {name} as found\nfound\n", f"import {name}\nfound = {name}\n"]
    if exists(owner) and not isinstance(look_up(owner), ModuleType):
        return [f"import {owner.rpartition('.')[0]}\nfound = {row.old}\n"]
    return [
        f"from {owner} import {name}\nfound = {name}\n",
        f"import {owner}\nfound = {row.old}\n",
        f"def get():\n    from {owner} import {name} as own\n    return own\nfound = get()\n",
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", LIBRARIES)
def test_every_spelling_is_mended_or_reported(library, tmp_path, monkeypatch):
    changes = [c for c in CATALOGUES[library].changes if c.kind == "name" and not c.back_in]
    cases = [(row, code) for each in changes for row in rows_of(each) for code in spellings(row)]
    files = {f"case_{number}.py": code for number, (_, code) in enumerate(cases)}
    # apex cannot be installed, so an import of it that is left without a use has to go too.
    rules = [*{each.rule for each in changes}, *["apex-optional-import"] * (library == "apex")]
    result, mended = mend(tmp_path, files, select=rules, unsafe_fixes=True)
    left = {finding.location.path.rpartition("/")[2]: finding for finding in result.left}
    for name in mended.keys() - files.keys():  # The files share their restored definitions.
        (tmp_path / name).write_text(mended[name])
    monkeypatch.syspath_prepend(tmp_path)
    load_torchvision()
    for name, (row, code) in zip(files, cases, strict=True):
        if row.new is None and not (row.hook and name not in left):
            assert name in left, code
            assert left[name].advice
            continue
        assert name not in left, code
        assert mended[name] != code
        if (row.needs and not is_installed(row.needs)) or (
            row.old == "Tkinter" and not exists("tkinter")
        ):
            continue
        namespace = {"__file__": str(tmp_path / name)}
        exec(mended[name], namespace)
        if isinstance(row.new, Symbol):
            expected = look_up(row.new.name)
            assert namespace["found"] is expected or namespace["found"] == expected, mended[name]


@pytest.mark.parametrize(
    ("code", "target", "expected"),
    [
        ("np.trapz", "numpy>=2.0", "np.trapezoid"),
        ("np.trapz", "numpy<2.4", "np.trapz"),
        ("np.float", "numpy>=1.18", "float"),
        ("np.float", "numpy<1.24", "np.float"),
        ("np.bool", "numpy>=1.21", "bool"),
        ("np.bool", "numpy>=2", "np.bool"),
        (
            "np.trapz if np.__version__ >= '2' else sum",
            "numpy>=1.18",
            "np.trapezoid if np.__version__ >= '2' else sum",
        ),
        (
            "np.trapz if np.__version__ < '2' else sum",
            "numpy>=1.18",
            "np.trapz if np.__version__ < '2' else sum",
        ),
    ],
)
def test_fix_follows_the_target(code, target, expected, tmp_path):
    result, mended = mend(tmp_path, {"a.py": f"import numpy as np\n{code}\n"}, target=[target])
    assert mended["a.py"] == f"import numpy as np\n{expected}\n"
    assert not result.left


def test_fix_that_part_of_the_range_cannot_run_is_reported(tmp_path):
    result, _ = mend(tmp_path, {"a.py": "import numpy\nnumpy.trapz\n"}, target=["numpy>=1.20"])
    assert not result.changes
    assert "needs numpy 2.0" in result.left[0].advice


def test_name_that_another_file_takes_is_mended_where_it_is_imported(tmp_path):
    files = {
        "compat.py": "from collections import Sized\nfrom torch.legacy import nn\n",
        "a.py": "import compat\nfrom compat import nn\ncompat.Sized\n",
    }
    result, mended = mend(tmp_path, files)
    assert mended["compat.py"] == "from collections.abc import Sized\nfrom torch.legacy import nn\n"
    assert mended["a.py"] == files["a.py"]
    assert [finding.location.line for finding in result.left] == [2]


@pytest.mark.parametrize(
    ("shim_imports", "main", "counts"),
    [("", "import shim, a", True), ("import main", "import a", True), ("import os", "", False)],
)
def test_name_that_another_file_puts_back_is_a_warning_if_both_can_run_together(
    shim_imports, main, counts, tmp_path
):
    shim = f"import numpy as np\nnp.int = int\n{shim_imports}\n"
    files = {"a.py": "import numpy\nnumpy.int\n", "shim.py": shim, "main.py": main}
    result, _ = mend(tmp_path, files)
    expected = ("warning", "unsafe") if counts else ("error", "safe")
    assert [(f.severity, f.fix.safety) for f in result.findings] == [expected]


SIX = "import sys, types\nsix = types.ModuleType('six')\nsix.inf = 7\n"


@pytest.mark.parametrize(
    ("shim", "use"),
    [
        ("setattr(np, 'int', abs)", "np.int(-1.5)"),
        ("for n, v in [('int', abs)]:\n    setattr(np, n, v)", "np.int(-1.5)"),
        (f"{SIX}sys.modules['torch._six'] = six", "from torch._six import inf\ninf"),
        (f"{SIX}sys.modules.setdefault('torch._six', six)", "from torch._six import inf\ninf"),
    ],
)
def test_name_that_is_put_back_by_a_string_is_not_edited(shim, use, tmp_path):
    head = "import numpy as np\n"
    assert not mend(tmp_path, {"a.py": f"{head}{shim}\n{use}\n"})[0].findings
    files = {"a.py": f"import shim\n{head}{use}\n", "shim.py": f"{head}{shim}\n"}
    findings = mend(tmp_path, files)[0].findings
    assert [(f.severity, f.fix.safety) for f in findings] == [("warning", "unsafe")]


@pytest.mark.parametrize(
    "other",
    [
        "setattr(np, 'bool', bool); kind = 'int'",
        "setattr(np.random, 'int', int)",
        "import sys; sys.modules['numpy'] = np",
        "import sys; print(sys.modules['numpy.int'])",
    ],
)
def test_other_things_that_are_set_by_a_string_put_nothing_back(other, tmp_path):
    findings = mend(tmp_path, {"a.py": f"import numpy as np\n{other}\nnp.int\n"})[0].findings
    assert [(f.severity, f.fix.safety) for f in findings] == [("error", "safe")]


def test_project_module_of_the_same_name_is_left_alone(tmp_path):
    files = {"Queue.py": "class Queue: pass\n", "a.py": "from Queue import Queue\nQueue()\n"}
    assert not mend(tmp_path, files)[0].findings
