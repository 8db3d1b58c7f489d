"""A cell that writes or runs a Python file is checked as that file, and mended in its cell."""

import json

import pytest

from notebooks import code_of, notebook
from sandbox import BROKEN, MENDED, program


def fixed(box, *sources, status=0):
    box.write({"a.ipynb": notebook(*sources)}).autofix("fix", "--in-place", status=status)
    return code_of(box.read("a.ipynb"))


def report(box, *options):
    return json.loads(box.autofix("check", "--format=json", *options).stdout)


def test_each_way_to_write_or_run_python(box):
    python = [
        *("%%writefile a.py", "%%writefile a.py", "%%file 'my dir/b.py'", "%%writefile -a c.py"),
        *("%%writefile /content/d.py", "%%writefile {folder}/e.py", "%%writefile $name"),
        *("#@title Form\n%%writefile ../f.py", "%%python", "%%script --bg python3.9"),
    ]
    others = ["%%writefile notes.txt", "%%writefile run.sh", "%%python2", "%%script bash"]
    after = fixed(box, *(f"{magic}\n{BROKEN}" for magic in python + others), "%%writefile g.py")
    assert after[:-1] == [f"{m}\n{MENDED if m in python else BROKEN}" for m in python + others]
    assert [path.name for path in box.folder.iterdir()] == ["a.ipynb"]


@pytest.mark.parametrize("way", ["patch", "branch"])
def test_a_written_file_has_its_own_names_and_imports(box, way):
    cells = [
        "import math\nimport oldlib\noldlib.root(0)",
        "%%writefile net.py\nimport oldlib\noldlib.root(1)",
        "%%writefile other.py\noldlib = 1\noldlib.old",
        "%%writefile -a net.py\noldlib.ancient(2)",
        "oldlib.old(3)",
    ]
    box.commit({"a.ipynb": notebook(*cells)})
    if way == "patch":
        box.git("apply", data=box.autofix("diff", status=1).stdout_bytes)
    else:
        box.autofix("fix", "--select=toy-import")
        assert (
            "Kept 2" in box.autofix("fix", "--ignore=deprecated", "--select=toy-two-steps").output
        )
        box.autofix("fix", status=0)
        box.git("merge", "autofix/main")
    assert code_of(box.read("a.ipynb")) == [
        "import math\nimport oldlib\nmath.sqrt(0)",
        "%%writefile net.py\nimport math\nimport oldlib\nmath.sqrt(1)",
        cells[2],
        "%%writefile -a net.py\noldlib.new(2)",
        "oldlib.new(3)",
    ]


def test_reports_point_into_the_cell_also_from_the_cache(box):
    cells = ["%%writefile net.py\nimport oldlib", "%%writefile -a net.py\ny = 1\nx = oldlib.old(1)"]
    box.write({"a.ipynb": notebook(*cells, "%%writefile half.py\ndef f(:")})
    for _ in ("afresh", "from the cache"):
        found = report(box)
        (finding,) = found["findings"]
        assert [finding[key] for key in ("path", "cell", "line", "column")] == ["a.ipynb", 3, 3, 5]
        (edit,) = finding["fix"]["edits"]
        assert (edit["path"], edit["cell"], edit["line"]) == ("a.ipynb", 3, 3)
        (skipped,) = found["skipped"]
        assert skipped["path"] == "a.ipynb"
        assert skipped["reason"].startswith("half.py, from cell 4: does not parse")
    box.write({"a.ipynb": notebook(cells[0], cells[1].replace(".old", ".new"))})
    assert (report(box)["findings"], report(box)["files_read"]) == ([], 1)


def test_the_notebook_imports_the_file_that_it_writes(box):
    model = "%%writefile net.py\ndef step(x):\n    x += 1\n    return x"
    use = "import torch\nfrom net import step\n"
    use += "step(torch.ones(2, requires_grad=True).exp()).sum().backward()"
    box.write({"net.py": "def step(x):\n    return x\n", "b.ipynb": notebook(model)})
    assert fixed(box, model, use) == [model.replace("x += 1", "x = x + 1"), use]
    assert code_of(box.read("b.ipynb")) == [model]


def test_a_definition_goes_into_the_written_file_and_no_file_is_made(box):
    script = "from transformers import AdamW\n\nAdamW([])\n"
    after = fixed(box, f"%%writefile a.py\n{script}", f"%%writefile b.py\n{script}")
    assert all(cell.startswith("%%writefile") and "class AdamW" in cell for cell in after)
    assert [path.name for path in box.folder.iterdir()] == ["a.ipynb"]


def test_old_syntax_is_repaired_across_appending_cells(box):
    cells = ["%%writefile a.py\ndef f():\n    print 'a'", "%%writefile -a a.py\n    print 'b'"]
    box.write({"a.ipynb": notebook(*cells)})
    edits = report(box)["findings"][0]["fix"]["edits"]
    assert [(edit["cell"], edit["line"]) for edit in edits] == [(2, 3), (3, 2)]
    assert fixed(box, *cells) == [c.replace("print '", "print('") + ")" for c in cells]


def test_no_edit_joins_the_lines_of_two_cells(box):
    cells = ["%%writefile a.py\nimport oldlib\nx = (oldlib.", "%%writefile -a a.py\nroot(1))"]
    assert fixed(box, *cells, status=1) == cells


def test_a_notebook_that_was_not_given_or_is_excluded_stays(box):
    book = notebook(f"%%writefile a.py\n{BROKEN}")
    box.commit({"a.ipynb": book, "b.py": program()})
    assert not report(box, "b.py")["findings"] + report(box, "--exclude=*.ipynb")["findings"]
    assert report(box, "a.ipynb")["findings"]
