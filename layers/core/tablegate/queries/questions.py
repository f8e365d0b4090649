"""A query that a person asks on a page: run_query's SQL, or what a dataset's own tool takes."""

from dataclasses import replace
from functools import cached_property, partial

from tablegate.access.quotas import Quota, left_of, quotas_for
from tablegate.errors import Refusal, invalid
from tablegate.queries.filtering import placing_filters, readable_source
from tablegate.queries.sources import Readable, Written
from tablegate.queries.tools import answer_rows, guard_own_view
from tablegate.sql.fields import Source
from tablegate.sql.parse import Parser
from tablegate.sql.profiles import FULL
from tablegate.sql.statement import Statement, guard_statement
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.dataset import LAST_PAGE, MOST_PAGE_ROWS
from tablegate.tools.queries import Rows
from tablegate.tools.reading import rows_within

PAGE_ROWS, METERED_PAGE_ROWS = 500, 100
# As far as a dataset's own tool can page.
MOST_ROWS_APART = LAST_PAGE * MOST_PAGE_ROWS
_PAGE_BYTES = 400_000


class Question:
    def __init__(self, call: Call, sql: str, readable: Readable | None = None) -> None:
        """It is only parsed here, which reads nothing."""
        self.sql, self._readable, parser = sql, readable or Readable(call), Parser(sql, FULL)
        self._query, self._names = parser.statement(), list(dict.fromkeys(parser.named_sources))
        config, caller = call.deployment.config, call.caller
        named = [name for name, *more in self._names if not more and name in config.datasets]
        # A CTE may have a dataset's name. Whether it also reads that dataset only the guard can tell.
        ctes = {each.alias for each in self._query.shared.tables}
        named = [name for name in named if name not in ctes or config.datasets[name].is_joinable]
        self.datasets = [name for name in named if caller.may_query(name, config)]
        # The dataset whose own rules hold, as it can't be joined.
        self.apart = next((name for name in self.datasets if not config.datasets[name].is_joinable), None)
        self.quotas = list(quotas_for(config, self.datasets, caller.email, caller.limits).values())
        # Each kind of SQL runs as the ClickHouse user that its tool has.
        deployment = call.deployment.for_datasets() if self.apart else call.deployment.for_queries()
        self.call = replace(call, deployment=deployment)

    @property
    def is_full(self) -> bool:
        return not self.apart or self.call.deployment.config.datasets[self.apart].sql == "full"

    @cached_property
    def left(self) -> dict[Quota, int]:
        return left_of(self.call.state, self.quotas)

    def guard(self, whole_in: int = 0) -> Statement:
        call, me = self.call, self.call.caller.email
        if not self.apart:
            self._readable.open(self._names)
            return guard_statement(self._query, FULL, self._readable.find, whole_in, me)
        if len(self._names) > 1 and not self.is_full:
            remedy = "Query it alone, or ask an admin to set joinable = true for it."
            raise invalid("sql", f"The dataset {self.apart} can't be joined with other sources.", remedy)
        dataset = call.deployment.config.datasets[self.apart]
        return guard_own_view(self.sql, readable_source(call, self.apart), dataset, whole_in, me)

    def tables(self) -> dict[Written, Source]:
        """By each name in FROM that is a table's."""
        self._readable.open(self._names)
        return {name: self._readable.find(name) for name in self._names if len(name) > 1 or name[0].startswith("tbl_")}


@placing_filters
def read_rows(call: Call, asked: tuple[str, int, Readable]) -> Rows:
    """A page of the SQL's rows, from an offset."""
    sql, offset, readable = asked
    question = Question(call, sql, readable.afresh())
    # The last rows of a quota are shown, where a whole page would be refused.
    limit = max(min(METERED_PAGE_ROWS, *question.left.values()), 1) if question.quotas else PAGE_ROWS
    if question.apart and (limit := min(limit, MOST_ROWS_APART - offset)) <= 0:
        raise too_far(question.apart)
    answer = answer_rows(question.call, question.guard, limit, offset, partial(rows_within, _PAGE_BYTES), {})
    require_answer_fits(answer)
    return answer


def too_far(dataset: str) -> Refusal:
    message = f"The dataset {dataset} gives at most {MOST_ROWS_APART:,} rows of one query."
    return invalid("sql", message, "Narrow the query with WHERE, or aggregate.")
