"""Random histories of every kind of write, by several people, and the four laws checked at each step."""

import random
from dataclasses import dataclass, replace
from itertools import count

from tablegate.tables.activity.entries import open_activity
from tablegate.tables.exchange.importing import import_rows
from tablegate.tables.exchange.mapping import Choices
from tablegate.tables.exchange.uploads import Upload
from tablegate.tables.model.gate import open_table
from tablegate.tables.model.schema import Schema
from tablegate.tables.rows.archiving import set_archived
from tablegate.tables.rows.bodies import write_body
from tablegate.tables.rows.updating import update_records
from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage import sources
from tablegate.tables.storage.journal import Intent
from tablegate.tables.storage.layout import BODY_SHEET, BODY_SLOT
from tablegate.tables.storage.unfiltered import present
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.support.tables import Direct, Sheet

OPTIONS = ["7", "a", "b", "c"]
VALUES = {
    "text": ["x", "7", "0.5", "a", "true"],
    "number": [0, 7, 0.5, 1],
    "currency": ["7", "0.5"],
    "checkbox": [True, False],
    "select": OPTIONS,
    "multi_select": OPTIONS,
}
FORMULAS = {"text": "@ || '!'", "number": "@ + 1", "currency": "@ * 2", "checkbox": "NOT @"}
# What a write may rightly be refused with, after whatever came before it.
EXPECTED = {"validation_error", "UNKNOWN_COLUMN", "INVALID_OPTION", "RECORD_NOT_FOUND", "ALREADY_UNDONE"}
ARCHIVED, BODY = "archived", "body"


@dataclass(frozen=True)
class Picture:
    columns: list
    views: list
    # By record and then by ARCHIVED, BODY or a column's id.
    cells: dict
    heading: dict

    def as_seen_beside(self, earlier):
        """A record that was added since can't be removed, only archived."""
        known = {record for record, _ in earlier.cells}
        assert all(value for (record, what), value in self.cells.items() if what == ARCHIVED and record not in known)
        return replace(self, cells={key: value for key, value in self.cells.items() if key[0] in known})


@dataclass
class Step:
    answer: dict
    author: Direct
    before: Picture
    # For each cell and view, the number of the step whose work it holds, before and after.
    hands_before: dict
    hands_after: dict


