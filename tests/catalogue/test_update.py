"""`scripts/update_library.py` on an invented library, whose index is on the loopback interface."""

import subprocess
import sys
from pathlib import Path

import pytest

from autofix import Settings, plan
from loopback_index import as_pips_index, zipped

pytestmark = pytest.mark.libraries
SCRIPT = Path(__file__).parents[2] / "scripts/update_library.py"
NEVER_RUN = "raise SystemExit('the wheel was run')\n"
OLD = {
    "__init__.py": f"from shapes.solids import Box\n{NEVER_RUN}",
    "misc.py": "def area(side): ...\ndef volume(side): ...\ndef _private(): ...\n",
    "legacy.py": "def draw(): ...\n",
    "solids.py": """
import os

class Box:
    def __init__(self, size, colour=None, verbose=False): ...
    def scale(self, factor, centred=True): ...
    def show(self): ...

def pad(box, width=1, mode="edge"): ...
""",
}
NEW = {
    "__init__.py": OLD["__init__.py"],
    "misc.py": "",
    "measure.py": "def area(side): ...\n",
    "solids.py": """
class Box:
    def __init__(self, size, color=None): ...
    def scale(self, factor, *, centred=True): ...

def pad(box, width=1, mode="zeros"): ...
""",
}
UPLOADS = {
    "shapes-0.9.tar.gz": ("2018-01-01", None),
    "shapes-1.0.0.tar.gz": ("2019-02-03", None),
    "shapes-1.0.1-py3-none-any.whl": ("2019-04-05", OLD),
    "shapes-2.0.0rc1-py3-none-any.whl": ("2020-05-01", None),
    "shapes-2.0.0-py3-none-any.whl": ("2020-06-07", NEW),
    "shapes-2.1.0-py3-none-any.whl": ("2021-01-01", None),
}
YANKED = "shapes-2.1.0-py3-none-any.whl"
HEAD = '[library]\nname = "shapes"\nreleases = "1.0"\ntitle = "Shapes"\n'


@pytest.fixture
def update(tmp_path, monkeypatch):
    (tmp_path / "shapes.toml").write_text(HEAD)
    with as_pips_index(monkeypatch, tmp_path) as index:
        for name, (day, files) in UPLOADS.items():
            data = zipped({f"shapes/{path}": text for path, text in (files or {}).items()})
            index.add("shapes", name, data, day, yanked=name == YANKED)
        command = [sys.executable, SCRIPT, tmp_path / "shapes.toml"]
        yield lambda *more: subprocess.run([*command, *more], capture_output=True, text=True)


def test_releases_get_their_dates_and_the_drafts_mend_old_code(update, tmp_path):
    drafts = update().stdout
    catalogue = tmp_path / "shapes.toml"
    assert catalogue.read_text() == HEAD.replace("1.0", "1.0@2019-02-03 2.0@2020-06-07")
    assert not update().stdout
    assert update("--between", "1.0", "2.0").stdout == drafts
    assert "old_default = { mode = \"'edge'\" }\nsilent = true" in drafts
    assert "_private" not in drafts
    assert "solids.os" not in drafts

    catalogue.write_text(catalogue.read_text() + drafts)
    (program := tmp_path / "main.py").write_text(
        "import shapes\n"
        "from shapes.legacy import draw\n"
        "from shapes.misc import area\n"
        "box = shapes.Box(area(2), colour='red', verbose=True)\n"
        "box.scale(2, False)\n"
        "draw(box.show())\n"
    )
    result = plan([program], Settings(codemods=[catalogue]))
    assert result.changes[0].after.decode().splitlines()[2:5] == [
        "from shapes.measure import area",
        "box = shapes.Box(area(2), color='red')",
        "box.scale(2, centred=False)",
    ]
    assert {each.location.line for each in result.findings if not each.fix} == {2, 6}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--between", "0.9", "1.0"], "has no wheel of shapes 0.9"),
        (["--distribution", "forms"], "no release of forms was found"),
    ],
)
def test_failure_is_explained_and_leaves_the_file(update, tmp_path, arguments, message):
    failed = update(*arguments)
    assert failed.returncode == 1
    assert message in failed.stderr
    assert (tmp_path / "shapes.toml").read_text() == HEAD
