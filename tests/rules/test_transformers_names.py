"""The generated table and the curated lists, on the installed transformers and across targets."""

import importlib
import inspect
import sys
import warnings

import pytest

from autofix import Settings, plan
from autofix_codemods.transformers import _table as table
from autofix_codemods.transformers._successors import RENAMES
from autofix_codemods.transformers._training_fields import FIELDS
from installed import exists, load_transformers, look_up
from programs import run_main

COMPAT = "transformers_compat"
MODULES = (
    "modeling_utils file_utils optimization generation_utils deepspeed trainer_utils activations "
    "tokenization_utils modeling_gpt2 tokenization_bert "
    "models.bert.modeling_bert models.gpt2.modeling_gpt2 models.t5.modeling_t5"
).split()


def mend(tmp_path, files, *target):
    for name, code in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(code)
    result = plan([tmp_path], Settings(jobs=1, select=["transformers"], target=list(target)))
    assert not result.skipped
    changed = {str(c.absolute_path.relative_to(tmp_path)): c.after.decode() for c in result.changes}
    return result, {**files, **changed}


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs one of the mended files beside the module of restored definitions."""
    monkeypatch.syspath_prepend(tmp_path)
    sys.modules.pop(COMPAT, None)

    def run(name, mended):
        (tmp_path / f"{COMPAT}.py").write_text(mended.get(f"{COMPAT}.py", ""))
        importlib.invalidate_caches()
        namespace = {}
        exec(mended[name], namespace)
        return namespace

    yield run
    sys.modules.pop(COMPAT, None)


@pytest.mark.parametrize("module", MODULES)
def test_each_listed_name_is_gone_and_its_fix_runs(module, tmp_path, execute):
    load_transformers()
    module = f"transformers.{module}"
    words = list(table.entry(module).names)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert [word for word in words if exists(f"{module}.{word}")] == []
    files = {f"n{i}.py": f"from {module} import {word}\n{word}\n" for i, word in enumerate(words)}
    result, mended = mend(tmp_path, files)
    left = {finding.location.path.rpartition("/")[2]: finding for finding in result.left}
    assert len(left) < len(files)
    for name in files:
        if name in left:
            assert left[name].advice or left[name].fix
        else:
            execute(name, mended)


def test_each_curated_successor_exists():
    assert [each.new for each in RENAMES.values() if not exists(each.new)] == []


def test_the_families_copies_of_the_summary_are_alike():
    def code(name):
        source = inspect.getsource(look_up(f"transformers.models.{name}")).split('"""')[-1]
        return source.replace(name.rpartition(".")[2].removesuffix("SequenceSummary"), "")

    assert code("gpt2.modeling_gpt2.GPT2SequenceSummary") == code(
        "xlnet.modeling_xlnet.XLNetSequenceSummary"
    )


def test_training_fields_are_gone_and_their_successors_are_there():
    fields = load_transformers().TrainingArguments.__dataclass_fields__
    assert not fields.keys() & FIELDS.keys()
    assert {field.new for field in FIELDS.values() if field.new} <= fields.keys()


FLAT = "from transformers.modeling_bert import BertModel, load_tf_weights_in_bert as load\nload\n"
CONV = "from transformers.modeling_utils import Conv1D\n"
PRUNE = "from transformers.pytorch_utils import prune_layer\nprune_layer\n"
CALLS = "import transformers\ntransformers.Trainer(tokenizer=tokenizer.encode_plus(text))\n"


@pytest.mark.parametrize("target", ["==4.x", "==4.*", "==4.30", "==4.30.2", ">=4.20,<5"])
def test_a_4_x_target_holds_back_what_only_5_x_needs(target, tmp_path):
    files = {"flat.py": FLAT, "prune.py": PRUNE, "calls.py": CALLS}
    result, mended = mend(tmp_path, files, f"transformers{target}")
    assert mended == {**files, "flat.py": FLAT.replace(".modeling", ".models.bert.modeling")}
    assert not result.left


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("==4.30", CONV),
        ("==4.x", "from transformers import Conv1D\n"),
        (">=4.19", "from transformers.pytorch_utils import Conv1D\n"),
    ],
)
def test_the_successor_serves_the_whole_range(target, expected, tmp_path):
    assert mend(tmp_path, {"a.py": CONV}, f"transformers{target}")[1]["a.py"] == expected


