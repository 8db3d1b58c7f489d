"""`fix --verify`: a shell command on the mended tree."""

import shlex
import subprocess
import sys

import pytest

from sandbox import BROKEN, MENDED

LIBRARY = "import sys\ndef new(x):\n    sys.exit(not open('data.txt').read() and 'no data')\n"
FILES = {"a.py": BROKEN, "data.txt": "", "../site/oldlib.py": LIBRARY}
PYTHON = f"{shlex.quote(sys.executable)} -B a.py"
TRAINER = """from transformers import HfArgumentParser, TrainingArguments
HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
"""
LAUNCH = "python train.py --no_cuda\n"


@pytest.mark.parametrize("command", [PYTHON, "grep -q oldlib.new a.py && test -s data.txt"])
def test_the_command_sees_the_fixes_and_the_data_while_the_files_stay(box, command):
    before = box.commit(FILES).write({"data.txt": "not committed"}).snapshot()
    shown = box.autofix("fix", "--verify", command, "--branch", "mended", status=0).stdout
    assert "verification passed: exit status 0" in shown
    assert box.snapshot() == before
    assert box.git("show", "mended:a.py") == MENDED


def test_a_failure_is_in_the_summary_and_the_fixes_are_still_made(box):
    box.write(FILES)
    box.autofix("fix", "--in-place", "--verify", PYTHON, "--summary", "../summary.md", status=1)
    assert box.read("a.py") == MENDED
    summary = box.read("../summary.md")
    assert "### Run: verification failed" in summary
    assert "\nno data\n" in summary


def test_the_commands_output_stays_text_and_out_of_the_patch(box):
    command = r"printf '```\n# @someone\033[2J\n'; exit 3"
    box.write(FILES)
    result = box.autofix("fix", "--dry-run", "--verify", command, "--summary", "../summary.md")
    assert (result.exit_code, box.read("a.py")) == (1, BROKEN)
    assert result.stdout == box.autofix("diff").stdout
    assert "exit status 3" in result.stderr
    assert "````\n```\n# @someone\\x1b[2J\n````" in box.read("../summary.md")


def test_compiling_the_edited_files_works_and_leaves_no_bytecode_for_them(box):
    box.write({"a.py": "print 'old'\n"})
    python = shlex.quote(sys.executable)
    shown = box.autofix("fix", "--dry-run", "--verify", f"{python} -m compileall -q .").stderr
    assert "verification passed" in shown
    assert subprocess.run([sys.executable, "-c", "import a"], cwd=box.folder).returncode


def test_an_empty_command_is_wrong_usage(box):
    box.write(FILES).autofix("fix", "--in-place", "--verify", " ", status=2)
    assert box.read("a.py") == BROKEN


def test_an_edited_shell_script_is_named_as_not_in_force(box, request):
    readme = f"```sh\n{LAUNCH}```\n"
    scripts = dict.fromkeys(["train.sh", "job.slurm"], LAUNCH)
    box.commit({"main.py": "", "train.py": TRAINER, "README.md": readme, **scripts})
    verify = "fix", "--verify", f"{shlex.quote(sys.executable)} main.py"
    verified = box.autofix(*verify, status=0).stdout
    assert "A shell reads" not in box.autofix(*verify, "--in-place", status=0).stdout
    box.git("checkout", ".")
    # That fixture replaces the start of a process, which `--verify` needs as it is.
    for shown in (verified, request.getfixturevalue("run")(status=0).stdout):
        for name in scripts:
            assert f"A shell reads {name} from the disk, so no run had its edits." in shown
        assert "README.md:2" in shown and "reads README.md" not in shown
