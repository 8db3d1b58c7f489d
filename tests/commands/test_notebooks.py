"""A notebook is one program, is reported by cell, and keeps every byte outside an edit."""

import json

import pytest

from autofix import plan
from autofix.source import reading
from notebooks import LAYOUTS, code_of, notebook

OLD = "x = oldlib.old(1)"


def fixed(box, *sources, status=0):
    box.write({"a.ipynb": notebook(*sources)}).autofix("fix", "--in-place", status=status)
    return code_of(box.read("a.ipynb"))


def report(box, style="json"):
    return json.loads(box.autofix("check", "--format", style, status=1).stdout)


@pytest.mark.parametrize("way", ["patch", "branch", "in place"])
def test_every_layout_keeps_its_other_bytes(box, way):
    def books(*sources):
        return {
            f"{layout} {as_lines} {version} {len(end)}.ipynb": notebook(
                *(source.replace("\n", end) for source in sources),
                layout=layout,
                as_lines=as_lines,
                version=version,
            )
            for layout in LAYOUTS
            for as_lines, version, end in (
                (True, 4, "\n"),
                (False, 4, "\n"),
                (True, 3, "\n"),
                (True, 4, "\r\n"),
            )
        }

    box.commit(
        books("import oldlib", "", "y = 'é😀' / oldlib.old(1)  # \"\\\nz = oldlib.root(1)\n")
    )
    if way == "patch":
        box.git("apply", data=box.autofix("diff", status=1).stdout_bytes)
    elif way == "branch":
        box.autofix("fix", status=0)
        box.git("merge", "autofix/main")
    else:
        box.autofix("fix", "--in-place", status=0)
    mended = "y = 'é😀' / oldlib.new(1)  # \"\\\nz = math.sqrt(1)\n"
    for name, data in books("import oldlib\nimport math", "", mended).items():
        assert (box.folder / name).read_bytes() == data, name
    assert box.autofix("diff", status=0).stdout == ""


def test_ipythons_syntax_stays_and_hides_no_code(box):
    cells = [
        "!pip install oldlib \\\n  other\n%matplotlib inline\nimport oldlib",
        f"!echo it's (\n{OLD}\nfiles = !ls\na, b = %who_ls\noldlib.other?\n??oldlib",
        f"for i in range(3):\n    !echo {{i}}\n    {OLD}\nif x:\n    %cd ..",
        f"%%time\n{OLD}",
        f"#@title A form\n%%capture out\n{OLD}",
        f"%time {OLD}\n%timeit -n 3 oldlib.old(1)\ny = %time oldlib.old(1)",
        "y = (5\n% oldlib.old(1)\n!= 3)",
        f"await x\n{OLD}",
        f"  {OLD}\n  if x:\n    pass",
        "pip install oldlib",
        "# From Windows\r\n" * 60 + OLD,
    ]
    assert fixed(box, *cells) == [cell.replace(".old(", ".new(") for cell in cells]


def test_what_is_not_python_is_left_alone(box):
    cells = ["import oldlib", f"%%bash\n{OLD}", f"!echo {OLD}", f"s = '''\n%a\n{OLD}'''"]
    assert fixed(box, *cells) == cells
    in_r = json.loads(notebook("x <- c(1, 2) %>% sum"))
    in_r["metadata"] = {"kernelspec": {"language": "R"}}
    box.write({"a.ipynb": json.dumps(in_r), "empty.ipynb": ""}).autofix("check", status=0)


@pytest.mark.parametrize("faulty", ["y = 1\ndef f(:", "y = 1\ns = '''", "y = 1\nif y:"])
def test_a_faulty_cell_is_named_and_costs_no_other(box, faulty):
    cells = ["import oldlib", faulty, f"  {OLD}  # '''"]
    assert fixed(box, *cells, status=1) == [cell.replace(".old(", ".new(") for cell in cells]
    (skipped,) = report(box)["skipped"]
    assert skipped["reason"].startswith("cell 3 does not parse: line 2: ")


