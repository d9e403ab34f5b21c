"""Imports in the terminal's code run one way."""

import ast
import graphlib
import importlib.util
from pathlib import Path

TUI = Path(__file__).resolve().parents[2] / "tui"


def imports():
    """For each module, those that it names, in functions and for type checkers too."""
    found = {}
    for path in TUI.rglob("*.py"):
        parts = ("fitbench", "tui", *path.relative_to(TUI).with_suffix("").parts)
        names = found[".".join(parts)] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                module = importlib.util.resolve_name(relative, ".".join(parts[:-1]))
                names |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
    return found


def test_there_are_no_circles():
    order = list(graphlib.TopologicalSorter(imports()).static_order())
    assert order.index("fitbench.tui.state.results") < order.index("fitbench.tui.app")


def test_the_state_knows_no_widget_and_a_widget_not_the_whole_state():
    barred = {
        "fitbench.tui.state": ("textual", "fitbench.tui.widgets", "fitbench.tui.screens"),
        "fitbench.tui.widgets": ("fitbench.tui.screens", "fitbench.tui.state.app_state"),
    }
    crossings = [
        (module, name)
        for module, names in imports().items()
        for package, others in barred.items()
        for name in names
        if module.startswith(package) and name.startswith(others)
    ]
    assert crossings == []
