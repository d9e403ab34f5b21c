from collections.abc import Sequence
from pathlib import Path

from ...core.models.fit import Fit
from ...core.results.export import write_export
from .chart import text_chart


def write_report(fit: Fit, path: Path, inputs: Sequence[str]) -> None:
    write_export(
        fit, path, "markdown", files=fit.dataset.source.files, inputs=inputs, draw=text_chart
    )
