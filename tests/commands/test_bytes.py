"""Bytes outside an edit never change, and the patch, the branch and the files agree."""

import os
import shlex
import subprocess
from types import SimpleNamespace

import pytest

from autofix import Settings, plan
from sandbox import AUTOFIX, BROKEN, MENDED

PLAIN = BROKEN.encode() + b"y = 2\n"
FILES = {
    "crlf.py": PLAIN.replace(b"\n", b"\r\n"),
    "cr.py": PLAIN.replace(b"\n", b"\r"),
    "mixed.py": PLAIN.replace(b"\n", b"\r\n", 1),
    "bom.py": b"\xef\xbb\xbfimport oldlib; x = oldlib.old(1)\n",
    "latin.py": b"# coding: latin-1\nimport oldlib\nx = '\xe9', oldlib.old(1)  # \xff\n",
    "author.py": b"# Ren\xe9\n# -*- coding: latin-1-unix -*-\n" + PLAIN + b"z = '\xe9'\n",
    "cp932.py": b"# coding: cp932\nimport oldlib\nx = '\x87\x90', oldlib.old('\x87\x90')\n",
    "stray.py": b"import oldlib  # \xe9  # autofix: ignore\nx = oldlib.old(1)  # \xe9\n",
    "wide.py": "import oldlib\nx = 'é😀\u2028', oldlib.old(1)\n".encode(),
    "tabs.py": b"import oldlib\n\x0c\nif 1:\n\tx = oldlib.old(1)  \n",
    "unended.py": BROKEN.encode().rstrip(),
    "continued.py": b"import oldlib\nx = \\\n  oldlib.old(1)\n",
    "deep.py": BROKEN.encode().rstrip() + b" + 1" * 600 + b"\n",
    "with space.py": PLAIN,
    '-odd "é\\\n\t.py': PLAIN,
    os.fsdecode(b"sub/\xff.py"): PLAIN,
}


@pytest.mark.parametrize("way", ["patch", "branch", "in place"])
def test_only_the_edit_changes(box, way):
    box.write(FILES)
    (box.folder / "tabs.py").chmod(0o755)
    box.commit({})
    if way == "patch":
        box.git("apply", data=box.autofix("diff", status=1).stdout_bytes)
    elif way == "branch":
        box.autofix("fix", status=0)
        box.git("merge", "autofix/main")
    else:
        box.autofix("fix", "--in-place", status=0)
    for name, data in FILES.items():
        assert (box.folder / name).read_bytes() == data.replace(b".old(", b".new("), name
    assert (box.folder / "tabs.py").stat().st_mode & 0o777 == 0o755
    assert box.autofix("diff", status=0).stdout == ""


@pytest.mark.parametrize("style", ["text", "json", "sarif", "github"])
def test_every_format_takes_every_file(box, style):
    output = box.write(FILES).autofix("check", "-v", "--format", style, status=1).output
    assert output.count("`old` is now `new`") == len(FILES)


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_a_new_import_takes_the_files_line_end(box, newline):
    box.write({"a.py": b"\xef\xbb\xbfimport oldlib\nx = oldlib.root(1)\n".replace(b"\n", newline)})
    box.autofix("fix", "--in-place", status=0)
    data = (box.folder / "a.py").read_bytes()
    assert data.startswith(b"\xef\xbb\xbfimport ")
    assert b"import math" + newline in data
    assert b"\n" not in data.replace(newline, b"")


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_translating_python_2_keeps_the_other_bytes(box, newline):
    data = b"# \xe9\n\x0c\nprint 'a'\nx = 1".replace(b"\n", newline)
    output = box.write({"a.py": data}).autofix("fix", "--in-place", status=1).output
    assert "the byte 0xe9 is not valid UTF-8" in output
    assert (box.folder / "a.py").read_bytes() == data.replace(b" 'a'", b"('a')")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\xef\xbb\xbf# coding: latin-1\n" + PLAIN, "Python refuses its encoding declaration"),
        (b"# coding: gbk-dos\n" + PLAIN, "unknown encoding: gbk-dos"),
        (b"# coding: rot13\n" + PLAIN, "rot13"),
        (b"# coding: utf-7\n" + PLAIN + b"'+AOk'\n", "utf-7, cannot be edited in place"),
        (b"# coding: iso2022_jp\n" + PLAIN + "'日本'\n".encode("iso2022_jp"), "cannot be edited"),
        (BROKEN.encode("utf-16"), "its encoding is UTF-16"),
        (BROKEN.encode("utf-32"), "its encoding is UTF-32"),
        (BROKEN.encode("utf-16-be"), "if its encoding is UTF-16"),
        (PLAIN + b"z = '\xe9'\n", "the byte 0xe9 in line 4 is not valid UTF-8"),
        (PLAIN + b"\xe9 = 1\n", "the byte 0xe9 in line 4 is not valid UTF-8"),
        (b"# coding: ascii\n# \xe9\n" + PLAIN, "the byte 0xe9 in line 2 is not valid ASCII"),
    ],
)
def test_a_file_whose_encoding_is_refused_is_named_and_left_alone(box, data, reason):
    output = box.write({"a.py": data}).autofix("fix", "--in-place", status=1).output
    assert reason in output and "No findings in the files read" in output
    assert (box.folder / "a.py").read_bytes() == data


