"""Random verbs give the same table as a plain model of it."""

import random

import pytest

from tests.support.tables import Sheet

OPTIONS = ["a", "B", "c d"]
VALUES = {
    "text": ["x", "X", "7", "0.5", "a", "c d"],
    "number": [0, 7, -1, 0.5],
    "select": OPTIONS,
    "checkbox": [True, False],
}
BAD = {"text": 1, "number": "x", "select": "z", "checkbox": "x"}


def converted(value, kind):
    if value is None:
        return None
    if kind == "number" and isinstance(value, bool):
        return int(value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if kind == "number":
        return float(text) if text.lstrip("-").replace(".", "").isdigit() else None
    if kind == "select":
        return next((option for option in OPTIONS if option.lower() == text.lower()), None)
    return text if kind == "text" else {"true": True, "1": True, "false": False, "0": False}.get(text)


def plain(value):
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Model:
    def __init__(self, jane, seed):
        self.random = random.Random(seed)
        self.jane = jane
        self.types = {f"c{n}": kind for n, kind in enumerate(VALUES)}
        self.rows, self.bodies, self.next_id, self.names = {}, {}, 1, iter(range(10, 10_000))
        self.sheet = Sheet.create(jane, [self.shape(kind) | {"name": name} for name, kind in self.types.items()])

    @staticmethod
    def shape(kind):
        return {"type": kind} | ({"options": OPTIONS} if kind == "select" else {})

    def column(self):
        return self.random.choice(list(self.types))

    def record(self):
        names = self.random.sample(list(self.types), self.random.randint(1, len(self.types)))
        return {name: self.random.choice([*VALUES[self.types[name]], None]) for name in names}

    def condition(self):
        name = self.column()
        value = self.random.choice([*VALUES[self.types[name]], None])
        value = self.shown({name: value}, name)
        sql = f"WHERE {name} IS NULL" if value is None else f"WHERE {name} = {value!r}"
        return sql, [each for each, row in self.rows.items() if self.shown(row, name) == value]

    def shown(self, row, name):
        return bool(row.get(name)) if self.types[name] == "checkbox" else row.get(name)

    def add(self, record):
        self.rows[self.next_id] = dict(record)
        self.next_id += 1
        return self.next_id - 1

    @staticmethod
    def put(row, values):
        """An untouched checkbox reads as an unticked one, so neither is written over the other."""
        unticked = [name for name, value in values.items() if {repr(value), repr(row.get(name))} <= {"None", "False"}]
        row.update({name: value for name, value in values.items() if name not in unticked})

    def insert(self):
        good, name = [self.record() for _ in range(self.random.randint(1, 4))], self.column()
        answer = self.sheet.insert({name: BAD[self.types[name]]}, *good)
        assert answer["inserted_ids"] == [self.add(record) for record in good]
        return answer

    def upsert(self):
        name = self.column()
        record = self.record() | {name: self.random.choice(VALUES[self.types[name]])}
        matches = [row for row in self.rows.values() if str(self.shown(row, name)).lower() == str(record[name]).lower()]
        answer = self.sheet.insert(record, upsert_on=[name])
        assert bool(answer["row_errors"]) == (len(matches) > 1)
        if len(matches) > 1:
            return None
        self.put(matches[0], record) if matches else self.add(record)
        return answer

    def update(self):
        (sql, ids), values = self.condition(), self.record()
        for each in ids:
            self.put(self.rows[each], values)
        answer = self.sheet.update(sql, values, expect_count=len(ids))
        return answer if ids else None

    def update_records(self):
        records = [{"id": each, "values": self.record()} for each in self.rows if self.random.random() < 0.4]
        for record in records:
            self.put(self.rows[record["id"]], record["values"])
        return self.sheet.run("update", records=records) if records else None

    def update_rich(self):
        for each in self.random.sample(list(self.rows), min(len(self.rows), 1)):
            assert self.sheet.run("get_rich", record_id=each)["body"] == self.bodies.get(each, "")
            self.bodies[each] = str(self.random.random())
            self.sheet.run("update_rich", record_id=each, body=self.bodies[each])

    def select(self):
        sql, ids = self.condition()
        assert self.sheet.values("id", f"{sql} ORDER BY id DESC LIMIT 500") == sorted(ids, reverse=True)

    def edit(self):
        name, fresh, kind = self.column(), f"c{next(self.names)}", self.random.choice(list(VALUES))
        op = self.random.choice(["add", "rename", "retype", "retype"] + ["drop"] * (len(self.types) > 2))
        old = {each: row.get(name) for each, row in self.rows.items()}
        if op == "add":
            self.types[fresh] = kind
            return self.sheet.edit({"op": op, "column": self.shape(kind) | {"name": fresh}})
        target, kind = (fresh, self.types[name]) if op == "rename" else (name, kind)
        del self.types[name]
        for each, row in self.rows.items():
            row.pop(name, None)
            if op != "drop":
                row[target] = plain(converted(old[each], kind))
        if op != "drop":
            self.types[target] = kind
        to = {"rename": {"to": fresh}, "retype": {"to": self.shape(kind)}, "drop": {}}[op]
        answer = self.sheet.edit({"op": op, "column": name} | to)
        lost = sum(old[each] is not None and row.get(target) is None for each, row in self.rows.items())
        assert answer["plan"][0]["cells_lost"] == lost
        return answer

    def step(self):
        before = dict(self.types), {each: dict(row) for each, row in self.rows.items()}
        actions = [self.insert, self.upsert, self.update, self.update_records, self.update_rich, self.select, self.edit]
        write = self.random.choice(actions)()
        if write and self.random.random() < 0.25:
            assert self.jane.undo(write)["skipped"] == []
            self.types, self.rows = before
        expected = [
            {"id": each} | {name: self.shown(row, name) for name in self.types} for each, row in self.rows.items()
        ]
        assert self.sheet.rows("LIMIT 500") == expected


@pytest.mark.parametrize("seed", range(3))
def test_random_verbs_agree_with_the_model(jane, seed):
    model = Model(jane, seed)
    for _ in range(50):
        model.step()
    assert model.rows
