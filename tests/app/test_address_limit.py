"""Under `ulimit -v`, as some shared servers set it."""

import sys

import pytest

from fitbench.tui.address_space import out_of_memory
from support_terminal import FITBENCH, Terminal


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_the_checks_fit_in_512_mb(example):
    limited = ["sh", "-c", 'ulimit -v 524288; exec "$@"', "sh"]
    with Terminal([*limited, *FITBENCH, example("Toyota.csv"), "-f", "Price ~ ."]) as terminal:
        terminal.sees("RMSE")
        terminal.send("3")
        terminal.sees("Breusch-Pagan")
        assert "Memory" not in terminal.text


def test_a_library_that_cannot_be_loaded_is_no_internal_error():
    unmapped = ImportError("_fblas.so: failed to map segment from shared object")
    assert "Memory ran out" in out_of_memory(unmapped).message
    assert out_of_memory(ImportError("No module named 'dask'")) is None
