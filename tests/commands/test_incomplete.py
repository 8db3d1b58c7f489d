"""Every report names the functions whose analysis ran out of budget."""

import json

import pytest

from autofix import plan
from autofix.engine.checker import Checker
from notebooks import notebook
from sandbox import UNKNOWN, program

METHOD = "class Net:\n    def forward(self):\n        oldlib.endless\n"


def test_the_account_names_the_function_and_the_status_stays(box):
    output = box.write({"a.py": program(METHOD)}).autofix("check", status=0).output
    assert "a.py:3: the analysis of `Net.forward` ran out of budget" in output
    assert output.endswith("No findings in what was analysed.\n")
    totals = box.autofix("check", "--format", "json").stderr
    assert f"autofix did not fully analyse `Net.forward`. {UNKNOWN} No findings in what" in totals


def test_json_has_the_place_in_the_users_file(box):
    shifted = "import oldlib\nx = oldlib.root(1)\n" + METHOD
    box.write({"a.py": shifted, "b.ipynb": notebook("import oldlib", "oldlib.endless")})
    report = json.loads(box.autofix("check", "--format", "json").stdout)
    places = [(f["function"], f["path"], f.get("cell"), f["line"]) for f in report["incomplete"]]
    assert places == [("Net.forward", "a.py", None, 4), ("<module>", "b.ipynb", 2, 1)]
    assert (report["files_read"], report["skipped"]) == (2, [])


def test_the_cache_remembers_it(box, monkeypatch):
    box.write({"a.py": program(METHOD)})
    cold = plan(".").incomplete
    monkeypatch.delattr(Checker, "check")
    assert plan(".").incomplete == cold != ()


@pytest.mark.parametrize("style", ["sarif", "github"])
def test_formats_for_machines_have_it(box, style):
    result = box.write({"a.py": program(METHOD)}).autofix("check", "--format", style, status=0)
    assert "the analysis of `Net.forward` ran out of budget" in result.stdout


def test_the_summaries_and_the_page_have_it(box):
    box.write({f"{name}.py": program("oldlib.endless") for name in "abcd"})
    result = box.autofix("diff", "--summary", "s.md", "--html", "p.html", status=0)
    assert "a.py:1 and 3 more: the analysis of `<module>`" in result.stderr
    assert "### Not fully analysed\n\n- `a.py:1 and 3 more`" in box.read("s.md")
    assert "d.py:1" in box.read("p.html") and "<module>" not in box.read("p.html")
