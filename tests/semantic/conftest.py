from textwrap import dedent

import pytest

from autofix.codemod import Facts
from autofix.engine.registry import known_packages
from autofix.semantic.project import Project
from autofix.semantic.target import Target


@pytest.fixture
def facts_of(tmp_path):
    def make(main, **others):
        for name, text in {"main": main, **others}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / f"{name}.py").write_text(dedent(text))
        project = Project(sorted(tmp_path.rglob("*.py")))
        return Facts(
            project, project.parse(tmp_path / "main.py"), Target.parse((), known_packages())
        )

    return make
