"""A codemod sees a notebook as one program, and changes only its code."""

import pytest
from own_samples import FORMS, given, libcst_codemod

from notebooks import code_of, notebook

CELLS = [
    "%%bash\nlegacy(1)",
    "%matplotlib inline\n!echo legacy\nx = legacy(2)",
    "%time y = legacy(3)\nif y:\n    !ls\n    legacy(4)\n",
]


@pytest.mark.parametrize("form", FORMS)
def test_only_the_code_changes(box, form):
    box.write({"n.ipynb": notebook(*CELLS)})
    box.autofix("fix", "--in-place", *given(box, FORMS[form]), status=0)
    mended = [CELLS[0], *(cell.replace("legacy(", "modern(") for cell in CELLS[1:])]
    assert (box.folder / "n.ipynb").read_bytes() == notebook(*mended)


def test_removing_a_cells_first_statement_keeps_the_cells_and_an_import_finds_a_place(box):
    code = libcst_codemod("""
    def leave_SimpleStatementLine(self, original, line):
        if "debug" not in self.module.code_for_node(original.body[0]):
            return line
        AddImportsVisitor.add_needed_import(self.context, "logging")
        return cst.RemoveFromParent()
""")
    cells = "%%bash\nls", "x = 1", "%%bash\npwd", "debug()\ny = 2", "debug()"
    box.write({"n.ipynb": notebook(*cells)})
    box.autofix("fix", "--in-place", *given(box, code), status=0)
    mended = ["%%bash\nls", "import logging\n\nx = 1", "%%bash\npwd", "y = 2", ""]
    assert code_of(box.read("n.ipynb")) == mended


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("broken", [[], ["legacy(("]])
def test_a_cell_is_repaired_before_the_codemod_sees_it(box, form, broken):
    box.write({"n.ipynb": notebook("legacy(1)", "legacy(x.cuda(async=True))", *broken)})
    box.autofix("fix", "--in-place", *given(box, FORMS[form]), status=len(broken))
    mended = ["modern(1)", "modern(x.cuda(non_blocking=True))", *broken]
    assert code_of(box.read("n.ipynb")) == mended
