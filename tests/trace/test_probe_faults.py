"""What the probe says of each kind of fault. One traced process runs them all."""

import ast
import os
import re
from pathlib import Path

import pytest
from probed import Folder

from autofix.failures import ErrorKind

SOURCE = Path(__file__).with_name("faulty_programs.py")
LINES = SOURCE.read_text().splitlines()
DEFINITIONS = {
    node.name: node for node in ast.parse("\n".join(LINES)).body if hasattr(node, "name")
}
REFUSALS = {
    "split_output": ErrorKind.MULTI_VIEW,
    "split_base": ErrorKind.VIEW_BASE,
    "split_base_met_by_backward": ErrorKind.VIEW_BASE,
    "no_grad_view": ErrorKind.NO_GRAD_VIEW,
    "view_of_a_leaf": ErrorKind.LEAF,
    "expanded": ErrorKind.EXPANDED,
}


def marked(name, mark):
    """The marked lines of a function, and of the helpers that it names."""
    helpers = {node.id for node in ast.walk(DEFINITIONS[name]) if isinstance(node, ast.Name)}
    nodes = [DEFINITIONS[each] for each in helpers & DEFINITIONS.keys() | {name}]
    numbers = sorted(n for node in nodes for n in range(node.lineno, node.end_lineno + 1))
    return [n for n in numbers if mark in LINES[n - 1].partition("  # ")[2].split()]


@pytest.fixture(scope="module")
def outcome():
    # Another environment's Python may be named, to try another torch.
    return Folder(SOURCE.parent).run(os.environ.get("PROBED_PYTHON", "python"), SOURCE.name)


@pytest.fixture(scope="module")
def failures(outcome):
    return {failure.stack[1].function: failure for failure in outcome.failures}


@pytest.mark.parametrize(
    "name", [name for name in DEFINITIONS if name[0] != "_" and marked(name, "write")]
)
def test_the_three_places_are_named(failures, name):
    fault = failures[name].fault
    assert fault.kind is REFUSALS.get(name, ErrorKind.SAVED)
    assert [write.frame.line for write in fault.writes] == marked(name, "write")
    assert ([fault.saved.frame.line] if fault.saved else []) == marked(name, "saved")
    assert ([fault.alias.frame.line] if fault.alias else []) == marked(name, "alias")


def test_the_probe_itself_has_no_trouble(outcome):
    assert outcome.notes == ()


def test_a_save_says_which_operand(failures):
    fault = failures["handed_on"].fault
    assert (fault.saved.op, fault.saved.argument) == ("nll_loss_forward", "target")
    assert (fault.tensor.dtype, fault.tensor.shape) == ("int64", (2,))
    assert failures["result_of_an_activation"].fault.saved.argument == "result"


def test_each_frame_of_a_write_names_the_tensor(failures):
    (write,) = failures["handed_on"].fault.writes
    assert [frame.holders for frame in write.stack[1:]] == [("labels",), ("batch['labels']",)]


def test_a_write_says_in_what_setting_it_ran(failures):
    def setting(name):
        write = failures[name].fault.writes[0]
        return write.grad_enabled, write.in_optimizer, write.in_hook, write.same_tensor

    assert setting("through_a_view") == (False, False, False, False)
    assert setting("optimizer_step") == (False, True, False, True)
    assert setting("inside_a_closure") == (True, False, False, True)
    assert setting("forward_hook") == (True, False, True, True)


def test_a_read_of_the_base_after_the_write_is_seen(failures):
    assert failures["through_a_view"].fault.read_through_alias
    assert not failures["result_of_an_activation"].fault.read_through_alias


def test_a_failing_operation_describes_its_operands(failures):
    failure = failures["byte_mask"]
    assert failure.op.startswith("masked_fill")
    assert {value.name: value.dtype for value in failure.operands}["mask"] == "uint8"


def test_no_tensor_is_kept_and_memory_is_flat(outcome, failures):
    assert "keeps_nothing" not in failures
    assert int(re.search(r"objects gained: (-?\d+)", outcome.output)[1]) < 20
