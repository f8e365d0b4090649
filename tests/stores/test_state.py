"""One contract, held by SQLite and by DynamoDB."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.stores.state import ABSENT, Conflict, Delete, Key, Put

A, B = Key("things", "a"), Key("things", "b")
LATER = time.time() + 3600


def test_what_is_put_reads_back_exactly(state):
    data = {"text": 'ไทย\x00"', "big": 2**63, "float": 0.1, "nested": [{"empty": ""}, None]}
    state.commit(Put(A, data))
    assert [item and item.data for item in state.get_many([B, A, A])] == [None, data, data]


def test_a_key_that_cannot_be_stored_is_simply_absent(state):
    assert state.get_many([Key("things", ""), Key("things", "x" * 5000)]) == [None, None]


def test_a_conditional_put_needs_the_stamp_that_it_read(state):
    state.commit(Put(A, {"n": 1}, expect=ABSENT))
    first = state.get(A)
    state.commit(Put(A, {"n": 2}, expect=first.stamp))
    for stale in (first.stamp, ABSENT):
        with pytest.raises(Conflict):
            state.commit(Put(A, {"n": 3}, expect=stale))
    assert state.get(A).data == {"n": 2}


@pytest.mark.parametrize("failing", [Put(B, {}, expect="stale"), Delete(B, "stale"), Put(B, {}, expect=ABSENT)])
def test_a_batch_is_all_or_nothing(state, failing):
    state.commit(Put(B, {"kept": True}))
    with pytest.raises(Conflict):
        state.commit(Put(A, {}), failing)
    assert [item.data for item in state.query("things")] == [{"kept": True}]


def test_an_expired_item_is_absent(state):
    state.commit(Put(A, {"old": True}, expires_at=time.time() - 1))
    assert state.get(A) is None
    assert state.query("things") == []
    state.commit(Put(A, {"new": True}, expect=ABSENT))
    assert state.get(A).data == {"new": True}


def test_a_query_pages_by_name_within_a_prefix(state):
    state.commit(
        *(Put(Key("things", name), {}) for name in ["a1", "b1", "b2", "bé", "c1"]), Put(Key("other", "b3"), {})
    )

    def names(*prefix, **options):
        return [item.key.name for item in state.query("things", *prefix, **options)]

    assert names("b") == ["b1", "b2", "bé"]
    assert names("b", after="b1", limit=1) == ["b2"]
    assert names(descending=True, after="b2") == ["b1", "a1"]
    assert names("b", after="z") == names("b", after="a", descending=True) == []


def test_reads_go_past_one_page_and_one_batch(state):
    keys = [Key("things", f"{n:03}") for n in range(120)]
    for start in (0, 60):
        state.commit(*(Put(key, {"padding": "x" * 10_000}) for key in keys[start : start + 60]))
    assert [item.key for item in state.query("things")] == keys
    assert [item.key for item in state.get_many(keys)] == keys


@pytest.mark.parametrize(
    "batch", [[Put(A, {"x": "x" * 410_000})], [Put(Key("p", str(n)), {}) for n in range(101)], [Put(A, {}), Delete(A)]]
)
def test_dynamodbs_limits_hold_on_both(state, batch):
    with pytest.raises(ValueError, match=r"limits|repeated"):
        state.commit(*batch)


def test_a_counter_never_passes_its_cap(state):
    assert state.add(A, 11, 10, LATER) == (False, 0)
    with ThreadPoolExecutor(20) as threads:
        outcomes = list(threads.map(lambda _: state.add(A, 3, 10, LATER), range(20)))
    assert sorted(total for accepted, total in outcomes if accepted) == [3, 6, 9]
    assert state.add(A, 2, 10, LATER) == (False, 9)
    assert state.get(A).data == {"count": 9}
