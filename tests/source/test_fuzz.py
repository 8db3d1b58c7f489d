import pytest

from fuzz import READERS, trial


@pytest.mark.parametrize("reader", range(len(READERS)), ids=[each.__name__ for each in READERS])
def test_mutated_input_crashes_no_reader(reader, tmp_path):
    for seed in range(reader, 60, len(READERS)):
        trial(seed, tmp_path)
