"""The tables of the torch rules against the installed torch, and their fixes against targets."""

import inspect
import io
import warnings
from functools import reduce

import pytest
import torch

from autofix import Settings, plan
from autofix_codemods.deprecated import _call_table
from autofix_codemods.torch import scheduler_verbose, torch_keywords, torch_linalg_renamed
from autofix_codemods.torch.removed_function_reference import GONE


def find(name):
    return reduce(getattr, name.removeprefix("torch.").split("."), torch)


def error_of(function, *arguments, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            function(*arguments, **keywords)
        except Exception as error:
            return error
    return None


def fixed(tmp_path, text, **settings):
    (tmp_path / "main.py").write_text(text)
    result = plan([tmp_path], Settings(**settings))
    assert not result.skipped
    return result, result.changes[0].after.decode() if result.changes else text


def loss():
    return torch.ones(1, requires_grad=True).sum()


SAMPLES = {
    "Tensor.backward": lambda: ([loss()], {}, True),
    "autograd.backward": lambda: ([loss()], {}, True),
    "Tensor.cuda": lambda: ([torch.ones(1)], {}, 0),
    "normal": lambda: ([], {"std": 1.0}, torch.ones(1)),
    "split": lambda: ([torch.ones(2)], {}, 1),
    "hub.load": lambda: ([], {"model": "none", "source": "local"}, "no such folder"),
    "linalg.solve input": lambda: ([], {"B": torch.eye(1)}, torch.eye(1)),
    "linalg.solve other": lambda: ([torch.eye(1)], {}, torch.eye(1)),
}


@pytest.mark.parametrize(
    "row", torch_keywords.KEYWORDS, ids=lambda row: f"{row.function}-{row.old}"
)
def test_old_keyword_is_refused_and_new_one_is_taken(row):
    function = find(row.function)
    if row.new is None:
        error = error_of(function, torch.nn.ReLU(), (torch.ones(1),), io.BytesIO(), **{row.old: 1})
        assert isinstance(error, TypeError)
        assert row.old in str(error)
        return
    sample = SAMPLES.get(row.function) or SAMPLES[f"{row.function} {row.old}"]
    for keyword in (row.old, row.new):
        arguments, keywords, value = sample()
        error = error_of(function, *arguments, **keywords, **{keyword: value})
        assert isinstance(error, TypeError) == (keyword == row.old), error


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("y.backward(retain_variables=True)", "y.backward(retain_graph=True)"),
        ("y.cuda(device_id=1)", "y.cuda(device=1)"),
        ("torch.ones(2).multinomial()", "torch.ones(2).multinomial(num_samples=1)"),
        ("torch.hub.load(github=g, model=m)", "torch.hub.load(repo_or_dir=g, model=m)"),
        ("torch.onnx.export(m, x, f, example_outputs=y)", "torch.onnx.export(m, x, f)"),
    ],
)
def test_keyword_is_edited(tmp_path, old, new):
    assert fixed(tmp_path, f"import torch\n{old}\n")[1] == f"import torch\n{new}\n"


@pytest.mark.parametrize("name", sorted(GONE))
def test_removed_function_is_gone_or_only_raises(name):
    if hasattr(torch, name):
        matrices = [torch.eye(2)] * (2 if name in ("solve", "lstsq") else 1)
        assert "removed" in str(error_of(getattr(torch, name), *matrices))


@pytest.mark.parametrize("name", sorted(scheduler_verbose.PARAMETERS_BEFORE_VERBOSE))
def test_verbose_followed_a_schedulers_last_parameter(name):
    parameters = inspect.signature(getattr(torch.optim.lr_scheduler, name)).parameters
    assert "verbose" not in parameters
    assert len(parameters) == scheduler_verbose.PARAMETERS_BEFORE_VERBOSE[name]


@pytest.mark.parametrize(
    "row", [*torch_linalg_renamed.ROWS, *_call_table.ROWS], ids=lambda r: r.old
)
def test_row_names_a_function_and_only_its_own_parameters(row):
    assert callable(find(row.new))
    old = {part.strip().partition("=")[0].partition("|")[0] for part in row.signature.split(",")}
    placed = {
        word[1:]
        for each in row.arguments
        for word in each.replace("=", " ").split()
        if word[0] == "$"
    }
    # These two have no successor, so a call that passes one is reported.
    assert old - placed <= {"*", "info", "get_infos"}
    assert placed <= old


@pytest.mark.parametrize(
    ("call", "too_old", "new_enough"),
    [
        ("torch.solve(b, A)[0]", "1.7", "1.8"),
        ("torch.solve(b, A)", "1.10", "1.11"),
        ("torch.eig(A)[0]", "1.8", "1.9"),
        ("torch.rfft(x, 1)", "1.7", "1.8"),
        ("torch.stft(x, 8)", "1.6", "1.7"),
        ("isinstance(s, torch.optim.lr_scheduler._LRScheduler)", "1.13", "2.0"),
    ],
)
def test_fix_must_run_on_the_whole_target(tmp_path, call, too_old, new_enough):
    text = f"import torch\ny = {call}\n"
    result, after = fixed(tmp_path, text, target=[f"torch>={too_old}"])
    assert after == text
    assert [new_enough in finding.advice for finding in result.findings] == [True]
    assert fixed(tmp_path, text, target=[f"torch>={new_enough}"])[1] != text


def test_call_that_the_target_still_has_is_left_alone(tmp_path):
    text = "import torch\ntorch.solve(b, A), torch.symeig(A), torch.matrix_rank(A)\n"
    assert not fixed(tmp_path, text, target=["torch==1.8"])[0].findings


def test_sampler_call_goes_where_old_releases_need_its_argument(tmp_path):
    text = "import torch\nclass S(torch.utils.data.Sampler):\n  def __init__(self, d):\n    {}\n"
    after = fixed(tmp_path, text.format("super().__init__(d)"), target=["torch>=1.8"])[1]
    assert after == text.format("pass")


def test_unpickling_is_turned_on_only_by_name(tmp_path):
    text = "import torch\noptions = torch.load(path)['options']\n"
    assert fixed(tmp_path, text, unsafe_fixes=True)[1] == text
    assert fixed(tmp_path, text, select=["torch"], unsafe_fixes=True)[1] == text
    assert "weights_only=False" in fixed(tmp_path, text, select=["torch-load-pickle"])[1]


def test_dtype_faults_in_one_function_are_all_found(tmp_path):
    text = """import torch
def step(scores, tokens, width):
    ids = torch.topk(scores, 3)[1]
    ranked = ids.t()
    hits = ranked.eq(tokens)
    future = torch.ones(3, 3).triu(1).byte()
    label = torch.full((3,), 1)
    label.fill_(0.9)
    return scores[ids / width], 1 - hits, hits.view(-1), scores.masked_fill(future, 0)
"""
    assert {finding.rule for finding in fixed(tmp_path, text)[0].findings} == {
        "integer-division",
        "bool-subtraction",
        "view-of-strided-result",
        "mask-not-bool",
        "full-integer-fill",
    }
