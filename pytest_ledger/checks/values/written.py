"""A value as a statement writes it, and the edit that spells it another way."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from pytest_ledger.sql.editing import Editor
from pytest_ledger.sql.lineage import inline
from pytest_ledger.sql.relations import Block, UnreadableError, source_of
from pytest_ledger.sql.syntax import number, unwrap
from pytest_ledger.text import Edit

TEXT_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
}
_ELEMENT = re.compile(r'"([^"\\\']*)"|([^\s,{}"\\\'](?:[^,{}"\\\']*[^\s,{}"\\\'])?)')
_BINARY = (exp.DType.BINARY, exp.DType.VARBINARY)


@dataclass(eq=False)
class Value:
    literal: exp.Expr
    sent: exp.Expr  # the literal under any LOWER or BINARY, as a probe compares it
    text: str  # what that comes to
    in_array: bool = False  # it is one element of '{a,b}'

    @property
    def written(self) -> str:
        return self.literal.name if self.literal.is_string else self.literal.sql()

    @property
    def shown(self) -> str:
        return f"'{self.written}'" if self.literal.is_string else self.written

    def respelt(self, stored: object, editor: Editor) -> Edit:
        start, end = self.literal.meta_get("start"), self.literal.meta_get("end")
        text = str(stored)
        if self.in_array:
            if not re.fullmatch(r"\w([\w -]*\w)?", text):
                raise UnreadableError("the value needs quoting inside an array")
            return Edit(start, end + 1, text)
        new = exp.Literal(this=text, is_string=isinstance(stored, str))
        sql = new.sql(editor.statement.catalog.dialect)
        if not self.literal.is_string:
            return editor.replace(self.literal, sql)
        # In double quotes, another word might be a column's name.
        if self.literal.meta_get("quoted_word") and text.lower() == self.written.lower():
            sql = '"{}"'.format(text.replace('"', '""'))
        if start is None:
            raise UnreadableError("its place in the text is not known")
        return Edit(start, end + 1, sql)


def value_of(node: exp.Expr) -> Value | None:
    node = unwrap(node)
    source = source_of(node) if isinstance(node, exp.Column) else None
    if source and isinstance(source.relation, Block) and not source.relation.sources:
        node = inline(node)[0]  # set in a CTE of parameters
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES):
        node = node.this
    if node.is_string:
        return Value(node, node, node.name)
    if isinstance(node, exp.Boolean):
        return Value(node, node, str(int(node.this)))
    if isinstance(node, exp.Literal | exp.Neg):
        return None if number(node) is None else Value(node, node, node.sql())
    wraps = node.key in TEXT_FUNCTIONS or is_binary(node)
    inner = value_of(node.this) if wraps and not node.args.get("expression") else None
    if inner is None or not inner.literal.is_string:
        return None
    inner.sent, inner.text = around(node, inner.sent), TEXT_FUNCTIONS.get(node.key, str)(inner.text)
    return inner


def is_binary(node: exp.Expr) -> bool:
    """MySQL's way to compare with regard to case, on either side."""
    return isinstance(node, exp.Cast) and node.to.is_type(*_BINARY)


def around(wrapper: exp.Expr, inner: exp.Expr) -> exp.Expr:
    wrapped = wrapper.copy()
    wrapped.set("this", inner.copy())
    return wrapped


def elements(array: exp.Expr) -> list[Value | None]:
    """Of `ARRAY['a', 'b']` or of `'{a,b}'`."""
    array = unwrap(array.this if isinstance(array := unwrap(array), exp.Cast) else array)
    if isinstance(array, exp.Array):
        return list(map(value_of, array.expressions))
    text, start = array.name, array.meta_get("start")
    if not array.is_string or start is None or not re.fullmatch(r"\{[^{}\\']*\}", text):
        return []
    values: list[Value | None] = []
    for found in _ELEMENT.finditer(text):
        group = 2 if found[1] is None else 1
        if (found[2] or "").upper() != "NULL":
            literal = exp.Literal.string(found[group])
            literal.meta.update(start=start + 1 + found.start(group), end=start + found.end(group))
            values.append(Value(literal, literal, found[group], in_array=True))
    return values
