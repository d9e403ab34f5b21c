"""`make docs`: writes docs/keys.md from the command table, and the pictures from the running app."""

import asyncio
import os
import tempfile
from pathlib import Path

from fitbench.tui.app import FitbenchApp
from fitbench.tui.options import Options
from fitbench.tui.screens.commands.table import COMMANDS
from support_app import screen_lines

DOCS = Path(__file__).resolve().parents[1] / "docs"
KEYS_HEAD = """# Keys

`?` shows the keys that apply where you are, and `:` runs any command by its name. Letters are commands until a
field is open; then they are text, Enter accepts, and Escape or Ctrl-G cancels. A paste never runs as commands.

In a field: Home, End, Ctrl-A and Ctrl-E move; Ctrl-W, Ctrl-U and Ctrl-K rub out a word, the start and the rest.
In the formula, Tab completes a column or a function, and ↑ recalls earlier models. A pause previews it.
"""
PAPER, CELL = "#16181d", (9, 18)
INK = {
    "dim": "#8a909c",
    "rule": "#4b5160",
    "good": "#8cc97a",
    "warn": "#d79be0",
    "bad": "#f27f7f",
    "cursor": PAPER,
}
INK |= dict.fromkeys(["accent", "marked"], "#62c7d4")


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


def picture(frame, size):
    """Needs the DejaVu fonts. They have no braille, so those dots are drawn."""
    from PIL import Image, ImageDraw, ImageFont

    fonts = {
        weight: ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")
    }
    image = Image.new("RGB", ((size[0] + 2) * CELL[0], (size[1] + 1) * CELL[1]), PAPER)
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(frame):
        for column, (character, style) in enumerate(
            (c, style) for text, style in line for c in text
        ):
            x, y, ink = (column + 1) * CELL[0], (row + 0.5) * CELL[1], INK.get(style, "#dfe2e8")
            if style == "cursor":
                pen.rectangle([x, y, x + CELL[0], y + CELL[1]], "#dfe2e8")
            if ord(character) >> 8 != 0x28:
                pen.text(
                    (x, y), character, ink, fonts["-Bold" * (style in ("bold", "marked", "bad"))]
                )
                continue
            for across, masks in enumerate([(1, 2, 4, 64), (8, 16, 32, 128)]):
                for down in (place for place, mask in enumerate(masks) if ord(character) & mask):
                    pen.circle((x + 2 + across * 4.5, y + 2 + down * 4.5), 1.3, ink)
    return image


if __name__ == "__main__":
    (DOCS / "keys.md").write_text(keys_page())
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        for name, keys, size in (
            ("model", ["shift+tab", "down"], (80, 24)),
            ("select", ["4", "m"], (80, 24)),
        ):
            picture(asyncio.run(frame_after(keys, size)), size).save(
                DOCS / f"{name}.png", optimize=True
            )
