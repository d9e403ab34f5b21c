import io

import pandas as pd
import pytest

from fitbench import core
from fitbench.core.reading import from_frame
from fitbench.core.saving.scores import write_scores
from support_core import dataset
from support_groups import panel


@pytest.mark.parametrize(
    ("formula", "fate"),
    [("y ~ x | firm", "no prediction"), ("y ~ x + (1 | firm)", "the average group's effect")],
)
def test_new_levels_are_counted_and_named(formula, fate):
    model = core.final_model(core.fit(dataset(panel()), formula))
    new = pd.DataFrame({"x": [0.5] * 5, "firm": [100, 12, 7, 12, None]})
    scored = write_scores(model, from_frame(new), io.BytesIO())
    assert scored.notes[0].message == f"Training never saw firm = 7 and 12: {fate} for 3 rows."
