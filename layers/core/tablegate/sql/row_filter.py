"""A dataset's row filter: the operator's condition, with one caller's values in it, through the same guard."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, NoReturn

from tablegate.errors import shown
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import FILTERED, Field, Source
from tablegate.sql.parse import Parser
from tablegate.sql.principals import GROUPS, MEMBER, folded_names, in_any_case
from tablegate.sql.profiles import FULL
from tablegate.sql.queries import SelectBinder, Shared
from tablegate.sql.quoting import quote_name
from tablegate.sql.relations import open_source
from tablegate.sql.scopes import CLOCKS
from tablegate.sql.terms import walk as terms_in
from tablegate.sql.tokens import scan
from tablegate.sql.tree import Name, Select, Value, walk

_PLACEHOLDERS = "Its placeholders are {member} and {groups}, with no quotes round them."
_ALL_ROWS = 2**63 - 1


class RowFilter(NamedTuple):
    sql: str
    # Those that it reads, declared or not.
    columns: list[str]

    def restrict(self, source: Source, takes_prewhere: bool = True) -> Source:
        """Beside a plain WHERE, a caller's condition could run first, and its failure would tell of a hidden row."""
        first = f"PREWHERE {self.sql} SETTINGS apply_prewhere_after_final = 1"
        # No condition is moved past a LIMIT, so none can use an index either.
        return replace(source, restriction=first if takes_prewhere else f"WHERE {self.sql} LIMIT {_ALL_ROWS}")


def guard_row_filter(text: str, source: Source, member: str = "", groups: Sequence[str] = ()) -> RowFilter:
    """Its refusals can name hidden columns, so they are for the operator alone."""
    select = Parser(_with_names(text), FULL).tail()
    if select.where is None or select != Select(where=select.where):
        raise refuse("A row filter is one condition.", "Write one such as owner = {member}.")
    named = {".".join(node.parts) for node in walk(select.where) if isinstance(node, Name)}
    undeclared = sorted(named - {MEMBER, GROUPS} - {each.name for each in source.fields})
    more = [Field(name, name, "", "other", type_name="Dynamic") for name in undeclared if name.lower() not in CLOCKS]
    whole, context = replace(source, fields=[*source.fields, *more]), Context(FULL, _no_source, member)
    binder = SelectBinder(context, None, Shared({}, {}))
    binder.scope.relations.opened.append(open_source(whole, FILTERED, context))
    values = {MEMBER: binder.bind(Value("text", member)), GROUPS: binder.bind(folded_names(groups))}
    term = binder.bind_with(values, in_any_case(select.where), per_row=True)
    if term.aggregated or term.windowed or any(each.op == "arrayJoin" for each in terms_in([term])):
        raise refuse("A row filter looks at one row at a time.", "Use no aggregate, window or arrayJoin in it.")
    # The engine's own tests give a UInt8, and so does many a flag.
    is_flag = term.value.kind == "integer" and (not term.value.field or "UInt8" in term.value.field.type_name)
    if term.value.kind not in ("boolean", "other") and not is_flag:
        raise refuse(f"The row filter gives {term.value}, and not true or false.", "Compare it with something.")
    return RowFilter(term.sql if term.value.kind == "boolean" else f"({term.sql} = true)", list(context.read[whole]))


def _with_names(text: str) -> str:
    values = {"member": quote_name(MEMBER), "groups": quote_name(GROUPS)}
    tokens = scan(text)
    # From the end, so that the earlier tokens keep their places.
    for place, token in reversed(list(enumerate(tokens))):
        if token.kind == "text" and any(f"{{{name}}}" in token.text for name in values):
            raise refuse(f"The row filter has a placeholder inside the text {shown(token.text)}.", _PLACEHOLDERS)
        if token.key == "{":
            name, closing = tokens[place + 1], tokens[min(place + 2, len(tokens) - 1)]
            if name.text not in values or closing.key != "}":
                raise refuse(f"The row filter has the unknown placeholder {shown(name.text)}.", _PLACEHOLDERS)
            text = f"{text[: token.start]} {values[name.text]} {text[closing.end :]}"
    return text


def _no_source(name: tuple[str, ...]) -> NoReturn:
    raise refuse(
        "A row filter reads only its own source.", "To use another table, make the source a view that joins it."
    )
