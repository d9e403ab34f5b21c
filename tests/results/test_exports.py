import base64
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from fitbench import core
from fitbench.core.results.coefficients import coefficient_outline, coefficient_table
from fitbench.core.results.export import exported
from fitbench.core.results.formats.delimited import clipboard_text
from fitbench.core.results.plot import Axis, Interval, Intervals, Plot, Series
from fitbench.core.results.report import report
from fitbench.core.results.table import Table, TableColumn

AWKWARD = ["<b>x</b> &amp;", "=1+1", "a|b *c* _d_", "[e](f) `g`", r"$\frac$ 5% {#}", "1. ~~h~~"]
NAMES = Table(
    [TableColumn("name", "name", AWKWARD, kind="name"), TableColumn("x", "x", [-1.5] * 6)]
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.links = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("}text")]


def test_a_report_is_one_file_with_every_part(linear):
    page = Page(exported(linear, "html", ["/home/ann/houses.csv"]).decode())
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)
    assert {"Data", "Model", "How well it predicts", "Checks", "To reproduce it"} <= {*page.texts}
    assert {*coefficient_table(linear)["low"].texts, "140", "30", "200"} <= {*page.texts}
    assert not any("/home/ann" in text for text in page.texts)
    first = next(link for link in page.links if link.startswith("data:"))
    assert "observed price" in svg_texts(base64.b64decode(first.partition(",")[2]))


def test_sealed_responses_do_not_reach_a_report(linear, houses):
    changed = houses.assign(price=houses.price.where(houses.index < 170, houses.price * 3))
    other = core.fit(changed, linear.spec.formula, split=linear.dataset.split)
    assert exported(other, "html") == exported(linear, "html")


@pytest.mark.parametrize("to", ["html", "markdown"])
def test_users_text_stays_text_on_a_page(to):
    text = exported(NAMES, to).decode()
    page = Page(text if to == "html" else MarkdownIt("js-default", {"html": True}).render(text))
    assert set(AWKWARD) <= set(page.texts) and page.tags.count("td") == 12
    assert not {"b", "em", "a", "code", "s"} & set(page.tags)


def test_users_text_stays_text_in_latex():
    text = exported(NAMES, "latex").decode()
    assert r"\$\textbackslash{}frac\$ 5\% \{\#\} & $-$1.5 \\" in text
    assert r"{[}e{]}(f) \textasciigrave{}g\textasciigrave{}" in text
    assert len(re.findall(r"(?<!\\)&", text)) == 7


def test_users_text_stays_text_in_a_spreadsheet():
    wanted = [name.replace("=", "'=") for name in AWKWARD]
    assert list(pd.read_csv(io.BytesIO(exported(NAMES, "csv"))).name) == wanted
    pasted = pd.read_csv(io.StringIO(clipboard_text(NAMES)), sep="\t")
    assert list(pasted.name) == wanted and set(pasted.x) == {-1.5}


def test_users_text_stays_text_in_a_picture():
    items = [Interval(name=name, estimate=1, low=0, high=2) for name in [*AWKWARD, "走\x1b"]]
    assert {*AWKWARD, "走\ufffd"} <= set(svg_texts(exported(Intervals(items, Axis("y")), "svg")))


def test_long_names_do_not_push_an_interval_off_a_latex_page(logistic):
    text = exported(logistic, "latex").decode()
    assert r"{p{\dimexpr\linewidth-" in text and r"Birch\_\allowbreak{}Hill" in text
    assert text.count("& high") == 1


def test_a_copied_table_has_whole_names_and_plain_numbers(linear):
    text = clipboard_text(coefficient_outline(linear).table)
    cedar = pd.read_csv(io.StringIO(text), sep="\t", index_col=0).loc["town[Cedar]"]
    assert cedar.estimate == round(linear.coefficients[3].estimate) > 1_000


def test_csv_has_every_digit(logistic):
    found = pd.read_csv(io.BytesIO(exported(logistic, "csv")))
    assert list(found.estimate) == [row.estimate for row in logistic.coefficients]
    assert {"name", "std_error", "p_value", "low", "high", "ratio_low"} <= set(found)


def test_a_lone_point_still_shows_beside_a_crowd():
    def inked(x):
        plot = Plot([Series(x, x)], Axis(span=(0, 1)), Axis(span=(0, 1)))
        red, _, blue = np.asarray(Image.open(io.BytesIO(exported(plot, "png"))).convert("RGB")).T
        return np.count_nonzero(blue > red + 25.0)

    crowd = np.zeros(50_000)
    assert inked(np.append(crowd, 1)) > inked(crowd) > 0


def test_a_png_shows_the_points_rising_to_the_right(linear):
    pixels = np.asarray(Image.open(io.BytesIO(exported(linear, "png"))).convert("RGB"), dtype=int)
    down, across = np.nonzero(pixels[..., 2] - pixels[..., 0] > 60)
    assert len(down) > 1_000 and np.corrcoef(across, down)[0, 1] < -0.8


def test_a_fit_prints_and_shows_its_tables(linear):
    estimate = coefficient_table(linear)["estimate"].texts[1]
    assert re.search(rf"^area +{estimate} ", repr(linear), re.MULTILINE)
    page = Page(linear._repr_html_())
    assert estimate in page.texts and "body" not in page.tags
    tables = core.tables(linear)
    assert tables["metrics"].rmse[1] == linear.metrics["validation"]["rmse"]
    assert list(tables["terms"].term) == ["area", "town"]


def test_python_exports_by_suffix_and_spares_the_data(linear, logistic, tmp_path):
    core.export([linear, logistic], tmp_path / "models.tex")
    assert "Response & price & sold" in (tmp_path / "models.tex").read_text()
    core.export(logistic, tmp_path / "chart.svg", chart="calibration")
    assert "predicted rate" in svg_texts((tmp_path / "chart.svg").read_bytes())
    with pytest.raises(core.FitbenchError, match="does not say what to write"):
        core.export(linear, tmp_path / "report.docx")
    data = tmp_path / "houses.csv"
    data.write_text("x,y\n1,2\n2,5\n3,5\n4,9\n")
    with pytest.raises(core.FitbenchError, match="is an input"):
        core.export(core.fit(data, "y ~ x", split="100"), data)


def test_a_report_does_not_build_again_when_held_out_rows_judge_the_model(houses):
    built = core.build(houses, "price ~ .")
    text = exported(built, "markdown").decode()
    assert "held-out validation rows" in text
    assert "cross-validation, its" not in text


def test_a_report_reuses_the_cross_validation_that_was_shown(linear):
    assert core.cross_validate(linear, folds=10) is core.cross_validate(linear, folds=10)
    assert core.cross_validate(linear, folds=5).folding.folds == 5


def test_a_wide_lassos_report_shows_what_it_kept_and_its_out_of_fold_predictions():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40))).add_prefix("x")
    frame["y"] = 5 * frame.x39 + frame.x0 / 10
    fit = core.fit(frame, "y ~ .", split="100", penalty="lasso", strength=1.0)
    assert coefficient_outline(fit).table["name"].texts[:3] == ["(Intercept)", "x39", "x0"]
    blocks = report(fit)
    tables = [block for block in blocks if isinstance(block, Table)]
    assert max(map(len, tables)) < 10
    assert any("The other 39 are 0." in table.footnotes for table in tables)
    assert any("cross-validation" in getattr(block, "title", "") for block in blocks)
