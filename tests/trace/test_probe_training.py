"""The probe in training loops: the step limit, checkpoints and workers."""

import pytest
from probed import Folder, source_of


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_the_step_limit_spares_checkpoints_and_ends_the_script(folder):
    folder.write("last.pt", "days of training")
    folder.write(
        "main.py",
        """
        import atexit, itertools, signal, torch
        def rescue(*_):
            open("last.pt", "w").close()
        atexit.register(rescue)
        signal.signal(signal.SIGTERM, rescue)
        weights = torch.ones(2, requires_grad=True), torch.ones(2, requires_grad=True)
        critic, generator = (torch.optim.SGD([weight], lr=0.1) for weight in weights)
        try:
            for step in itertools.count():
                (weights[0] * weights[1]).sum().backward()
                critic.step()
                if step % 2:
                    generator.step()
                print(step, end=" ")
        finally:
            rescue()
        """,
    )
    outcome = folder.run("sh", "-c", "python main.py; rm last.pt", steps=2)
    assert (outcome.stopped_at_limit, outcome.ok) == (True, True)
    assert outcome.output == "0 1 2 "  # Until the slower optimizer has made its two steps.
    assert (folder.root / "last.pt").read_text() == "days of training"
    assert [source_of(frame) for frame in outcome.stopped_in] == ["generator.step()"]


def test_pytest_gives_each_test_its_own_steps_and_may_expect_a_fault(folder, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    folder.write(
        "test_it.py",
        """
        import pytest, torch
        weight = torch.ones(2, requires_grad=True)
        def test_endless():
            while True:
                weight.sum().backward()
        def test_expected():
            with pytest.raises(RuntimeError):
                weight.exp().neg_().sum().backward()
        def test_broken():
            h = weight.exp()
            h += 1
            h.sum().backward()
        """,
    )
    outcome = folder.run("python", "-m", "pytest", steps=2)
    (failure,) = outcome.failures
    assert source_of(failure.fault.writes[0].frame) == "h += 1"
    assert "1 failed, 1 passed, 1 skipped" in outcome.output


def test_a_failure_in_a_loader_worker_has_its_own_frames(folder):
    folder.write(
        "main.py",
        """
        import torch
        def collate(rows):
            mask = torch.tensor(rows).bool()
            return 1 - mask
        if __name__ == "__main__":
            list(torch.utils.data.DataLoader([0, 1], num_workers=1, collate_fn=collate))
        """,
    )
    failure = folder.run().failure
    assert source_of(failure.frame) == "return 1 - mask"
    assert failure.frame.values[0].dtype == "bool"


def test_a_write_during_backward_is_found_though_the_error_is_swallowed(folder):
    folder.write(
        "main.py",
        """
        import torch
        h = torch.ones(2, requires_grad=True).exp()
        def hook(grad):
            h.detach().zero_()
        loss = h.sum()
        loss.register_hook(hook)
        try:
            loss.backward()
        except RuntimeError:
            pass
        """,
    )
    outcome = folder.run()
    (write,) = outcome.failure.fault.writes
    assert (source_of(write.frame), write.in_hook) == ("h.detach().zero_()", True)
    assert (outcome.exit_status, outcome.ok, outcome.failure.caught) == (0, False, True)