@pytest.mark.parametrize(
    ("opening", "python", "severities"),
    [
        (b"", "3.15", ["error", "error"]),
        (b"", "3.11", ["warning", "error"]),
        (b"# coding: utf-8\n", "3.15", ["error", "error"]),
        (b"# coding: utf-8\n", "3.11", []),
    ],
)
def test_a_stray_byte_in_a_comment_is_an_error_where_python_refuses_it(
    box, opening, python, severities
):
    box.write({"net.py": opening + b"# \xe9\n", "train.py": opening + b"import net  # \xe9\n"})
    found = plan([box.folder], Settings(target=[f"python=={python}"])).findings
    assert [finding.severity for finding in found] == severities


def test_the_patch_applies_from_a_subfolder(box):
    box.commit({"sub/a.py": BROKEN})
    inner = type(box)(box.folder / "sub")
    inner.git("apply", data=inner.autofix("diff").stdout_bytes)
    assert box.read("sub/a.py") == MENDED


def test_a_patch_for_files_elsewhere_says_where_it_applies(box):
    box.commit({"lib/a.py": BROKEN})
    result = type(box)(box.folder / "docs").autofix("diff", "../lib")
    assert "The patch applies in .." in result.stderr
    box.git("apply", data=result.stdout_bytes)
    assert box.read("lib/a.py") == MENDED


@pytest.mark.parametrize(
    "string",
    [
        'f"{np.float(1)=}"',
        'f"a{{{ np.float(1) = :>6}}}{np.int(2)=!s}"',
        'f"{np.float(1) + np.int(2)=}" "b"',
        'f"{np.float(1), {2: 3}=}"',
        "f\"{(np.float('1'))=}\"",
        "f\"{f'{np.float(1)=}'=}\"",
        'f"{np.float(1)==1}{np.float(2)}="',
    ],
)
def test_an_f_string_prints_the_same_label(box, string):
    box.write({"a.py": f"import numpy as np\nx = {string}\n"})
    box.autofix("fix", "--in-place", status=0)
    old_numpy = SimpleNamespace(float=float, int=int)
    assert eval(box.read("a.py").partition("x = ")[2], {}) == eval(string, {"np": old_numpy})


def test_a_label_that_cannot_be_kept_stops_the_edit(box):
    box.write({"a.py": 'import numpy as np\nx = f"\\{np.float(1)=}"\n'})
    assert "would change the label" in box.autofix("fix", "--in-place", status=1).output


@pytest.mark.parametrize("closed", ["2>&-", "2>&- <&-"])
def test_the_patch_needs_no_standard_error(box, closed):
    box.write({"a.py": "import numpy as np\nx = np.float(1)\n"})
    command = f"{shlex.join(AUTOFIX)} diff {closed}"
    done = subprocess.run(command, shell=True, cwd=box.folder, capture_output=True, text=True)
    usual = box.autofix("diff")
    assert "+x = float(1)" in usual.stdout
    assert (done.returncode, done.stdout) == (usual.exit_code, usual.stdout)
