"""Laying out a pipeline's stages as a graph, each one below all that it needs."""

from collections import defaultdict
from dataclasses import dataclass

from gridtally.report.reader import Reader
from gridtally.store.manifest import INDEX, Stage


@dataclass
class Node:
    stage: Stage
    tables: dict[str, int | None]  # the rows of each; None for a view
    above: list[str]  # the stages that it needs, less those that it needs through them
    level: int
    column: int = 0


def graph(reader: Reader) -> dict[str, Node]:
    """By stage, in the order in which they run."""
    tables = reader.pipeline["tables"]
    load = next(name for name, stage in reader.pipeline["stages"].items() if stage["kind"] == "load")
    nodes: dict[str, Node] = {}
    ancestors: dict[str, set[str]] = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for name, stage in reader.pipeline["stages"].items():
        needs = list(dict.fromkeys(load if need == INDEX else tables[need]["stage"] for need in stage["needs"]))
        indirect = {ancestor for need in needs for ancestor in ancestors[need]}
        ancestors[name] = indirect | set(needs)
        nodes[name] = Node(
            stage,
            {
                table: None if described["view"] else reader.count(table)
                for table, described in tables.items()
                if described["stage"] == name
            },
            above=[need for need in needs if need not in indirect],
            level=max((nodes[need].level + 1 for need in needs), default=0),
        )
    # Stored stages are placed first, so they form the left column and the views branch off it.
    for node in sorted(nodes.values(), key=lambda node: None in node.tables.values()):
        node.column = min((nodes[need].column for need in node.above), default=0)
        while node.column in taken[node.level]:
            node.column += 1
        taken[node.level].add(node.column)
    return nodes
