"""The rules by which places are given out, with no engine."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.stores import shares as rules
from tablegate.stores.engine_errors import EngineError, NoRoom
from tablegate.stores.shares import OF_A_MEMBER, OF_THE_PROCESS, Share, Shares

ANY = ["long", "quick"]


@pytest.fixture
def shares(monkeypatch):
    monkeypatch.setattr(rules, "WAIT_SECONDS", 0.01)
    return Shares()


def take_all(shares, member, kinds=ANY):
    return list(iter(lambda: shares.take(member, kinds, until=0), None))


def failing(*codes, text=""):
    """A statement that fails with each code in turn, and then gives the kinds of all the places that it had."""
    left, kinds = list(codes), []

    def statement(place):
        kinds.append(place.kind)
        if left:
            raise EngineError(left.pop(0), text)
        return kinds

    return statement


def wait_for_waiters(shares, count):
    while len(shares._waiters) < count:
        time.sleep(0.001)


def test_a_member_who_has_all_of_their_places_leaves_the_others_theirs(shares):
    for member in ("jane", "omar"):
        assert [place.kind for place in take_all(shares, member)] == ["long"] + ["quick"] * OF_A_MEMBER["quick"]


@pytest.mark.parametrize("kind", OF_THE_PROCESS)
def test_many_members_have_no_more_than_the_process(shares, kind):
    assert sum(len(take_all(shares, str(member), [kind])) for member in range(30)) == OF_THE_PROCESS[kind]


def test_those_who_wait_are_served_in_order_after_one_that_must_finish(shares):
    place, served = shares.take("jane", ["long"], 0), []

    def wait(name):
        own = shares.take("jane", ["long"], time.monotonic() + 30, goes_first=name == "writer")
        served.append(name)
        shares.give_back(own)

    with ThreadPoolExecutor() as threads:
        for count, name in enumerate(["first", "second", "third", "writer"], 1):
            threads.submit(wait, name)
            wait_for_waiters(shares, count)
        shares.give_back(place)
    assert served == ["writer", "first", "second", "third"]


@pytest.mark.parametrize("code", [159, 241])
def test_what_outgrows_a_quick_place_runs_again_in_the_long_one(shares, code):
    held, statement = shares.take("jane", ["long"], 0), failing(code)

    def freeing(place):
        shares.give_back(held)
        return statement(place)

    assert Share(shares, "jane", 0).run(freeing, writes=False) == ["quick", "long"]
    assert not shares.in_use.total()


def test_what_outgrows_the_long_place_fails_as_it_did(shares):
    with pytest.raises(EngineError) as failure:
        Share(shares, "jane", 0).run(failing(241), writes=False)
    assert failure.value.code == 241
    assert not shares.in_use.total()


@pytest.mark.parametrize(("others", "code"), [([], "query_failed"), (["omar"], "rate_limited")])
def test_a_full_engine_is_blamed_on_a_query_only_if_it_ran_alone(shares, others, code):
    for member in others:
        shares.take(member, ["long"], 0)
    with pytest.raises(EngineError) as failure:
        Share(shares, "jane", 0).run(failing(241, text="(total) memory limit exceeded"), writes=False)
    assert failure.value.refusal().code == code


def test_a_refused_write_is_settled_though_no_place_is_free(shares):
    take_all(shares, "jane")
    share = Share(shares, "jane", 0)
    with pytest.raises(NoRoom) as refusal:
        share.run(failing(), writes=True)
    assert not refusal.value.was_sent
    assert share.run(failing(), writes=True) == ["quick"]
    assert shares.in_use["quick"] == OF_A_MEMBER["quick"]


def test_a_call_that_has_written_keeps_the_long_place_until_it_ends(shares):
    share = Share(shares, "jane", 0)
    with share.in_force():
        share.run(failing(), writes=True)
        assert not take_all(shares, "jane", ["long"])
        assert share.run(failing(), writes=False) == ["long"]
    assert not shares.in_use.total()


def test_a_place_that_another_process_holds_is_tried_again_later(shares, monkeypatch):
    monkeypatch.setattr(rules, "WAIT_SECONDS", 30)
    assert Share(shares, "jane", 0).run(failing(216, 159), writes=False) == ["long", "quick", "long"]
