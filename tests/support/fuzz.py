"""Feeds mutated files, notebooks and tracebacks to their readers: `fuzz.py SECONDS [FIRST_SEED]`.

A reader may refuse an input. It may not raise anything else, stall, or damage what it edits.
"""

import json
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from autofix import Settings, plan
from autofix.report.annotations import workflow_commands
from autofix.report.json_report import json_report
from autofix.report.page import page
from autofix.report.patch import patch
from autofix.report.sarif import sarif
from autofix.report.text import diagnostic
from autofix.source.file import Unreadable
from autofix.source.notebook import Notebook
from autofix.trace.pasted import read_pasted
from notebooks import LAYOUTS, notebook

PROGRAMS = sorted(Path(__file__).parents[1].glob("fixtures/*/*.before.py"))
STALL_SECONDS = 10
CODE = [
    *(bytes([byte]) for byte in b"\r\n\f\t\0\xe9\xff\\'\"#()[]{}:;,=*!%? "),
    *(b"\r\n", b"\\\n", b"'''", b'f"{', b't"', b"\xef\xbb\xbf", "é😀\u2028\x85".encode()),
    *(b"\ntype X[T] = int\n", b"\ndef f[T](): pass\n", b'\nf"{d["k"]!r:{w}}"\n', b"\nprint 'a'\n"),
    *(b"\ntry: pass\nexcept A, B: pass\n", b"\nx.cuda(async=True)\n", b"\nlazy import a\n"),
    *(b"\n!ls\n", b"\n%time ", b"%%time\n", b"\nx = !ls\n", b"\nawait x\n", b"# autofix: ignore"),
]
CODINGS = ("latin-1", "cp932", "utf-16", "utf-7", "rot13", "idna", "unicode_escape", "iso2022_jp")
JSON = [b"null", b"[]", b"{}", b"1", b'""', b'"",', b"\\ud800", b"\\u", b"\\r", b"\\n", b"\n"]
TRACEBACK = [
    *(b'  File "', b'/a/b.py", line 3, in f\n', b"----> 12 ", b"Cell In[3]", b"\x1b[0;31m"),
    *(b"&#", b"9" * 5_000, b"\xff\xfe", b"\\n ", b"site-packages/", b"RuntimeError: ", b".py:"),
]


def mutated(data, pieces, rng, most=4):
    for _ in range(rng.randint(0, most)):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        if rng.random() < 0.5:  # At a line's end, more mutants still parse.
            at = max(data.find(b"\n", at), 0)
        piece = rng.choice(pieces)
        new = rng.choice([piece] * 5 + [b"", piece * 300, data[other:][:40], rng.randbytes(1)])
        data = data[:at] + new + data[at + rng.choice([0, 0, 0, 1, 9]) :]
    return data


def whole_run(path, data):
    path.write_bytes(data)
    changes = plan([path], Settings(cache=False, unsafe_fixes=True))
    path.unlink()
    assert not [file for file in changes.skipped if "internal error" in file.reason], (
        changes.skipped
    )
    for report in (json_report, sarif, workflow_commands, page):
        report(changes).encode()
    for finding in changes.findings:
        diagnostic(finding, changes).encode()
    patch(changes.changes)
    return changes


def fuzz_file(rng, folder):
    heading = f"# coding: {rng.choice(CODINGS)}\n".encode() * (rng.random() < 0.15)
    whole_run(folder / "a.py", heading + mutated(rng.choice(PROGRAMS).read_bytes(), CODE, rng))


def fuzz_notebook(rng, folder):
    blocks = rng.choice(PROGRAMS).read_bytes().split(b"\n\n\n")
    cells = [mutated(block, CODE, rng, 2).decode(errors="replace") for block in blocks]
    layout, as_lines, version = rng.choice([*LAYOUTS]), rng.random() < 0.7, rng.choice([3, 4, 4])
    data = notebook(*cells, layout=layout, as_lines=as_lines, version=version)
    data = mutated(data, JSON, rng, rng.choice([0, 2]))
    for change in whole_run(folder / "a.ipynb", data).changes:
        assert without_code(change.after) == without_code(data)
    try:
        book = Notebook(folder / "a.ipynb", data)
    except Unreadable:
        return
    edited = book.data.replace(b"import", 'é "\\\n\nimport'.encode()).replace(b"print(", b"(")
    assert Notebook(book.path, book.as_stored(edited)).data == edited or b"\r" in edited


def without_code(data):
    def emptied(found):
        return found | {"source": "", "input": ""} if found.get("cell_type") == "code" else found

    return json.loads(data.decode("utf-8-sig"), object_hook=emptied, strict=False)


def fuzz_traceback(rng, folder):
    read_pasted(mutated(b"".join(rng.choices(TRACEBACK, k=12)), TRACEBACK + CODE, rng, 12))


READERS = (fuzz_file, fuzz_notebook, fuzz_traceback)


def trial(seed, folder):
    READERS[seed % len(READERS)](random.Random(seed), folder)


def stalled(*_):
    raise KeyboardInterrupt(f"no answer in {STALL_SECONDS} s of CPU")


def main(seconds, first=0):
    signal.signal(signal.SIGPROF, stalled)
    end, seed, faults = time.monotonic() + seconds, first, Counter()
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            signal.setitimer(signal.ITIMER_PROF, STALL_SECONDS)
            try:
                trial(seed, Path(folder))
            except (Exception, KeyboardInterrupt) as problem:
                if isinstance(problem, KeyboardInterrupt) and not problem.args:
                    break
                place = traceback.extract_tb(problem.__traceback__)[-1]
                faults[
                    kind := (
                        place.filename,
                        place.lineno,
                        repr(problem).partition("reason=")[2][:45],
                    )
                ] += 1
                if faults[kind] == 1:
                    print(f"seed {seed}: {traceback.format_exc(-3)}", flush=True)
            seed += 1
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{seed - first:,} inputs, {faults.total()} faults")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:] or ["600"])))
