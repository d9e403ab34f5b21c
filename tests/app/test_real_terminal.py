import re
import shlex
import signal
import subprocess
import sys
import termios

import numpy as np
import pytest

from fitbench.core.saving.state import read_slot
from support_terminal import CLEAR, DOWN, ENTER, FITBENCH, Terminal

LEAVES_SCREEN = b"\x1b[?1049l"


def saved(tmp_path):
    return [read_slot(slot) for slot in (tmp_path / "state").rglob("*.json")]


@pytest.mark.parametrize("end", ["hang up", signal.SIGTERM, signal.SIGKILL])
def test_work_survives_the_end_of_the_process(example, tmp_path, end):
    command = [*FITBENCH, example("Toyota.csv")]
    with Terminal(command) as terminal:
        terminal.sees("Press y")
        terminal.send(f"f{CLEAR}Price ~ Age{ENTER}2f + K")
        terminal.sees(r"Age \+ K")
        while end == signal.SIGKILL and [
            project.view_state.draft for project in saved(tmp_path)
        ] != ["Price ~ Age + K"]:
            terminal.read(0.02)
        terminal.hang_up() if end == "hang up" else terminal.process.send_signal(end)
        terminal.process.wait(20)
        if end == signal.SIGTERM:
            terminal.quiet()
            assert LEAVES_SCREEN in terminal.output
            assert termios.tcgetattr(terminal.fd)[3] == terminal.modes[3]
    with Terminal(command) as terminal:
        terminal.sees(r"\[x\] +Age")
        assert "[2 Columns]" in terminal.text
        assert "Price ~ Age + K" in terminal.text


def test_a_hang_up_ends_a_search_that_would_run_for_hours(tmp_path):
    table = np.random.default_rng(1).normal(size=(400, 201)).round(3)
    np.savetxt(
        "wide.csv",
        table,
        "%g",
        ",",
        header="y," + ",".join(f"x{n}" for n in range(200)),
        comments="",
    )
    with Terminal([*FITBENCH, "wide.csv", "-f", "y ~ ."]) as terminal:
        terminal.sees("RMSE")
        terminal.send("4m")
        terminal.sees("not proven")
        terminal.hang_up()
        terminal.process.wait(20)
    assert saved(tmp_path)[0].view_state.view == "Select"