def test_a_range_without_a_common_place_is_reported(tmp_path):
    code = "from transformers.modeling_utils import prune_linear_layer\n"
    result, _ = mend(tmp_path, {"a.py": code}, "transformers==4.x")
    assert not result.changes
    assert "needs transformers 4.19" in result.left[0].advice


@pytest.mark.parametrize(
    "code",
    [
        "def make():\n    from transformers import AdamW\n    return AdamW\nfound = make()\n",
        "if len(''):\n    from torch.optim import AdamW\nelse:\n"
        "    from transformers import AdamW\nfound = AdamW\n",
        "import transformers as hf\nfound = hf.optimization.AdamW\n",
        "from transformers import optimization\nfound = optimization.AdamW\n",
        "from transformers.optimization import *\nfound = AdamW\n",
        "import os; from transformers import AdamW as found\nfound\n",
        "torch = None\nfrom transformers import AdamW\nfound = AdamW\n",
    ],
)
def test_a_definition_is_restored_in_every_spelling(code, tmp_path, execute):
    load_transformers()
    result, mended = mend(tmp_path, {"a.py": code})
    assert not result.left
    namespace = execute("a.py", mended)
    assert "correct_bias" in inspect.signature(namespace["found"]).parameters


def test_modules_that_import_each_other_do_not_share_a_definition(tmp_path, monkeypatch):
    uses = "from transformers import AdamW\nimport {}\nOptimizer = AdamW\n"
    _, mended = mend(tmp_path, {"left.py": uses.format("right"), "right.py": uses.format("left")})
    for name, code in mended.items():
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert importlib.import_module("left").Optimizer.__name__ == "AdamW"
    finally:
        del sys.modules["left"], sys.modules["right"]


def test_a_copy_of_the_library_is_not_the_library(tmp_path):
    files = {
        "transformers/__init__.py": "from .modeling_utils import PreTrainedModel\n",
        "transformers/modeling_bert.py": "from .file_utils import add_start_docstrings\n",
        "main.py": FLAT + CALLS,
    }
    assert not mend(tmp_path, files)[0].findings


def test_a_fork_beside_the_code_is_not_the_library(tmp_path):
    fork = {"fork/setup.py": "", "fork/src/transformers/__init__.py": ""}
    assert not mend(tmp_path, {**fork, "gpt2/train.py": FLAT + CALLS})[0].findings


SCRIPTS = {
    "train.py": "from transformers import AdamW\nfrom lib.utils import seed\n\nAdamW\n",
    "tune.py": "import lib.utils\nfrom transformers import AdamW, BertConfig\n\nAdamW\n",
    "lib/utils.py": "import torch\n\n\ndef seed():\n    torch.manual_seed(0)\n",
}


def test_scripts_share_one_definition(tmp_path):
    result, mended = mend(tmp_path, SCRIPTS)
    holders = [name for name, code in mended.items() if "class AdamW" in code]
    assert holders == ["transformers_compat.py"]
    assert len(result.findings) == len(result.fixed) == 2
    for name, code in {
        **mended,
        "main.py": "import train, tune\nprint(train.AdamW is tune.AdamW)",
    }.items():
        (tmp_path / name).write_text(code)
    assert run_main(tmp_path).prints("True")


def test_a_script_that_is_given_alone_gets_its_own_definition(tmp_path):
    (tmp_path / ".git").mkdir()
    mend(tmp_path, SCRIPTS)
    result = plan([tmp_path / "train.py"], Settings(jobs=1))
    assert [change.absolute_path.name for change in result.changes] == ["train.py"]
    assert b"class AdamW" in result.changes[0].after
    assert not result.left


@pytest.mark.parametrize("later", ["from torch.optim import AdamW", "from common import *"])
def test_a_later_import_of_the_same_name_still_wins(later, tmp_path):
    files = {
        "a.py": f"from transformers import AdamW\n{later}\nAdamW\n",
        "common.py": "from torch.optim import AdamW\n",
    }
    assert mend(tmp_path, files)[1]["a.py"] == f"{later}\nAdamW\n"


@pytest.mark.parametrize(("target", "is_edited"), [("==4.x", True), ("==4.51", False)])
def test_padding_is_mended_from_the_release_that_ignores_it(target, is_edited, tmp_path):
    code = "import transformers\ntokenizer.encode_plus(a, max_length=9, pad_to_max_length=True)\n"
    mended = mend(tmp_path, {"a.py": code}, f"transformers{target}")[1].get("a.py", code)
    padded = code.replace("pad_to_max_length=True", 'padding="max_length", truncation=True')
    assert mended == (padded if is_edited else code)
