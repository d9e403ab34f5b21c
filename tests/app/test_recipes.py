"""The app's keys in docs/recipes.md. Its commands are run with those of the other pages."""

import re
import subprocess
import sys

import pytest

from refresh_docs import DOCS

PAGE = (DOCS / "recipes.md").read_text()
RECIPES = {part.split("\n")[0]: part for part in PAGE.split("\n## ") if "\nOpen `" in part}
NAMED_KEYS = {"Enter": "enter", "Tab": "tab", "Space": "space", "→": "right"}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    script = re.search(r"<<'END'\n(.*?)\nEND", PAGE, re.DOTALL)[1]
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("title", RECIPES)
async def test_a_recipe_shows_what_it_says(app, example, tables, title):
    name = re.search(r"Open `(.*?)`", RECIPES[title])[1]
    file = example(name.removeprefix("data/")) if "/" in name else str(tables / name)
    steps = re.findall(r"^\| (`.*`) \| .* \| `(.*)` \|$", RECIPES[title], re.MULTILINE)
    assert len(steps) > 1
    async with app(file) as user:
        for keys, seen in steps:
            for key in re.findall("`(.*?)`", keys.replace(r"\|", "|")):
                await (user.press(NAMED_KEYS[key]) if key in NAMED_KEYS else user.type(key))
            assert seen in user.text, f"after {keys}:\n{user.text}"
