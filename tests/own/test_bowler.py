"""Existing Bowler scripts run in memory, however they end."""

import subprocess

import pytest
from own_samples import BOWLER, given

from sandbox import AUTOFIX

OPENING = "import sys\nfrom bowler import Query\n"
RENAME = '.select_function("legacy").rename("modern")'


@pytest.mark.parametrize(
    "script",
    [
        f"Query('.'){RENAME}.write()",
        f"query = Query(['m.py']){RENAME}.execute(write=True, interactive=False)",
        f"Query(sys.argv[1:]){RENAME}.diff()",
        f"sys.exit(Query(sys.argv[1]){RENAME}.idiff().retcode)",
        f"query = Query(){RENAME}\nif __name__ == '__main__':\n    query.write()",
        f"Query(){RENAME.replace('modern', 'mid')}.write()\n"
        f"Query(){RENAME.replace('legacy', 'mid')}.silent()",
    ],
)
def test_bowler_itself_writes_nothing(box, script):
    before = box.write({"m.py": "legacy(1)\r\n"}).snapshot()
    codemod = given(box, OPENING + script)
    assert b"+modern(1)\r\n" in box.autofix("diff", *codemod, status=1).stdout_bytes
    assert box.snapshot() == before


def test_nor_when_a_neighbour_is_the_first_to_import_it(box):
    given(box, f"{OPENING}def run():\n    Query('.'){RENAME}.write()\n", "steps.py")
    before = box.write({"m.py": "legacy(1)\n"}).snapshot()
    codemod = given(box, "import steps\nsteps.run()\n")
    assert b"+modern(1)" in subprocess.run([*AUTOFIX, "diff", *codemod], capture_output=True).stdout
    assert box.snapshot() == before


def test_a_file_that_bowler_cannot_parse_is_named(box):
    box.write({"a.py": "legacy(1)\n", "new.py": "legacy(1)\nmatch x:\n    case 1: pass\n"})
    output = box.autofix("fix", "--in-place", *given(box, BOWLER), status=1).stdout
    assert (
        "new.py: the codemod rename-legacy cannot be applied: Bowler cannot parse line 2" in output
    )
    assert box.read("a.py") == "modern(1)\n"


def test_matchers_and_processors_have_their_say(box):
    script = (
        f"query = Query(filename_matcher=lambda name: name != 'b.py'){RENAME}"
        ".process(lambda name, hunk: '-legacy(2)' not in hunk)"
    )
    text = "legacy(1)\n" + "pass\n" * 9 + "legacy(2)\n"
    box.write({"a.py": text, "b.py": text})
    box.autofix("fix", "--in-place", *given(box, OPENING + script), status=0)
    assert (box.read("a.py"), box.read("b.py")) == (text.replace("legacy", "modern", 1), text)


def test_a_callback_that_raises_is_reported(box):
    script = "query = Query().select_function('legacy').modify(lambda *_: 1 / 0)"
    output = box.write({"a.py": "legacy(1)\n"}).autofix(
        "check", *given(box, OPENING + script), status=1
    )
    assert (
        "it raised ZeroDivisionError: division by zero (rename_legacy.py, line 3)" in output.stdout
    )


def test_a_use_that_bowler_misses_in_an_f_string_is_pointed_out(box):
    box.write({"a.py": "def legacy(): pass\nprint(f'{legacy()}')\n"})
    output = box.autofix("fix", "--in-place", *given(box, BOWLER)).stdout
    assert "`legacy` is still used, and no longer defined." in output


def test_repeated_lines_do_not_confuse_the_places(box):
    box.write({"a.py": "legacy(1)\nmodern(1)\nmodern(1)\nlegacy(2)\nmodern(2)\nlegacy(2)\n"})
    box.autofix("review", "--in-place", *given(box, BOWLER), keys="s\nn\ny\nn\n", status=1)
    assert box.read("a.py") == "legacy(1)\nmodern(1)\nmodern(1)\nmodern(2)\nmodern(2)\nlegacy(2)\n"


@pytest.mark.parametrize("with_query", [False, True])
def test_no_cache_folder_is_needed(box, monkeypatch, with_query):
    box.write({"a.py": "print legacy(1)\n", "file": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(box.folder / "file" / "cache"))
    arguments = given(box, "import fissix.fixer_util\n" + BOWLER) if with_query else ()
    done = box.process("diff", "--unsafe-fixes", *arguments)
    assert f"+print({'modern' if with_query else 'legacy'}(1))" in done.stdout, done.stderr
