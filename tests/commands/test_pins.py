"""A pin that excludes what the fixes need, or the environment, is raised."""

import json
import sys

import pytest

from autofix import Settings, plan
from invented import Release, make_venv, new_release

NEEDS_1_8 = "import torch\nq, r = torch.symeig(torch.eye(2), eigenvectors=True)\n"
NEEDS_2_0 = """\
from torch.optim.lr_scheduler import _LRScheduler
def is_scheduler(given):
    return isinstance(given, _LRScheduler)
"""
NEEDS_NOTHING = "import numpy as np\nx = np.float(1)\n"
OLD = "torch==1.4.0\ntorchvision==0.5.0\ntqdm==4.0\n"
NEW = "torch>=1.8\ntorchvision>=0.9\ntqdm==4.0\n"
SILENT = "import torch.nn.functional as F\ndef f(x, g):\n    return F.grid_sample(x, g)\n"
COMMENT = "# autofix: the code was written for `torch==1.1.0`"
BRANCH = "autofix/main"

# In each text, `{old|new}` marks what changes.
FORMS = {
    "requirements.txt": "# \xe9\r\nTorch[x] {== 1.4.0+cu100|>= 1.8} ; os_name=='posix'  # why\r\n"
    "torchaudio{~=0.4.0|>=0.8}\r\ntorchtext==0.5.0\r\nnumpy==1.16",
    "requirements/base.in": "torch{>=1.0,<1.6|>=1.8}\ntorchvision>=0.5\n",
    "pyproject.toml": '[project]\n# "torch==1.4"\ndependencies = ["tqdm", "torch{==1.4|>=1.8}"]\n'
    '[project.optional-dependencies]\ngpu = [\n  "torch{==1.4|>=1.8}; os_name == \\"nt\\"",\n]\n',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.6"\n'
    'torch = { version = "{~1.4|>=1.8}", source = "x" }\n'
    '[tool.poetry.group.dev.dependencies.torchvision]\nversion = "{0.5.0|>=0.9}"\n',
    "setup.py": "# -*- coding: latin-1 -*-\nprint 'x'\nfrom setuptools import setup\n"
    "setup(author='\xe9', keywords=['torch 1.4'], install_requires=['torch{==1.4.0|>=1.8}'])\n",
    "setup.cfg": "[options]\ninstall_requires =\n\ttorch{<=1.4|>=1.8}\n\ttqdm\n",
    "environment.yml": "dependencies:\n- python=3.7\n- pytorch::pytorch{=1.4.0=py3.7_0|>=1.8}\n"
    "- pip:\n  - 'torchvision{==0.5.0|>=0.9}'\n",
    "Pipfile": '[packages]\ntorch = "{==1.4.0|>=1.8}"\n',
}
LOOK_ALIKES = {
    "pyproject.toml": """\
[tool.other]
skip = ["torch==1.4", '''
torch = "1.4"''']
[project]
dependencies = ["torch{==1.4|>=1.8}"]
[tool.poetry.dependencies]
"torch" = "{~1.4|>=1.8}"
torchvision = [{ version = "{0.5.0|>=0.9}", python = "0.5.0" }, { version = "{0.5.0|>=0.9}" }]
torchaudio.version = "{>=0.4 <0.6|>=0.8}"
[tool.poetry.extras]
torch = ["torch"]
[tool.poetry.dev-dependencies]
tqdm = "~1.4"
""",
    "setup.py": """\
TORCH = "torch{==1.4.0|>=1.8}"
BROKEN = ["torch<1.5"]
def extras():
    found = dict(cpu="torch==1.4.0" + suffix)
    found["vision"] = '''
    torchvision{==0.5.0|>=0.9}  # why
    '''.split()
    return found
needed = [TORCH] if "torch<1.5" in BROKEN else []
needed.append("torchaudio{==0.4.0|>=0.8}")
setup(install_requires=needed, extras_require=extras(), keywords=["torch==1.4"])
""",
    "setup.cfg": "[options]\ninstall_requires = torch{==1.4|>=1.8}; torchvision{==0.5|>=0.9}\n",
    "docker/requirements.txt": "torch{==1.4|>=1.8}\n",
    "envs/gpu.yml": "dependencies:\n- pytorch{=1.4|>=1.8}\n",
    "project.yml": "dependencies:\n- pytorch{=1.4|>=1.8}\n",
    "other/requirements.txt": "torch==1.4\n",
}


