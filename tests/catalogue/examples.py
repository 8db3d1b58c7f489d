"""The examples of the catalogue as programs, and their results on old releases.

`python tests/catalogue/examples.py LIBRARY` records the results that are missing. It runs each
example in the first of the file's `recorded_with` environments that is older than the change and
can run it. uv makes those environments.
"""

import ast
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from autofix.engine.registry import installed
from autofix.semantic.target import split_release

HERE = Path(__file__).parent
CATALOGUES = {each.package.name: each for each in installed().catalogues}
_QUIET = {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg", "HF_HUB_OFFLINE": "1", "PYTHONHASHSEED": "0"}


def program(catalogue, change):
    """The example after the file's `setup`, with its last expression assigned to `result`."""
    example = change["example"].strip()
    *first, last = (ast.get_source_segment(example, each) for each in _statements(example))
    lines = [catalogue.examples.get("setup", "").strip(), *first, f"result = {last}"]
    return "\n".join(lines).strip() + "\n"


def _statements(code):
    for statement in ast.parse(code).body:
        for decorator in getattr(statement, "decorator_list", [])[:1]:
            statement.lineno = decorator.lineno
        yield statement


def run(python, catalogue, programs):
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job"), Path(folder, "answer")
        setup = catalogue.examples.get("setup", "")
        job.write_text(json.dumps({"setup": setup, "programs": programs}))
        command = [*python, HERE / "runner.py", job, answer]
        subprocess.run(command, check=True, cwd=folder, env={**os.environ, **_QUIET})
        return json.loads(answer.read_text())


def recorded(library):
    file = HERE / "recorded" / f"{library}.json"
    return json.loads(file.read_text()) if file.exists() else {}


def needs_record(change):
    """A change that is only a deprecation is compared with what its example gives today."""
    return not (change["unrecorded"] or change.still_works)


def record(library):
    catalogue, known = CATALOGUES[library], recorded(library)
    wanted = {each["example"]: each for each in catalogue.changes if needs_record(each)}
    known, errors = {key: known[key] for key in wanted if key in known}, {}
    for environment in catalogue.examples.get("recorded_with", []):
        due = [c for key, c in wanted.items() if key not in known and _predates(environment, c)]
        programs = [program(catalogue, change) for change in due]
        outcomes = run(_python_of(environment), catalogue, programs) if due else []
        for change, found in zip(due, outcomes, strict=True):
            if "error" in found:
                errors.setdefault(change["example"], []).append(f"{environment}: {found['error']}")
            else:
                known[change["example"]] = {"on": environment, **found}
    lines = (f" {json.dumps(key)}: {json.dumps(known[key])}" for key in wanted if key in known)
    (HERE / "recorded" / f"{library}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for key in (missing := [key for key in wanted if key not in known]):
        print(f"Not recorded: {key}", *errors.get(key, ["No environment is older."]), sep="\n")
    return len(missing)


def _predates(environment, change):
    name, release = split_release(change.broke_in)
    names = CATALOGUES[name].package.distributions
    pins = (each.partition("==") for each in environment.split())
    versions = [version.split(".") for package, _, version in pins if package in names]
    return any((int(major), int(minor)) < release for major, minor, *_ in versions)


def _python_of(environment):
    """An environment reads as "python==3.7 scipy==1.2.3 pillow==6.2.2"."""
    python, *packages = environment.split()
    version = python.removeprefix("python==")
    if version == "2.7":  # uv has no Python 2.
        return ["python2.7"]
    options = [f"--with={package}" for package in packages]
    return ["uv", "run", "--quiet", "--no-project", f"--python={version}", *options, "python"]


if __name__ == "__main__":
    sys.exit(sum(map(record, sys.argv[1:])) > 0)
