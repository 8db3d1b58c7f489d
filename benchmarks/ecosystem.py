"""Runs two revisions of autofix over real releases, and shows the findings and edits that differ.

The exit status is 0 whatever differs, and 1 if a revision could not check a release.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from difflib import ndiff
from pathlib import Path
from typing import Any

from releases import release

ROOT = Path(__file__).resolve().parent.parent
PINS = Path(__file__).with_name("ecosystem.txt")
SKIPPED = "(skipped)"
# The revision takes the working directory's place on the path, so no release can hide a module.
START = """
import os, sys
sys.path[:1] = sys.argv.pop(1).split(os.pathsep)
from autofix.cli import main
main()
"""

Report = dict[str, Any]
"""What `autofix check --format json` prints."""


@dataclass(frozen=True, order=True)
class Key:
    path: str
    cell: int
    """0 outside notebooks."""
    line: int
    column: int
    rule: str


@dataclass(frozen=True)
class Difference:
    key: Key
    before: Sequence[str]
    after: Sequence[str]

    @property
    def kind(self) -> str:
        return "changed" if self.before and self.after else "new" if self.after else "gone"

    def __str__(self) -> str:
        key = self.key
        rows = (row for row in ndiff(self.before, self.after) if not row.startswith("?"))
        file = f"{key.path}:cell {key.cell}" if key.cell else key.path
        return "\n  ".join([f"{self.kind} {key.rule} {file}:{key.line}:{key.column}", *rows])


def differences(before: Report, after: Report) -> list[Difference]:
    old, new = _described(before), _described(after)
    keys = sorted(old.keys() | new.keys())
    return [Difference(key, old[key], new[key]) for key in keys if old[key] != new[key]]


def _described(report: Report) -> dict[Key, list[str]]:
    found: dict[Key, list[list[str]]] = defaultdict(list)
    for finding in report["findings"]:
        place = finding["path"], finding.get("cell") or 0
        key = Key(*place, finding["line"], finding["column"], finding["rule"])
        found[key].append(list(_rows(finding)))
    for file in report["skipped"]:
        found[Key(file["path"], 0, 1, 1, SKIPPED)].append([file["reason"]])
    rows = {key: [row for each in sorted(at) for row in each] for key, at in found.items()}
    return defaultdict(list, rows)


def _rows(finding: Report) -> Iterator[str]:
    yield f"{finding['severity']}: {finding['message']}"
    if finding["advice"]:
        yield f"advice: {finding['advice']}"
    if fix := finding["fix"]:
        yield f"{fix['safety']} fix: {fix['reason']}"
        for edit in fix["edits"]:
            where = "" if edit["path"] == finding["path"] else f"{edit['path']}:"
            for label, side in (("from", "old"), ("  to", "new")):
                yield from (f"{label} {where}{edit['line']} | {text}" for text in edit[side])


def totals(found: Sequence[Difference]) -> str:
    if not found:
        return "No finding or edit differs."
    counts = Counter((each.key.rule, each.kind) for each in found)
    rules = sorted({rule for rule, _ in counts})
    kinds, width = ("new", "gone", "changed"), max(map(len, rules))
    rows = [("", kinds), *((rule, [counts[rule, kind] for kind in kinds]) for rule in rules)]
    return "\n".join(f"{name:{width}}{''.join(f'{n:>9}' for n in cells)}" for name, cells in rows)


class Revision:
    """Its sources go in front of the installed autofix, whose dependencies it uses."""

    def __init__(self, name: str | None, scratch: Path) -> None:
        self.name = name or "the working tree"
        top = _export(name, scratch) if name else ROOT
        self._path = os.pathsep.join(str(top / folder) for folder in ("src", "codemods"))
        listing = self._run(scratch, "rules").splitlines()
        self._groups = ",".join(row.split()[0] for row in listing if row[:1].strip())

    def check(self, tree: Path) -> Report:
        options = "--format=json", "--no-cache", "--jobs=1", f"--select={self._groups}"
        report: Report = json.loads(self._run(tree, "check", *options))
        return report

    def _run(self, folder: Path, *arguments: str) -> str:
        command = [sys.executable, "-c", START, self._path, *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1) or not done.stdout:
            sys.exit(f"{done.stderr}\n{self.name} failed in {folder}")
        return done.stdout


def _export(name: str, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    archive = folder / "revision.zip"
    command = ["git", "archive", f"--output={archive}", "--end-of-options", name, "src", "codemods"]
    if subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(f"git cannot export {name!r}")
    shutil.unpack_archive(archive, folder)
    return folder


def _chosen(names: Sequence[str]) -> list[str]:
    """A bare name stands for its pinned releases."""
    pins = [pin for row in PINS.read_text().splitlines() for pin in row.partition("#")[0].split()]
    chosen = []
    for name in names:
        matches = [pin for pin in pins if pin.partition("==")[0] == name]
        if not (matches or "==" in name or os.path.isdir(name)):
            sys.exit(f"{name!r} is not in {PINS.name}, nor NAME==VERSION, nor a folder")
        chosen += matches or [name]
    return chosen or pins


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="*", help="NAME, NAME==VERSION or a folder; default: all")
    parser.add_argument("--base", default="HEAD", help="the older revision; default: HEAD")
    parser.add_argument("--head", help="the newer revision; default: the working tree")
    options = parser.parse_args(arguments)
    chosen, found = _chosen(options.releases), list[Difference]()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        revisions = [Revision(name, Path(scratch)) for name in (options.base, options.head)]
        for name in chosen:
            tree = Path(name) if os.path.isdir(name) else release(name)
            before, after = pool.map(Revision.check, revisions, [tree, tree])
            found += (here := differences(before, after))
            counts = " -> ".join(str(len(report["findings"])) for report in (before, after))
            print(f"== {name}: {after['files_read']} files, {counts} findings", flush=True)
            for difference in here:
                print(difference)
    print(f"\n{revisions[0].name} -> {revisions[1].name}\n{totals(found)}")


if __name__ == "__main__":
    main()