def versions(text):
    old = new = ""
    for index, part in enumerate(text.replace("{ ", "\0").replace(" }", "\1").split("{")):
        choice, _, rest = part.partition("}") if index else ("|", "", part)
        old, new = old + choice.split("|")[0] + rest, new + choice.split("|")[1] + rest
    return [each.replace("\0", "{ ").replace("\1", " }") for each in (old, new)]


def notebook(*lines):
    cells = [{"cell_type": "code", "metadata": {}, "source": line} for line in lines]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)


def report(box, *options):
    return json.loads(box.autofix("check", "--format", "json", *options).stdout)


def subjects(box):
    return box.git("log", "--reverse", "--format=%s", f"main..{BRANCH}").splitlines()


@pytest.mark.parametrize("name", FORMS)
def test_only_the_bounds_change(box, name):
    old, new = (each.encode("latin-1") for each in versions(FORMS[name]))
    code = "poetry/a.py" if name.startswith("poetry") else "a.py"
    box.write({name: old, code: NEEDS_1_8}).autofix("fix", "--in-place", status=0)
    assert (box.folder / name).read_bytes() == new.replace(b"print 'x'", b"print('x')")
    assert not plan().findings


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_each_pin_is_raised_and_nothing_that_looks_like_one(box, name):
    old, new = versions(LOOK_ALIKES[name])
    box.write({name: old, "a.py": NEEDS_1_8}).autofix("fix", "--in-place", status=0)
    assert box.read(name) == new


@pytest.mark.parametrize(("old", "new"), [("~1.3 || ~1.4", ">=1.8"), ("~1.4 || ^2", "~1.4 || ^2")])
def test_alternatives_are_raised_only_if_none_serves(box, old, new):
    text = '[tool.poetry.dependencies]\ntorch = "{}"\n'
    box.write({"pyproject.toml": text.format(old), "a.py": NEEDS_1_8}).autofix("fix", "--in-place")
    assert box.read("pyproject.toml") == text.format(new)


def test_the_pins_of_what_runs_a_mended_file_are_raised(box):
    install = "!pip install torch==1.4"
    users = {
        "imports.ipynb": notebook(install, "import train"),
        "starts.ipynb": notebook(install, "import torch\n!python train.py"),
        "installs.ipynb": notebook(install),
        "examples/requirements.txt": "torch==1.4",
    }
    others = {"own.ipynb": notebook(install, "import torch"), "b/requirements.txt": "torch==1.4"}
    code = {"net/a.py": NEEDS_1_8, "train.py": "import net.a", "examples/a.py": "import net"}
    box.write({**users, **others, **code, "b/a.py": "import net", "b/net.py": ""})
    assert {pin.location.path for pin in plan().raised_pins} == users.keys()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_patch_keeps_the_encoding(box, encoding):
    box.commit({"requirements.txt": OLD.encode(encoding), "a.py": NEEDS_1_8})
    box.git("apply", data=box.autofix("diff", "--html", "page.html").stdout_bytes)
    assert (box.folder / "requirements.txt").read_bytes() == NEW.encode(encoding)
    assert "--target torch==1.4" in box.read("page.html")


def test_the_advised_target_keeps_the_pins(box):
    conda = "dependencies:\n- python=3.6\n- pytorch=0.4\n- torchaudio=0.4\n- torchvision=0.2\n"
    box.write({"a.py": NEEDS_1_8, "b.py": NEEDS_2_0, "env.yml": conda})
    options = [f"--target={each}" for each in report(box)["pinned_target"]]
    assert options
    assert report(box, *options)["pins"] == []


def test_an_installing_script_gets_quotes_for_the_shell(box):
    box.write({"a.py": NEEDS_1_8, "scripts/setup.sh": "pip install torch==1.4 tqdm\n"})
    box.autofix("fix", "--in-place", status=0)
    assert box.read("scripts/setup.sh") == 'pip install "torch>=1.8" tqdm\n'


