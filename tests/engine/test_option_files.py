"""Old options of the trainer in files that are not Python."""

import json

import pytest

from autofix import Settings, plan

SCRIPT = """\
import sys
from transformers import HfArgumentParser, TrainingArguments
parser = HfArgumentParser(TrainingArguments)
args = parser.parse_json_file(sys.argv[1]) if sys.argv[2:] else parser.parse_args_into_dataclasses()
"""
CONFIG = '{"output_dir": "out", "do_train": true, "no_cuda": true, "logging_dir": "logs"}'
OWN_PARSER = 'import argparse\nargparse.ArgumentParser().add_argument("--no_cuda")\n'
ADDING = SCRIPT.replace("args = ", 'parser.add_argument("--no_cuda")\nargs = ')
BEST = "output_dir: out\nload_best_model_at_end: true\neval_strategy: epoch\n"


def loading(name, keywords=""):
    return f"""\
import yaml
from transformers import TrainingArguments
options = yaml.safe_load(open("{name}"))
TrainingArguments(**options, {keywords})
"""


def planned(folder, files, **settings):
    for name, text in {"train.py": SCRIPT, **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    result = plan([folder], Settings(**settings))
    assert not result.skipped
    return result


def edited(result):
    return {change.absolute_path.name: change.after.decode() for change in result.changes}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("python train.py --no_cuda\n", "python train.py --use_cpu\n"),
        ("python -m train --logging_dir=a --seed -1\n", "python -m train --seed -1\n"),
        ('python $DIR/train.py --logging_dir "a b" >log\n', "python $DIR/train.py >log\n"),
        ("python train.py \\\r\n  --do_train \\\r\n  --overwrite_output_dir\r\n", None),
        ('python train.py --overwrite_output_dir "$@"', 'python train.py "$@"'),
        ("python train.py --logging_dir é/$(date +%F) && ls", "python train.py && ls"),
        ("python train.py --warmup_ratio $R # --no_cuda", None),
        ("python train.py --overwrite_output_dir 2> log", "python train.py 2> log"),
        ("python train.py --logging_dir a/`date +%s` --seed 1", "python train.py --seed 1"),
        ('python train.py --logging_dir "a/`date`" --seed 1', "python train.py --seed 1"),
        ("python train.py --logging_dir a/$((i + 1)) --seed 1", "python train.py --seed 1"),
        ("python train.py --logging_dir $(basename $(pwd))", "python train.py"),
        ("python train.py --logging_dir ${LOGS:-a b}", "python train.py"),
    ],
)
def test_command_keeps_its_layout(before, after, tmp_path):
    after = after or before.replace("_ratio", "_steps").replace(
        " \\\r\n  --overwrite_output_dir", ""
    )
    assert edited(planned(tmp_path, {"scripts/run.sh": before})) == {"run.sh": after}


@pytest.mark.parametrize(
    "flags",
    [
        "--past_index 2",
        "--warmup_ratio 0.1 --warmup_steps $N",
        "--group_by_length $SORTED",
        "--overwrite_output_dir $MORE_FLAGS",
    ],
)
def test_choice_is_left_to_the_user(flags, tmp_path):
    result = planned(tmp_path, {"run.sh": f"python train.py {flags}\n"}, unsafe_fixes=True)
    (finding,) = result.findings
    assert (finding.severity, finding.fix, bool(finding.advice)) == ("error", None, True)


def test_file_that_nothing_names_gets_an_unsafe_fix(tmp_path):
    result = planned(tmp_path, {"base.json": CONFIG})
    assert {(each.severity, each.fix.safety) for each in result.findings} == {("warning", "unsafe")}
    after = edited(planned(tmp_path, {}, unsafe_fixes=True))["base.json"]
    assert json.loads(after) == {"output_dir": "out", "do_train": True, "use_cpu": True}


def test_command_in_the_readme_shows_that_a_file_is_parsed(tmp_path):
    readme = "Run `python train.py base.json`, or without `--no_cuda`.\n"
    assert edited(planned(tmp_path, {"base.json": CONFIG, "README.md": readme})).keys() == {
        "base.json"
    }


