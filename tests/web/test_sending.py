"""Forms that are sent twice at once, after a failure, or after the sign-in has ended."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.access import sendings
from tablegate.errors import Refusal
from tablegate.tables.storage.journal import outcome_unknown
from tablegate_functions.web.routes import records
from tests.support.site import JANE
from tests.web.crm import make_sheet
from tests.web.person import Person, link_for


def test_racing_sendings_add_one_record_and_a_changed_form_adds_another(make_site, state):
    site = make_site(state=state)
    sheet, jane = make_sheet(site, rows=()), Person(site, JANE)
    form = jane.open(f"{sheet.path}/records/new")
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(lambda _: form.press("Add record", {"Name": "One"}), range(4)))
    assert {page.path for page in pages} == {f"{sheet.path}/records/1"}
    form.press("Add record", {"Name": "Two"})
    assert [row["Name"] for row in sheet.rows()] == ["One", "Two"]


def test_a_form_whose_outcome_is_unknown_is_not_done_again(site, monkeypatch):
    sheet, enter = make_sheet(site, rows=()), records.enter

    def land_and_lose_the_answer(*arguments):
        enter(*arguments)
        raise outcome_unknown()

    form = Person(site, JANE).open(f"{sheet.path}/records/new")
    monkeypatch.setattr(records, "enter", land_and_lose_the_answer)
    assert form.press("Add record", {"Name": "One"}).status == 504
    again = form.press("Add record", {"Name": "One"})
    assert ("sent before" in again.text, again.texts("pre"), len(sheet.rows())) == (True, ["One"], 1)


def test_a_sending_whose_function_died_is_given_up_on(state, monkeypatch):
    monkeypatch.setattr(sendings, "WAIT_SECONDS", 0.2)
    assert isinstance(sendings.begin(state, "form"), sendings.Sending)
    with pytest.raises(Refusal, match="isn't known"):
        sendings.begin(state, "form")


def test_a_form_that_meets_an_ended_sign_in_says_so_and_is_sent_after_the_next(site):
    sheet, jane = make_sheet(site), Person(site, JANE)
    editor = jane.open(f"{sheet.path}/records/1/body")
    jane.open("/").press("Sign out")
    held = editor.press("Save", {"Body, in Markdown": "An hour's work"})
    assert (held.status, "that was not done" in held.text, held.texts("details pre")) == (401, True, ["An hour's work"])
    assert held.press("Send it again").status == 401
    jane.sign_in(link_for(site, JANE))
    held.press("Send it again").press(f"Send it again as {JANE}")
    assert sheet.run("db.get_rich", record_id=1)["body"] == "An hour's work"
    assert "only takes a form" in jane.open(f"{sheet.path}/records/1/archive").text


def test_only_a_form_from_these_pages_is_offered_again(site):
    jane = Person(site, JANE)
    for headers in ({}, {"origin": "https://other.example"}, {"origin": "null"}):
        answer = jane.http.post("/settings/tokens", data={"name": "Planted", "days": "1"}, headers=headers)
        assert (answer.status_code, "Planted" in answer.text) == (403, False)


def test_a_link_signs_in_again_only_the_form_that_spent_it(site):
    link = link_for(site, JANE)
    mine, theirs = (Person(site).open(link).filled("Sign in") for _ in range(2))
    assert [Person(site).send(*form).status for form in (mine, theirs)] == [200, 401]
    again = Person(site).send(*mine)
    assert again.path == "/"
    again.press("Sign out")
    assert Person(site).send(*mine).status == 401