def test_a_notebook_gets_quotes_for_the_shell(box):
    old = "!pip install -q torch==1.4.0 \\\n  'torchvision==0.5.0' tqdm"
    new = "!pip install -q \"torch>=1.8\" \\\n  'torchvision>=0.9' tqdm"
    box.write({"a.ipynb": notebook(old, NEEDS_1_8), "b.ipynb": notebook(old)})
    box.autofix("fix", "--in-place", status=0)
    assert json.loads(box.read("a.ipynb"))["cells"][0]["source"] == new
    assert box.read("b.ipynb") == notebook(old)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.py": NEEDS_NOTHING}, []),
        ({"a.py": NEEDS_1_8}, ["--ignore", "outdated-pin"]),
        ({"a.py": NEEDS_1_8}, ["--target", "torch==1.4", "--target", "torchvision==0.5"]),
        ({"a.py": NEEDS_1_8}, ["--exclude", "*.txt"]),
        ({"a.py": NEEDS_1_8}, ["a.py"]),
        ({"b/a.py": NEEDS_1_8, "b/requirements.txt": "torch==2.0\ntorchvision>=0.15"}, []),
        ({"a.py": "import torch\nif torch.__version__ >= '1.9':\n torch.symeig(x, True)\n"}, []),
    ],
)
def test_pins_that_nothing_asks_for_stay(box, files, options):
    box.write({**files, "requirements.txt": OLD}).autofix("fix", "--in-place", *options)
    assert box.read("requirements.txt") == OLD


def test_included_and_named_lists_are_raised_up_to_the_target(box):
    box.write({"a.py": NEEDS_1_8, "requirements.txt": "-c ci/a.txt\ntorch\n", "ci/a.txt": OLD})
    box.autofix("fix", "--in-place", "--select", "torch-symeig", "--target", "torch==2.1")
    assert box.read("ci/a.txt").startswith("torch>=1.8,<2.2\n")
    box.write({"a.py": NEEDS_1_8, "requirements.txt": OLD})
    box.autofix("fix", "--in-place", "a.py", "requirements.txt", status=0)
    assert box.read("requirements.txt") == NEW


def test_python_is_raised_for_the_library_and_old_builds_are_named(box):
    conda = "dependencies:\n- python=3.6.9=h1\n- pytorch=1.4\n- cudatoolkit=10.1\n- a=1=py36_0\n"
    output = box.write({"a.py": NEEDS_2_0, "env.yml": conda}).autofix("fix", "--in-place").output
    assert box.read("env.yml").startswith("dependencies:\n- python=3.8\n- pytorch>=2.0\n")
    assert "raised ones: `cudatoolkit=10.1`, `a=1=py36_0`." in " ".join(output.split())


def test_what_cannot_be_edited_is_named(box):
    files = {
        "requirements.txt": "torch==1.4.0 \\\n  --hash=sha256:00\n",
        "requirements-gpu.txt": "https://example.invalid/torch-1.4.0-cp37-cp37m-any.whl\n",
        "requirements-kept.txt": "torch==1.4.0  # autofix: ignore[outdated-pin]\n",
        "poetry.lock": '[[package]]\nname = "torch"\nversion = "1.4.0"\n',
        "uv.lock": "version = 1\n",
    }
    box.write({**files, "a.py": NEEDS_1_8, "requirements.in": OLD})
    left = {each["path"] for each in report(box)["findings"] if not each["fix"]}
    assert left == files.keys() - {"requirements-kept.txt"}
    assert "`poetry lock`" in box.autofix("fix", "--in-place", status=0).output
    assert {name: box.read(name) for name in files} == files


def test_reports_give_the_releases_also_from_the_cache(box):
    box.write({"a.py": NEEDS_1_8, "requirements.txt": OLD})
    for found in (report(box), report(box)):
        assert found["needs"] == [{"package": "torch", "release": "1.8"}]
        assert found["pinned_target"] == ["torch==1.4", "torchvision==0.5"]
        assert [pin["new"] for pin in found["pins"]] == NEW.split()[:2]
    box.autofix("diff", "--summary", "summary.md")
    assert "`--from torch==1.4 --from torchvision==0.5`" in box.read("summary.md")


def test_the_pins_get_the_last_commit_and_later_runs_keep_it(box):
    box.commit({"a.py": NEEDS_1_8, "b.py": NEEDS_NOTHING, "requirements.txt": OLD})
    box.autofix("fix", status=0)
    assert subjects(box)[-1] == "Fix outdated-pin: 1 fix in 1 file"
    assert box.git("show", "--name-only", "--format=", BRANCH).split() == ["requirements.txt"]
    for paths in (["."], ["b.py"]):
        output = box.autofix("fix", *paths, status=0).output
        assert "is up to date" in output
        assert "torch 1.8 or later" in output
    box.commit({"a.py": "import torch\n"}).autofix("fix", status=0)
    assert box.git("show", f"{BRANCH}:requirements.txt") == OLD


