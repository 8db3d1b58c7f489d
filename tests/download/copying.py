"""A project, an index with an old release of `gadgets`, and an environment with the new one."""

import json
from contextlib import contextmanager
from textwrap import dedent

from invented import make_venv, new_release, old_release
from loopback_index import as_pips_index


class Bench:
    def __init__(self, box, index, folder):
        self.box, self._index, self._folder = box, index, folder

    def library(self, old=None, new=None):
        """Both releases are the invented ones, with these files added or replaced."""
        before, after = old_release().with_sources(old or {}), new_release().with_sources(new or {})
        return self.releases(before, after)

    def releases(self, before, after):
        for release in (before, after):
            self._index.add_wheel(release.name, release.version, release.files)
        self.old = make_venv(self._folder / "old", before)
        self.new = make_venv(self._folder / "new", after)
        return self

    def write(self, files):
        self.box.write({name: dedent(text).lstrip("\n") for name, text in files.items()})
        return self

    def autofix(self, *arguments, **options):
        flags = "--python", str(self.new.python), "--download", "--jobs", "1"
        return self.box.autofix(arguments[0], *flags, *arguments[1:], **options)

    def findings(self):
        return json.loads(self.autofix("check", "--format", "json").stdout)["findings"]

    def prints(self, environment, *command):
        done = environment.run(*command, cwd=self.box.folder)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def mend(self, *commands):
        """Each command fails or differs today, and prints what it used to after one fix."""
        commands = [each.split() for each in commands or ["main.py"]]
        expected = [self.prints(self.old, *each) for each in commands]
        assert [self.new.run(*each, cwd=self.box.folder).stdout for each in commands] != expected
        self.autofix("fix", "--in-place", status=0)
        assert [self.prints(self.new, *each) for each in commands] == expected
        assert self.findings() == []

    def refusal(self):
        """The advice for code that no fix may touch."""
        before = self.box.snapshot()
        self.autofix("fix", "--in-place")
        assert self.box.snapshot() == before
        return " ".join(each["advice"] for each in self.findings())

    @property
    def copies(self):
        return sorted(each.name for each in (self.box.folder / "vendored").iterdir())


@contextmanager
def bench_in(box, monkeypatch, folder):
    with as_pips_index(monkeypatch, folder) as index:
        yield Bench(box, index, folder)
