import re
import shlex
import subprocess

import pytest

from refresh_docs import DOCS, keys_page
from support_terminal import FITBENCH

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
NAMED_KEYS = {"Enter", "Escape"}


def test_the_key_list_is_current():
    assert (DOCS / "keys.md").read_text() == keys_page(), "run make docs"


@pytest.mark.parametrize(
    ("page", "files"), [("tutorial.md", []), ("build.md", [str(ROOT / "data/Flights.csv")])]
)
async def test_a_tutorial_shows_what_it_says(app, page, files):
    steps = re.findall(r"^\| (`.*`) \| .* \| `(.*)` \|$", (DOCS / page).read_text(), re.MULTILINE)
    assert len(steps) > 3
    async with app(*files) as user:
        for keys, seen in steps:
            for key in re.findall("`(.*?)`", keys):
                await (user.press(key.lower()) if key in NAMED_KEYS else user.type(key))
            assert seen in user.text, f"after {keys}:\n{user.text}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.name
)
def test_the_commands_in_the_docs_run(page, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    shell = f'set -e\nfitbench() {{ {shlex.join(FITBENCH)} "$@"; }}\n'
    shell += f'python() {{ {shlex.quote(FITBENCH[0])} "$@"; }}\n'
    done = subprocess.run(["bash", "-c", shell + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def anchors_of(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_of(linked), f"{target}#{anchor}"