def test_a_later_command_raises_the_pin_for_a_kept_fix(box):
    box.commit({"a.py": NEEDS_1_8, "b.py": NEEDS_NOTHING, "requirements.txt": OLD})
    box.autofix("fix", "a.py", status=0)
    assert box.git("show", f"{BRANCH}:requirements.txt") == OLD
    box.autofix("fix", "--select", "numpy-removed-name", status=0)
    assert box.git("show", f"{BRANCH}:requirements.txt").startswith(NEW)


@pytest.mark.parametrize(
    ("keys", "pin"),
    [("yyy", "torch>=2.0"), ("yny", "torch>=1.8"), ("yyn", "torch==1.4"), ("nn", "torch==1.4")],
)
def test_review_raises_the_pin_for_the_fixes_that_were_taken(box, keys, pin):
    box.write({"a.py": NEEDS_1_8, "b.py": NEEDS_2_0, "requirements.txt": "torch==1.4"})
    box.autofix("review", "--in-place", keys="\n".join(keys) + "\n")
    assert box.read("requirements.txt") == pin


def test_a_fix_that_is_held_back_raises_no_pin(box):
    box.commit({"requirements.txt": OLD, "b.py": NEEDS_NOTHING}).write({"z.py": NEEDS_1_8})
    box.autofix("fix", status=1)
    assert len(subjects(box)) == 1
    (box.folder / "z.py").chmod(0o444)
    box.autofix("fix", "--in-place", status=1)
    assert box.read("requirements.txt") == OLD


def test_the_old_pin_still_dates_the_files_that_nobody_edited(box):
    files = dict.fromkeys(["same.py", "edited.py"], SILENT)
    box.commit({**files, "a.py": NEEDS_1_8, "requirements.txt": "torch==1.1.0\n"})
    box.autofix("fix", "--select", "torch-symeig", status=0)
    box.git("merge", BRANCH)
    box.commit({"edited.py": SILENT + "x = 1\n", "new.py": SILENT})
    found = {each["path"]: each["severity"] for each in report(box)["findings"]}
    assert found == {"same.py": "error", "edited.py": "warning"}


def severities(box):
    return {each["path"]: each["severity"] for each in report(box)["findings"]}


def test_a_comment_keeps_the_pin_that_dates_an_open_finding(box):
    files = dict.fromkeys(["same.py", "edited.py"], SILENT)
    box.commit({**files, "a.py": NEEDS_1_8, "requirements.txt": "torch==1.1.0\ntorchvision==0.3"})
    for change in plan().only(lambda finding: not finding.changed_in).changes:
        change.absolute_path.write_bytes(change.after)
    assert box.read("requirements.txt") == f"torch>=1.8\ntorchvision>=0.9\n{COMMENT}\n"
    assert severities(box) == dict.fromkeys(files, "error")
    box.git("commit", "-am", "Raise the pins")
    assert severities(box) == dict.fromkeys(files, "error")
    box.commit({"edited.py": SILENT + "x = 1\n", "new.py": SILENT})
    box.commit({"requirements.txt": "tqdm\n" + box.read("requirements.txt")})
    assert severities(box) == {"same.py": "error", "edited.py": "warning"}


def test_a_shallow_clone_only_suspects_the_commented_pin(box):
    box.commit({"a.py": SILENT, "requirements.txt": f"torch>=1.8\n{COMMENT}\n"})
    box.write({".git/shallow": box.git("rev-parse", "HEAD")})
    assert severities(box) == {"a.py": "warning"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "torch==1.1.0\r\n".encode("utf-16")),
        ("setup.py", "setup(install_requires=['torch==1.1.0'])"),
        ("env.yml", "dependencies:\n- pytorch=1.1.0=py3.7_0\n"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = "~1.1"\n'),
        ("a.ipynb", notebook("!pip install tqdm \\\n  torch==1.1.0", NEEDS_1_8, SILENT)),
    ],
    ids=lambda each: each if len(each) < 20 else "",
)
def test_each_kind_of_file_keeps_the_pin_that_a_narrow_run_raises(box, name, text):
    box.write({"a.py": NEEDS_1_8 + SILENT} if name != "a.ipynb" else {}).write({name: text})
    output = box.autofix("fix", "--in-place", "--select", "torch-symeig", status=0).output
    assert "A comment keeps" in output
    assert [*severities(box).values()] == ["error"]


def test_the_pin_stays_while_a_drastic_change_that_it_dates_is_open(box):
    code = "import networkx as nx\na = nx.adjacency_matrix(g)\nprint(a * a)\n"
    other = "import networkx as nx\nnx.from_scipy_sparse_matrix(m)\n"
    box.write({"a.py": code, "b.py": other, "requirements.txt": "networkx==2.4\n"})
    changes = plan()
    assert [pin.new for pin in changes.raised_pins] == ["networkx>=2.7"]
    rest = changes.only(lambda finding: not finding.is_drastic)
    assert not rest.raised_pins
    assert "networkx has changed" in rest.left[-1].fix.reason


