"""What reaches a call through `**options`."""

import pytest

from autofix.engine.registry import known_packages
from autofix.rules.facts import Facts
from autofix.semantic.options import options_of
from autofix.semantic.project import Project
from autofix.semantic.target import Target

CASES = {
    "f(x=1)": ("", True, 0),
    "f(**{'a': 1, **dict(b=2)})": ("a b", True, 0),
    "o = dict(a=1)\no['b'] = 2\no.update({'c': 3}, d=4)\nf(**o)": ("a b c d", True, 0),
    "o = {'a': 1}\no = {'b': 1}\nf(**o)": ("b", True, 0),
    "o = {'a': 1}\np = dict(o, b=2) if x else o.copy()\nf(**p)": ("a b", True, 0),
    "o = {'a': 1}\nf(**o)\ng(**o)\nprint(o['a'])": ("a", True, 2),
    "o = {'a': 1}\ng(o)\nf(**o)": ("a", False, 1),
    "o = {'a': 1}\no[key] = 2\nf(**o)": ("a", False, 0),
    "def g(**o):\n o['a'] = 1\n f(**o)": ("a", False, 0),
    "class C:\n def a(self): self.o = {'a': 1}\n def b(self): f(**self.o)": ("a", True, 0),
}


def options_in(source, folder):
    (path := folder / "main.py").write_text(source)
    project = Project([path])
    facts = Facts(project, project.parse(path), Target.parse((), known_packages()))
    return options_of(facts.site(facts.parent(facts.occurrences("f")[0])), facts.defuse)


@pytest.mark.parametrize("source", CASES)
def test_entries_and_other_readers(source, tmp_path):
    options = options_in(source, tmp_path)
    names = " ".join(sorted(each.name for each in options.entries))
    assert (names, options.entries.is_complete, len(options.readers.items)) == CASES[source]


def test_key_that_is_taken_out_may_not_arrive(tmp_path):
    options = options_in("o = {'a': 1, 'b': 2}\no.pop('a')\nf(**o)", tmp_path)
    assert [options.holds(name).truth for name in "abc"] == [None, True, False]
