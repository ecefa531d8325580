"""dbt's semantic models and metrics: entities as keys and relationships, metrics as SQL."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pytest_ledger.semantic.dbt.manifest import Manifest, Node
from pytest_ledger.semantic.dbt.tables import Tables
from pytest_ledger.semantic.draft import Draft
from pytest_ledger.semantic.fragments import checked_metric, columns_of, identifier, substituted
from pytest_ledger.semantic.model import Cardinality, Metric
from pytest_ledger.semantic.names import Misfit
from pytest_ledger.text import excerpt

_AGGREGATES = {
    "sum": "SUM({})",
    "min": "MIN({})",
    "max": "MAX({})",
    "count": "COUNT({})",
    "count_distinct": "COUNT(DISTINCT {})",
    "average": "AVG({})",
    "median": "MEDIAN({})",
    "sum_boolean": "SUM(CASE WHEN {} THEN 1 ELSE 0 END)",
}
_DIMENSION = re.compile(r"""\{\{\s*Dimension\(\s*['"](\w+)['"]\s*\)\s*\}\}""")
_PLAIN = re.compile(r'[\w"`]+')


class Semantics:
    def __init__(self, manifest: Manifest, draft: Draft, tables: Tables) -> None:
        self._draft, self._dialect = draft, draft.dialect
        self._metrics = {str(m.get("name", id_)): m for id_, m in manifest.metrics.items()}
        self._built: dict[tuple[str, tuple[str, ...]], Metric | None] = {}
        self._models: dict[str, tuple[str, Node]] = {}
        self._measures: dict[str, tuple[str, Node]] = {}
        for model_id, model in manifest.semantic_models.items():
            with draft.attempt(model_id):
                if node_id := manifest.referred_to(model.get("model") or ""):
                    table = tables.key(node_id)
                else:
                    relation = model["node_relation"]
                    table = draft.names.table(f"{relation['schema_name']}.{relation['alias']}")
                self._models[str(model["name"])] = table, model
                for measure in model.get("measures") or []:
                    self._measures[measure["name"]] = model["name"], measure

    def add_keys(self) -> None:
        for table, name, kind, column in self._entities("primary", "unique"):
            with self._draft.attempt(f"the entity {name} of {table}"):
                self._draft.add_key(table, [column], primary=kind == "primary")

    def add_relationships(self) -> None:
        owners = defaultdict(list)
        for table, name, _, column in self._entities("primary", "unique"):
            owners[name].append((table, column))
        for table, name, kind, column in self._entities("foreign", "unique", "primary", "natural"):
            with self._draft.attempt(f"the joins on the entity {name} of {table}"):
                if kind == "natural":
                    raise Misfit("a natural entity joins over a validity range")
                cardinality: Cardinality = "many_to_one" if kind == "foreign" else "one_to_one"
                for parent, key in owners[name]:
                    if (parent, key) != (table, column):
                        self._draft.relate((table, [column]), (parent, [key]), cardinality)

    def add_metrics(self) -> None:
        for name, node in self._metrics.items():
            with self._draft.attempt(f"the metric {name}"):
                metric = self._metric(name, ()).model_copy()
                metric.description = (node.get("description") or "").strip() or None
                self._draft.model.metrics[name] = metric

    def _entities(self, *kinds: str) -> list[tuple[str, str, str, str]]:
        found = []
        for table, model in self._models.values():
            with self._draft.attempt(f"the entities of {table}"):
                for entity in model.get("entities") or []:
                    if (kind := entity["type"].lower()) in kinds:
                        found.append((table, str(entity["name"]), kind, _expression(entity)))
        return found

    def _metric(self, name: str, filters: tuple[str, ...]) -> Metric:
        if name not in self._metrics:
            raise Misfit(f"there is no metric {excerpt(name)}")
        key = name, filters
        if key not in self._built:
            self._built[key] = None  # stays so if it fails, or is met again inside itself
            try:
                self._built[key] = self._build(self._metrics[name], filters)
            except Misfit:
                del self._built[key]
                raise
        if (metric := self._built[key]) is None:
            raise Misfit(f"{name} is defined by itself, or cannot be read")
        return metric

    def _build(self, node: Node, filters: tuple[str, ...]) -> Metric:
        kind, params = node["type"].lower(), node["type_params"]
        filters = tuple(dict.fromkeys((*filters, *_filters(node))))
        if kind == "simple":
            return self._simple(node, filters)
        if kind == "ratio":
            formula, inputs = "a / b", {"a": params["numerator"], "b": params["denominator"]}
        elif kind == "derived":
            formula = params["expr"]
            inputs = {given.get("alias") or given["name"]: given for given in params["metrics"]}
        else:
            raise Misfit(f"a {kind} metric is not one aggregate")
        if any(i.get("offset_window") or i.get("offset_to_grain") for i in inputs.values()):
            raise Misfit("it reads another period")
        parts = {k: self._metric(i["name"], (*filters, *_filters(i))) for k, i in inputs.items()}
        sql = substituted(formula, {k: part.sql for k, part in parts.items()}, self._dialect)
        over = dict.fromkeys(column for part in parts.values() for column in part.non_additive_over)
        return Metric(sql=sql, non_additive_over=list(over))

    def _simple(self, node: Node, filters: tuple[str, ...]) -> Metric:
        params = node["type_params"]
        if given := params.get("measure"):
            if given["name"] not in self._measures:
                raise Misfit(f"its measure {given['name']} is on no table")
            model_name, measure = self._measures[given["name"]]
            filters = (*filters, *_filters(given))
        else:  # the newer form, where a metric is its own measure
            measure = dict(params["metric_aggregation_params"], name=node["name"])
            measure["expr"] = measure.get("expr") or params.get("expr")
            model_name = measure["semantic_model"]
        table, model = self._models[model_name]
        sql = self._aggregate(table, measure, [_condition(text, model) for text in filters])
        over = []
        if snapshot := measure.get("non_additive_dimension"):
            column = _dimension(model, snapshot["name"]) or snapshot["name"]
            over = [self._draft.names.reference(f"{table}.{self._column_in(table, column)}")]
        sql = checked_metric(sql, self._draft.names, self._dialect, [table])
        return Metric(sql=sql, non_additive_over=over)

    def _aggregate(self, table: str, measure: Node, conditions: list[str]) -> str:
        kind, value = measure["agg"].lower(), _expression(measure)
        if value == "1" and kind in ("sum", "count"):
            # COUNT(*) names no table, so it would be every table's metric.
            if not (key := self._draft.model.tables[table].key):
                raise Misfit(f"it counts the rows of {table}, which has no key to count")
            kind, value = "count", identifier(key[0], self._dialect)
        if conditions:
            met = " AND ".join(f"({c})" if len(conditions) > 1 else c for c in conditions)
            value = f"CASE WHEN {met} THEN {value} END"
        if kind == "percentile":
            given = measure["agg_params"]
            function = "DISC" if given.get("use_discrete_percentile") else "CONT"
            share = float(given["percentile"])
            return f"PERCENTILE_{function}({share}) WITHIN GROUP (ORDER BY {value})"
        return _AGGREGATES[kind].format(value)

    def _column_in(self, table: str, expression: str) -> str:
        """The one column that a time dimension such as `CAST(day AS DATE)` reads."""
        if len(columns := columns_of(expression, self._dialect)) != 1:
            raise Misfit(f"{excerpt(expression)} is not one column of {table}")
        return columns[0]


def _expression(entry: Node) -> str:
    return str(entry.get("expr") or entry["name"]).strip()


def _filters(owner: Node) -> Iterator[str]:
    for where in (owner.get("filter") or {}).get("where_filters") or []:
        yield where["where_sql_template"].strip()


def _dimension(model: Node, name: str) -> str | None:
    return next((_expression(d) for d in model.get("dimensions") or [] if d["name"] == name), None)


def _condition(template: str, model: Node) -> str:
    """A metric's filter as SQL, when it reads only the metric's own table."""
    own = {e["name"] for e in model.get("entities") or [] if e["type"].lower() != "foreign"}
    own |= {model.get("primary_entity"), ""}

    def render(call: re.Match[str]) -> str:
        entity, _, name = call[1].rpartition("__")
        if entity not in own or not (sql := _dimension(model, name)):
            raise Misfit(f"its filter reads {call[1]}, of another table")
        return sql if _PLAIN.fullmatch(sql) else f"({sql})"

    if "{{" in (condition := _DIMENSION.sub(render, template)):
        raise Misfit(f"its filter {excerpt(template)} is not over plain dimensions")
    return condition
