"""The Action's own script, run by bash as a runner would."""

import os
import shlex
import subprocess

import pytest
import yaml

from sandbox import AUTOFIX, BROKEN, ROOT, Sandbox, program


def run_action(team, event="schedule", system="Linux", autofix=AUTOFIX, **inputs):
    runner = Sandbox(team.box.folder.parent / "runner")
    script = f"autofix/{'Scripts' if system == 'Windows' else 'bin'}/autofix"
    runner.write({script: f'#!/bin/sh\nexec {shlex.join(autofix)} "$@"\n'})
    (runner.folder / script).chmod(0o755)
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    values = {name: input["default"] for name, input in action["inputs"].items()}
    values |= {"token": team.forge.tokens["bot"], **inputs}
    step = action["runs"]["steps"][-1]
    env = {
        name: values[text.split()[1].removeprefix("inputs.")] for name, text in step["env"].items()
    }
    env |= {
        "GITHUB_EVENT_NAME": event,
        "RUNNER_OS": system,
        "RUNNER_TEMP": str(runner.folder),
        "GITHUB_STEP_SUMMARY": str(runner.folder / "summary"),
        "GITHUB_SERVER_URL": team.forge.origin,
        "GITHUB_API_URL": team.forge.api,
    }
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=os.environ | env, stdout=subprocess.PIPE, text=True)


def words_for(team, **inputs):
    """Returns what autofix is started with, but for the summary's file."""
    words = run_action(team, autofix=["printf", "%s\\n"], **inputs).stdout.splitlines()
    return [word for word in words if not word.startswith("--summary=")]


def test_it_opens_a_request_and_fails_only_when_asked_or_unable(github):
    github.push({"a.py": BROKEN + "oldlib.gone()\n", "a_old.py": BROKEN})
    assert run_action(github, args="--exclude *_old.py\n--jobs 1").returncode == 0
    assert "1 fix in 1 file" in github.requests()[0][1]
    assert "Left for a person" in github.box.read("../runner/summary")
    assert run_action(github, **{"fail-on-errors": "true"}).returncode == 1
    assert run_action(github, token="").returncode == 2


def test_it_suggests(github):
    github.push({}).propose("feature", {"a.py": program("oldlib.old")})
    assert run_action(github, suggest="1").returncode == 0
    assert len(github.suggestions(1)) == 1


@pytest.mark.parametrize("system", ["Linux", "Windows"])
def test_inputs_become_options(github, system):
    inputs = {"python": "my env", "download": "true", "from": "a==1, b==2\nc==3", "args": "*"}
    assert words_for(github.push({"a.py": ""}), system=system, **inputs) == [
        *("pr", "--python=my env", "--download", "--from=a==1", "--from=b==2", "--from=c==3", "*")
    ]


@pytest.mark.parametrize(
    "inputs",
    [
        {"python": "env", "suggest": "1"},
        {"python": "env", "args": "--suggest 1"},
        {"python": "env", "event": "pull_request"},
        {"python": "env", "event": "workflow_run"},
        {"args": "src\n--python env", "event": "pull_request_target"},
        {"args": "--python=env", "suggest": "1"},
    ],
)
def test_an_environment_never_meets_a_token_on_a_requests_code(github, inputs):
    done = run_action(github, autofix=["echo", "started"], **inputs)
    assert done.returncode == 2
    assert done.stdout.startswith("::error::--python") and "started" not in done.stdout


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GH_TOKEN", "GITEA_TOKEN"])
def test_a_token_in_the_jobs_variables_counts_too(github, monkeypatch, name):
    monkeypatch.setenv(name, github.forge.tokens["bot"])
    inputs = {"token": "", "event": "pull_request", "suggest": "1"}
    assert words_for(github, **inputs) == ["pr", "--suggest=1"]
    assert run_action(github, autofix=["true"], python="env", **inputs).returncode == 2


def test_without_a_token_a_request_gets_annotations(github):
    inputs = {"token": "", "event": "pull_request", "suggest": "1"}
    assert words_for(github, python="env", **inputs) == ["check", "--format=github", "--python=env"]
    done = run_action(github.push({"a.py": BROKEN}), **inputs)
    assert (done.returncode, github.forge.calls) == (0, [])
    assert "::error file=a.py,line=2" in done.stdout
    assert "toy-rename" in github.box.read("../runner/summary")


def example(name):
    return yaml.safe_load((ROOT / "examples" / "workflows" / name).read_text())


def test_no_example_gives_gitlab_a_pipeline_without_the_projects_tests():
    """A job with such a rule makes one, and GitLab then checks only that before a merge."""
    jobs = example("gitlab-ci.yml").values()
    assert not [job for job in jobs if "merge_request" in str(job.get("rules", job.get("only")))]


def test_a_request_with_only_a_notebook_is_reviewed():
    # YAML 1.1 reads the key `on` as true.
    assert "**.ipynb" in example("pull-request.yml")[True]["pull_request"]["paths"]
