"""Stores that fail, and callers that are killed, at a chosen step of a write."""

from dataclasses import replace
from itertools import count

from tablegate.stores.engine_errors import EngineError
from tablegate.stores.state import StateUnavailable
from tablegate.tables.activity.feed import recent_activity, watch_table
from tablegate.tables.storage import settling, steps, turns
from tablegate.tables.undo import rewinding
from tests.support.site import Refused
from tests.support.tables import Direct, Sheet

FAULTS = ["fail before", "fail after", "fail late", "kill after", "kill late"]
WRITES = {
    "insert": ("insert", {"records": [{"Name": "3"}, {"Name": "4"}]}, ["1", "2", "3", "4"]),
    "update": ("update", {"condition": "WHERE true", "values": {"Name": "x"}}, ["x", "x"]),
    "update of one": ("update", {"records": [{"id": 2, "values": {"Name": "x"}}]}, ["1", "x"]),
    "retype": ("edit", {"changes": [{"op": "retype", "column": "Name", "to": {"type": "number"}}]}, [1, 2]),
}


class Killed(BaseException):
    pass


class Faulty:
    """A deployment whose `step`th change to a store goes wrong. After a kill, nothing more reaches either store."""

    def __init__(self, deployment, step, fault):
        self.fired = False
        self.delayed = []
        self._steps, self._step, self._fault = count(), step, fault
        state = Through(deployment.state, commit=self._wrap(deployment.state.commit, StateUnavailable()))
        engine = Through(deployment.engine, write=self._wrap(deployment.engine.write, EngineError(None, "gone")))
        self.deployment = replace(deployment, state=state, open_engine=lambda: engine)

    def _wrap(self, action, error):
        def wrapped(*arguments):
            if self.fired and self._fault.startswith("kill"):
                raise Killed
            if next(self._steps) != self._step:
                return action(*arguments)
            self.fired = True
            if self._fault.endswith("after"):
                action(*arguments)
            elif self._fault.endswith("late") and isinstance(error, EngineError):
                self.delayed.append(lambda: action(*arguments))
            raise Killed if self._fault.startswith("kill") else error

        return wrapped


class Through:
    def __init__(self, store, **replaced):
        self._store = store
        vars(self).update(replaced)

    def __getattr__(self, name):
        return getattr(self._store, name)


def without_leases(monkeypatch):
    """Every lease has run out by the time that anyone looks at it."""
    monkeypatch.setattr(turns, "LEASE_SECONDS", 0)
    monkeypatch.setattr(settling, "_SETTLING_SECONDS", 0)


def write_with_a_fault_at_each_step(jane, write, fault):
    verb, args, after = WRITES[write]
    for step in count():
        sheet = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{"Name": "1"}, {"Name": "2"}])
        keyed = args | {"idempotency_key": sheet.id}
        if verb == "edit":
            keyed |= {"dry_run": False, "acknowledge": sheet.run(verb, **args)["plan_id"]}
        faulty, acknowledged, refused = Faulty(jane.deployment, step, fault), None, None
        try:
            acknowledged = Sheet(Direct(faulty.deployment), sheet.id).run(verb, **keyed)
        except Refused as refusal:
            refused = refusal.code
        except Killed:
            refused = "OUTCOME_UNKNOWN"
        allowed = [after] if acknowledged else [["1", "2"], after] if refused == "OUTCOME_UNKNOWN" else [["1", "2"]]
        assert sheet.values("Name") in allowed

        retried = sheet.run(verb, **keyed)
        for late_insert in faulty.delayed:
            late_insert()
        assert sheet.values("Name") == after
        assert acknowledged in (None, retried)
        watch_table(jane.call(), sheet.id)
        assert len([each for each, *_ in recent_activity(jane.call())[0] if each.table_id == sheet.id]) == 3
        if not faulty.fired:
            break
    assert step >= 3


def take_back_with_a_fault_at_each_step(jane, monkeypatch, way, fault):
    monkeypatch.setattr(rewinding, "STEP_ROWS", 1 if "steps" in way else 100)
    monkeypatch.setattr(steps, "KEPT_SECONDS", 0)
    sheet = Sheet.create(jane, [{"name": "Name", "type": "text"}], [{"Name": "1"}, {"Name": "2"}])
    for step in count():
        before, write = sheet.rows(), sheet.update("true", {"Name": "x"})
        if "restore" in way:
            sheet.edit({"op": "rename", "column": "Name", "to": "Title"})
        mistaken, faulty, refused = sheet.rows(), Faulty(jane.deployment, step, fault), None
        try:
            getattr(Direct(faulty.deployment), way.split()[0])(write)
        except (Refused, Killed) as failure:
            refused = getattr(failure, "code", "OUTCOME_UNKNOWN")
        allowed = [before] if not refused else [before, mistaken] if refused == "OUTCOME_UNKNOWN" else [mistaken]
        assert sheet.rows() in allowed
        try:
            getattr(jane, way.split()[0])(write)
        except Refused as again:
            assert again.code in ("ALREADY_UNDONE", "PLAN_STALE")
        for late_insert in faulty.delayed:
            late_insert()
        assert sheet.rows() == before
        if not faulty.fired:
            break
    assert step >= (8 if "steps" in way else 4)
