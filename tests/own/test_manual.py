"""The examples of docs/codemods.md, as a reader would copy them."""

import re
import subprocess
import sys

import pytest

from autofix.testing import run_codemod
from sandbox import ROOT

PAGE = (ROOT / "docs" / "codemods.md").read_text()
RULE, ITS_TEST, TABLE, SUBCLASS, QUERY, API = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_rule_passes_its_test_and_a_wrong_rule_does_not(box):
    wrong = RULE.replace('Symbol("metrics.record")', 'Symbol("metrics.other")')
    for folder, rule in (("right", RULE), ("wrong", wrong)):
        box.write({f"{folder}/metrics_log.py": rule, f"{folder}/test_{folder}.py": ITS_TEST})
    command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "1 failed, 5 passed" in output and "FAILED wrong/" in output


@pytest.mark.parametrize(
    ("codemod", "before", "after"),
    [
        (TABLE, "import numpy as np\nnp.NAN\n", "import numpy as np\nnp.nan\n"),
        (SUBCLASS, "from metrics import log\nlog(1)\n", "from metrics import record\nrecord(1)\n"),
        (QUERY, "log_metric(1)\n", "record_metric(1)\n"),
    ],
    ids=["table", "libcst", "bowler"],
)
def test_the_other_examples(box, codemod, before, after):
    box.write({"example.py": codemod})
    assert run_codemod("example.py", before).code == after


def test_the_api_example(box, capsys):
    box.write({"a.py": "import numpy, oldlib\nnumpy.float, oldlib.old\noldlib.gone()\n"})
    exec(API, {})
    assert "\nfloat, oldlib.old\n" in box.read("a.py")
    assert capsys.readouterr().out.startswith("a.py 3 ")


def test_code_that_is_skipped_fails_the_test(box):
    with pytest.raises(AssertionError, match="does not parse"):
        run_codemod(box.write({"example.py": RULE}).folder / "example.py", "def f(:\n")
