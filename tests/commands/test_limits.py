"""Deep code within the limits is edited. Past them a file is named, and costs no other."""

import json
import os
import subprocess
import textwrap

from sandbox import AUTOFIX, BROKEN, program


def elifs(count, last):
    return "if a == 0:\n    pass\n" + "elif a:\n    pass\n" * count + f"else:\n    {last}"


def test_long_chains_are_edited(box):
    terms = " + a" * 600
    files = {
        "in.py": program(f"x = oldlib.twice(a{terms})"),
        "first.py": program(f"x = oldlib.old(1){terms}"),
        "calls.py": program("x = oldlib.old(1)" + ".f()" * 1_000),
        "elifs.py": program(elifs(1_000, "x = oldlib.old(1)")),
        "brackets.py": program(f"x = oldlib.twice({'[' * 90}1{']' * 90})"),
    }
    box.write(files).autofix("fix", "--in-place", status=0)
    assert box.read("in.py") == program(f"x = 2 * (a{terms})")
    assert box.read("brackets.py") == program(f"x = 2 * {'[' * 90}1{']' * 90}")
    for name in ("first.py", "calls.py", "elifs.py"):
        assert box.read(name) == files[name].replace(".old(", ".new(")


def test_a_long_chain_makes_no_autograd_fix_unsafe(box):
    body = elifs(1_000, "pass") + "\nq, k = self.inner(x).chunk(2)\nq += 1\nreturn q * k\n"
    text = "import torch\nclass M(torch.nn.Module):\n  def forward(self, x, a):\n"
    text += textwrap.indent(body, "    ")
    box.write({"a.py": text}).autofix("fix", "--in-place", status=0)
    assert box.read("a.py") == text.replace("q += 1", "q = q + 1")


def test_past_the_limits_a_file_is_named_under_a_memory_cap(box):
    deep = {
        "brackets.py": program(f"x = oldlib.twice({'(' * 4_000}1{')' * 4_000})"),
        "sum.py": program(f"x = oldlib.twice(a{' + a' * 9_000})"),
        "lines.py": program("x = oldlib.twice(a", *["+ f(a, b)"] * 2_700, ")"),
        "new.py": program("type X = int", f"x = a{' + a' * 9_000}"),
        "elifs.py": program(elifs(10_000, "x = oldlib.old(1)")),
    }
    box.write(deep | {"big.py": BROKEN, "fine.py": BROKEN})
    os.truncate(box.folder / "big.py", 30_000_000)
    capped = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", *AUTOFIX]
    done = subprocess.run([*capped, "check", "--format", "json"], capture_output=True, timeout=120)
    report = json.loads(done.stdout)
    reasons = {file["path"]: file["reason"] for file in report["skipped"]}
    assert reasons.pop("big.py") == "too large: 30,000,000 bytes, and the limit is 5 MB"
    assert {path for path, why in reasons.items() if "nested too deeply" in why} == deep.keys()
    assert ([finding["path"] for finding in report["findings"]], done.returncode) == (
        ["fine.py"],
        1,
    )


def test_a_named_pipe_is_not_waited_for(box):
    os.mkfifo(box.folder / "pipe.py")
    assert "pipe.py: not a regular file" in box.autofix("check", "pipe.py", status=1).output


def test_a_long_chain_of_divisions_is_judged_by_its_first_links(box):
    chain = "x" + " / n" * 2_400
    head = "import torch\ndef f(s, n):\n    x = torch.argmax(s)\n"
    box.write({"a.py": f"{head}    return s[x / n], {chain}\n"})
    done = box.process("diff", "--select", "integer-division")
    assert '+    return s[torch.div(x, n, rounding_mode="trunc")], x / n / n' in done.stdout
