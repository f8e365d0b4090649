"""Parsing a query: its clauses in their order, each with its expressions."""

import re

from tablegate.errors import shown
from tablegate.sql.endings import ended, with_its_ending
from tablegate.sql.expressions import ExpressionParser
from tablegate.sql.faults import refuse
from tablegate.sql.functions import require_function
from tablegate.sql.profiles import KEYWORDS, misplaced, not_allowed
from tablegate.sql.tree import (
    ArrayJoin,
    Item,
    Join,
    Limit,
    Name,
    Node,
    Operation,
    Query,
    Relation,
    Select,
    SortKey,
    Star,
    Window,
    With,
    both,
    number,
)

_PLAIN_PATTERN = re.compile(r"(?:\.\*|[\w ^$|])+|\^?\([\w |]+\)[\w ]*\$?")
_IN_FORCE = (
    "JOIN_USE_NULLS",
    "ENABLE_ANALYZER",
    "ALLOW_EXPERIMENTAL_ANALYZER",
    "ALLOW_EXPERIMENTAL_CORRELATED_SUBQUERIES",
)
_CLAUSES = "WHERE, GROUP BY, HAVING, ORDER BY"
_JOIN_WORDS = (
    "GLOBAL",
    "NATURAL",
    "ANY",
    "ALL",
    "ASOF",
    "SEMI",
    "ANTI",
    "INNER",
    "LEFT",
    "RIGHT",
    "FULL",
    "OUTER",
    "CROSS",
    "PASTE",
)
_FRAME_WORDS = ("BETWEEN", "AND", "UNBOUNDED", "PRECEDING", "FOLLOWING", "CURRENT", "ROW")


