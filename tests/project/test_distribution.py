"""What ships: the wheel, a git install through pre-commit, the Action and the workflows."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from sandbox import ROOT, Sandbox, outside_tool

OLD = "import torch\ngrad = torch._softmax_backward_data(grad, torch.ones(1), 0, torch.ones(1))\n"
WORKFLOWS = ROOT / "examples" / "workflows"


def run(*command, status=0, **options):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=env, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def release(box):
    """A repository with the checkout's files as they are now, committed or not."""
    copy = Sandbox(box.folder.parent / "release")
    for name in ("src", "codemods"):
        shutil.copytree(ROOT / name, copy.folder / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy.folder)
    return copy.commit({})


def test_the_wheel_and_a_git_install_work_without_torch(box, release):
    venv = box.folder.parent / "venv"
    pip, autofix = (venv / "bin" / name for name in ("pip", "autofix"))
    run(sys.executable, "-m", "venv", venv)
    run(pip, "wheel", "--no-deps", "--wheel-dir", venv, release.folder)
    box.commit({"a.py": OLD})
    for source in (*venv.glob("*.whl"), f"git+{release.folder.as_uri()}"):
        run(pip, "install", "--no-compile", source)
        assert "ones(1).dtype" in run(autofix, "diff", "--html", "../page.html", status=1)
        assert "autofix/main" in run(autofix, "fix")
        assert "--suggest" in run(autofix, "pr", "--help")
        run(pip, "uninstall", "--yes", "autofix")
    assert "torch" not in run(pip, "freeze")


def test_the_pre_commit_hooks(box, release, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(box.folder.parent / "pre-commit"))
    hooks = [{"id": "autofix-check"}, {"id": "autofix"}]
    config = {"repos": [{"repo": str(release.folder), "rev": release.oid("HEAD"), "hooks": hooks}]}
    box.commit({".pre-commit-config.yaml": yaml.dump(config)}).write({"a.py": OLD}).git("add", ".")
    output = run(sys.executable, "-m", "pre_commit", "run", status=1)
    assert "error[softmax-backward-dtype]" in output
    assert "files were modified by this hook" in output
    assert "ones(1).dtype" in box.read("a.py")
    box.git("add", ".")
    assert run(sys.executable, "-m", "pre_commit", "run").count("Passed") == 2


def test_the_action_and_the_workflows_pass_actionlint(release):
    # actionlint reads scripts only in workflows, so the Action's steps are also laid out as one.
    action = yaml.safe_load(release.read("action.yml"))
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    files = {
        "steps.yml": yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})
    }
    for name in ("scheduled.yml", "pull-request.yml", "environment.yml"):
        files[name] = (WORKFLOWS / name).read_text().replace("OWNER/autofix@main", "./")
    release.write({f".github/workflows/{name}": text for name, text in files.items()})
    lint = outside_tool("actionlint"), "-shellcheck", outside_tool("shellcheck")
    run(*lint, cwd=release.folder)
    release.write({"action.yml": release.read("action.yml").replace("  suggest:", "  sugest:")})
    assert '"suggest" is not defined' in run(*lint, cwd=release.folder, status=1)


@pytest.mark.parametrize(
    ("schema", "file"),
    [("github-actions", ROOT / "action.yml"), ("gitlab-ci", WORKFLOWS / "gitlab-ci.yml")],
)
def test_published_schemas(schema, file):
    run(sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, file)
