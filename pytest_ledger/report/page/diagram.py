"""A statement's joins as graphs on a grid, with the edges that multiply rows marked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_ledger.checks.names import bare
from pytest_ledger.evidence.joins import Join, JoinProbes
from pytest_ledger.ledger import Grade, Ledger, Part

_FAN = re.compile(r"(?P<one>.+) \(1\) <- (?P<many>.+) \(N\)")
_CHASM = re.compile(r"(?P<many>.+) -> (?P<one>.+)")


@dataclass
class _Edge:
    join: Join
    ends: tuple[str, str]  # aliases
    sides: tuple[str | None, str | None]
    grade: Grade
    multiplies: bool

    def may_repeat(self, alias: str) -> bool:
        """Whether a row from the other end can meet several of `alias`."""
        return self.join.kind != "semi" and self.sides[self.ends.index(alias)] != "one"


@dataclass
class _Graph:
    """The joins of one scope."""

    tables: dict[str, str] = field(default_factory=dict)  # by alias
    edges: list[_Edge] = field(default_factory=list)
    touching: dict[str, list[tuple[_Edge, str]]] = field(default_factory=dict)

    def add(self, edge: _Edge) -> None:
        self.edges.append(edge)
        tables = edge.join.names or edge.join.endpoints
        for alias, other, table in zip(edge.ends, edge.ends[::-1], tables, strict=True):
            # With no `names`, a CTE shows as the table its key comes from, which can differ.
            self.tables[alias] = table if self.tables.get(alias, table) == table else alias
            self.touching.setdefault(alias, []).append((edge, other))

    def named(self, name: str) -> list[str]:
        tables = self.tables.items()
        return [alias for alias, table in tables if bare(name) in (bare(table), bare(alias))]

    def walk(self, root: str) -> Iterator[tuple[str, _Edge, str]]:
        """Breadth first: each source that is reached, from where and by which edge."""
        reached, seen = [root], {root}
        for near in reached:
            for edge, far in self.touching[near]:
                if far not in seen:
                    seen.add(far)
                    reached.append(far)
                    yield near, edge, far


def diagrams(
    joins: Mapping[str, Join], plan: JoinProbes, parts: Sequence[Part]
) -> list[dict[str, Any]]:
    """One for each scope, those at fault first. `joins` are by the label in their parts' ids."""
    by_id = {part.id: part for part in parts}
    graphs: dict[str, _Graph] = {}
    for label, join in joins.items():
        graphs.setdefault(join.scope or "main", _Graph()).add(_edge(label, join, plan, by_id))
    for part in parts:
        if part.family == "fan_out" and part.grade is Grade.QUERY_DEFECT:
            for edge in _behind(part, list(graphs.values())):
                edge.multiplies = True
    drawn = [_drawn(scope, graph) for scope, graph in reversed(graphs.items())]
    return sorted(drawn, key=lambda each: not any(map(_is_faulty, each["edges"])))


def _is_faulty(edge: dict[str, Any]) -> bool:
    return bool(edge["multiplies"] or edge["grade"] is Grade.QUERY_DEFECT)


def _behind(fan_out: Part, graphs: Sequence[_Graph]) -> list[_Edge]:
    """The joins that the check pointed at. Other writers and older runs only name tables."""
    edges = [edge for graph in graphs for edge in graph.edges]
    if not any(edge.join.names for edge in edges):
        return [edge for pair in _repeats(fan_out) for edge in _multiplying(graphs, *pair)]
    causes = set(map(tuple, fan_out.evidence.get("repeated_at", [])))
    return [e for e in edges if e.join.proof and not causes.isdisjoint(e.join.proof.spans)]


def _edge(label: str, join: Join, plan: JoinProbes, parts: Mapping[str, Part]) -> _Edge:
    left, right = join.aliases or join.endpoints
    cardinality = parts.get(f"cardinality:{label}")
    own = (parts[f"join:{label}"], parts.get(f"join_key:{label}"), cardinality)
    return _Edge(
        join,
        (left, right if right != left else f"{right} (2)"),
        join.sides or _sides_on_record(join, plan, cardinality),
        Ledger(tuple(part for part in own if part)).verdict,
        multiplies=cardinality is not None and cardinality.grade is Grade.QUERY_DEFECT,
    )


def _sides_on_record(
    join: Join, plan: JoinProbes, cardinality: Part | None
) -> tuple[str | None, str | None]:
    """For other writers: what the model declares of each table, or the probes counted."""
    left, right = map(bare, join.endpoints)
    sides: dict[str, str] = {}
    for declared in join.declared_cardinality:
        if declared.matched:
            sides = {left: "many", right: "many"} | {bare(t): "one" for t in declared.one_side}
    if len(join.pairs) == 1:
        for table, column in join.pairs[0]:
            if plan.unique_by_model.get(f"{table}.{column}"):
                sides[bare(table)] = "one"
        for column, side in (cardinality.evidence.get("sides", {}) if cardinality else {}).items():
            sides[bare(column.rpartition(".")[0])] = "one" if side["unique"] else "many"
    return (None, None) if left == right else (sides.get(left), sides.get(right))


def _repeats(fan_out: Part) -> Iterator[tuple[str, str]]:
    """The table whose rows repeat, with each source that repeats them."""
    match fan_out.evidence:
        case {"table": str(table), "through": list(through)}:
            yield from ((table, str(source)) for source in through)
        case {"joins": list(labels)}:
            for label in map(str, labels):
                if found := _FAN.fullmatch(label) or _CHASM.fullmatch(label):
                    yield found["one"], found["many"]


def _multiplying(graphs: Sequence[_Graph], one: str, many: str) -> list[_Edge]:
    """The edges by which `many` is first reached from `one`."""
    found = [
        edge
        for graph in graphs
        if (culprits := graph.named(many))
        for root in graph.named(one)
        for _, edge, far in graph.walk(root)
        if far in culprits and edge.may_repeat(far)
    ]
    if found:
        return found
    # `one` is hidden inside a CTE. Accuse an edge only if no other could be meant.
    found = [
        edge
        for graph in graphs
        for alias in graph.named(many)
        for edge, _ in graph.touching[alias]
        if edge.may_repeat(alias)
    ]
    return found if len(found) == 1 else []


def _places(graph: _Graph) -> dict[str, tuple[int, int]]:
    """Column and lane. Columns go breadth first, so no edge has to cross one."""
    places: dict[str, tuple[int, int]] = {}
    lane = 0
    for root in graph.tables:
        if root in places:
            continue
        children: dict[str, list[str]] = {}
        for near, _, far in graph.walk(root):
            children.setdefault(near, []).append(far)
        waiting = [(root, 0)]
        while waiting:
            alias, column = waiting.pop()
            places[alias] = column, lane
            waiting += [(child, column + 1) for child in reversed(children.get(alias, []))]
            lane += alias not in children
    return places


def _drawn(scope: str, graph: _Graph) -> dict[str, Any]:
    places = _places(graph)
    index = {alias: position for position, alias in enumerate(places)}
    return {
        "scope": scope,
        "nodes": [
            {"table": graph.tables[alias], "alias": alias, "column": column, "lane": lane}
            for alias, (column, lane) in places.items()
        ],
        "edges": [
            {
                "ends": [index[alias] for alias in edge.ends],
                "sides": edge.sides,
                "kind": edge.join.kind,
                "predicate": edge.join.predicate,
                "grade": edge.grade,
                "multiplies": edge.multiplies,
            }
            for edge in graph.edges
        ],
    }
