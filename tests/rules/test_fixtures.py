"""Runs every rule's fixtures through autofix and on the real libraries.

`tests/fixtures/<rule-id>/` holds programs, each a file `NAME.KIND.py` or a folder `NAME.KIND/`
with a `main.py`:

- `before` is broken, and its safe fixes give `after`. `unsafe` likewise, with unsafe fixes only.
  `after` must print `NAME.out`, or else what `before` prints with saved tensors cloned.
- `keep` is a look-alike that runs, and gets no finding.
- `report` gets a finding and no edit on each line that is marked `# here`, and on no other.

A program whose name starts with `newest_` needs the releases of `make test-libraries`. One
that starts with `later_` fails only on a release that is later than those which the tests have.
"""

import shutil
from pathlib import Path

import pytest

from autofix import Settings, plan
from autofix.engine.registry import all_rules, find_rule, installed
from autofix.report.rule_docs import sources_of
from programs import run_main

FIXTURES = Path(__file__).parents[1] / "fixtures"


BASIC_GROUPS = ("autograd", "torch", "numpy", "python", "vision", "deprecated")


def fixtures(*kinds, run=False):
    """Those that are `run` on other libraries than the basic ones are for `make test-libraries`."""
    found = sorted(
        p for kind in kinds for end in ("", ".py") for p in FIXTURES.glob(f"*/*.{kind}{end}")
    )
    groups = {rule.id: rule.group for rule in all_rules()}
    cases = []
    for path in found:
        is_basic = groups[path.parent.name] in BASIC_GROUPS and not path.name.startswith("newest_")
        marks = [pytest.mark.libraries] if run and not is_basic else []
        cases.append(pytest.param(path, id=f"{path.parent.name}/{path.name}", marks=marks))
    return pytest.mark.parametrize("fixture", cases)


def lay_out(fixture, folder):
    if fixture.is_dir():
        shutil.copytree(fixture, folder, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        folder.mkdir()
        shutil.copy(fixture, folder / "main.py")
    return folder


def contents(folder):
    """Option files count only in `configs`, as programs write others of their own."""
    paths = (path for path in folder.rglob("*") if path.suffix in (".py", ".sh"))
    paths = (*paths, *folder.glob("configs/*.json"), *folder.glob("configs/*.yaml"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def settings_for(fixture, **changes):
    """Rules that are off by default are selected; the others run beside all the rest."""
    rule = find_rule(fixture.parent.name)
    return Settings(select=[rule.id] if rule.group == "deprecated" else [], **changes)


@fixtures("before", "unsafe", run=True)
def test_fix_gives_the_old_numbers(fixture, tmp_path):
    rule = find_rule(fixture.parent.name)
    name, kind = fixture.name.split(".")[:2]
    project = lay_out(fixture, tmp_path / "project")
    recorded = fixture.with_name(f"{name}.out")
    expected = recorded.read_text() if recorded.exists() else run_main(project, True).stdout
    assert expected.strip(), "there are no numbers to compare with"
    if rule.group != "deprecated" and not name.startswith("later_"):
        assert not run_main(project).prints(expected), "it works without an edit"

    settings = settings_for(fixture)
    if kind == "unsafe":
        assert not plan([project], Settings()).changes
        settings = Settings(select=[rule.id], unsafe_fixes=True)
    result = plan([project], settings)
    assert not result.skipped
    assert rule.id in {finding.rule for finding in result.fixed}
    for change in result.changes:
        change.absolute_path.write_bytes(change.after)

    after = fixture.with_name(fixture.name.replace(f".{kind}", ".after"))
    assert contents(project) == contents(lay_out(after, tmp_path / "after"))
    outcome = run_main(project)
    assert outcome.prints(expected), outcome
    again = plan([project], settings)
    assert not again.changes
    assert not [finding for finding in again.findings if finding.severity == "error"]


@fixtures("keep", run=True)
def test_look_alike_runs_and_is_left_alone(fixture, tmp_path):
    project = lay_out(fixture, tmp_path / "project")
    outcome = run_main(project)
    assert outcome.ok, outcome.stderr
    result = plan([project], settings_for(fixture))
    assert not result.skipped
    assert not result.findings


@fixtures("report")
def test_choice_is_reported_and_not_made(fixture, tmp_path):
    project = lay_out(fixture, tmp_path / "project")
    marked = {
        (Path(name).name, number)
        for name, data in contents(project).items()
        for number, line in enumerate(data.splitlines(), 1)
        if line.endswith(b"# here")
    }
    result = plan([project], settings_for(fixture))
    found = [finding for finding in result.findings if finding.rule == fixture.parent.name]
    assert marked
    places = [each.location for finding in found for each in (finding, *finding.repeats)]
    assert {(Path(each.path).name, each.line) for each in places} == marked
    assert all(finding.advice or finding.fix for finding in found), "it must say what to do"
    assert not result.changes


@pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.id)
def test_rule_is_documented_and_has_fixtures(rule):
    assert rule.summary
    assert rule.why
    assert "\nExample:\n" in rule.doc
    assert "\nSafety:\n" in rule.doc
    assert sources_of(rule, installed().catalogues)
    if rule.needs_option:  # These are tested with an invented library.
        return
    if rule.id == "outdated-pin":  # It edits no program; see commands/test_pins.py.
        return
    kinds = {path.name.split(".")[1] for path in (FIXTURES / rule.id).iterdir()}
    assert "keep" in kinds
    has_examples = any(rule.id in each.rules for each in installed().catalogues)
    has_case = any(FIXTURES.parent.glob(f"cases/*/*/{rule.id}-*"))
    assert has_examples or has_case or kinds & {"before", "unsafe", "report"}


def test_expansion_that_may_keep_its_size_is_no_error(tmp_path):
    fixture = FIXTURES / "expanded-write" / "one_row_of_a_buffer.report.py"
    found = plan([lay_out(fixture, tmp_path / "project")], Settings()).findings
    assert [finding.severity for finding in found] == ["warning"]


@pytest.mark.parametrize(
    "fixture", sorted(FIXTURES.glob("step-before-backward/*.report*")), ids=lambda path: path.name
)
def test_early_step_fails_and_is_an_error_if_its_weights_are_shown(fixture, tmp_path):
    project = lay_out(fixture, tmp_path / "project")
    assert "modified by an inplace operation" in run_main(project).stderr
    severity = "warning" if fixture.name.startswith("unknown_optimizer") else "error"
    assert {finding.severity for finding in plan([project], Settings()).findings} == {severity}


def test_retired_task_in_the_default_of_an_option_is_an_error(tmp_path):
    fixture = FIXTURES / "gym-retired-task" / "option.unsafe.py"
    found = plan([lay_out(fixture, tmp_path / "project")], Settings()).findings
    # The second string is only compared.
    assert [(each.location.line, each.severity) for each in found] == [(6, "error"), (9, "warning")]