class History:
    def __init__(self, deployment, seed):
        self.random, self.log, self.steps, self.hands = random.Random(seed), [], [], {}
        self.people = self.owner, *_ = [Direct(deployment, email) for email in (JANE, ADMIN, OMAR)]
        self.names, self.numbers = count(3), count(1)
        columns = [self.shape(kind) | {"name": f"c{n}"} for n, kind in enumerate(self.random.sample(list(VALUES), 3))]
        views = [{"name": "v0", "condition": "WHERE id > 0 ORDER BY c0"}, {"name": "v1", "columns": ["c1", "c2"]}]
        self.id = Sheet.create(self.owner, columns, views=views[columns[0]["type"] == "multi_select" :]).id
        share(self.owner.call(), open_table(self.owner.call(), self.id).space_id, OMAR, "rows")
        self.now = self.picture()
        self.write(self.insert)

    def picture(self):
        call = self.owner.call()
        table, cells = open_table(call, self.id), {}
        # An option is taken by what its cells hold, so that renaming it changes no cell.
        plain = [replace(column, stored_as={}) for column in table.structure.columns]
        selected = "".join(f", {cell.field().sql}" for cell in Schema(plain, table.workspace).cells)
        rows = " UNION ALL ".join(f"SELECT * FROM {sources.rows(table, archived=each)}" for each in (False, True))
        bodies = dict(call.read(f"SELECT id, texts[{BODY_SLOT}] FROM {present(table, BODY_SHEET)}"))
        for record, archived, *values in call.read(f"SELECT id, archived{selected} FROM ({rows})"):
            cells |= {(record, ARCHIVED): archived, (record, BODY): bodies.get(record, "")}
            cells |= {(record, each.id): value for each, value in zip(table.structure.columns, values, strict=True)}
        return Picture(table.structure.columns, table.structure.views, cells, table.structure.heading)

    def shape(self, kind):
        return {"type": kind} | ({"options": OPTIONS[:3]} if "select" in kind else {})

    def values(self):
        record = {}
        for column in self.random.sample(self.now.columns, self.random.randint(1, len(self.now.columns))):
            value = self.random.choice([*(column.options or VALUES[column.type]), None])
            is_list = column.type == "multi_select" and value
            record[column.name] = [value, self.random.choice(column.options)] if is_list else value
        return record

    def record(self):
        return self.random.choice(sorted({record for record, _ in self.now.cells}))

    def insert(self, who):
        return Sheet(who, self.id).insert(*(self.values() for _ in range(self.random.randint(1, 3))))

    def upsert(self, who):
        record = self.values()
        on_match = self.random.choice(["update", "fill", "skip"])
        return Sheet(who, self.id).insert(record, self.values(), upsert_on=[next(iter(record))], on_match=on_match)

    def copy(self, who):
        column = self.random.choice(self.now.columns).key
        return Sheet(who, self.id).run(
            "insert", sql=f"SELECT {column} FROM {self.id} WHERE id <= {self.record()} LIMIT 2"
        )

    def calculate(self, who):
        column = self.random.choice(self.now.columns)
        formula = {"$expr": FORMULAS.get(column.type, "if(id = 1, NULL, @)").replace("@", column.key)}
        if column.type == "multi_select":
            formula = {self.random.choice(["$add", "$remove"]): [self.random.choice(column.options)]}
        return Sheet(who, self.id).update(f"id <= {self.record()}", {column.name: formula})

    def update(self, who):
        return Sheet(who, self.id).update(self.random.choice(["true", f"id >= {self.record()}"]), self.values())

    def save_on_a_page(self, who):
        return who._refusing(
            lambda: update_records(Intent(who.call(), "edit"), self.id, [(self.record(), self.values())])
        )

    def import_file(self, who):
        column = self.random.choice(self.now.columns)
        content = f'"{column.name}"\n{self.random.choice(column.options or VALUES[column.type])}\n'.encode()
        # Empty lines make it a file that hasn't been imported before.
        upload = Upload("a.csv", content + b"\n" * self.random.randrange(10_000))
        return who._refusing(lambda: import_rows(who.call(), self.id, upload, Choices()))

    def body(self, who):
        intent, text = (
            Intent(who.call(self.random.choice(["page", "tool"])), "db.update_rich"),
            self.random.choice(["", "A", "B"]),
        )
        return who._refusing(lambda: write_body(intent, self.id, self.record(), text))

    def archive(self, _):
        record, call = self.record(), self.owner.call()
        return set_archived(Intent(call, "archive"), self.id, [record], not self.now.cells[record, ARCHIVED])

    def edit(self, who):
        changes = [self.change() for _ in range(self.random.choice([1, 1, 2]))]
        return Sheet(who if who is not self.people[2] else self.owner, self.id).edit(*changes)

    def change(self):
        choose = self.random.choice
        column, kind = choose(self.now.columns), choose(list(VALUES))
        name, quoted = choose([f"c{next(self.names)}", "c0", "c1"]), f'"{column.name}"'
        view = choose(
            [
                {"condition": f"WHERE {quoted} IS NULL"},
                {"columns": [f"sum({quoted}) AS total"]},
                {"columns": [column.name]},
                *({"condition": f"has({quoted}, '{each}')"} for each in column.options if "multi" in column.type),
                *({"condition": f"{quoted} = '{each}'"} for each in column.options if column.type == "select"),
            ]
        )
        with_options = choose([each for each in self.now.columns if each.options] or [column]).name
        return choose(
            [
                {"op": "add", "column": self.shape(kind) | {"name": name}},
                {"op": "drop", "column": column.name},
                {"op": "rename", "column": column.name, "to": name},
                *[{"op": "retype", "column": column.name, "to": self.shape(kind)}] * 3,
                {"op": "options", "column": with_options, choose(["add", "remove"]): [choose(["a", "c", "d"])]},
                {
                    "op": "options",
                    "column": with_options,
                    "rename": choose([{"a": "b", "b": "a"}, {"a": "d"}, {"b": "e"}]),
                },
                {"op": "view", "view": {"name": choose(["v0", "v2"]), **view}},
                choose(
                    [
                        {"op": "drop_view", "view": choose(["v0", "v1"])},
                        {"op": "move", "column": column.name, "position": choose([1, 2, 9])},
                        {
                            "op": "describe",
                            "column": choose([column.name, None]),
                            "description": choose(["", "x", "y"]),
                        },
                        {"op": "rename_table", "to": name},
                    ]
                ),
            ]
        )

    def run(self, length):
        writes = [self.insert, self.upsert, self.update, self.update, self.save_on_a_page, self.import_file]
        writes += [self.copy, self.calculate, self.body, self.archive, *[self.edit] * 7]
        for _ in range(length):
            chance = self.random.random()
            if chance < 0.25:
                self.undo_any()
            elif chance < 0.32:
                self.restore()
            else:
                self.write(self.random.choice(writes))
        self.random.choice([self.retrace, self.retrace, self.restore])()

    def attempt(self, what, action):
        self.log.append(what)
        try:
            answer = action()
        except Refused as refused:
            assert refused.code in EXPECTED, refused.error
            answer = {"refused": refused.error["message"]}
        before, self.now = self.now, self.picture()
        self.log[-1] = f"{len(self.steps)}: {what} {answer}\n    {self.now}"
        assert "refused" not in answer or self.now == before
        return answer, before

    def keep(self, answer, author, before, hands):
        self.steps.append(Step(answer, author, before, self.hands, hands))
        self.hands = hands

    def write(self, action):
        who, number = self.random.choice(self.people), next(self.numbers)
        answer, before = self.attempt(action.__name__, lambda: action(who))
        if "refused" in answer:
            return
        is_change = open_activity(self.owner.call(), answer["activity_id"]).write.is_change
        # Law 4.
        assert is_change == (self.now != before)
        if action == self.edit:
            saved = (each["view"] for each in answer["plan"] if "view" in each)
            touched = [view.name for view in self.now.views if view not in before.views]
            touched = set(touched).intersection(saved)
        else:
            touched = self.changed(before)
        if is_change:
            self.keep(answer, who, before, self.hands | dict.fromkeys(touched, number))

    def changed(self, before):
        """The cells, of columns that are in the same slots."""
        slots = {each.id: each.slot for each in before.columns}
        kept = {ARCHIVED, BODY, *(each.id for each in self.now.columns if slots.get(each.id) == each.slot)}
        now = {key: value for key, value in self.now.cells.items() if key[1] in kept}
        new = {key for key, value in now.items() if key not in before.cells and (value or str(value) in ("0", "0.0"))}
        return new | {key for key, value in now.items() if before.cells.get(key, value) != value}

    def undo_any(self):
        number = self.random.randrange(len(self.steps))
        step, hands = self.steps[number], dict(self.hands)
        entry = open_activity(step.author.call("tool"), step.answer["activity_id"])
        if entry.is_theirs and self.random.random() < 0.4:
            ids = [step.answer["activity_id"]]
            answer, before = self.attempt(
                f"db.undo {number}", lambda: step.author.run("db.undo", activity_ids=ids)["writes"][0]
            )
            assert not any(self.now.cells[key] for key in self.changed(before) if key[1] == ARCHIVED)
            assert {each.id for each in before.columns} <= {each.id for each in self.now.columns}
        else:
            answer, before = self.attempt(f"undo {number}", lambda: self.owner.undo(step.answer))
        if "activity_id" not in answer:
            assert self.now == before
            return
        # Law 3: whatever changed held this write's work, and nobody's later.
        latest = max([0, *step.hands_after.values(), *step.hands_before.values()])
        changed = self.changed(before)
        assert [key for key in changed if hands.get(key, 0) > latest] == []
        archived = {record for record, what in changed if what == ARCHIVED and self.now.cells[record, what]}
        columns = {ARCHIVED, BODY, *(each.id for each in before.columns)}
        assert not [key for key, hand in hands.items() if key[0] in archived and key[1] in columns and hand > latest]
        later_views = {view.name for view in before.views if hands.get(view.name, 0) > latest}
        assert later_views <= {view.name for view in self.now.views}
        assert open_activity(self.owner.call(), step.answer["activity_id"]).may_undo == bool(answer["skipped_count"])
        assert bool(answer["skipped"]) >= bool(answer["skipped_count"])
        for key in step.hands_after.keys() | step.hands_before.keys():
            if hands.get(key) == step.hands_after.get(key) and (
                key in changed or not answer["skipped_count"] or isinstance(key, str) or key[1] not in (ARCHIVED, BODY)
            ):
                hands[key] = step.hands_before.get(key, 0)
        self.keep(answer, self.owner, before, hands)

    def restore(self):
        """Law 2."""
        number = self.random.randrange(len(self.steps))
        step = self.steps[number]
        answer, before = self.attempt(f"restore {number}", lambda: self.owner.restore(step.answer))
        assert self.now.as_seen_beside(step.before) == step.before
        if "refused" not in answer:
            self.keep(answer, self.owner, before, step.hands_before)

    def retrace(self):
        """Law 1."""
        for step in self.steps[: -self.random.randint(1, len(self.steps)) - 1 : -1]:
            answer, _ = self.attempt("retrace", lambda step=step: self.owner.undo(step.answer))
            assert not answer.get("skipped_count")
            assert self.now.as_seen_beside(step.before) == step.before


def check(deployment, seed, length):
    history = History(deployment, seed)
    try:
        history.run(length)
    except Exception as error:
        error.add_note("\n".join([f"Seed {seed}:", *history.log, getattr(error, "text", "")]))
        raise
