"""The keys of a GROUP BY, which may be written as ALL, a place, a ROLLUP, a CUBE or sets."""

from collections.abc import Mapping

from sqlglot import exp

from pytest_ledger.sql.syntax import conjuncts, makes_rows, unwrap, walk_own


def all_keys(query: exp.Select, outputs: Mapping[str, exp.Expr]) -> list[exp.Expr]:
    return _keys(query, outputs, coarsest=False)


def coarsest_keys(query: exp.Select, outputs: Mapping[str, exp.Expr]) -> list[exp.Expr]:
    every = all_keys(query, outputs)
    having = query.args.get("having")  # may keep the subtotals out
    if having and having.find(exp.Grouping):
        return every
    keys = _keys(query, outputs, coarsest=True)
    tests = (term.find(exp.Is) for term in conjuncts(having and having.this) if _is_negative(term))
    kept = [unwrap(test.this) for test in tests if test]
    # In a ROLLUP, a key that is not NULL has all the keys before it.
    last = max((n for n, key in enumerate(every, 1) if key in kept), default=0)
    return [*keys, *(key for key in every[:last] if key not in keys)]


def _keys(query: exp.Select, outputs: Mapping[str, exp.Expr], *, coarsest: bool) -> list[exp.Expr]:
    group = query.args.get("group")
    if group is None:
        return []
    if group.args.get("all") and not group.expressions:
        plain = (o for o in outputs.values() if o.find(exp.Column, exp.Query))
        return [o for o in plain if not any(map(_is_set_function, walk_own(o)))]
    trailing = [*group.args.get("rollup", []), *group.args.get("cube", [])]
    if coarsest and any(not clause.expressions for clause in trailing):  # WITH ROLLUP
        return []
    items = [*group.expressions, *trailing, *group.args.get("grouping_sets", [])]
    return [_at_place(key, query) for item in items for key in _keys_in(item, coarsest)]


def _keys_in(item: exp.Expr, coarsest: bool) -> list[exp.Expr]:
    item = unwrap(item)
    if not isinstance(item, exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple):
        return [item]
    sets = [_keys_in(member, coarsest) for member in item.expressions]
    if coarsest and not isinstance(item, exp.Tuple):
        return min(sets, key=len) if isinstance(item, exp.GroupingSets) else []
    return [key for keys in sets for key in keys]


def _at_place(key: exp.Expr, query: exp.Select) -> exp.Expr:
    """On BigQuery, binding leaves `GROUP BY 1` as it is if an output has a table's name."""
    outputs = query.expressions
    if not (isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(outputs)):
        return key
    output = unwrap(outputs[int(key.name) - 1])
    is_plain = not any(_is_set_function(node) or makes_rows(node) for node in walk_own(output))
    return output if is_plain and output.find(exp.Column) else key


def _is_negative(term: exp.Expr) -> bool:
    return isinstance(term, exp.Not) or bool(term.args.get("negate"))


def _is_set_function(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc | exp.Window)
