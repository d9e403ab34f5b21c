"""The `fitbench` command.

This file only declares options. A command's work is in tui/batch, and is imported when it runs.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, get_args

import click
from click import option

from ..core.settings import Criterion, Method
from .batch.console import reported
from .option_groups import (
    DIAGNOSIS,
    MODEL,
    READING,
    RECIPE,
    RESOURCES,
    RESULTS,
    SCHEDULER,
    SPLIT,
    GroupedCommand,
    one_of,
    together,
)
from .options import Options
from .process import end_process, load_quickly, tune

FILES = click.argument("files", nargs=-1, required=True, metavar="FILE...")
MODEL_FILE = click.argument("model", metavar="MODEL.json")
FORMULA = option("-f", "--formula", required=True, help="Such as 'Price ~ Age + KM'.")
OUTPUT = option("-o", "--output", metavar="OUT", help="Write here, not to standard output.")
DATA = option(
    "--data",
    multiple=True,
    metavar="FILE",
    help="The data of a saved model or project, if it has moved.",
)
JSON = option("--json", "as_json", is_flag=True, help="Print JSON.")
ROWS = together(SPLIT, RECIPE, READING, RESOURCES)  # how a file becomes a model's rows
BASKETS = together(
    click.argument("files", nargs=-1, required=True, metavar="FILE"),
    option("--user", metavar="COL", help="Who bought."),
    option("--item", metavar="COL", help="What was bought, in a file with one purchase a row."),
)


class _AppByDefault(click.Group):
    """Arguments that do not start with a command are those of `app`."""

    command_class = GroupedCommand

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and (args[0] in self.commands or args[0] in ("-h", "--help", "--version"))
        return super().parse_args(ctx, args if named else ["app", *args])


@click.group(cls=_AppByDefault, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fitbench")
def cli() -> None:
    """A workbench for regression.

    \b
    fitbench           opens the app on an example
    fitbench FILE...   opens it on your data; see fitbench app --help
    """


def _run(module: str, function: str, values: dict[str, Any]) -> None:
    """Import a function of tui/batch, and call it with the options."""
    options = Options(values)
    with reported(options):
        getattr(load_quickly(module, __package__), function)(options)


@cli.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@option("-f", "--formula", help="Such as 'Price ~ Age + KM'.")
@option("--fresh", is_flag=True, help="Start over; do not resume the saved work.")
@option("--ascii", is_flag=True, help="Draw with ASCII alone.")
@option("--no-mouse", is_flag=True, help="Leave the mouse to the terminal.")
@together(DATA, MODEL, ROWS)
def app(**values: Any) -> None:
    """Open the app on data, a project or a model."""
    from .launch import launch

    options = Options(values)
    with reported(options):
        launch(options)


@cli.command()
@FILES
@option("--correlations", is_flag=True, help="Add the correlation table.")
@together(JSON, ROWS)
def describe(**values: Any) -> None:
    """Summarise the columns; with --split, of the training rows."""
    _run(".batch.describing", "describe", values)


@cli.command()
@together(FILES, FORMULA, JSON)
@together(RESULTS, DIAGNOSIS, MODEL, ROWS, SCHEDULER)
def fit(**values: Any) -> None:
    """Fit on the training rows, and measure on held-out ones."""
    _run(".batch.fitting", "fit", values)


@cli.command()
@together(FILES, FORMULA, JSON)
@together(RESULTS, DIAGNOSIS, MODEL, ROWS, SCHEDULER)
def build(**values: Any) -> None:
    """Make a model that predicts well, from the formula's columns."""
    _run(".batch.building", "build", values)


@cli.command()
@together(FILES, FORMULA)
@option(
    "--method", default="stepwise", show_default=True, **one_of(get_args(Method), "Search by {}.")
)
@option("--by", default="aic", show_default=True, **one_of(get_args(Criterion), "Choose by {}."))
@option("--force", multiple=True, metavar="TERM", help="Keep this term in every model.")
@option(
    "--max-size",
    type=click.IntRange(0),
    metavar="N",
    help="Most coefficients besides the intercept.",
)
@option(
    "--seconds",
    type=click.FloatRange(0),
    metavar="S",
    help="Stop an exhaustive linear search after this long.",
)
@JSON
@together(RESULTS, MODEL, ROWS, SCHEDULER)
def select(**values: Any) -> None:
    """Choose among the formula's terms."""
    _run(".batch.selecting", "select", values)


