"""Sizes past which fitbench refuses, before it allocates. docs/files.md lists them."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from .jobs import current

COLUMNS = 20_000
CATEGORY_LEVELS = 50  # more than this is text, usable by name only
COEFFICIENTS = 5_000
CROSSED_LEVELS = 5_000  # of random intercepts that are crossed with the one that has the most
TERMS = 5_000
FORMULA_LENGTH = 100_000
NESTING = 50
DEGREE = 25


def address_limit() -> int | None:
    """The bytes that `ulimit -v` allows."""
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def memory_budget() -> int:
    """Bytes to fill: the least that the machine, the cgroup, `ulimit -v` and `--memory` allow."""
    bounds = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), current().memory]
    bounds.append(address_limit())
    bounds += [int(text) for path in _cgroup_files() if (text := _read(path).strip()).isdigit()]
    bounds += [
        int(line.split()[1]) * 1024
        for line in _read(Path("/proc/meminfo")).splitlines()
        if "MemAvail" in line
    ]
    return min(bound for bound in bounds if bound is not None and bound > 0)


def scratch_budget() -> int:
    """Bytes that may go to the temporary folder merely to save time; none if it is in memory."""
    try:
        folder = Path(tempfile.gettempdir()).resolve()
        free = shutil.disk_usage(folder).free
    except OSError:
        return 0
    kinds = {
        Path(line.split()[1]): line.split()[2]
        for line in _read(Path("/proc/self/mounts")).splitlines()
    }
    kind = next((kinds[place] for place in (folder, *folder.parents) if place in kinds), "")
    return 0 if kind in ("tmpfs", "ramfs") else free // 4  # the disk is shared


def _cgroup_files() -> list[Path]:
    """The memory limits of this process's cgroup and those above it, in either cgroup version."""
    files = []
    for line in _read(Path("/proc/self/cgroup")).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            # Past memory.high a process is not killed, but is slowed almost to a stop.
            names = ["memory.limit_in_bytes"] if controllers else ["memory.max", "memory.high"]
            inside = Path(group.lstrip("/"))
            files += [
                Path("/sys/fs/cgroup", controllers, folder, name)
                for folder in (inside, *inside.parents)
                for name in names
            ]
    return files


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