def test_200_kills_while_saving_leave_no_unreadable_state(tmp_path):
    script = """
import os, random, signal, time
from fitbench.core.saving.state import Autosave, read_slot
from fitbench.core.workspace import DataFile, ViewState, Project, Workspace

draw, read = random.Random(0), 0
for kill in range(200):
    if not (child := os.fork()):
        autosave = Autosave(["data.csv"])
        autosave.resume()
        while True:
            view_state = ViewState(draft="x" * draw.randrange(100_000))
            autosave.save(Project(Workspace((DataFile("data.csv"),)), view_state))
    time.sleep(draw.uniform(0.001, 0.02))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    read += len([read_slot(slot) for slot in Autosave(["data.csv"]).slots()])
print(read)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert int(done.stdout) > 100
    assert not list((tmp_path / "state").rglob("*.damaged"))


def test_the_line_is_spared():
    with Terminal(FITBENCH) as terminal:
        terminal.sees("Row 222")
        terminal.quiet()
        assert terminal.bytes_for("", 1) == 0
        assert 0 < max(terminal.bytes_for(DOWN, 0.1) for _ in range(5)) <= 1_500
        terminal.bytes_for("f")
        assert 0 < max(terminal.bytes_for(key, 0.05) for key in " - Age") <= 600
        assert terminal.bytes_for(ENTER, 0.5) <= 15_000
        terminal.sees(r"Price ~ \. - Age")


def test_an_open_dialog_sends_nothing_while_idle():
    with Terminal(FITBENCH) as terminal:
        terminal.sees("Row 222")
        for key, words in (("p", "Sampler"), (":", "type part of"), ("?", "Help:")):
            terminal.send(key)
            terminal.sees(words)
            assert any(terminal.read(0.5) is False for _ in range(50))
            assert terminal.bytes_for(DOWN) <= 2_500
            terminal.send("\x07")


def test_the_changes_that_are_sent_add_up_to_a_whole_repaint(tmp_path):
    rows = "".join(f"{n * n % 17},{n},{['日本語', 'é', 'b'][n % 3]}\n" for n in range(40))
    (tmp_path / "t.csv").write_text("y,x,名前\n" + rows)
    with Terminal([*FITBENCH, "t.csv", "-f", "y ~ ."]) as terminal:
        terminal.sees("RMSE")
        for keys, words in (("jjlp\t\t", ">Seed"), ("\x072jj1\tjz", "std. error"), ("z6j", "名")):
            terminal.send(keys)
            terminal.sees(words)
            terminal.quiet(1)
            pieced_together = terminal.text
            terminal.screen.reset()
            terminal.send("\x0c")
            terminal.sees(re.escape(pieced_together), patience=10)


def test_a_held_key_skips_frames():
    with Terminal(FITBENCH) as terminal:
        terminal.sees("Row 222")
        terminal.bytes_for("z")
        before = len(terminal.output)
        terminal.send("j" * 1_000)
        terminal.sees("row 1,001 of")
        assert len(terminal.output) - before < 100_000  # drawing every move would take 400,000


def test_a_c_locale_without_colour_survives_a_stray_byte_and_quits_cleanly():
    with Terminal(FITBENCH, LANG="C", NO_COLOR="1") as terminal:
        terminal.sees("R2 0.880")
        terminal.send(b"\xe9")
        terminal.send("p\x1b2")  # as tmux delivers an Escape that another key follows
        terminal.sees(r"\[2 Columns\]")
        terminal.resize(30, 8)
        terminal.sees("too small")
        terminal.send("q")
        assert terminal.process.wait(20) == 0
        terminal.quiet()
        assert terminal.output.isascii()
        assert not re.search(rb"\x1b\[([\d;]*;)?(3[0-8]|4[0-8]|9[0-7])[;m]", terminal.output)
        assert LEAVES_SCREEN in terminal.output


def test_ctrl_z_and_fg():
    with Terminal(["bash", "--norc", "-i"], PS1="ready> ") as terminal:
        terminal.sees("ready>")
        terminal.send(shlex.join(FITBENCH) + ENTER)
        terminal.sees("RMSE")
        terminal.send("\x1a")
        terminal.sees("Stopped")
        terminal.screen.reset()
        terminal.send("fg" + ENTER)
        terminal.sees("RMSE 1,709")
        terminal.send("2")
        terminal.sees(r"\[2 Columns\]")
        terminal.hang_up()


def test_data_can_be_piped_to_the_app(example):
    with Terminal(
        ["sh", "-c", f"cat {shlex.quote(example('Toyota.csv'))} | {shlex.join(FITBENCH)} -"]
    ) as terminal:
        terminal.sees("Press y")
        terminal.send("y")
        terminal.sees("RMSE")
        terminal.send("q")
        assert terminal.process.wait(20) == 0


def test_a_file_that_cannot_open_ends_with_its_message(tmp_path):
    (tmp_path / "empty.csv").write_text("")
    with Terminal([*FITBENCH, "empty.csv"]) as terminal:
        terminal.sees("Error: .*empty")
        assert terminal.process.wait(20) == 2


def test_with_no_terminal_it_points_to_the_batch_commands():
    done = subprocess.run(FITBENCH, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, "batch commands" in done.stderr) == (2, True)
    with Terminal(FITBENCH, TERM="dumb") as terminal:
        terminal.sees("batch commands")


def test_the_first_frame_needs_neither_numpy_nor_pandas():
    script = (
        "import sys, fitbench.tui.cli, fitbench.tui.launch, fitbench.tui.app; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"textual"} == {"textual", "numpy", "pandas", "scipy", "plotext"} & set(loaded)
