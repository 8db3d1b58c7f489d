"""A project that was written for an old release of an invented library, which an index serves."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from invented import Release, Venv, make_venv
from loopback_index import LoopbackIndex, as_pips_index
from sandbox import Sandbox

PIN = {"requirements.txt": "gadgets==1.0\n"}


def gadgets(version, text="", **modules):
    files = {f"gadgets/{name}.py": source for name, source in modules.items()}
    return Release("gadgets", version, {"gadgets/__init__.py": text, **files})


@dataclass
class Setting:
    box: Sandbox
    index: LoopbackIndex
    folder: Path
    old: Venv = None
    new: Venv = None

    def publish(self, *releases, written_for=0):
        """They come out a year apart from 2015 on, and the last is installed."""
        for year, release in enumerate(releases, 2015):
            self.index.add_wheel(release.name, release.version, release.files, f"{year}-01-01")
        return self.install(releases[written_for], releases[-1])

    def install(self, old, new):
        self.old, self.new = (
            make_venv(self.folder / "old", old),
            make_venv(self.folder / "new", new),
        )
        return self

    def write(self, main, others=None):
        self.box.write({"main.py": dedent(main).lstrip("\n"), **(others or {})})
        return self

    def autofix(self, *arguments):
        return self.box.autofix(*arguments, "--python", str(self.new.python), "--download")

    def report(self, *options):
        report = json.loads(self.autofix("check", "--format", "json", *options).stdout)
        assert report["skipped"] == []
        return report

    def findings(self, *options):
        """The line, severity and safety of each finding about a call."""
        return [
            (each["line"], each["severity"], each["fix"] and each["fix"]["safety"])
            for each in self.report(*options)["findings"]
            if each["rule"] in ("moved-argument", "changed-default")
        ]

    def output(self, venv):
        done = venv.run("main.py", cwd=self.box.folder)
        return done.stdout if done.returncode == 0 else f"failed: {done.stderr}"

    def mend(self, *options):
        """Fixes the project, checks that it prints the old numbers again, and gives `main.py`."""
        expected = self.output(self.old)
        assert not expected.startswith("failed"), expected
        assert self.output(self.new) != expected
        result = self.autofix("fix", "--in-place", *options)
        assert self.output(self.new) == expected, result.output
        return self.box.read("main.py")


@contextmanager
def setting_in(box, monkeypatch, folder):
    with as_pips_index(monkeypatch, folder) as index:
        yield Setting(box, index, folder)
