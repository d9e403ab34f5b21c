"""Seeded keys, clicks and resizes on awkward tables. The `app` fixture fails on internal errors."""

import os
import random

import pytest
from textual import events

from fitbench.tui.screens.commands.table import COMMANDS
from support_app import key_event

EVERY_COMMAND = [command for group in COMMANDS.groups for command in group.commands]

KEYS = 300
TABLES = {
    "one row": "y,x\n1,2\n",
    "one column": "y\n" + "".join(f"{n % 7}\n" for n in range(12)),
    "all missing": "y,x,g\n" + "NA,NA,a\n" * 9,
    "constant response": "y,x,g\n" + "".join(f"5,{n},{'ab'[n % 2]}\n" for n in range(15)),
    "huge and tiny": "y,x,z\n"
    + "".join(f"{n % 5}e200,{n}e-200,{n * n % 7}e30\n" for n in range(14)),
    "classes": "y,x,g\n"
    + "".join(f"{'no' if n % 3 else 'yes'},{n * 7 % 11},{'abc'[n % 4 % 3]}\n" for n in range(40)),
    "baskets": "tea,milk,jam\n"
    + "".join(f"{n % 2},{int(n % 3 > 0)},{int(n % 5 > 2)}\n" for n in range(30)),
    "mixed": "y,x,名前,when,id,`a b`\n"
    + "".join(
        f"{n * n % 17 + 1},{'' if n % 9 == 4 else n},{'日本[/]x'[n % 3 :]},"
        f"2024-01-{n % 28 + 1:02},{n:03},{n % 4}\n"
        for n in range(60)
    ),
}
PHRASES = [
    "y ~ .",
    " + log(x)",
    " + poly(x, 2)",
    " - 1",
    " * g",
    "x > 3",
    "50/25/25",
    "3",
    "0",
    "loo",
    "1e308",
    "NA",
    "x",
]
NAMED = (
    ["enter"] * 12
    + ["escape"] * 4
    + ["tab", "down", "right"] * 3
    + ["backspace", "ctrl+u", "ctrl+w"]
)
# Without those that quit, suspend, or reach files outside the test's folder.
UNSAFE = {"q", "ctrl+z", "o", "O", "S", "w", "W", ":"}


@pytest.mark.parametrize("name", TABLES)
async def test_random_keys_never_crash_or_hang(app, tmp_path, name):
    (tmp_path / "t.csv").write_text(TABLES[name])
    draw = random.Random(name + os.environ.get("FITBENCH_TEST_SEED", ""))
    keys = [key for command in EVERY_COMMAND for key in command.keys if key not in UNSAFE] + NAMED
    async with app("t.csv") as user:
        await user.press("y")
        for step in range(KEYS):
            chance = draw.random()
            if chance < 0.01:
                await user.pilot.resize_terminal(
                    draw.choice([20, 60, 80, 80, 160]), draw.choice([5, 18, 23, 24, 48])
                )
            elif chance < 0.04:
                await user.click(draw.randrange(20), draw.randrange(5, 18) % user.app.size.height)
            elif chance < 0.15:
                user.app.post_message(events.Paste(draw.choice(PHRASES)))
            else:
                key = draw.choice(keys)
                user.app.post_message(key_event(key))
            if step % 3:
                await user.settle()
        await user.pilot.resize_terminal(80, 24)
        await user.press("ctrl+c", "escape", "escape", "1")
        assert "[1 Model]" in user.text


async def test_every_command_runs_from_the_palette(app):
    named = [c for c in EVERY_COMMAND if c.listed and not {"q", "ctrl+z"} & set(c.keys)]
    async with app(formula="Price ~ Age + FuelType") as user:
        for command in named:
            await user.type(f"1:{command.name}")
            assert command.name in user.highlighted
            await user.press("enter", "escape")
