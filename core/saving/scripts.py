"""R and Python scripts that repeat a fit, from a cleaned CSV written beside them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..errors import FitbenchError
from ..estimators.net.elastic_net import NetEstimated
from ..estimators.penalised_terms.penalised import PenalisedEstimated
from ..models.fit import Fit
from .files import writing
from .script_data import Sheet
from .script_net import python_net_script, r_net_script
from .script_python import python_script
from .script_r import r_script
from .script_ridge import python_ridge_script, r_ridge_script

Language = Literal["r", "python"]


def data_path(script_path: Path) -> Path:
    return script_path.with_name(f"{script_path.stem}-data.csv")


def write_script(fit: Fit, language: Language, path: Path, inputs: Sequence[str]) -> None:
    """The script and its data. If the data cannot be written, neither is."""
    if path.exists() and not path.is_file():
        raise FitbenchError(f"{path} is not a file, so no data can lie beside it.", "Name a file.")
    with writing(path, inputs) as stream:
        stream.write(script(fit, language, data_path(path).name).encode())
        write_data(fit, data_path(path), inputs)


def write_data(fit: Fit, path: Path, inputs: Sequence[str]) -> None:
    with writing(path, inputs) as stream:
        Sheet(fit).write(stream)


def script(fit: Fit, language: Language, data: str) -> str:
    """`data` is the CSV's name in the script's own folder, or an absolute path."""
    writers = {"r": r_script, "python": python_script}
    if isinstance(fit.estimated, PenalisedEstimated):
        writers = {"r": r_ridge_script, "python": python_ridge_script}
    elif isinstance(fit.estimated, NetEstimated) and fit.design.width:
        writers = {"r": r_net_script, "python": python_net_script}
    return "\n".join(writers[language](Sheet(fit), data))
