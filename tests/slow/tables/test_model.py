"""Random verbs give the same table as a plain model of it."""

import random

import pytest

from tablegate.access.members import add_member
from tablegate.tables.spaces.sharing import share
from tests.support.site import ADMIN, OMAR, Refused
from tests.support.tables import Direct, Sheet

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


class Writing(Sheet):
    """Each write is first refused at the tier read, then foreseen, and then sent twice under one key by a writer."""

    def __init__(self, sheet, chance):
        super().__init__(sheet.runner, sheet.id)
        self._chance, deployment = chance, sheet.runner.deployment
        add_member(deployment.state, "rita@example.com")
        share(self.runner.call(), self.table().space_id, OMAR, "rows")
        self._reader, self._rows, self._write = (
            Sheet(Direct(deployment, email), self.id) for email in ("rita@example.com", OMAR, ADMIN)
        )

    def run(self, verb, /, **args):
        if verb in ("select", "get_rich") or (verb == "edit" and "acknowledge" not in args):
            return super().run(verb, **args)
        changes_columns = verb == "edit" and args["changes"][0]["op"] not in ("view", "drop_view")
        assert (self._rows if changes_columns else self._reader).refusal(verb, **args)["code"] == "PERMISSION_DENIED"
        writer = self._chance.choice([super(), self._write, *[self._rows] * (not changes_columns)])
        foreseen = writer.run(verb, **args, dry_run=True) if verb in ("insert", "update") else {}
        args |= {"idempotency_key": str(self._chance.random())}
        answer = writer.run(verb, **args)
        assert writer.run(verb, **args) == answer
        assert all(answer[name] == foreseen[name] for name in foreseen.keys() - {"applied", "changes"})
        return answer


class Model:
    def __init__(self, jane, seed):
        self.random = random.Random(seed)
        self.jane = jane
        self.types = {f"c{n}": kind for n, kind in enumerate(VALUES)}
        self.rows, self.bodies, self.next_id, self.names = {}, {}, 1, iter(range(10, 10_000))
        self.companies = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{"Name": "Acme"}, {"Name": "Bolt"}])
        columns = [self.shape(kind) | {"name": name} for name, kind in self.types.items()]
        columns += [{"name": "tags", "type": "multi_select", "options": ["p", "q"]}]
        columns += [{"name": "company", "type": "relation", "table_session": self.companies.id}]
        self.sheet, self.tags = Writing(Sheet.create(jane, columns), self.random), ["p", "q"]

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
        on_match = self.random.choice(["update", "skip", "fill"])
        answer = self.sheet.insert(record, upsert_on=[name], on_match=on_match)
        assert bool(answer["row_errors"]) == (len(matches) > 1)
        if len(matches) > 1:
            return None
        if not matches:
            self.add(record)
        elif on_match != "skip":
            row = matches[0]
            self.put(row, {each: record[each] for each in record if on_match == "update" or row.get(each) is None})
        return answer

    def copy(self):
        name, (sql, ids) = self.column(), self.condition()
        answer = self.sheet.run("insert", sql=f"SELECT {name} FROM {self.sheet.id} {sql} ORDER BY id LIMIT 2")
        assert answer["inserted_ids"] == [self.add({name: self.shown(self.rows[each], name)}) for each in ids[:2]]
        return answer

    def calculate(self):
        name, (sql, ids) = self.column(), self.condition()
        text, result = {
            "text": (f"upper({name})", lambda value: value and value.upper()),
            "number": (f"ifNull({name}, 1) * 2", lambda value: 2 if value is None else plain(value * 2)),
            "select": (f"if({name} IS NULL, 'b', NULL)", lambda value: None if value else "B"),
            "checkbox": (f"NOT {name}", lambda value: not value),
        }[self.types[name]]
        tag, way = self.random.choice(self.tags), self.random.choice(["$add", "$remove"])
        for row in map(self.rows.get, ids):
            tags = [each for each in row.get("tags") or () if way == "$add" or each != tag]
            row["tags"] = tags + [tag] * (way == "$add" and tag not in tags) or None
            self.put(row, {name: result(row.get(name))})
        return self.sheet.update(sql, {name: {"$expr": text}, "tags": {way: [tag]}})

    def link(self):
        (sql, ids), (number, label) = self.condition(), self.random.choice([(1, "Acme"), (2, "Bolt")])
        answer = self.sheet.update(sql, {"company": label.upper()})
        for row in map(self.rows.get, ids):
            row["company"] = {"table_session": self.companies.id, "record_id": number, "label": label}
        linked = [each for each, row in self.rows.items() if row.get("company", {}).get("label") == label]
        assert self.sheet.values("id", f"company.name = '{label}' AND company = '{label.lower()}' LIMIT 500") == linked
        return answer

    def expect(self):
        for each in self.random.sample(list(self.rows), min(len(self.rows), 1)):
            name, values = self.column(), self.record()
            guess = self.random.choice([self.rows[each].get(name), *VALUES[self.types[name]]])
            holds = self.shown({name: guess}, name) == self.shown(self.rows[each], name)
            try:
                answer = self.sheet.run("update", records=[{"id": each, "values": values, "expect": {name: guess}}])
            except Refused as refused:
                assert (refused.code, holds) == ("ROW_CHANGED", False)
                return None
            assert holds
            self.put(self.rows[each], values)
            return answer
        return None

    def rename_tag(self):
        old, new = self.random.choice(self.tags), f"t{next(self.names)}"
        self.sheet.edit({"op": "view", "view": {"name": "Tagged", "condition": f"has(tags, '{old}') LIMIT 500"}})
        answer = self.sheet.edit({"op": "options", "column": "tags", "rename": {old: new}})
        self.tags = [new if each == old else each for each in self.tags]
        for row in self.rows.values():
            row["tags"] = [new if each == old else each for each in row.get("tags") or ()] or None
        tagged = [each for each, row in self.rows.items() if new in (row["tags"] or ())]
        assert [row["id"] for row in self.sheet.run("select", view="Tagged")["rows"]] == tagged
        return answer

    def rearrange(self):
        name = self.column()
        changes = [
            {"op": "move", "column": name, "position": 1},
            {"op": "describe", "column": name, "description": "x"},
        ]
        return self.sheet.edit(*changes, {"op": "rename_table", "to": name})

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

    def run(self):
        actions = [self.insert, self.upsert, self.update, self.update_records, self.update_rich, self.select, self.edit]
        actions += [self.upsert, self.copy, self.calculate, self.link, self.expect, self.rename_tag, self.rearrange]
        for action in [self.insert, *self.random.sample(actions * 2, len(actions) * 2)]:
            self.step(action)

    def step(self, action):
        before = dict(self.types), {each: dict(row) for each, row in self.rows.items()}, self.tags
        write = action()
        if write and self.random.random() < 0.3:
            assert self.jane.undo(write)["skipped"] == []
            self.types, self.rows, self.tags = before
        expected = [
            {"id": each, "tags": row.get("tags"), "company": row.get("company")}
            | {name: self.shown(row, name) for name in self.types}
            for each, row in self.rows.items()
        ]
        assert self.sheet.rows("LIMIT 500") == expected


@pytest.mark.parametrize("seed", range(3))
def test_random_verbs_agree_with_the_model(jane, seed):
    Model(jane, seed).run()
