"""The Action's own script, run by bash as a runner would."""

import os
import shlex
import subprocess

import yaml

from sandbox import AUTOFIX, BROKEN, ROOT, Sandbox, program


def run_action(team, **inputs):
    runner = Sandbox(team.box.folder.parent / "runner")
    runner.write({"autofix/bin/autofix": f'#!/bin/sh\nexec {shlex.join(AUTOFIX)} "$@"\n'})
    (runner.folder / "autofix/bin/autofix").chmod(0o755)
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    values = {name: input["default"] for name, input in action["inputs"].items()}
    values |= {"token": team.forge.tokens["bot"], **inputs}
    step = action["runs"]["steps"][-1]
    env = {
        name: values[text.split()[1].removeprefix("inputs.")] for name, text in step["env"].items()
    }
    env |= {
        "RUNNER_TEMP": str(runner.folder),
        "GITHUB_STEP_SUMMARY": str(runner.folder / "summary"),
        "GITHUB_SERVER_URL": team.forge.origin,
        "GITHUB_API_URL": team.forge.api,
    }
    return subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | env)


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
