"""Checks that refuse the target's release, and targets that are later than any known release."""

import json

import pytest

from autofix import Settings, plan

pytestmark = pytest.mark.usefixtures("box")
RULE = "library-version-assertion"
CHECK = 'import numpy as np\nassert np.__version__ == "1.16.6"\n'
MENDABLE = "import numpy as np\nx = np.float(1)\n"
FOR_A_PERSON = "import numpy as np\nx = np.lookfor\n"


def check_in(changes):
    (finding,) = (each for each in changes.findings if each.rule == RULE)
    return finding


def test_the_check_goes_with_the_librarys_other_fixes(box):
    box.write({"a.py": CHECK, "b.py": MENDABLE, "c.py": "import torch\ntorch.pstrf\n"})
    changes = plan(["."], Settings())
    assert check_in(changes).fix.safety == "safe"
    assert check_in(changes) in changes.fixed
    assert not changes.only(lambda finding: finding.rule == RULE).changes


@pytest.mark.parametrize(
    ("other", "paths", "select"),
    [
        (FOR_A_PERSON, ["."], []),
        (MENDABLE + "def (\n", ["."], []),
        (MENDABLE, ["a.py"], []),
        (MENDABLE, ["."], [RULE]),
        ("try:\n    import a\nexcept AssertionError:\n    a = None\n", ["."], []),
    ],
    ids=["error", "skipped", "not given", "not selected", "expected"],
)
def test_the_check_stays_while_an_error_may_be_left(box, other, paths, select):
    box.write({"a.py": CHECK, "b.py": other, "pyproject.toml": ""})
    changes = plan(paths, Settings(select=select))
    assert check_in(changes) in changes.left
    assert check_in(changes).fix.safety == "unsafe"


@pytest.mark.parametrize(
    "test",
    ['np.__version__ == "2.4.6"', 'np.__version__ == "2.4.6+mkl"', '"dev" in np.__version__'],
)
def test_a_check_that_some_build_of_the_target_passes_is_no_fault(box, test):
    box.write({"a.py": f"import numpy as np\nassert {test}\n"})
    assert not plan(["."], Settings(target=["numpy==2.4"])).findings


@pytest.mark.parametrize("bounds", [["numpy==40.1"], ["numpy>=2", "numpy>40.0"], ["numpy~=40.1"]])
def test_a_later_target_is_accepted_with_a_note(box, bounds):
    box.write({"a.py": MENDABLE + 'assert np.__version__.startswith("40.")\n'})
    result = box.autofix("check", "--format", "json", *(f"--target={each}" for each in bounds))
    report = json.loads(result.stdout)
    assert [each["line"] for each in report["findings"]] == [2]
    assert [(each["package"], each["release"]) for each in report["later_targets"]] == [
        ("numpy", "40.1")
    ]
    assert "may miss what 40.1 changed" in result.stderr
