"""What is remembered of each write: its entry in the feed, its first answer, and each table's head."""

import base64
import hashlib
import json
import re
import secrets
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from pydantic_core import from_json, to_json

from tablegate.access.members import member_id
from tablegate.errors import Refusal, shown
from tablegate.stores.state import ABSENT, MOST_ITEM_BYTES, Conflict, Item, Key, Put, State
from tablegate.tables.model.edits import Edit
from tablegate.tables.model.keys import HEADS
from tablegate.tools.call import Call, require_answer_fits
from tablegate.tools.verbs import WriteArgs, Written

ACTIVITY, ANSWERS, WRITES, EDITS = "activity", "answers", "writes", "edits"
ANSWER_SECONDS = 24 * 3600

Answer = TypeVar("Answer", bound=Written)


@dataclass(frozen=True)
class Head:
    """A table's counters and its lease. Every write replaces it, so the same stamp means the same table."""

    next_slot: int
    revision: int = 0
    next_id: int = 1
    structure_version: int = 1
    lease_until: float | None = None
    # The write whose INSERT may or may not have landed.
    pending: str | None = None
    # The last revision that format 1 wrote, which has no index of a table's writes.
    format_1_until: int = 0
    # A write in steps that is under way, and the revisions of all such that were begun and not finished.
    steps: dict[str, Any] | None = None
    void: list[int] = field(default_factory=list)
    # For each restore, and each undo of one: its revision, and then its `restores`.
    restores: list[list[int]] = field(default_factory=list)

    @classmethod
    def load(cls, item: Item) -> Self:
        return cls(**{"format_1_until": item.data["revision"]} | item.data)

    @cached_property
    def rolled_back(self) -> list[range]:
        """The revisions that restores have taken back. A restore can be among them itself."""
        spans: list[range] = []
        decided = set()
        for revision, first, end, is_in_force in reversed(self.restores):
            if end not in decided and not any(revision in span for span in spans):
                decided.add(end)
                spans += [range(first, end)] * is_in_force
        return spans

    def is_rolled_back(self, revision: int) -> bool:
        return any(revision in span for span in self.rolled_back)

    def without_revision(self, revision: int) -> Self:
        return replace(self, restores=[each for each in self.restores if each[0] != revision])

    def is_free_for(self, job: str | None) -> bool:
        """Between its steps a write keeps the table for a while, since another write would make it start again."""
        is_kept = self.steps and self.steps["job"] != job and self.steps["until"] > time.time()
        return self.lease_until is None and not is_kept

    def put(self, table_id: str, expect: str) -> Put:
        return Put(Key(HEADS, table_id), {name: getattr(self, name) for name in self.__dataclass_fields__}, expect)

    def freed(self) -> Self:
        return replace(self, lease_until=None, pending=None)

    @property
    def is_abandoned(self) -> bool:
        return self.lease_until is not None and self.lease_until <= time.time()


@dataclass(frozen=True)
class Activity:
    id: str
    at: float
    member: str
    client: str
    verb: str
    description: str
    # What happened, such as "updated 3 rows".
    summary: str
    table_id: str | None = None
    table_name: str | None = None
    revision: int = 0
    rows: int = 0
    edit: Edit | None = None
    # The structure's, once it had landed. 0 in format 1.
    structure_version: int = 0
    # A random number, which an undo negates. Where later weights sum to zero, later writes have all been undone.
    # It is 0 for an edit, a restore and their undos, which move cells about and are nobody's work.
    weight: int = field(default_factory=lambda: secrets.randbits(48) + 1)
    undoes: str | None = None
    # The undo that left nothing, its revision, and whether an undo has taken back only a part.
    undone_by: str | None = None
    undone_at: int = 0
    is_partly_undone: bool = False
    # Of an undo: what it left alone or wants known, in words, and whether any of its write is still to undo.
    skipped: list[str] = field(default_factory=list)
    left_some: bool = False
    # Of a restore and its undos: the first revision that it takes back, its own, and 1 if it is now in force.
    restores: list[int] | None = None
    # Whether only the table's owner could have made it, and so only its owner undoes it.
    is_owners: bool = False
    # Whether it switched to the other copy of the rows.
    switched: bool = False
    # By table: how many links lead to the rows that it archived.
    links: dict[str, int] = field(default_factory=dict)
    proposal_id: str | None = None
    # Of the write that made a space.
    space_id: str | None = None
    erased_ids: list[int] = field(default_factory=list)
    answer_name: str | None = None
    pending: bool = False

    @classmethod
    def load(cls, item: Item) -> Self:
        implied: dict[str, Any] = {
            "left_some": bool(item.data["skipped"]),
            "is_owners": item.data["verb"] in ("archive", "restore"),
        }
        entry = cls(**implied | item.data)
        if entry.verb == "erase" and "erased_ids" not in item.data:
            # Format 1 had them only in the description: "Records 4, 7".
            return replace(entry, erased_ids=[int(each) for each in re.findall("[0-9]+", entry.description)])
        return entry

    def put(self) -> Put:
        return Put(Key(ACTIVITY, self.id), vars(self))

    @property
    def is_change(self) -> bool:
        return bool(self.rows or self.edit)

    def index(self) -> list[Put]:
        """Its lines in the lists of its table's writes and edits."""
        if self.table_id is None:
            return []
        line = {"revision": self.revision, "member": self.member, "client": self.client, "is_change": self.is_change}
        edits = [Put(Key(f"{EDITS}#{self.table_id}", f"{self.revision:020d}"), {"id": self.id})] if self.edit else []
        return [Put(Key(f"{WRITES}#{self.table_id}", self.id), line), *edits]