@cli.command()
@FILES
@option(
    "-f", "--formula", "formulas", multiple=True, required=True, help="Give one for each model."
)
@option(
    "--seeds",
    type=click.IntRange(2, 1000),
    metavar="N",
    help="Redraw the split for the last model.",
)
@option("--degrees", metavar="COL", help="Raise this column's degree in the last model.")
@option(
    "--to",
    **one_of(
        ["latex", "csv", "markdown", "html"],
        "Write the coefficients side by side, as in a paper: {}.",
        "FORMAT",
    ),
)
@together(OUTPUT, JSON, MODEL, ROWS)
def compare(**values: Any) -> None:
    """Set models side by side, on the same rows."""
    _run(".batch.comparing", "compare", values)


@cli.command()
@FILES
@option("-f", "--formula", help="Such as 'Price ~ Age + KM'. Without it, FILE is a saved model.")
@option("--of", metavar="COL", help="The column whose effect is shown.")
@option("--by", metavar="COL", help="Split that effect by this column.")
@option(
    "--average",
    type=click.Choice(["equal", "observed"]),
    help="How other categories' levels are weighted.  [default: equal]",
)
@option("-o", "--output", metavar="OUT", help="Also write the chart, as .png or .svg.")
@together(DATA, JSON)
@together(RESULTS, MODEL, ROWS, SCHEDULER)
def effects(**values: Any) -> None:
    """Rank a model's columns, or show what one of them goes with."""
    _run(".batch.effects", "effects", values)


@cli.command()
@together(FILES, FORMULA)
@option("--periods", default=12, show_default=True, metavar="N", help="How many to predict.")
@option("-o", "--output", metavar="OUT", help="Also write the table, or a .png or .svg chart.")
@together(JSON, MODEL, ROWS)
def forecast(**values: Any) -> None:
    """Refit on all rows, and predict the periods after the last."""
    _run(".batch.forecasting", "forecast", values)


@cli.command()
@together(MODEL_FILE, FILES, OUTPUT, JSON)
@together(READING, RESOURCES)
def score(**values: Any) -> None:
    """Predict each row of a file with a saved model."""
    _run(".batch.scoring", "score", values)


@cli.command()
@together(MODEL_FILE, click.argument("case", nargs=-1, metavar="COLUMN=VALUE..."), JSON)
def predict(**values: Any) -> None:
    """Predict one case with a saved model."""
    _run(".batch.scoring", "predict", values)


@cli.command()
@MODEL_FILE
@option(
    "--to",
    required=True,
    **one_of(
        ["html", "markdown", "latex", "csv", "png", "svg", "r", "python"],
        "A report, the coefficients, a chart or a script: {}.",
        "FORMAT",
    ),
)
@option("--chart", metavar="NAME", help="Which chart, such as roc or residuals-vs-fitted.")
@together(OUTPUT, DATA, RESOURCES)
def export(**values: Any) -> None:
    """Write a saved model as a report, table, chart or script."""
    _run(".batch.exporting", "export", values)


@cli.command()
@BASKETS
@option("--support", type=float, metavar="S", help="Least share of baskets.  [default: 0.02]")
@option("--confidence", type=float, metavar="C", help="Least confidence.  [default: 0.5]")
@option("--with", "with_item", metavar="ITEM", help="Only rules that mention this item.")
@option("--fold", is_flag=True, help="Drop rules that add nothing to a shorter one.")
@option(
    "--sort",
    default="lift",
    show_default=True,
    **one_of(["lift", "confidence", "support"], "Sort by {}."),
)
@option(
    "--top", type=click.IntRange(1), metavar="N", help="How many; by default 40, or all in JSON."
)
@together(JSON, READING, RESOURCES)
def rules(**values: Any) -> None:
    """Find items that are bought together."""
    _run(".batch.baskets", "rules", values)


@cli.command()
@BASKETS
@option("--for", "buyer", metavar="USER", help="Whom to advise.")
@option("--basket", multiple=True, metavar="ITEM", help="Advise on these items instead.")
@option(
    "--top", type=click.IntRange(1), default=5, show_default=True, metavar="N", help="How many."
)
@option("--evaluate", is_flag=True, help="Check the advice on held-out purchases.")
@option("--seed", type=int, default=42, show_default=True, metavar="N", help="Seed of that check.")
@together(JSON, READING, RESOURCES)
def recommend(**values: Any) -> None:
    """Offer items like those that a user has."""
    _run(".batch.baskets", "recommend", values)


def main() -> None:
    tune()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    try:
        cli(sys.argv[1:], prog_name="fitbench")
    except SystemExit as ending:
        end_process(int(ending.code or 0))
