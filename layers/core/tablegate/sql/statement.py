"""The guard for a whole SELECT, in the narrow profile or in full SQL."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256

from tablegate.config import Dataset
from tablegate.sql.bound import select_from
from tablegate.sql.context import Context, FindSource
from tablegate.sql.costs import check_costs
from tablegate.sql.fields import FILTERED, Field, Source
from tablegate.sql.profiles import Profile
from tablegate.sql.queries import Shared, bind_query
from tablegate.sql.quoting import quote_name, quote_text
from tablegate.sql.relations import inner_name, prelude_name
from tablegate.sql.terms import require_room
from tablegate.sql.tree import Query, Select, whole_number
from tablegate.sql.type_names import shape_of
from tablegate.sql.typed import Typed

# The planner's estimates count the rows that a filter hides, and its choices show in which visible row fails first.
_NO_ESTIMATES = (
    "allow_statistics_optimize = 0, query_plan_optimize_join_order_limit = 0, query_plan_join_swap_table = 'false'"
)
_DICTIONARY = quote_text(r"LowCardinality\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")


@dataclass(frozen=True)
class Statement:
    labels: list[str]
    values: list[Typed]
    context: Context
    # Whether its rows come in one order, so that it can be read in pages.
    ordered: bool
    _body: str
    _own_limit: int | None
    _own_offset: int

    @property
    def may_waver(self) -> bool:
        """Whether two runs can disagree on the rows of a page, unless they are `steady`."""
        return self.context.is_paged and self.context.follows_reading_order

    @property
    def meaning(self) -> str | None:
        """A digest of the tables, cells and options that its names stand for, in the order in which it names them."""
        tables = ((source, fields) for source, fields in self.context.read.items() if source.is_table)
        read = [(source.name, [each.sql for each in fields.values()]) for source, fields in tables]
        return sha256(repr(read).encode()).hexdigest()[:8] if read else None

    def sql(self, limit: int, offset: int, steady: bool = False) -> str:
        if self._own_limit is not None:
            limit = max(min(limit, self._own_limit - offset), 0)
        offset += self._own_offset
        wanted = {
            "max_threads = 1": steady and self.may_waver,
            "group_by_use_nulls = 1": self.context.totals.are_null,
            _NO_ESTIMATES: any(source.restriction for source in self.context.read),
        }
        settings = ", ".join(setting for setting, is_wanted in wanted.items() if is_wanted)
        return (
            f"{self._body} LIMIT {limit:d}"
            + f" OFFSET {offset:d}" * bool(offset)
            + f" SETTINGS {settings}" * bool(settings)
        )


def dataset_source(name: str, dataset: Dataset) -> Source:
    return _source(name, dataset.location, tuple(dataset.columns.items()), tuple(dataset.cut.items()))


@lru_cache(maxsize=1024)
def _source(
    name: str, location: tuple[str, str], columns: tuple[tuple[str, str], ...], cuts: tuple[tuple[str, int], ...]
) -> Source:
    cut = dict(cuts)
    fields = [
        Field(column, column, "", shape_of(kind).kind, type_name=kind, cut=cut.get(column)) for column, kind in columns
    ]
    return Source(name, fields, ".".join(map(quote_name, location)))


def guard_statement(
    query: Query, profile: Profile, find_source: FindSource, whole_in: int = 0, me: str = ""
) -> Statement:
    """A query whose own LIMIT is at most `whole_in` has no second page, and is spared the sorting of ties."""
    select = _only_select(query)
    own = select.limit if select else None
    own_limit, own_offset = (whole_number(own.rows), whole_number(own.offset)) if own else (None, None)
    is_plain = bool(
        own and not own.with_ties and (own_limit is None) == (not own.rows) and (own_offset is None) == (not own.offset)
    )
    ordered = bool(select and select.order_by and not select.limit.with_ties)
    is_paged = ordered and not (is_plain and own_limit is not None and own_limit <= whole_in)
    context = Context(profile, find_source, me, is_paged=is_paged)
    bound = bind_query(query, context, Shared({}, {}), None, is_whole=True)
    body = bound.body if is_plain else select_from(len(bound.columns), f"({bound.sql})", context.new_name("t"))
    require_room(sum(term.size for term in bound.terms), body)
    check_costs(bound.terms, body)
    if profile.is_full:
        # Imported here, because sqlglot would slow the start of the narrow tools.
        from tablegate.sql.recheck import recheck

        recheck(body, _quoted_names(context))
    return Statement(
        [label for label, _ in bound.columns],
        [term.value for _, term in bound.columns],
        context,
        ordered,
        _prelude(context) + body,
        own_limit if is_plain else None,
        (own_offset or 0) if is_plain else 0,
    )


def _only_select(query: Query) -> Select | None:
    if query.operators:
        return None
    (branch,) = query.branches
    return _only_select(branch) if isinstance(branch, Query) else branch


def _quoted_names(context: Context) -> set[str]:
    datasets = {source: fields for source, fields in context.read.items() if not source.is_table}
    return {name for source, fields in datasets.items() for name in (*source.sql[1:-1].split('"."'), *fields)}


def allowed_rows(source: Source, columns: Iterable[str] = (), is_final: bool = False) -> str:
    selected = ", ".join(map(_without_dictionary, columns)) or 1
    return f"SELECT {selected} FROM {source.sql} AS {FILTERED}{' FINAL' * is_final} {source.restriction}"


def _without_dictionary(column: str) -> str:
    """A function of a LowCardinality column runs on its whole dictionary, which has the hidden rows' values too."""
    stored = f"{FILTERED}.{quote_name(column)}"
    return rf"CAST({stored}, replaceRegexpAll(toTypeName({stored}), {_DICTIONARY}, '\\1')) AS {quote_name(column)}"


def _prelude(context: Context) -> str:
    """The typed tables' live rows and the filtered datasets' allowed ones, with the columns that the query reads."""
    tables = []
    for source, fields in context.read.items():
        if source.is_table:
            selected = ", ".join(f"{each.sql} AS {inner_name(source, each)}" for each in fields.values())
            tables.append(f"{prelude_name(source, context)} AS (SELECT {selected or 1} FROM {source.sql})")
        elif source.restriction:
            for is_final in {False, source in context.read_final}:
                tables.append(
                    f"{prelude_name(source, context, is_final)} AS ({allowed_rows(source, fields, is_final)})"
                )
    return f"WITH {', '.join(tables)} " if tables else ""
