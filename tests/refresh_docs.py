"""`make docs`: writes docs/keys.md from the command table, and takes pictures of the app."""

import asyncio
import os
import tempfile
from pathlib import Path

from rich.style import Style

from fitbench.tui.app import FitbenchApp
from fitbench.tui.options import Options
from fitbench.tui.screens.commands.table import COMMANDS
from support_app import screen_lines

DOCS = Path(__file__).resolve().parents[1] / "docs"
KEYS_HEAD = """# Keys

`?` shows the keys that apply where you are, and `:` runs any command by its name. Letters are
commands until a field is open; then they are text, Enter accepts, and Escape or Ctrl-G cancels.
A paste never runs as commands. When a note or an error offers a remedy, Enter applies it.

| In | Keys |
|---|---|
| A field | Home, End, Ctrl-A and Ctrl-E move. Ctrl or Alt with ← and →, Alt-b and Alt-f move \
by a word, and Shift selects. Ctrl-W, Ctrl-U and Ctrl-K rub out a word, the start and the rest |
| The formula | Tab completes a column or a function, and ↑ recalls earlier models. A pause \
previews it |
| A form | Tab, ↑ and ↓ go between entries. In a choice, ← and → step, typing picks, and Space \
lists |
| Any view | A click picks a tab, a row, a term or a point, and the wheel scrolls. Nothing needs \
the mouse |
"""
PAPER = "#16181d"
INK = "#dfe2e8"
DIM_INK = "#8a909c"
COLOURS = {0: PAPER, 1: "#f27f7f", 2: "#8cc97a", 5: "#d79be0", 6: "#62c7d4", 8: "#4b5160"}
CELL = (9, 18)


def keys_page():
    page = KEYS_HEAD
    for group in COMMANDS.groups:
        page += f"\n## {group.title}\n\n| Keys | Command |\n|---|---|\n"
        for command in group.commands:
            keys = " ".join(f"`{key}`" for key in command.key_names.split())
            page += f"| {keys} | {command.name} |\n"
    return page


async def frame_after(keys, size):
    app = FitbenchApp(Options({"fresh": True}))
    async with app.run_test(size=size) as pilot:
        for key in [*keys, None]:
            await pilot.pause(2)
            await pilot.press(*filter(None, [key]))
        return screen_lines(app)


def ink_of(style):
    if style.reverse:
        return PAPER
    return COLOURS.get(style.color and style.color.number, DIM_INK if style.dim else INK)


def picture(frame, size):
    """Needs the DejaVu fonts. They have no braille, so those dots are drawn."""
    from PIL import Image, ImageDraw, ImageFont

    regular = ImageFont.truetype("DejaVuSansMono.ttf", 15)
    bold = ImageFont.truetype("DejaVuSansMono-Bold.ttf", 15)
    image = Image.new("RGB", ((size[0] + 2) * CELL[0], (size[1] + 1) * CELL[1]), PAPER)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(frame):
        characters = [(c, part.style or Style()) for part in line for c in part.text]
        for column, (character, style) in enumerate(characters):
            x = (column + 1) * CELL[0]
            y = (row + 0.5) * CELL[1]
            if style.reverse:
                pen.rectangle([x, y, x + CELL[0], y + CELL[1]], INK)
            if ord(character) >> 8 != 0x28:
                pen.text((x, y), character, ink_of(style), bold if style.bold else regular)
                continue
            for across, masks in enumerate([(1, 2, 4, 64), (8, 16, 32, 128)]):
                for down in (place for place, mask in enumerate(masks) if ord(character) & mask):
                    pen.circle((x + 2 + across * 4.5, y + 2 + down * 4.5), 1.3, ink_of(style))
    return image


if __name__ == "__main__":
    (DOCS / "keys.md").write_text(keys_page())
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        for name, keys, size in (
            ("model", ["shift+tab", "down"], (80, 24)),
            ("effects", ["B", "7"], (100, 32)),
            ("select", ["4", "m"], (80, 24)),
        ):
            picture(asyncio.run(frame_after(keys, size)), size).save(
                DOCS / f"{name}.png", optimize=True
            )
