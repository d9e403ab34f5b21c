"""The app on a real pseudo-terminal: from a key to the output that shows its result."""

import re
import statistics
import sys
import time
from pathlib import Path

from bench import peers
from bench.measure import COMMAND, TOYOTA, milliseconds, r, run
from bench.tables import table
from support_terminal import DOWN, ENTER, RIGHT, TAB, Terminal

BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("fitbench")
Bare().run()
"""


def opened(*arguments):
    return Terminal([*COMMAND, *arguments, "--fresh"])


def peak_megabytes(terminal):
    return (
        int(
            re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{terminal.process.pid}/status").read_text())[
                1
            ]
        )
        * 1024
        / 1e6
    )


def processor_ticks(terminal):
    return sum(map(int, Path(f"/proc/{terminal.process.pid}/stat").read_text().split()[13:15]))


def timed(terminal, keys, pattern):
    start = terminal.send(keys)
    return terminal.sees(pattern, 600) - start


def answer(terminal, key):
    """Until the first output."""
    start = terminal.send(key)
    terminal.read(10)
    seconds = terminal.arrived - start
    terminal.quiet(0.03)
    return seconds


def refits(terminal, formulas):
    """Each is typed too quickly for a preview, and is a new fit."""
    for formula in formulas:
        terminal.quiet(0.5)
        before = re.search(r"AIC [\d,.]+", terminal.text)[0]
        yield timed(terminal, f"f\x15{formula}{ENTER}", rf"(?!{before})AIC \d")


def launch():
    bare, first, model = [], [], []
    for _ in range(7):
        with Terminal([sys.executable, "-c", BARE]) as terminal:
            bare.append(terminal.sees("fitbench") - terminal.started)
        with opened() as terminal:
            first.append(terminal.sees("fitbench") - terminal.started)
            model.append(terminal.sees("RMSE") - terminal.started)
    script = run(peers.statsmodels(TOYOTA, "Price"), 7).seconds
    bare, first, model = map(statistics.median, (bare, first, model))
    print(
        f"First frame: {first:.2f} s; a bare Textual app {bare:.2f} s (ours is {first / bare:.2f}x)"
    )
    print(
        f"Model on screen: {model:.2f} s; the statsmodels script {script:.2f} s "
        f"(ours is {model / script:.2f}x)"
    )
    with opened() as terminal:
        terminal.sees("RMSE")
        formulas = [f"Price ~ . - {name}" for name in ("Age", "KM", "HP", "CC", "Doors", "Weight")]
        print(f"Refit: {milliseconds(list(refits(terminal, formulas)))}")
        print(f"Peak memory: {peak_megabytes(terminal):.0f} MB")
        print(f"Ideas: {1000 * timed(terminal, 'i', 'squared'):.0f} ms")


def large():
    path = table("mixed", 1_000_000)
    refitting = "t <- d[train]; m <- lm(y ~ ., t); "
    refitting += "cat(median(replicate(5, system.time(lm(y ~ . - x1, t))[[3]])))"
    peer = run(r(peers.r_reading(path) + refitting))
    fewer = [
        "y ~ ." + "".join(f" - x{10 + number}" for number in range(count)) for count in range(8)
    ]
    with opened(path, "-f", "y ~ .", "--split", "90/10") as terminal:
        rows, model = (terminal.sees(pattern) - terminal.started for pattern in ("Data: ", "RMSE"))
        print(f"First rows: {rows:.2f} s; model: {model:.2f} s")
        more = [
            formula.replace("x10", "x9") for formula in fewer[:0:-1]
        ]  # each has a column that recent fits lack
        for change, formulas in (("Drop", fewer[1:]), ("Add", more)):
            times = list(refits(terminal, formulas))
            ratio = peer and float(peer.output) / statistics.median(times)
            print(
                f"{change} a term: {milliseconds(times)}"
                + (f"; R refits in {peer.output} s ({ratio:.1f}x ours)" if peer else "")
            )
        scrolls = [answer(terminal, key) for key in [DOWN, "G", "g", RIGHT] * 5]
        print(f"Scroll: {milliseconds(scrolls)}")
        meanwhile = []
        for number in range(1, 9):
            terminal.send(f"f\x15y ~ . - x{number}{ENTER}")
            terminal.quiet(0.02)
            meanwhile += [answer(terminal, DOWN) for _ in range(3)]
            terminal.quiet(0.5)
        print(
            f"Keys during a refit: {milliseconds(meanwhile)}; "
            f"peak memory {peak_megabytes(terminal):.0f} MB"
        )
    with opened(table("classes", 1_000_000), "-f", "y ~ .") as terminal:
        terminal.sees("TP ")
        terminal.quiet(2)
        moves = [
            timed(terminal, "[", rf"p ≥ {level} ") for level in (0.45, 0.4, 0.35, 0.3, 0.25, 0.2)
        ]
        print(f"Move the threshold over a million rows: {milliseconds(moves)}")


def link():
    with opened() as terminal:
        terminal.sees("Row 222")
        terminal.quiet()
        ticks = processor_ticks(terminal)
        print(
            f"Idle for 5 s: {terminal.bytes_for('', 5)} bytes, "
            f"{processor_ticks(terminal) - ticks} clock ticks"
        )

        def cost(name, keys):
            sizes = [terminal.bytes_for(key, 0.1) for key in keys]
            print(f"{name}: {statistics.median(sizes):,.0f} bytes (worst {max(sizes):,})")

        cost("Move in the data", [DOWN] * 10 + [RIGHT] * 12)
        terminal.bytes_for(TAB)
        cost("Move in the coefficients", [DOWN] * 10)
        terminal.bytes_for(TAB)
        cost("Walk the chart", [DOWN] * 10)
        terminal.bytes_for("2g")
        cost("Move among the columns, redrawing two charts", [DOWN] * 9)
        terminal.bytes_for("1f")
        cost("Type a character", " + I(Age^2)")
        cost("Refit", [ENTER, "u", "U"])
    with opened(table("correlated", 2_000, 500), "-f", "y ~ .") as terminal:
        timed(terminal, "4m", "not proven")
        start = time.perf_counter()
        terminal.hang_up()
        terminal.process.wait()
        print(f"Hang-up during a search: ended in {time.perf_counter() - start:.2f} s")
