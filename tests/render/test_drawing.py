"""Charts, lists and tables as a terminal shows them."""

import numpy as np
import pytest

from fitbench.core.results.fit_plots import predicted_against_observed
from fitbench.core.results.plot import Axis, Interval, Intervals, Plot, RowPoints, Series, guide
from fitbench.core.results.table import Table, TableColumn
from fitbench.tui.render.axes import ruler
from fitbench.tui.render.chart import draw
from fitbench.tui.render.intervals import interval_list
from fitbench.tui.render.lines import cells, unstyled
from fitbench.tui.render.tables import table_lines


def grid(chart):
    """Each cell's character and style."""
    return [[(mark, style) for text, style in line for mark in text] for line in chart.lines]


def dots(mark):
    return ord(mark) - 0x2800 if "\u2800" <= mark <= "\u28ff" else 0


@pytest.mark.parametrize("ascii_only", [False, True])
def test_a_lone_point_is_drawn_where_its_ticks_say(ascii_only):
    plot = Plot(
        [Series(np.array([8.0]), np.array([50.0]))], Axis("a", (0, 10)), Axis("b", (0, 100))
    )
    chart = draw(plot, 60, 22, ascii_only)
    lines = [unstyled(line) for line in chart.lines]
    drawn = [
        (row, column)
        for row, line in enumerate(grid(chart))
        for column, (mark, style) in enumerate(line)
        if style == "accent" and mark != " "
    ]
    [(row, column)] = drawn
    assert lines[row].lstrip().startswith("50┤") and chart.locate(8, 50) == (row, column)
    assert (lines[-3][column], lines[-2][column]) == ("┬", "8")


def test_every_tick_is_at_the_middle_of_its_cell_and_the_data_fit():
    random = np.random.default_rng(1)
    for _ in range(300):
        low, high = np.sort(random.normal(size=2) * 10.0 ** random.integers(-3, 4))
        found = ruler(Axis(), (low, high), int(random.integers(2, 120)), random.choice([3, 9]))
        assert found.cell(low) is not None and found.cell(high) is not None
        for cell, label in found.ticks:
            value = float(label.replace(",", "").replace("k", "e3"))
            assert found.places(np.array([value]))[0] == pytest.approx(cell + 0.5)


@pytest.mark.parametrize("size", [3, 7, 20, 61])
def test_a_levels_name_is_at_its_place(size):
    found = ruler(Axis(names=["a", "b", "c"]), (-0.5, 2.5), size, 9)
    assert list(found.places(np.arange(3.0))) == pytest.approx([c + 0.5 for c, _ in found.ticks])
    assert None not in (found.cell(-0.25), found.cell(2.25))


def test_a_line_erases_no_point():
    x, y = np.random.default_rng(2).normal(size=(2, 150))
    points = Series(x, y)
    line = Series(np.array([-3.0, 3.0]), np.zeros(2), "line", tone="warn", frames=False)
    alone = grid(draw(Plot([points]), 50, 12))
    crossed = grid(draw(Plot([points, line, guide((-3, 3), (0, 0))]), 50, 12))
    for before, after in zip(alone, crossed, strict=True):
        assert all(
            dots(a) & dots(b) == dots(a) for (a, _), (b, _) in zip(before, after, strict=True)
        )
    assert alone != crossed


def test_the_trend_and_the_perfect_line_both_show_where_they_coincide():
    values = np.array([0.0, 10.0])
    body = grid(draw(predicted_against_observed(values, values, "y"), 40, 12))[1:-2]
    styles = [style for line in body for mark, style in line if dots(mark)]
    assert styles.count("warn") > 10 and styles.count("") > 10


@pytest.mark.parametrize(("ascii_only", "densest"), [(False, "▓"), (True, "@")])
def test_dense_regions_look_denser(ascii_only, densest):
    x, y = np.random.default_rng(3).normal(size=(2, 20_000))
    chart = draw(Plot([Series(x, y)]), 50, 14, ascii_only)
    centre, edge = (grid(chart)[r][c][0] for r, c in (chart.locate(0, 0), chart.locate(2.5, 0)))
    assert centre == densest != edge != " "


@pytest.mark.parametrize("height", [5, 7, 8, 11, 14, 30])
def test_axes_are_named_at_every_height(height):
    plot = predicted_against_observed(np.arange(9.0), np.arange(9.0) ** 2, "Price")
    lines = [unstyled(line) for line in draw(plot, 34, height).lines]
    assert len(lines) == height and max(map(cells, lines)) <= 34
    assert "↑ predicted" in lines[0] and "observed Price →" in "".join(lines)


@pytest.mark.parametrize(
    "values", [[], [np.nan], [5, 5], [-1e308, 1e308], [1e-300, 2e-300], [1e15, 1e15 + 2]]
)
def test_odd_values_still_draw(values):
    values = np.array(values, dtype=float)
    assert (
        len(draw(Plot([Series(values, values), Series(values, values, "line")]), 40, 10).lines)
        == 10
    )


def test_a_click_finds_the_nearest_row():
    x = np.array([0.0, 5.0, 10.0])
    rows = RowPoints(places=np.array([4, 7, 9]), x=x, y=x[::-1], badness=x)
    chart = draw(Plot([Series(rows.x, rows.y)]), 40, 12)
    assert [chart.nearest(rows, *chart.locate(*rows.at(place))) for place in (4, 7, 9)] == [4, 7, 9]


@pytest.mark.parametrize("width", [31, 78])
def test_an_interval_list_has_whole_names_and_shows_the_chosen_one(width):
    names = [f"North_{'Ridge_' * (number % 4)}{number}" for number in range(27)]
    items = [
        Interval(name=name, estimate=-n, low=-n - 3, high=-n + 3, chosen=n == 22)
        for n, name in enumerate(names)
    ]
    found = interval_list(Intervals(items, Axis("price")), width)
    lines = [unstyled(line) for line in found.lines]
    assert [line.split()[0] for line in lines if line.startswith("North")] == names
    places = [line.replace("◆", "●").index("●") for line in lines if "─" in line]
    assert places == sorted(places, reverse=True) and places[0] > places[-1]
    window = "\n".join(map(unstyled, found.window(9)))
    assert names[22] in window and "◆" in window and window.count("\n") == 8
    assert max(map(cells, lines)) <= width


def test_a_table_shortens_names_and_drops_spare_columns_before_its_interval():
    table = Table(
        [
            TableColumn("name", "", ["A heading that is long", "x" * 70], kind="name", least=12),
            TableColumn("estimate", "estimate", [None, 1.5]),
            TableColumn("t", "statistic", [None, 9.0], spare=2),
            TableColumn("low", "low", [None, 1.25], spare=1),
        ]
    )
    assert [unstyled(line) for line in table_lines(table, 28)] == [
        "              estimate   low",
        "A heading that is long",
        "xxxxxx…xxxxx       1.5  1.25",
    ]


def test_a_dense_cloud_keeps_its_colour_where_a_line_crosses_it():
    x, y = np.random.default_rng(0).normal(size=(2, 5000))
    ends = np.array([-8.0, 8.0])
    plot = Plot([Series(x, y), Series(ends, ends, "line", tone="warn")], Axis("a"), Axis("b"))
    marks = [cell for line in grid(draw(plot, 40, 12)) for cell in line]
    assert {style for mark, style in marks if mark in "▒▓"} == {"accent"}
    assert any(style == "warn" and dots(mark) for mark, style in marks)
