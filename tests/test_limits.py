import pytest

from fitbench.core import limits


@pytest.mark.parametrize("name", ["job/memory.max", "job/memory.high", "memory.high"])
def test_the_memory_budget_heeds_the_cgroup(monkeypatch, name):
    files = {"/proc/self/cgroup": "0::/job\n", f"/sys/fs/cgroup/{name}": "12345678\n"}
    monkeypatch.setattr(limits, "_read", lambda path: files.get(str(path), "max\n"))
    assert limits.memory_budget() == 12_345_678
