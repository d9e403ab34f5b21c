import os
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534


@pytest.fixture
def own_folder():
    """A folder of an ordinary user, since no permission binds root."""
    before = os.geteuid()
    os.seteuid(before or NOBODY)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    finally:
        os.seteuid(before)