def test_old_syntax_is_repaired_cell_by_cell(box):
    cells = ["import oldlib", "!ls é\ny = y.cuda(async=True)", f"%cd é\nprint 'é'\n{OLD}"]
    assert fixed(box, *cells)[1:] == [
        "!ls é\ny = y.cuda(non_blocking=True)",
        "%cd é\nprint('é')\nx = oldlib.new(1)",
    ]


@pytest.mark.parametrize(("kernel", "sign"), [("python2", "//"), ("python3", "/")])
def test_a_stale_cell_does_not_make_a_notebook_python_2(box, kernel, sign):
    book = json.loads(notebook("print 'a'", "x = len('abc') / 2"))
    book["metadata"] = {"kernelspec": {"name": kernel}}
    box.write({"a.ipynb": json.dumps(book)}).autofix("fix", "--in-place", status=0)
    assert code_of(box.read("a.ipynb"))[1] == f"x = len('abc') {sign} 2"


def test_imports_and_definitions_go_below_the_imports_that_ran_before(box):
    cells = ["import os", "!pip install torch", "import torch", "e = torch.symeig(a)", "import re"]
    after = fixed(box, *cells)
    assert after[0] == "import os\nimport collections"
    assert after[2].startswith("import torch\n\n\n") and "def " in after[2]
    assert (after[1], after[4]) == (cells[1], cells[4])
    assert "\n" not in after[3]


def test_a_name_is_bound_in_the_cell_that_imported_it(box):
    cells = ["from numpy import NINF\nimport numpy", "import re", "print(NINF)"]
    assert fixed(box, *cells) == ["import numpy\n\nNINF = -numpy.inf", *cells[1:]]


def test_an_ignore_comment_holds_after_a_shell_line(box):
    cells = ["import oldlib", f"!echo '''\n{OLD}  # autofix: ignore"]
    assert fixed(box, *cells) == cells


def test_reports_name_the_cell_and_the_line_in_it(box, tmp_path):
    box.write({"a.ipynb": notebook("import oldlib", "!ls\né = oldlib.old(1)\noldlib.gone()")})
    first, second = report(box)["findings"]
    assert (first["cell"], first["line"], first["column"]) == (3, 2, 5)
    assert first["fix"]["edits"] == [
        {
            "path": "a.ipynb",
            "cell": 3,
            "line": 2,
            "old": ["é = oldlib.old(1)"],
            "new": ["é = oldlib.new(1)"],
        }
    ]
    assert (second["related"][0]["cell"], second["related"][0]["line"]) == (2, 1)
    text = box.autofix("check").stdout
    assert "--> a.ipynb:cell 3:2:5\n2 | é = oldlib.old(1)\n" in text
    assert "--> a.ipynb:cell 2:1:1\n1 | import oldlib\n" in text
    page, summary = tmp_path / "page.html", tmp_path / "summary.md"
    assert "a.ipynb:cell 3:2" in box.autofix("diff", "--html", page, "--summary", summary).stderr
    assert "<h4>a.ipynb:cell 3:2</h4>" in page.read_text("utf-8")
    assert "`a.ipynb:cell 3:2`" in summary.read_text("utf-8")


