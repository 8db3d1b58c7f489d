"""The probe against a second method, on seeded random programs.

The second method uses saved-tensor hooks, and so knows for certain which save went stale.
`AUTOFIX_TEST_SEEDS=10` tries ten times as many.
"""

import os
import re

import pytest
from probed import Folder

from autofix.failures import ErrorKind
from random_programs import generate

COUNT = 100
DRIVER = """
    import glob, runpy, sys, traceback, torch

    class Stale(BaseException):
        pass

    def pack(tensor):
        frame = sys._getframe()
        while "program_" not in frame.f_code.co_filename:
            frame = frame.f_back
        return tensor.detach(), tensor._version, frame.f_lineno

    def unpack(packed):
        if packed[0]._version != packed[1]:
            raise Stale(packed[2])
        return packed[0]

    for name in glob.glob("program_*.py"):
        main = runpy.run_path(name)["main"]
        try:
            main(True, False)
        except RuntimeError as error:
            with open("errors.log", "w") as log:
                traceback.print_exc(file=log)
            try:
                with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
                    main(True, False)
            except Stale as stale:
                print(name, "saved at", stale)
            except RuntimeError:
                pass
    """


@pytest.mark.parametrize("batch", range(int(os.environ.get("AUTOFIX_TEST_SEEDS", 1))))
def test_every_fault_has_its_write_and_the_right_save(tmp_path, batch):
    folder = Folder(tmp_path)
    folder.write("main.py", DRIVER)
    for seed in range(batch * COUNT, (batch + 1) * COUNT):
        folder.write(f"program_{seed}.py", generate(seed))
    outcome = folder.run()
    assert (outcome.exit_status, outcome.notes) == (0, ())
    faults = {failure.frame.path.name: failure.fault for failure in outcome.failures}
    assert [name for name, fault in faults.items() if not fault.writes] == []
    saved = {name: fault for name, fault in faults.items() if fault.kind is ErrorKind.SAVED}
    others = (ErrorKind.SAVED, ErrorKind.LEAF, ErrorKind.EXPANDED)
    assert [name for name, each in faults.items() if not (each.kind in others or each.alias)] == []
    expected = dict(re.findall(r"(\S+) saved at (\d+)", outcome.output))
    assert len(saved) > COUNT / 20
    for name, fault in saved.items():
        assert str(fault.saved.frame.line) == expected[name], name
