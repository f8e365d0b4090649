from concurrent.futures import ThreadPoolExecutor

import pytest

from tablegate.access import quotas
from tests.support.site import JANE, OMAR

TOOL, ROWS = "dureach_contacts_query", "SELECT id FROM contacts"


def limit(site, rows):
    quotas.set_own_limit(site.deployment.state, site.deployment.config, JANE, "contacts_daily", rows)


def test_50_racing_calls_never_overdraw(make_site, state):
    site = make_site(state=state)
    limit(site, 100)
    token = site.token()
    with ThreadPoolExecutor(50) as threads:
        answers = list(threads.map(lambda _: site.post(TOOL, token, sql=ROWS, limit=7), range(50)))
    assert sorted(answer.status_code for answer in answers) == [200] * 14 + [429] * 36
    assert min(answer.json()["quota"]["remaining"] for answer in answers if answer.is_success) == 2


def test_rows_are_charged_at_least_one_and_refusals_nothing(site):
    limit(site, 10)
    jane = site.assistant()
    assert jane.call(TOOL, sql=ROWS, limit=4)["quota"] == {"name": "contacts_daily", "remaining": 6}
    assert jane.call(TOOL, sql=f"{ROWS} WHERE false")["quota"]["remaining"] == 5
    assert jane.refusal(TOOL, sql="SELECT email FROM contacts")["code"] == "validation_error"
    assert jane.refusal(TOOL, sql="SELECT toDate(full_name) FROM contacts")["code"] == "query_failed"
    error = jane.refusal(TOOL, sql=ROWS, limit=6)
    assert (error["code"], error["quota"], error["remaining"]) == ("quota_exceeded", "contacts_daily", 5)
    assert error["resets_at"].endswith("T00:00:00Z")
    assert site.assistant(OMAR).call(TOOL, sql=ROWS)["quota"]["remaining"] == 4975
    assert "quota" not in jane.call("dureach_trade_query", sql="SELECT id FROM bol_shipments")


def test_a_spent_budget_never_reaches_the_engine_and_returns_the_next_day(site, monkeypatch):
    limit(site, 1)
    jane = site.assistant()
    jane.call(TOOL, sql=ROWS, limit=1)
    with monkeypatch.context() as patch:
        patch.setattr(site.deployment, "open_engine", lambda: pytest.fail("the engine was asked"))
        assert jane.refusal(TOOL, sql=ROWS)["code"] == "quota_exceeded"
    today = quotas.quota_for(site.deployment.config, "contacts", JANE, {})
    monkeypatch.setattr(quotas.time, "time", lambda: (today.day + 1) * 86_400)
    quota = quotas.quota_for(site.deployment.config, "contacts", JANE, {})
    assert quotas.used_of(site.deployment.state, [quota]) == [0]
