"""Streamed and clustered work must give the answers of a table held in one process."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fitbench.core import cluster, jobs
from fitbench.core.errors import FitbenchError
from fitbench.core.reading import open_source, raw
from fitbench.tui.batch import console

ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
ROWS = 30_000  # a smaller table is always held
FORMULA = "-f 'y ~ x + poly(z, 2) + g + noise'"


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Three files. The last rows of the last bring a new level, and a stray word among numbers."""
    random, rows, folder = np.random.default_rng(2), ROWS, tmp_path_factory.mktemp("parts")
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=["x", "z", "noise"])
    frame["g"] = [*random.choice(["b", "c", "d"], rows - 20), *"a" * 20]
    frame["y"] = (frame.x + frame.z**2 + (frame.g == "a") * 3 + random.normal(size=rows)).round(4)
    frame["x"] = [*frame.x[:-1], "unknown"]
    for number in range(3):
        frame[number * ROWS // 3 : (number + 1) * ROWS // 3].to_csv(
            folder / f"{number}.csv", index=False
        )
    return [str(folder / f"{number}.csv") for number in range(3)]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(raw, "PIECE_BYTES", 200_000)


def test_the_table_really_streams_in_blocks(parts, small_blocks):
    with jobs.running(jobs.Job(memory=20_000_000)):
        source = open_source(parts)
    assert not source.held and len(source.pieces) > len(parts) and open_source(parts).held


@pytest.mark.parametrize(
    "line",
    [
        "describe {} --correlations",
        f"fit {{}} {FORMULA} --robust --checks --test --fill x",
        f"fit {{}} {FORMULA} --cv 4",
        "fit {} -f 'y ~ x + g' --cv loo --where 'z > -1' --sampler hash",
        f"select {{}} {FORMULA} --method exhaustive --by bic",
        "select {} -f 'y ~ x + g + noise' --by cv --cv 3",
        "fit {} -f 'y > 4 ~ x + g' --cv 3 --robust",
        "fit {} -f 'g ~ x + y' --cv 3",
        "fit {} -f 'y ~ x | g + round(z, 1)' --cluster z --cv 2",
        "select {} -f 'floor(abs(y)) ~ x + g + noise' --family poisson",
    ],
)
def test_streaming_gives_the_same_answers(shell, assert_alike, parts, small_blocks, line):
    line = line.format(" ".join(parts))
    assert_alike(shell.json(f"{line} --memory 20MB"), shell.json(line))


def test_streamed_models_and_scores_are_the_same(shell, parts, small_blocks):
    files = " ".join(parts)
    for name, options in (("held", ""), ("streamed", "--memory 20MB")):
        found = shell.json(
            f"fit {files} {FORMULA} --save {name}.json --scores {name}-own.csv {options}"
        )
        assert found["rows"]["dropped"] == 1 and "g[b]" in [
            row["name"] for row in found["coefficients"]
        ]
        shell.text(f"score {name}.json {files} -o {name}-all.csv {options}")
    for kind in ("own", "all"):
        streamed = pd.read_csv(f"streamed-{kind}.csv")
        pd.testing.assert_frame_equal(streamed, pd.read_csv(f"held-{kind}.csv"), rtol=1e-9)
    assert streamed.x.iloc[-1] == "unknown" and np.flatnonzero(
        streamed.predicted.isna()
    ).tolist() == [ROWS - 1]


@pytest.fixture(scope="module")
def lab():
    """A real scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **ON_LOOPBACK) as running:
        yield running


@pytest.mark.parametrize(
    "line",
    [
        "fit {} -f 'y ~ x + g' --cv 2 --robust --fill x --save m.json --scores s.csv",
        "fit {} -f 'y ~ x | g + round(z, 1)' --cluster z --cv 2",
        "fit {} -f 'y ~ x + (1 | g) + (1 | round(z, 1))'",
        "fit {} -f 'y > 1 ~ x + g' --stratify g",
        "fit {} -f 'y ~ x + g + noise' --penalty lasso",
        "fit {} -f 'y > 1 ~ x + g' --penalty elastic --lambda 0.01",
        "select {} -f 'y ~ x + g + noise' --method exhaustive --by validation "
        "--group z --split 50/50",
    ],
)
def test_a_cluster_gives_the_same_answers(shell, assert_alike, parts, lab, line):
    line, before = line.format(" ".join(parts)), lab.scheduler.n_tasks
    assert_alike(shell.json(f"{line} --scheduler {lab.scheduler_address}"), shell.json(line))
    assert lab.scheduler.n_tasks > before


def test_relative_names_and_standard_input_reach_the_workers(shell, assert_alike, lab):
    line = "fit {} -f 'price ~ age'"
    piped = Path("cars.csv").read_bytes()
    found = shell.json(
        line.format("cars.csv -") + f" --scheduler {lab.scheduler_address}", stdin=piped
    )
    assert_alike(
        found["coefficients"], shell.json(line.format("cars.csv cars.csv"))["coefficients"]
    )


@pytest.mark.usefixtures("small_blocks")
def test_a_worker_killed_midway_changes_nothing(shell, assert_alike, parts, lab, monkeypatch):
    line = f"select {' '.join(parts)} -f 'y ~ x + g + noise' --test"
    wanted, victim, steps = shell.json(line), lab.workers[0].process.process, []

    def watch(label, done):
        steps.append(done)
        if len(steps) == 8:
            os.kill(victim.pid, signal.SIGKILL)

    monkeypatch.setattr(console._Progress, "__call__", lambda self, label, done: watch(label, done))
    assert_alike(shell.json(f"{line} --scheduler {lab.scheduler_address}"), wanted)
    assert len(steps) > 16 and not victim.is_alive()


def test_losing_every_worker_ends_the_wait(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "PATIENCE_MIDWAY", 0)
    small = distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **ON_LOOPBACK)
    with small, cluster.on_cluster(small.scheduler_address):
        assert list(jobs.each(abs, [-1, -2])) == [1, 2]
        small.sync(small.workers[0].close)
        with pytest.raises(FitbenchError, match="no workers"):
            list(jobs.each(abs, [-3]))


def test_a_port_where_nothing_listens(shell, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in shell.refusal(
            f"fit cars.csv -f 'price ~ age' --scheduler {address}"
        )