@pytest.mark.parametrize(
    ("code", "need"),
    [
        ("import transformers as t\nt.TrainingArguments('o', evaluation_strategy='epoch')", "4.41"),
        ("from apex.parallel import SyncBatchNorm\nSyncBatchNorm(1)", "1.1"),
    ],
)
def test_a_fix_says_what_its_new_code_needs(box, code, need):
    box.write({"a.py": code})
    assert [each.split()[1] for each in plan(settings=Settings(unsafe_fixes=True)).needs] == [need]


@pytest.fixture
def python(tmp_path):
    venv = make_venv(tmp_path / "venv", new_release(), Release("base", "3.1"), Release("idle", "2"))
    with open(venv.site / new_release().info / "METADATA", "a") as metadata:
        metadata.write("Requires-Dist: base>=3\n")
    return str(venv.python)


@pytest.mark.parametrize(
    "text",
    [
        "gadgets=={1.0|2.0}\nbase=={2.9|3.1}\nidle==1\n",
        "gadgets>=0.5,<{2|2.1}\nbase==3.0\n",
        "gadgets~={1.0.3|2.0.0}\ngadgets==0.9; python_version < '3'\n",
        "gadgets=={1|2}.*\n",
        "gadgets==3.0\n",
    ],
)
def test_pins_of_what_the_code_uses_follow_the_environment(box, python, text):
    old, new = versions(text)
    box.write({"a.py": "import gadgets\n", "requirements.txt": old})
    output = box.autofix("fix", "--in-place", "--python", python, status=0).output
    assert box.read("requirements.txt") == new
    assert ("lowers no pin" in output) == (old == new)


@pytest.mark.parametrize(
    ("bounds", "installed", "new"), [("1.4", "2.3.1", "2.3.1"), ("~=1.4.0", "2.3.0a1", "~=2.3.0a1")]
)
def test_a_moved_pin_admits_the_installed_version(box, tmp_path, bounds, installed, new):
    python = make_venv(tmp_path / "venv", Release("base", installed, {"base.py": ""})).python
    text = '[tool.poetry.dependencies]\nbase = "{}"\n'
    box.write({"a.py": "import base\n", "pyproject.toml": text.format(bounds)})
    box.autofix("fix", "--in-place", "--python", str(python), status=0)
    assert box.read("pyproject.toml") == text.format(new)


def test_python_itself_follows_the_environment(box, python):
    box.write({"a.py": "", "env.yml": "dependencies:\n- python=3.6\n"})
    (change,) = plan(settings=Settings(python=python)).changes
    assert change.after.decode().endswith("python={}.{}\n".format(*sys.version_info))


def test_the_pins_that_stay_and_may_not_install_are_named(box, python):
    pins = "python==3.6.12\ntensorflow==1.14.0\nidle==2\nterminado==0.9.2\ntqdm>=4\n"
    box.write({"a.py": "", "requirements.txt": pins})
    output = " ".join(box.autofix("fix", "--in-place", "--python", python).output.split())
    assert "probably conflict with the raised ones: `tensorflow==1.14.0`. " in output
    assert "does not have their releases: `terminado==0.9.2`." in output


def test_a_library_that_torch_loads_follows_the_environment(box, tmp_path):
    board = Release("tensorboard", "2.22.0", {"tensorboard.py": ""})
    python = str(make_venv(tmp_path / "venv", board).python)
    code = "from torch.utils.tensorboard import SummaryWriter\n"
    box.write({"a.py": code, "requirements.txt": "tensorboard==2.0\n"})
    assert [pin.new for pin in plan(settings=Settings(python=python)).raised_pins] == [
        "tensorboard==2.22.0"
    ]


def test_run_raises_pins_only_beside_a_fix(box):
    box.write({"a.py": "import click\n", "requirements.txt": "click==1.0\n"})
    box.autofix("run", "--in-place", "--", sys.executable, "a.py", status=0)
    assert box.read("requirements.txt") == "click==1.0\n"
    box.write({"a.py": "print 'a'\n", "env.yml": "dependencies:\n- python=2.7\n"})
    box.autofix("run", "--in-place", "--", sys.executable, "a.py", status=0)
    assert "python=3." in box.read("env.yml")
