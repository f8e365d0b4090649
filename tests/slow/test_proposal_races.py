"""Creating a package while it is declined, on each state store."""

import pytest

from tests.support.site import JANE
from tests.web.person import Person
from tests.web.test_proposals import built, propose, statuses


@pytest.mark.parametrize(
    ("overtaken", "overtaking", "status"),
    [("Create", "Decline Support", "declined"), ("Decline Support", "Create", "created")],
)
def test_of_a_creation_and_a_decline_that_race_only_one_lands(
    make_site, state, monkeypatch, overtaken, overtaking, status
):
    site = make_site(state=state)
    assistant, address = propose(site)
    page, commit, rivals = Person(site, JANE).open(address), state.commit, [overtaking]

    def commit_after_the_rival(*changes):
        if rivals and any(each.key.partition.startswith("proposals#") for each in changes):
            assert page.press(rivals.pop()).status == 200
        commit(*changes)

    monkeypatch.setattr(state, "commit", commit_after_the_rival)
    assert page.press(overtaken).status == 409
    assert (statuses(assistant), bool(built(assistant))) == ([status, "open"], status == "created")