@pytest.mark.parametrize(
    "files",
    [
        {"base.json": CONFIG.replace("{", '{"_n_gpu": 1, ')},
        {"base.json": CONFIG[:-1]},
        {"base.json": CONFIG.replace(', "logging_dir": "logs"', ""), "b.py": 'c["no_cuda"]\n'},
        {"base.yaml": "no_cuda: true\nrate: 0.1\n"},
        {"ci.yaml": "run: |\n  output_dir: a\n  do_train: 1\n  no_cuda: true\n"},
        {"venv/pyvenv.cfg": "", "venv/base.json": CONFIG},
        {"README.md": "Run train.py with --no_cuda to stay off the GPU.\n"},
        {"run.sh": "accelerate launch --fsdp_min_num_params 9 train.py --do_train\n"},
        {"run.sh": "cd old && python train.py --no_cuda\n", "old/train.py": OWN_PARSER},
        {"run.sh": "python train.py --no_cuda\n", "train.py": ADDING},
        {"train.py": loading("base.yaml", 'save_strategy="epoch"'), "base.yaml": BEST},
    ],
)
def test_other_files_are_left_alone(files, tmp_path):
    assert not planned(tmp_path, files).findings


def test_code_of_a_readme_is_mended(tmp_path):
    readme = "Run `python train.py{0}`, or:\n\n    python train.py{0}\n\n```sh\ntrain.py{0}\n```\n"
    result = planned(tmp_path, {"README.md": readme.format(" --logging_dir <your folder>")})
    assert edited(result) == {"README.md": readme.format("")}


def test_loop_over_all_keys_does_not_need_the_old_one(tmp_path):
    script = loading("a.json") + 'for key in options:\n    print(key == "no_cuda")\n'
    assert "use_cpu" in edited(planned(tmp_path, {"train.py": script, "a.json": CONFIG}))["a.json"]


def test_yaml_value_of_several_lines_stays(tmp_path):
    kept = 'logging_dir: "a long\n  name"\n'
    files = {"train.py": loading("a.yaml"), "a.yaml": kept + "overwrite_output_dir: yes\n"}
    assert edited(planned(tmp_path, files)) == {"a.yaml": kept}


def test_name_leads_to_the_file_beside_the_script(tmp_path):
    files = {"train.py": loading("base.json"), "base.json": CONFIG, "old/base.json": CONFIG}
    (change,) = planned(tmp_path, files).changes
    assert change.absolute_path.parent.name != "old"


@pytest.mark.parametrize(
    "files",
    [
        {"run.sh": "python train.py $MORE --load_best_model_at_end --eval_strategy epoch\n"},
        {"run.sh": "python train.py $MORE --warmup_ratio 0.1\n"},
        {"train.py": loading("a.yaml"), "a.yaml": "<<: *base\ndo_train: 1\nwarmup_ratio: 0.1\n"},
        {"train.py": loading("a.yaml"), "a.yaml": "do_train: 1\nno_cuda: 1\nfp16: ${no_cuda}\n"},
        {
            "train.py": loading("a.yaml") + '"no_cuda" in options\n',
            "a.yaml": BEST[:16] + "no_cuda: 1",
        },
    ],
)
def test_fix_is_unsafe_where_more_depends_on_the_option(files, tmp_path):
    assert [each.fix.safety for each in planned(tmp_path, files).findings] == ["unsafe"]


def test_excluded_file_is_not_edited(tmp_path):
    result = planned(tmp_path, {"run.sh": "python train.py --no_cuda\n"}, exclude=["run.sh"])
    assert not result.changes
    assert "was not given" in result.findings[0].advice


def test_cached_result_follows_the_files(tmp_path):
    assert not planned(tmp_path, {}, cache=True).findings
    assert planned(tmp_path, {"run.sh": "python train.py --no_cuda\n"}, cache=True).changes
    assert not planned(tmp_path, {"run.sh": "python train.py --use_cpu\n"}, cache=True).findings


def test_entry_that_a_caller_adds_is_mended(tmp_path):
    runner = """\
from transformers import HfArgumentParser, TrainingArguments
BASE = {"warmup_steps": 5}
class Run:
    def __init__(self, options):
        self.args = HfArgumentParser(TrainingArguments).parse_dict(options)
    @classmethod
    def start(cls):
        options = BASE
        options["no_cuda"] = True
        options["warmup_ratio"] = 0.1
        return cls(options)
"""
    result = planned(tmp_path, {"runner.py": runner})
    assert edited(result) == {"runner.py": runner.replace("no_cuda", "use_cpu")}
    assert "Pass only `warmup_steps`" in result.left[0].advice