class Parser(ExpressionParser):
    # The name of the CTE that is being read, under WITH RECURSIVE.
    _recurring: tuple[str, ...] = ()

    def statement(self) -> Query:
        first = self.next
        if first.key not in ("SELECT", "WITH") and not (first.key == "(" and self.profile.is_full):
            found = "is empty" if first.kind == "end" else f"starts with {shown(first.text)}"
            raise refuse(f"Only a SELECT is allowed, and this SQL {found}.", "Write SELECT … FROM ….")
        query = self.query()
        self._finish(f"the end of the SQL, or the next of {_CLAUSES}" + ", LIMIT" * self.profile.is_full)
        return query

    def tail(self) -> Select:
        """What follows FROM in a table's condition. The word WHERE may be left out."""
        select, first, second = Select(), self.next, self.peek(1)
        starts_later = (
            first.kind == "end"
            or first.key in ("HAVING", ";")
            or (first.key in ("GROUP", "ORDER") and second.key == "BY")
            or (first.key in ("LIMIT", "OFFSET") and (second.kind == "number" or second.key == "-"))
        )
        if first.key == "SELECT" and second.key not in ("=", "!="):
            raise refuse("A condition is not a whole SELECT.", "Start at WHERE, and put what to select in `columns`.")
        if self.skip("WHERE") or not starts_later:
            select.where = self.expression()
        self._after_where(select)
        select.limit = self._limit()
        expected = f"the end of the condition, or the next of {_CLAUSES}, LIMIT, OFFSET"
        if self.next.key in ("LIMIT", "OFFSET", "FETCH"):
            raise misplaced(self.next, expected)
        self._finish(expected)
        return select

    def entries(self) -> tuple[Item | Star, ...]:
        """A select list on its own."""
        items = self.several(self._entry)
        if self.next.kind != "end":
            raise misplaced(self.next, "the end of the entry")
        return items

    def query(self) -> Query:
        shared = self._with() if self.skip_construct("WITH") else With()
        first_source = len(self.named_sources)
        branches, operators = [self._branch()], []
        while self.next.key in ("UNION", "INTERSECT", "EXCEPT"):
            operator = self.next.key
            self.skip_construct(operator)
            operators.append(f"{operator} {self.skip_one_of('ALL', 'DISTINCT') or 'DISTINCT'}")
            branches.append(self._branch())
        query = Query(tuple(branches), tuple(operators), shared)
        if not operators or self._recurring in self.named_sources[first_source:]:
            return query
        if isinstance(branches[-1], Query):
            self._limits(ending := Select(order_by=self._order_by()))
            return ended(query, ending)
        return with_its_ending(query)

    def window(self) -> Window:
        if not self.skip("("):
            return Window(self.name("a window"))
        has_base = self.next.key not in ("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS", ")")
        base = self.name("a window") if has_base else None
        partition = self.several(self.inner) if self.skip("PARTITION", "BY") else ()
        order = self.several(lambda: self.nested(self._sort_key)) if self.skip("ORDER", "BY") else ()
        frame = [self.skip_one_of("ROWS", "RANGE", "GROUPS")]
        while frame[0] and (self.next.key in _FRAME_WORDS or self.next.kind == "number"):
            token = self.take()
            frame.append(token.key or token.text)
        self.expect(")")
        return Window(base, partition, order, " ".join(frame))

    def _with(self) -> With:
        is_recursive = self.peek(1).key != "AS" and self.skip("RECURSIVE")
        parts = self.several(lambda: self._cte(is_recursive) if self._at_cte() else self._item())
        tables = tuple(part for part in parts if isinstance(part, Relation))
        return With(tables, tuple(part for part in parts if isinstance(part, Item)), is_recursive)

    def _at_cte(self) -> bool:
        ahead = 1
        if self.peek(ahead).key == "(":
            while self.peek(ahead + 2).key == ",":
                ahead += 2
            ahead += 3
        return self.peek(ahead).key == "AS" and self.peek(ahead + 1).key in ("(", "MATERIALIZED")

    def _cte(self, may_recur: bool) -> Relation:
        name, columns = self.name("a name"), self._column_names()
        self.expect("AS")
        self.skip("MATERIALIZED")
        self.expect("(")
        around, self._recurring = self._recurring, (name,) if may_recur else self._recurring
        query, self._recurring = self.bracketed_query(), around
        return Relation(query, name, columns)

    def _column_names(self) -> tuple[str, ...]:
        return self.bracketed(lambda: self.name("a column's name")) if self.skip("(") else ()

    def _branch(self) -> Select | Query:
        if self.skip("("):
            return self.bracketed_query()
        if self.skip("WITH"):
            return Query((), (), self._with())._replace(branches=(self._select(),))
        return self._select()

    def _select(self) -> Select:
        self.expect("SELECT")
        select, around = Select(), self.inner_aliases
        self.inner_aliases = select.inner_aliases
        if self.skip("DISTINCT", "ON", "("):
            self.require_full("DISTINCT ON", "Use GROUP BY with min() or max().")
            select.limit_by = Limit(number(1), by=self.bracketed(self.inner))
        else:
            select.distinct = self.skip("DISTINCT")
        if self.peek(1).kind == "number" and self.skip_construct("TOP"):
            select.limit = Limit(self._count(), is_top=True)
        select.items = [self._entry()]
        while self.skip(",") and not (self.profile.is_full and self.at("FROM") and self.starts_operand(1)):
            select.items.append(self._entry())
        if self.at("FROM") or not self.profile.is_full:
            self.expect("FROM")
            select.source = self._relation()
            while join := self._join():
                select.joins.append(join)
        earlier = self.expression() if self.skip_construct("PREWHERE") else None
        select.where = both(earlier, self.expression() if self.skip("WHERE") else None)
        self._after_where(select)
        if self.profile.is_full:
            self._limits(select)
            self._settings_in_force()
        self.inner_aliases = around
        return select

    def _settings_in_force(self) -> None:
        """Asking for what is so already is harmless, and is dropped. Any other setting is left to be refused."""
        while self.next.key in ("SETTINGS", ",") and self.peek(1).key in _IN_FORCE and self.peek(2).key == "=":
            if self.peek(3).text.lower() not in ("1", "true"):
                break
            for _ in range(4):
                self.take()
            if self.at(",") and self.peek(1).key not in _IN_FORCE:
                raise not_allowed("SETTINGS", "Leave it out.", self.profile)

    def _entry(self) -> Item | Star:
        ahead = 0
        while self.peek(ahead + 1).key == "." and ahead < 4:
            ahead += 2
        if self.profile.is_full and self.skip("COLUMNS", "("):
            star = Star(pattern=self._pattern())
        elif self.peek(ahead).key == "*":
            star = Star(tuple(self.take().text for _ in range(ahead + 1))[:-1:2])
        else:
            return self._item()
        if not self.at_query(1) and not self.at_query(2) and self.skip_construct("EXCEPT"):
            star = star._replace(excepted=self._column_names() or (self.name("a column's name"),))
        if self.skip_construct("REPLACE", "("):
            star = star._replace(replaced=self.bracketed(self._item))
        while self.skip_construct("APPLY"):
            names = self._column_names() or (self.name("a function"),)
            star = star._replace(applied=(*star.applied, require_function(names[0], self.profile)))
        return star

    def _pattern(self) -> str:
        token = self.take()
        # Python runs it, and some patterns would take it for ever.
        if token.kind != "text" or not _PLAIN_PATTERN.fullmatch(token.text) or token.text.count(".*") > 2:
            raise refuse("COLUMNS takes a pattern of words, with ^, $, | and .* alone.", "Or name the columns.")
        self.expect(")")
        return token.text

    def _item(self) -> Item:
        start = self.position
        node = self.expression()
        parts = node.parts if isinstance(node, Name) else [self.spelling(start)]
        # In a table's language, what comes before a dot is a link and not a source.
        label = ".".join(parts) if self.profile.is_table else parts[-1]
        alias = self._alias()
        return Item(node, label) if alias is None else Item(node, alias, aliased=True)

    def _alias(self) -> str | None:
        token = self.next
        if self.skip("AS") or token.kind == "quoted" or (token.kind == "word" and token.key not in KEYWORDS):
            return self.name("a name after AS")
        return None

    def _relation(self) -> Relation:
        origin: tuple[str, ...] | Query
        if self.skip("("):
            self.require_full("A subquery", "")
            origin = self.bracketed_query()
        else:
            origin = (self.name("a table"),)
            while self.skip("."):
                origin += (self.name("a table"),)
            if self.at("("):
                remedy = "Name a source. In full SQL, (SELECT arrayJoin(range(12)) AS n) gives a run of numbers."
                raise refuse(f"The table function {shown(origin[-1])} is not allowed.", remedy)
            self.named_sources.append(origin)
        alias = self._alias()
        relation = Relation(origin, alias, self._column_names() if alias and self.profile.is_full else ())
        if self.at("FINAL") and not self.profile.is_full:
            raise self.unexpected("WHERE")
        return relation._replace(is_final=self.skip("FINAL"))

    def _join(self) -> Join | ArrayJoin | None:
        if self.skip(","):
            self.require_full("A JOIN, which a comma after the table makes,", "")
            return Join(",", self._relation())
        if not self.profile.is_full:
            return None
        words = list(iter(lambda: self.skip_one_of(*_JOIN_WORDS), ""))
        if self.skip("ARRAY", "JOIN"):
            return ArrayJoin("LEFT ARRAY JOIN" if "LEFT" in words else "ARRAY JOIN", self.several(self._item))
        if not words and not self.at("JOIN"):
            return None
        self.expect("JOIN")
        kind = " ".join([*(word for word in words if word != "NATURAL"), "JOIN"])
        relation = self._relation()
        if "NATURAL" in words:
            return Join(kind, relation, using=None)
        if self.skip("USING"):
            return Join(kind, relation, using=self._column_names() or self.several(lambda: self.name("a column")))
        if "CROSS" in words or "PASTE" in words:
            return Join(kind, relation)
        self.expect("ON")
        return Join(kind, relation, self.expression())

    def _after_where(self, select: Select) -> None:
        if self.skip("GROUP"):
            self.expect("BY")
            self._group_by(select)
        select.totals = self.skip_construct("WITH", "TOTALS")
        if self.skip("HAVING"):
            select.having = self.expression()
        if self.skip_construct("WINDOW"):
            select.windows = dict(self.several(self._named_window))
        if self.skip_construct("QUALIFY"):
            select.qualify = self.expression()
        select.order_by = self._order_by()
        if self.profile.is_full and self.skip("INTERPOLATE"):
            select.interpolated = self.bracketed(self._interpolation) if self.skip("(") else ()

    def _order_by(self) -> list[SortKey]:
        if not self.skip("ORDER"):
            return []
        self.expect("BY")
        if self.at("ALL"):
            self.require_full("ORDER BY ALL", 'Name the keys. For a column called all, write "all".')
        return list(self.several(self._sort_key))

    def _interpolation(self) -> Item:
        name = self.name("a column's name")
        return Item(self.expression() if self.skip("AS") else Name((name,)), name)

    def _group_by(self, select: Select) -> None:
        if self.skip("ALL"):
            self.require_full("GROUP BY ALL", 'Name the keys. For a column called all, write "all".')
            select.grouping = "ALL"
        elif self.profile.is_full and self.skip("GROUPING", "SETS", "("):
            select.grouping, select.group_by = "GROUPING SETS", list(self.bracketed(self._grouping_set))
        elif self.next.key in ("ROLLUP", "CUBE") and self.peek(1).key == "(":
            self.require_full(self.next.key, "Ask for totals in another call.")
            select.grouping = "CUBE" if self.take().key == "CUBE" else "ROLLUP"
            select.group_by = [self._grouping_set()]
        else:
            keys = self.several(self._key)
            select.group_by = [_members(keys[0]) if len(keys) == 1 else keys]
        if self.skip_construct("WITH", "ROLLUP"):
            select.grouping = "ROLLUP"
        elif self.skip_construct("WITH", "CUBE"):
            select.grouping = "CUBE"

    def _key(self) -> Node:
        return self.argument() if self.profile.is_full else self.expression()

    def _grouping_set(self) -> tuple[Node, ...]:
        return _members(self.expression())

    def _named_window(self) -> tuple[str, Window]:
        name = self.name("a window's name")
        self.expect("AS")
        return name, self.window()

    def _sort_key(self) -> SortKey:
        node, direction, collation = self._key(), "", None
        if self.skip_one_of("ASC", "ASCENDING", "DESC", "DESCENDING").startswith("DESC"):
            direction = " DESC"
        if self.skip("NULLS") and not self.skip("LAST"):
            self.expect("FIRST")
            direction += " NULLS FIRST"
        if self.skip_construct("COLLATE"):
            collation = self.take().text
        if not self.skip_construct("WITH", "FILL"):
            return SortKey(node, direction, collation)
        bounds = ((word, self.expression()) for word in ("FROM", "TO", "STEP") if self.skip(word))
        return SortKey(node, direction, collation, tuple(bounds))

    def _limits(self, select: Select) -> None:
        if self.next.key in ("LIMIT", "OFFSET", "FETCH"):
            select.limit = self._limit()
            if select.limit.by:
                select.limit_by, select.limit = select.limit, self._limit()

    def _limit(self) -> Limit:
        count = self._count() if self.skip("LIMIT") else None
        offset = None
        if count and self.skip(","):
            offset, count = count, self._count()
        elif self.skip("OFFSET"):
            offset = self._count()
            if not count and self.skip("LIMIT"):
                count = self._count()
        if not self.profile.is_full:
            return Limit(count, offset)
        self.skip_one_of("ROW", "ROWS")
        if not count and self.skip("FETCH"):
            self.skip_one_of("FIRST", "NEXT")
            count = number(1) if self.next.key in ("ROW", "ROWS") else self._count()
            self.skip_one_of("ROW", "ROWS")
            self.skip("ONLY")
        by = self.several(self.expression) if count and self.skip("BY") else ()
        return Limit(count, offset, by, self.skip("WITH", "TIES"))

    def _count(self) -> Node:
        token = self.next
        is_plain = token.kind == "number" and token.text.isdigit() and len(token.text) <= 18
        if self.profile.is_full and not (is_plain and self.peek(1).key == "*" and self.peek(2).key == "FROM"):
            return self.expression()
        if not is_plain:
            raise misplaced(token, "a whole number of rows, of at most 18 digits")
        return number(int(self.take().text))

    def _finish(self, expected: str) -> None:
        refusal = self.unexpected(expected) if self.next.kind != "end" else None
        while self.skip(";"):
            pass
        if refusal and self.next.kind != "end":
            raise refusal


def _members(node: Node) -> tuple[Node, ...]:
    return node.args if isinstance(node, Operation) and node.op == "tuple" else (node,)
