"""How many of a member's requests start at once."""

import asyncio

import pytest
from starlette.requests import Request

from tablegate_functions import intake

REQUEST = Request({"type": "http", "headers": []})


@pytest.mark.parametrize(("before", "at_once"), [("jane", 6), ("omar", intake.MOST_YOUNG_REQUESTS)])
@pytest.mark.parametrize("ending", ["they finish", "they age"])
def test_in_company_a_members_requests_start_one_at_a_time(monkeypatch, before, at_once, ending):
    monkeypatch.setattr(intake, "YOUNG_SECONDS", 60 if ending == "they finish" else 0.01)

    async def scene():
        may_finish, all_started, started = asyncio.Event(), asyncio.Event(), []

        async def request():
            async with intake.taking_in(REQUEST, "jane") as has_room:
                started.append(has_room)
                if len(started) == 6:
                    all_started.set()
                await may_finish.wait()

        async with intake.taking_in(REQUEST, before):
            pass
        requests = asyncio.gather(*(request() for _ in range(6)))
        await asyncio.sleep(0)
        assert len(started) == at_once
        if ending == "they age":
            await all_started.wait()
        may_finish.set()
        await requests
        assert started == [True] * 6

    asyncio.run(asyncio.wait_for(scene(), 30))
