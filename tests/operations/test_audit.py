import json
import os
import re
import time
from datetime import UTC, datetime, timedelta

import boto3

from tablegate.access.members import set_active
from tests.support.site import JANE, OMAR
from tests.web.crm import make_sheet
from tests.web.person import Person


def cells(printed):
    return [re.split("  +", line) for line in printed.splitlines()]


def line_at(moment, **fields):
    common = {"message": "call", "member": JANE, "client": "tests", "tool": "query", "dataset": "contacts", "rows": 1}
    return json.dumps(common | {"timestamp": moment.isoformat(timespec="milliseconds")} | fields) + "\n"


def test_it_tells_what_a_members_assistants_read_and_holds_no_sql_or_value(local, make_site):
    log = local.deployment.log
    site = make_site(state=local.deployment.state)
    site.deployment.log = log
    sheet, omar = make_sheet(site), site.assistant(OMAR)
    omar.call("dureach_contacts_query", sql="SELECT full_name FROM contacts WHERE city != 'Atlantis'", limit=7)
    omar.call("dureach_contacts_query", sql="SELECT country FROM contacts", limit=3)
    omar.run("db.select", table_session=sheet.id, condition="WHERE name != 'Atlantis'", columns=["Stage"])
    omar.refusal(
        "nirvai_execute", alias="db.insert", args={"table_session": sheet.id, "records": [{"Name": "Atlantis"}]}
    )
    omar.call("search_tools", query="insert")
    Person(site, OMAR).http.get(f"{sheet.path}/export")
    Person(site, OMAR).open("/query").press("Run", {"SQL": "SELECT city FROM contacts WHERE city != 'Atlantis'"})
    saved = Person(site, JANE).open("/query").press("Save", {"SQL": "SELECT 'Atlantis'", "Name": "Atlantis"})

    printed = local.run("audit", "--since", "7d", "--member", OMAR.upper())
    assistants, pages = map(cells, printed.split("\n\n")[1:])
    deals = f"Sales / Deals ({sheet.id})"
    assert assistants[0][0].startswith(f"{OMAR}, through assistants")
    assert assistants[2:] == [
        ["read", "dataset", "contacts", "2", "10", "city, country, full_name"],
        ["read", "table", deals, "1", "3", "Name, Stage"],
        ["refused", "table", deals, "1"],
        ["other", "1"],
    ]
    assert pages[0] == [f"{OMAR}, through pages"] and pages[3][:5] == ["read", "table", deals, "1", "3"]
    assert pages[2] == ["read", "dataset", "contacts", "1", "100", "city"]
    everyone = local.run("audit", "--since", "7d")
    assert ["wrote", "table", deals, "2", "3"] in [row[:5] for row in cells(everyone)]
    assert ["wrote", "query", saved.path.rpartition("/")[2], "1", "0"] in cells(everyone)
    lines = local.run("audit", "--since", "7d", "--json")
    assert [*map(json.loads, lines.splitlines())] == [*map(json.loads, local.folder.log_path.read_text().splitlines())]
    assert not re.search("Atlantis|SELECT|WHERE|Alpha|Beta|tg_", everyone + lines)


def test_a_period_takes_whole_days_from_every_rotated_file(local):
    path = local.folder.log_path
    path.parent.mkdir()
    for day in (1, 2, 3, 4):
        start = datetime(2025, 3, day, tzinfo=UTC)
        end = start + timedelta(days=1, milliseconds=-1)
        rotated = path.with_name(f"{path.name}.{start:%F}")
        rotated.write_text(line_at(start, rows=10**day) + line_at(end, rows=10**day))
        os.utime(rotated, (end.timestamp(), end.timestamp()))
    late = datetime(2025, 3, 5, tzinfo=UTC)
    path.write_text(line_at(late) + line_at(late)[:40] + "\n" + line_at(late)[:50])
    assert ["4", "2,200"] in [row[3:] for row in cells(local.run("audit", "--since=2025-03-02", "--until=2025-03-03"))]
    printed = local.run("audit", "--since", "2025-03-04T13:00+01:00")
    assert ["2", "10,001"] in [row[3:] for row in cells(printed)] and "left out: 1." in printed


def test_a_mistyped_member_or_date_does_not_look_like_no_calls(local):
    assert f"Did you mean '{JANE}'" in local.run("audit", "--since", "7d", "--member", "jan@example.com", fails=True)
    assert "such as 2025-01-31" in local.run("audit", "--since", "03/04/2025", fails=True)
    assert "in the future" in local.run("audit", "--since", "2999-01-01", fails=True)
    set_active(local.deployment.state, OMAR, False)
    assert f"no calls by {OMAR}" in local.run("audit", "--since", "1w", "--member", OMAR)


def test_a_stacks_log_is_read_through_all_its_pages(stack, monkeypatch):
    now, stream = datetime.now(UTC), {"logGroupName": stack.name, "logStreamName": "function"}
    messages = ["START RequestId: 1", '{"_aws": {}}', *[line_at(now, rows=2)] * 25, line_at(now, member=OMAR)]
    stack.logs.create_log_stream(**stream)
    stack.logs.put_log_events(
        **stream, logEvents=[{"timestamp": int(time.time() * 1000), "message": m} for m in messages]
    )
    requests = []

    def small_pages(params, **_):
        params["limit"] = 10
        requests.append(params)

    monkeypatch.setattr(boto3, "DEFAULT_SESSION", boto3.Session())
    boto3.DEFAULT_SESSION.events.register("provide-client-params.logs.FilterLogEvents", small_pages)
    printed = stack.run("audit", "--since", "1h", "--member", JANE)
    assert cells(printed)[4:] == [["read", "dataset", "contacts", "25", "50"]] and len(requests) >= 3
