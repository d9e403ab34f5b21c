"""Rules of docs/architecture.md that a reader cannot see in any one file."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

from fitbench.core.families import FAMILIES
from fitbench.core.settings import FamilyName

TOP = Path(__file__).parents[1]
TREES = {
    path.relative_to(TOP).with_suffix("").parts: ast.parse(path.read_text())
    for folder in ("core", "tui")
    for path in (TOP / folder).rglob("*.py")
}


def imported(module):
    """Our modules that this one imports anywhere, even for types alone."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = module[: -node.level] + tuple(filter(None, (node.module or "").split(".")))
            for name in node.names:
                places = ((*base, name.name), (*base, name.name, "__init__"), base)
                yield next((place for place in places if place in TREES), (*base, "__init__"))


def test_imports_run_one_way():
    graph = {module: set(imported(module)) - {module} for module in TREES}
    order = list(TopologicalSorter(graph).static_order())  # raises, and names a circle
    assert set(order) >= set(TREES)
    assert not [m for m in TREES if m[0] == "core" and any(other[0] == "tui" for other in graph[m])]


def test_nothing_outside_the_families_compares_with_a_family_name():
    names = {*FAMILIES, *get_args(FamilyName)}
    found = [
        f"{'/'.join(module)}.py:{node.lineno}"
        for module, tree in TREES.items()
        if module[:2] != ("core", "families")
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert found == []
