"""The rules for models under other targets, and beside a project's own copy of the library."""

import shutil
from pathlib import Path

import pytest

from autofix import Settings, plan

FIXTURES = Path(__file__).parents[1] / "fixtures"
TIED = FIXTURES / "untied-weights/library-parts.before.py"


def rules_for(program, folder, *target):
    shutil.copy(program, folder / "main.py")
    result = plan([folder], Settings(select=["transformers"], target=target))
    return {finding.rule for finding in result.findings}


@pytest.mark.parametrize(
    "program",
    [TIED, *FIXTURES.glob("buffer-lost-on-load/*.before.py")],
    ids=lambda program: program.name,
)
def test_a_4x_target_holds_back_the_edits_for_5(program, tmp_path):
    assert program.parent.name in rules_for(program, tmp_path)
    assert not rules_for(program, tmp_path, "transformers==4.*")


def test_release_5_0_overwrites_every_loaded_layer(tmp_path):
    program = FIXTURES / "init-weights-overwrites/all-loaded.keep.py"
    assert rules_for(program, tmp_path, "transformers==5.0") == {"init-weights-overwrites"}


def test_an_own_copy_of_the_library_is_not_the_library(tmp_path):
    (tmp_path / "transformers").mkdir()
    (tmp_path / "transformers/__init__.py").write_text("from .everything import *\n")
    assert not rules_for(TIED, tmp_path)
