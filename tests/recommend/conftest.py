import numpy as np
import pytest
from scipy.sparse import csr_array

from fitbench.core.recommend import Baskets


def _from_table(table):
    table = np.asarray(table, dtype=np.int32)
    items = tuple(f"i{number}" for number in range(table.shape[1]))
    return Baskets(
        items=items,
        users=tuple(f"u{number}" for number in range(len(table))),
        matrix=csr_array(table),
    )


@pytest.fixture
def from_table():
    """Baskets of users u0, u1, ... and items i0, i1, ... from rows of 0 and 1."""
    return _from_table