def first_id_at(moment: float) -> str:
    """Ids sort by time."""
    return f"act_{max(int(moment * 1e6), 0):014x}"


def load_activity(state: State, activity_id: str) -> Activity:
    item = state.get(Key(ACTIVITY, activity_id))
    if not item or item.data["pending"]:
        raise activity_not_found(activity_id)
    return Activity.load(item)


def activity_not_found(activity_id: str) -> Refusal:
    return Refusal("ACTIVITY_NOT_FOUND", f"No write has the id {shown(activity_id)}.", "Use a write's activity_id.")


@dataclass(frozen=True)
class Intent:
    """Who writes, how and why. `args` is given for a verb, whose idempotency key it may hold."""

    call: Call
    verb: str
    description: str = ""
    args: WriteArgs | None = None
    is_dry_run: bool = False

    @cached_property
    def answer_key(self) -> Key | None:
        if not self.args or self.args.idempotency_key is None:
            return None
        # A limited token has keys of its own, or a conflict would tell it of a write beyond its reach.
        key = "\n".join([self.args.idempotency_key, *sorted(self.call.caller.only or ())])
        digest = hashlib.sha256(key.encode()).hexdigest()
        return Key(ANSWERS, f"{member_id(self.call.caller.email)}#{digest}")

    @cached_property
    def _fingerprint(self) -> str:
        given = self.args.model_dump() if self.args else None
        return hashlib.sha256(json.dumps([self.verb, given], sort_keys=True).encode()).hexdigest()

    def activity(self, summary: str, **facts: Any) -> Activity:
        now, caller = time.time(), self.call.caller
        activity_id = first_id_at(now) + secrets.token_hex(3)
        name = self.answer_key.name if self.answer_key else None
        who = caller.email, caller.client
        return Activity(activity_id, now, *who, self.verb, self.description, summary, answer_name=name, **facts)

    def sign(self, answer: Written, activity: Activity) -> None:
        answer["activity_id"] = activity.id
        answer["activity_url"] = f"{self.call.deployment.public_url}/activity/{activity.id}"
        if self.args:
            # Before the write: a caller who is refused must be able to trust that nothing was written.
            require_answer_fits(answer, "Nothing was written. Send fewer records at once.")

    def remember(self, answer: Written, activity: Activity) -> list[Put]:
        if not self.answer_key:
            return []
        packed = pack_answer(answer)
        if len(packed) > MOST_ITEM_BYTES - 1024:
            raise Refusal("result_too_large", "The answer is too large to keep.", "Send fewer records at once.")
        data: dict[str, Any] = {"fingerprint": self._fingerprint, "activity": activity.id, "answer": packed}
        data["tells_of_cells"] = self.call.has_read
        return [Put(self.answer_key, data, ABSENT, expires_at=time.time() + ANSWER_SECONDS)]

    def remember_unwritten(self, answer: Written, about: Activity) -> None:
        """A call that wrote nothing spends its key too, or its repeat could write."""
        with suppress(Conflict):
            self.call.state.commit(*self.remember(answer, about))

    def first_answer(self, remembered: Item) -> Any:
        """None while the first call's outcome is still open."""
        if remembered.data["fingerprint"] != self._fingerprint:
            message = "This idempotency_key was used with other arguments."
            raise Refusal("IDEMPOTENCY_CONFLICT", message, "Use a new key for a new write.")
        if remembered.data.get("tells_of_cells"):
            self.call.require_read("The first answer tells what cells held, so it")
        activity = self.call.deployment.state.get(Key(ACTIVITY, remembered.data["activity"]))
        if not activity or activity.data["pending"]:
            return None
        self.call.note(rows=0)
        answer = unpack_answer(remembered)
        return (
            answer if self.call.tells_of_cells() else {name: answer[name] for name in answer if name != "changed_count"}
        )


def pack_answer(answer: Written) -> str:
    return base64.b64encode(zlib.compress(to_json(answer))).decode()


def unpack_answer(remembered: Item) -> Any:
    return from_json(zlib.decompress(base64.b64decode(remembered.data["answer"])))


def outcome_unknown() -> Refusal:
    return Refusal(
        "OUTCOME_UNKNOWN",
        "A store failed during the write. All of it landed or none, and it isn't known yet which.",
        "Repeat the call with the same idempotency_key. Without one, read the table before writing again.",
    )
