"""What a name means in one SELECT: a lambda's parameter, an alias, a column, or one of an enclosing SELECT's."""

from collections.abc import Callable, Mapping
from datetime import date

from tablegate.errors import Refusal, did_you_mean, shown
from tablegate.sql.calendar import day_literal
from tablegate.sql.context import Context
from tablegate.sql.faults import refuse
from tablegate.sql.fields import fold
from tablegate.sql.quoting import quote_text
from tablegate.sql.relations import Relations
from tablegate.sql.terms import Term, branch, literal
from tablegate.sql.tree import Item, Name, Node, is_aggregate, walk
from tablegate.sql.typed import Typed

_MOST_NAMES_SHOWN = 50
# The names that stand for a day or a time, unless a column has one.
CLOCKS = ("current_date", "current_timestamp", "localtimestamp")


class Scope:
    def __init__(
        self, context: Context, outer: "Scope | None", shared: Mapping[str, Item], bind: Callable[[Node], Term]
    ) -> None:
        """`shared` holds the values of every enclosing WITH."""
        self.context, self.outer, self.relations = context, outer, Relations()
        # What the select list has under a column's own name, which settles whose column a bare name is.
        self.selected: dict[str, Name] = {}
        self._shared, self._bind = shared, bind
        self._aliases: dict[str, list[Item]] = {}
        self._expanded: dict[str, Term] = {}
        self._expanding: list[str] = []
        self._aggregating: dict[str, bool] = {}

    def declare(self, item: Item) -> None:
        self._aliases.setdefault(self._normal(item.label), []).append(item)

    def replace(self, name: str, term: Term) -> None:
        """For an element of ARRAY JOIN, whose name may be that of the array's alias or column."""
        self.relations.made[name] = self._expanded[name] = term

    def name(self, parts: tuple[str, ...], per_row: bool) -> Term:
        is_full = self.context.profile.is_full
        for any_case in (False, True) if is_full else (False,):
            if term := self._find(parts, per_row, any_case):
                return term
        if is_full and len(parts) == 1 and (value := _constant(parts[0], self.context.now.date())):
            return literal(value)
        raise self.unknown(parts)

    def alias(self, label: str) -> Term:
        name = self._normal(label)
        if name not in self._expanded:
            if name in self._expanding:
                raise refuse(
                    f"The alias {shown(label)} is defined through itself, by way of another alias.",
                    "Give the aliases names that no column has.",
                )
            self._expanding.append(name)
            terms = [self._bind(item.node) for item in self._aliases.get(name) or [self._shared[name]]]
            self._expanding.pop()
            if any(term.sql != terms[0].sql for term in terms):
                raise refuse(f"The alias {shown(label)} is given to two expressions.", "Rename one of them.")
            self._expanded[name] = terms[0]
        return self._expanded[name]

    def hidden_column(self, written: str) -> tuple[str, Term] | None:
        """How else to write the column of this name, and its term, if an alias that is made from it hides it here."""
        name = self._normal(written)
        if name not in self._aliases or self._expanding[-1:] == [name] or name in self.relations.made:
            return None
        for node in walk(self._aliases[name][0].node):
            if isinstance(node, Name) and self._normal(node.parts[-1]) == name:
                only = self.relations.qualified(node.parts[:-1], any_case=True)
                for each in [only] if only else self.relations.opened * (len(node.parts) == 1):
                    if column := each.find(written):
                        return ".".join((*each.qualifiers[0], written)) if each.qualifiers else "", column
        return None

    def unknown(self, parts: tuple[str, ...]) -> Refusal:
        parts = parts[:1] if self.context.profile.is_table else parts
        only = self.relations.qualified(parts[:-1], self.context.profile.is_full) if len(parts) > 1 else None
        if len(parts) > 1 and not only:
            known = [each.qualifiers[0][-1] for each in self.relations.opened if each.qualifiers]
            return refuse(
                f"Unknown table {shown('.'.join(parts[:-1]))} before a dot.{did_you_mean(parts[-2], known)}",
                'Use a name or alias from FROM, or none. A name with a dot in it takes "double quotes".',
            )
        name, opened = parts[-1], [only] if only else self.relations.opened
        allowed = list(dict.fromkeys(column for each in opened for column in each.names))
        aliases = [items[0].label for alias, items in self._aliases.items() if alias != self._normal(name) and not only]
        others = [column for each in opened for column in each.other_names]
        message = f"Unknown column {shown('.'.join(parts))}.{did_you_mean(name, [*aliases, *others, *allowed])}"
        if self.context.profile.is_table:
            remedy = 'Use a name or key that nirvai_describe lists. In SQL, a name with spaces takes "double quotes", '
            column = name[:200].encode(errors="replace").decode()
            return Refusal("UNKNOWN_COLUMN", message, f"{remedy}and text takes 'single quotes'.", column=column)
        listed = ", ".join(each[:80] for each in allowed[:_MOST_NAMES_SHOWN]) + ", …" * (
            len(allowed) > _MOST_NAMES_SHOWN
        )
        case = "" if self.context.profile.is_full else ", in this letter case"
        return refuse(
            message, (f"Use these{case}: {listed}." if listed else "Add FROM.") + " Text goes in 'single quotes'."
        )

    def _normal(self, name: str) -> str:
        return fold(name) if self.context.profile.is_table else name

    def _find(self, parts: tuple[str, ...], per_row: bool, any_case: bool) -> Term | None:
        term, rest = self._own(parts, per_row, any_case)
        if not term:
            if self.outer and (term := self.outer._find(parts, True, any_case)):
                return Term(term.value, "outer", size=term.size, depth=term.depth, folds=term.folds)
            return None
        if rest and self.context.profile.is_table:
            return self.context.links.member(term, parts)
        if rest and not self.context.profile.is_full:
            raise refuse("A subcolumn is not allowed.", "Write the column's name alone.")
        if rest and term.value.origins:
            raise refuse(
                f"{shown(term.label)} is an id here, so nothing follows it.", "JOIN the table that it links to."
            )
        return member_of(term, rest)

    def _own(self, parts: tuple[str, ...], per_row: bool, any_case: bool) -> tuple[Term | None, tuple[str, ...]]:
        """What the first parts mean here, and the parts that are left."""
        for length in (2, 1):
            relation = self.relations.qualified(parts[:length], any_case) if len(parts) > length else None
            if relation and (term := relation.find(parts[length], any_case)):
                return term, parts[length + 1 :]
        if len(parts) > 1 and (term := self.relations.find(".".join(parts), any_case)):
            return term, ()
        # `orders.total` must not be taken for a member of an alias called `orders`.
        if len(parts) > 1 and self.relations.qualified(parts[:1]):
            return None, ()
        return self._bare(parts[0], per_row, any_case), parts[1:]

    def _bare(self, written: str, per_row: bool, any_case: bool) -> Term | None:
        name = self._normal(written)
        if any_case:
            name = next((each for each in (*self._aliases, *self._shared) if fold(each) == fold(name)), name)

        elif not per_row and name not in self._aliases and self.context.profile.is_full:
            # A table's column answers in any letter case, so an alias that sums it up hides it in any.
            name = next((each for each in self._aliases if fold(each) == fold(name) and self._aggregates(each)), name)

        def column() -> Term | None:
            chosen = self.selected.get(name)
            return self.relations.find(written, any_case, lambda: self._bind(chosen) if chosen else None)

        # As in the engine, an alias hides a column of the same name everywhere but in its own definition.
        if self._expanding[-1:] == [name]:
            return column()
        if name in self._aliases:
            # With `sum(value) AS value`, where no aggregate can stand the name still means the column.
            return (column() if per_row and self._aggregates(name) else None) or self.alias(name)
        return column() or (self.alias(name) if name in self._shared else None)

    def _aggregates(self, alias: str) -> bool:
        if alias not in self._aggregating:
            self.context.enter()
            self._aggregating[alias] = False
            nodes = list(walk(self._aliases[alias][0].node))
            names = (self._normal(node.parts[0]) for node in nodes if isinstance(node, Name) and len(node.parts) == 1)
            self._aggregating[alias] = any(map(is_aggregate, nodes)) or any(
                self._aggregates(name) for name in names if name in self._aliases
            )
            self.context.leave()
        return self._aggregating[alias]


def member_of(term: Term, path: tuple[str, ...]) -> Term:
    if not path:
        return term
    return branch(Typed(f"getSubcolumn({term.sql}, {quote_text('.'.join(path))})", "other"), "getSubcolumn", [term])


def _constant(name: str, today: date) -> Typed | None:
    if name.lower() in ("inf", "infinity", "nan"):
        return Typed(name.lower()[:3], "number")
    if name.lower() not in CLOCKS:
        return None
    return day_literal(today) if name.lower() == "current_date" else Typed("now()", "timestamp")