def test_formats_that_know_no_cells_point_into_the_json(box):
    box.write({"a.ipynb": notebook("import oldlib", '!ls\né = "", oldlib.old(1)')})
    lines = box.read("a.ipynb").splitlines()
    (result,) = report(box, "sarif")["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    line = lines[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "oldlib.old"
    (change,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    at = change["deletedRegion"]
    assert at["startLine"] == region["startLine"]
    assert line[at["startColumn"] - 1 : at["endColumn"] - 1] == "old"
    annotation = box.autofix("check", "--format", "github").stdout
    assert f"file=a.ipynb,line={region['startLine']}," in annotation
    assert "::Cell 3, line 2: " in annotation


def test_only_code_counts_against_the_limit_on_code(box, monkeypatch):
    monkeypatch.setattr(reading, "MOST_CODE_BYTES", 1_000)
    files = {"a.ipynb": notebook("import oldlib", OLD, output="x" * 9_000)}
    found = report(box.write(files | {"b.ipynb": notebook("x = 1\n" * 200)}))
    assert [finding["path"] for finding in found["findings"]] == ["a.ipynb"]
    assert [(s["path"], s["reason"][:21]) for s in found["skipped"]] == [
        ("b.ipynb", "its code is too large")
    ]


def test_a_file_that_is_no_notebook_is_named(box):
    files = {"a": "<<<<<<< HEAD", "b": "[]", "c": '{"cells": [1]}', "d": "[" * 100_000}
    files |= {"e": "version https://git-lfs.github.com/spec/v1\n"}
    skipped = report(box.write({f"{name}.ipynb": text for name, text in files.items()}))["skipped"]
    assert [file["reason"][:14] for file in skipped] == [
        *("not valid JSON", "not a notebook", "not a notebook", "not valid JSON", "a Git LFS poin")
    ]


def test_a_cell_of_a_misspelt_type_is_not_passed_over(box):
    box.write({"a.ipynb": notebook(OLD).replace(b'"code"', b'"Code"')})
    assert "cell 2 has outputs, but the type 'Code'" in report(box)["skipped"][0]["reason"]


def test_the_pip_lines_date_an_export_and_a_written_file(box):
    code = "from PIL import Image\nImage.open('a').resize((2, 2))\n"
    book = notebook("!pip install pillow==6.2", f"%%writefile a.py\n{code}")
    for name, data in ("b.py", f"!pip install pillow==6.2\n{code}"), ("a.ipynb", book):
        (found,) = plan([box.write({name: data}).folder / name]).written_for
        assert (found.basis, found.evidence) == ("pin", f"pillow==6.2 in {name}")


def test_python_below_an_unknown_magic_is_checked_and_other_text_is_not(box):
    cells = ["import oldlib", f"%%wandb\n{OLD}", f"%%profile -q\n!ls\n{OLD}"]
    others = [f"%%mermaid\ngraph TD\n{OLD}", f"%%R\n{OLD}", f"%%script false\n{OLD}"]
    assert fixed(box, *cells, *others) == [c.replace(".old(", ".new(") for c in cells] + others


def test_no_import_is_taken_from_or_put_below_a_magic_that_may_hide_it(box):
    cells = ["import oldlib", "%%skip\nimport math", "oldlib.root(1)"]
    assert fixed(box, *cells) == ["import oldlib\nimport math", cells[1], "math.sqrt(1)"]


def test_a_faulty_cell_does_not_hide_an_autograd_fault(box):
    model = "import torch\nx = torch.ones(2, requires_grad=True).exp()\nx += 1\nx.sum().backward()"
    assert "x = x + 1" in fixed(box, "def f(:", model, status=1)[1]


def test_an_export_is_mended_around_its_shell_lines(box):
    text = f'"""Colab."""\n!pip install é\nimport oldlib\n%cd ..\n{OLD}\noldlib.root(1)\n'
    files = {"a.py": text, "b.py": "\ufeff!ls é\nprint 'a'\n", "c.py": "!ls\ndef f(:\n"}
    output = box.write(files).autofix("fix", "--in-place", status=1).output
    mended = text.replace(".old(", ".new(").replace("oldlib.root", "math.sqrt")
    assert box.read("a.py") == mended.replace("oldlib\n", "oldlib\nimport math\n")
    assert box.read("b.py") == "\ufeff!ls é\nprint('a')\n"
    assert "is IPython's syntax" in output
    assert [file["reason"][:22] for file in report(box)["skipped"]] == ["does not parse: line 2"]


@pytest.mark.parametrize("line", ["% if x:", "%(name)s", ";x", "x?", "%%bash"])
def test_a_template_or_a_typo_is_no_export(box, line):
    assert report(box.write({"a.py": f"{line}\nx = 1\n"}))["skipped"]
