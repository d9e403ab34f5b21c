"""The options that several commands share, in the groups under which `--help` lists them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_args

import click

from ..core.settings import FamilyName, PenaltyKind, Sampler

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]


class GroupedOption(click.Option):
    """An option that the help lists under a heading."""

    def __init__(self, *args: Any, heading: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.heading = heading


class GroupedCommand(click.Command):
    """A command whose help is in groups, and which remembers the order of its options."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and isinstance(parameter, click.Option):
                heading = parameter.heading if isinstance(parameter, GroupedOption) else "Options"
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Adds `order` to the values: an option's name for each time that it was given."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        ctx.params["order"] = tuple(parameter.name for parameter in given)
        return rest


def together(*decorators: Decorator) -> Callable[[Function], Function]:
    """One decorator that stands for several, in the order in which they would be written."""

    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def one_of(choices: Sequence[str], meaning: str, metavar: str = "NAME") -> dict[str, Any]:
    """The arguments of an option whose choices are too many to stand beside its name."""
    listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
    return {"type": click.Choice(choices), "metavar": metavar, "help": meaning.format(listed)}


def _under(heading: str) -> Callable[..., Decorator]:
    """`click.option`, for the options that are listed under this heading."""
    return lambda *names, **kwargs: click.option(
        *names, cls=GroupedOption, heading=heading, **kwargs
    )


_results = _under("Results")
RESULTS = together(
    _results("--test", is_flag=True, help="Open the test set."),
    _results("--cv", metavar="K", help="Cross-validate with K folds; loo leaves one out."),
    _results(
        "--repeats", type=click.IntRange(1, 1000), metavar="N", help="Repeat the cross-validation."
    ),
    _results(
        "--scores", metavar="OUT.csv", help="Write the validation rows with their predictions."
    ),
    _results("--save", metavar="MODEL.json", help="Save the model."),
    _results(
        "--all-rows", is_flag=True, help="Refit the saved model on all rows, held-out ones too."
    ),
)
DIAGNOSIS = together(
    _results("--checks", is_flag=True, help="Add term tests, residual tests and influential rows."),
    _results("--ideas", is_flag=True, help="Rank next moves by their cross-validated gain."),
)

_model = _under("Model")
_classes = _under("Two classes")
_penalty = _under("Penalty")
MODEL = together(
    _model(
        "--family", **one_of(get_args(FamilyName), "One of {}. The default suits the response.")
    ),
    _model("--weights", metavar="COL", help="Weight each row."),
    _model("--robust", is_flag=True, help="Give HC3 standard errors."),
    _model("--cluster", metavar="COL", help="Cluster the standard errors by this column."),
    _model(
        "--predict",
        "predicts",
        **one_of(["median", "mean"], "Predict the {} of a logged or rooted response.", "WHAT"),
    ),
    _classes("--positive", metavar="LEVEL", help="The class to predict."),
    _classes("--threshold", type=float, metavar="P", help="Say positive from this probability up."),
    _classes(
        "--miss-cost", type=float, metavar="RATIO", help="False alarms that one miss is worth."
    ),
    _penalty(
        "--penalty",
        **one_of([*get_args(PenaltyKind), "none"], "Pull the coefficients towards zero: {}."),
    ),
    _penalty("--lambda", metavar="L|min|1se", help="The penalty's strength; min by ten folds."),
    _penalty("--alpha", type=float, metavar="0.5", help="The lasso's share of an elastic net."),
)

_split = _under("Split")
SPLIT = together(
    _split("--split", metavar="70/15/15", help="Shares for training, validation and test."),
    _split("--seed", type=int, metavar="42", help="Seed of the split and the folds."),
    _split("--sampler", **one_of(get_args(Sampler), "{}; r up to 100,000 rows, then hash.")),
    _split("--group", metavar="COL", help="Keep each group whole in the split and the folds."),
    _split("--stratify", metavar="COL", help="Give each level, or fifth of a number, its shares."),
    _split("--in-order", is_flag=True, help="Train on the first rows and hold out the last."),
    _split("--order-by", metavar="COL", help="Train on the earliest rows and hold out the latest."),
    _split("--split-column", metavar="COL", help="Read train, validation or test from a column."),
)

_recipe = _under("Recipe")
RECIPE = together(
    _recipe("--where", multiple=True, metavar="CONDITION", help="Keep the rows where this holds."),
    _recipe("--derive", multiple=True, metavar="NAME=EXPR", help="Add a column."),
    _recipe("--fill", multiple=True, metavar="COL", help="Fill holes; . for every predictor."),
    _recipe("--baseline", multiple=True, metavar="COL=LEVEL", help="Choose a category's baseline."),
    _recipe(
        "--set",
        multiple=True,
        metavar="ROW:COL=VALUE",
        help="Correct a cell; the file is not changed.",
    ),
    _recipe("--exclude", multiple=True, type=int, metavar="ROW", help="Leave a row out."),
)

_reading = _under("Reading")
READING = together(
    _reading("--separator", metavar="CHAR", help="A character, tab or space."),
    _reading("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    _reading("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    _reading(
        "--header", type=click.IntRange(0), metavar="LINE", help="The header's line; 0 for none."
    ),
    _reading("--missing", multiple=True, metavar="MARK", help="Read this as missing."),
    _reading("--not-missing", multiple=True, metavar="MARK", help="Read this as a value."),
    _reading("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    _reading("--year-first", is_flag=True, help="Read 24-01-31 as a day in 2024."),
    _reading(
        "--literal", is_flag=True, help="Keep subtotals, look-alike levels and 20240131 as typed."
    ),
    _reading("--keep-case", is_flag=True, help="Keep North and NORTH apart."),
    _reading("--sheet", metavar="NAME", help="A spreadsheet's sheet, by name or from 1."),
    _reading(
        "--table", type=click.IntRange(0), metavar="N", help="Which table of a file; 0 for all."
    ),
    _reading("--keep-totals", is_flag=True, help="Keep rows that add up the rows above."),
    _reading("--drop-last-total", is_flag=True, help="Drop a last Total that does not add up."),
    _reading(
        "--skip-row",
        "skip_rows",
        type=click.IntRange(1),
        multiple=True,
        metavar="N",
        help="Drop a row that is no data.",
    ),
    _reading(
        "--type", "types", multiple=True, metavar="COL=TYPE", help="Overrule a column's type."
    ),
)

_resources = _under("Resources")
RESOURCES = together(
    _resources(
        "--threads",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Cores to use; at most 4 by default.",
    ),
    _resources(
        "--memory", metavar="SIZE", help="Stream a table that would not fit in this, such as 400MB."
    ),
)
SCHEDULER = _resources("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
