import pytest
from copying import bench_in


@pytest.fixture
def bench(box, monkeypatch, tmp_path):
    with bench_in(box, monkeypatch, tmp_path) as made:
        yield made
