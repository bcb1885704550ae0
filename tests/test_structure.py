"""The rules of docs/reference/architecture.md that the layer check cannot see."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): ast.parse(path.read_text(encoding="utf-8"))
    for path in SOURCE.rglob("*.py")
}


def imported_at_run_time(node):
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
        yield node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_at_run_time(child)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: TREES.keys() & imported_at_run_time(tree) for name, tree in TREES.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("fourfold.options") < order.index("fourfold.cli.main")


def test_no_class_name_is_used_twice():
    names = Counter(
        node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, uses in names.items() if uses > 1] == []
