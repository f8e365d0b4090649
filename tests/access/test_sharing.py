"""Tiers, groups, a space's page, moves, and changes of access that meet writes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

from tablegate.access.caller import OPERATOR
from tablegate.access.credentials import list_credentials, revoke
from tablegate.access.members import add_member, change_member, find_member, while_member
from tablegate.errors import Refusal
from tablegate.stores.state import Key, Put
from tablegate.tables.model.gate import directory
from tablegate.tables.spaces import ownership
from tablegate.tables.spaces.sharing import share
from tablegate.tables.storage import turns, waiting
from tablegate.tools.call import Call
from tests.support.site import ADMIN, JANE, OMAR, Refused
from tests.support.tables import Direct
from tests.web.crm import DEALS, PACKAGES, Sheet, make_sheet
from tests.web.person import Person

UPLOAD = "A file of up to 50 MB"


def operator(site):
    return Call(site.deployment, OPERATOR, "test")


def space_of(sheet):
    return sheet.assistant.call("nirvai_describe", ref=sheet.id)["space_id"]


def tier_on(assistant, sheet):
    listed = {each["table_session"]: each["tier"] for each in assistant.call("nirvai_list_resources")["tables"]}
    try:
        assert assistant.call("nirvai_describe", ref=sheet.id)["tier"] == listed[sheet.id]
    except Refused as refused:
        assert refused.code == "TABLE_NOT_FOUND"
    return listed.get(sheet.id)


def outcome(action):
    try:
        action()
    except Refused as refused:
        return refused.code
    return "done"


def test_a_person_has_the_highest_tier_that_applies_from_their_next_call(make_site, state):
    site = make_site(state=state)
    sheet, omar = make_sheet(site), site.assistant(OMAR)
    space = space_of(sheet)
    change_member(state, OMAR, groups=["Sales", "emea"])
    steps = [
        ("everyone", "read", "read"),
        ("group:SALES", "rows", "rows"),
        (OMAR.upper(), "read", "rows"),
        ("group:emea", "write", "write"),
        ("group:emea", "none", "rows"),
        ("everyone", "none", "rows"),
        ("group:sales", "none", "read"),
        (OMAR, "none", None),
        (OMAR, "none", None),
        ("group:emea", "rows", "rows"),
    ]
    for who, tier, expected in steps:
        share(operator(site), space, who, tier)
        assert tier_on(omar, sheet) == expected, (who, tier)
    change_member(state, OMAR, groups=[])
    assert [tier_on(each, sheet) for each in (omar, site.assistant(ADMIN), sheet.assistant)] == [None, "write", "full"]


@pytest.mark.parametrize(("tier", "allowed"), [("read", 0), ("rows", 4), ("write", 6)])
def test_each_tier_allows_its_own_verbs_and_forms(site, tier, allowed):
    owned = make_sheet(site)
    sheet, space, omar = Sheet(site.assistant(OMAR), owned.id), space_of(owned), Person(site, OMAR)
    share(operator(site), space, OMAR, tier)
    actions = [
        lambda: sheet.run("db.insert", records=[{"Name": "New"}]),
        lambda: sheet.update("id = 1", Stage="Won"),
        lambda: sheet.run("db.update_rich", record_id=1, body="Notes"),
        lambda: sheet.edit({"op": "view", "view": {"name": "Mine"}}),
        lambda: sheet.edit({"op": "view", "view": {"name": "More"}}, {"op": "drop", "column": "Due"}),
        lambda: sheet.assistant.run("db.create_table", space_id=space, name="More", columns=DEALS),
    ]
    assert list(map(outcome, actions)) == ["done"] * allowed + ["PERMISSION_DENIED"] * (6 - allowed)
    forms = [omar.open(f"{sheet.path}/{path}").status for path in ("import", "records/new", "records/1/body")]
    assert forms == [200 if allowed else 403] * 3
    record = omar.open(f"{sheet.path}/records/2")
    assert (bool(record.buttons("Save")), record.buttons("Archive")) == (bool(allowed), [])
    if allowed:
        assert "a.pdf" in record.press("Upload", {UPLOAD: ("a.pdf", b"x")}).text


def test_the_tier_rows_undoes_its_own_rows_and_views_but_no_columns_and_nobody_elses(site):
    owned = make_sheet(site)
    sheet, space, omar = Sheet(site.assistant(OMAR), owned.id), space_of(owned), Direct(site.deployment, OMAR)
    share(operator(site), space, OMAR, "write")
    dropped, viewed = sheet.edit({"op": "drop", "column": "Due"}), sheet.edit({"op": "view", "view": {"name": "Mine"}})
    writes = [dropped, owned.update("id = 2", Name="Hers"), viewed, sheet.update("id = 1", Name="His")]
    share(operator(site), space, OMAR, "rows")
    assert [outcome(lambda each=each: omar.undo(each)) for each in writes] == ["PERMISSION_DENIED"] * 2 + ["done"] * 2


def test_an_owner_shares_renames_and_hands_over_on_the_spaces_page(site):
    sheet, jane, omar = make_sheet(site), Person(site, JANE), Person(site, OMAR)
    change_member(site.deployment.state, OMAR, groups=["sales"])
    page = (
        jane.open("/").follow("Sales").press("Share", {"Who": "group:Sales", "Tier": "rows"}).press("Remove everyone")
    )
    assert "Admins keep write" in page.text and "Private" in page.text
    assert page.texts("#standings li") == [
        f"{ADMIN} admin write",
        f"{JANE} owns the space rows",
        f"{OMAR} rows through group:sales rows",
    ]
    assert not omar.open(page.path).buttons("Share") and "tier in it is rows" in omar.open(page.path).text
    for action, typed in (
        ("Share", {"Who": OMAR, "Tier": "write"}),
        ("Rename", {}),
        ("Hand over", {"New owner": OMAR}),
    ):
        method, address, fields = page.filled(action, typed)
        csrf = omar.open("/").html.select_one("[name=csrf]")["value"]
        assert omar.send(method, address, fields | {"csrf": [csrf]}).status == 403
    refused = page.press("Share", {"Who": "omra@example.com"})
    assert "is not a member" in refused.text and refused.html.select_one("[list=names]")["value"] == "omra@example.com"

    page.press("Rename", {"Name": " Revenue "})
    assert sheet.assistant.call("run_query", sql="SELECT count() FROM revenue.deals")["rows"] == [[3]]
    assert page.press("Hand over", {"New owner": OMAR}).path == "/"
    assert [tier_on(each, sheet) for each in (sheet.assistant, site.assistant(OMAR))] == [None, "full"]
    assert page.press("Hand over", {"New owner": ADMIN}).status == 404
    changes = [(line["member"], *line["access"][0].values()) for line in site.log if "access" in line]
    space = page.path.rpartition("/")[2]
    assert changes == [
        (JANE, "tier", "group:sales", "rows", space),
        (JANE, "tier", "everyone", "none", space),
        (JANE, "owner", JANE, OMAR, space),
    ]


def test_a_handover_takes_more_tables_than_one_transaction_holds(site, monkeypatch):
    monkeypatch.setattr(ownership, "_AT_ONCE", 2)
    jane = Direct(site.deployment)
    space = jane.run("db.create_database", name="Sales", private=True)["space_id"]
    for number in range(5):
        jane.run("db.create_table", space_id=space, name=f"T{number}", columns=DEALS[:1])
    share(jane.call(), space, JANE, "read")
    ownership.hand_over(jane.call(), space, OMAR)
    assert [(each.owner, each.tier) for each in directory(jane.call()).tables] == [(OMAR, "read")] * 5


@pytest.mark.parametrize("comes_by", ["creating", "moving"])
def test_a_table_that_comes_during_a_handover_goes_with_the_space(site, monkeypatch, comes_by):
    jane, listed = Direct(site.deployment), ownership._tables_of
    space, other = (jane.run("db.create_database", name=name)["space_id"] for name in ("Sales", "Other"))
    table = jane.run("db.create_table", space_id=other, name="Late", columns=DEALS[:1])["table_session"]
    coming = {
        "creating": [lambda: jane.run("db.create_table", space_id=space, name="Late", columns=DEALS[:1])],
        "moving": [lambda: ownership.move_table(jane.call(), table, space)],
    }[comes_by]
    monkeypatch.setattr(ownership, "_tables_of", lambda *given: (listed(*given), coming and coming.pop()())[0])
    ownership.hand_over(operator(site), space, OMAR)
    assert [each.owner for each in directory(jane.call()).tables if each.space_id == space] == [OMAR]


def test_a_space_is_made_private_by_its_verb_or_its_card_and_says_who_reads_it(site):
    jane, omar = site.assistant(), site.assistant(OMAR)
    made = [jane.run("db.create_database", name=str(private), private=private) for private in (False, True)]
    assert [each["readers"] for each in made] == [["everyone"], [JANE, "admins"]]
    proposal = jane.run("db.propose", packages=[PACKAGES[0], PACKAGES[1] | {"private": True}])
    page = Person(site, JANE).open(proposal["url"])
    page.press("Create", {"Private": True}), page.press("Create", nth=1)
    assert [each["Name"] for each in omar.call("get_workspace")["Spaces"]] == ["False"]


def test_a_table_moves_with_its_id_links_and_history(site):
    pay = make_sheet(site, DEALS[:1], [{"Name": "Ines"}], name="Pay")
    links = make_sheet(site, [DEALS[0], {"name": "Who", "type": "relation", "table_session": pay.id}], [{"Who": 1}])
    write, jane = pay.update("id = 1", Name="Ines Okafor"), Person(site, JANE)
    private = pay.assistant.run("db.create_database", name="Staff", private=True)["space_id"]
    closed = site.assistant(OMAR).run("db.create_database", name="His")["space_id"]
    page = jane.open(f"/spaces/{space_of(pay)}")
    assert page.press("Move Pay", {"Where to move Pay": closed}).status == 403
    assert "in this space now" in page.press("Move Pay", {"Where to move Pay": private}).text
    assert "already" in page.anew().press("Move Pay", {"Where to move Pay": private}).text

    assert links.rows()[0]["Who"]["label"] == "Ines Okafor"
    jane.open(write["activity_url"]).press("Undo")
    assert pay.assistant.call("run_query", sql="SELECT name FROM staff.pay")["rows"] == [["Ines"]]
    share(operator(site), space_of(links), OMAR, "rows")
    his = Sheet(site.assistant(OMAR), links.id)
    assert his.rows()[0]["Who"] == {"table_session": pay.id, "record_id": 1, "label": None}
    errors = his.run("db.insert", records=[{"Who": 1}, {"Who": 9}])["row_errors"]
    assert [each["code"] for each in errors] == ["RELATION_RECORD_NOT_FOUND"] * 2
    saved = Person(site, OMAR).open(f"{links.path}/records/1").press("Save", {"Name": "Typed"})
    assert pay.path not in saved.response.text and links.rows()[0]["Who"]["record_id"] == 1
    # As text, the label would be there for everyone.
    links.edit({"op": "retype", "column": "Who", "to": {"type": "text"}})
    assert his.rows()[0]["Who"] == "1"


def test_a_table_is_its_spaces_owners_while_its_creator_cannot_read_the_space(site):
    jane, omar, state = site.assistant(), site.assistant(OMAR), site.deployment.state
    space = jane.run("db.create_database", name="Staff", private=True)["space_id"]
    share(operator(site), space, "group:hr", "write")
    change_member(state, OMAR, groups=["hr"])
    create = {"space_id": space, "name": "Pay", "columns": DEALS, "idempotency_key": "made"}
    sheet = Sheet(omar, omar.run("db.create_table", **create)["table_session"])
    insert = {"records": [{"Name": "Ines"}], "idempotency_key": "added"}
    sheet.run("db.insert", **insert)
    assert [tier_on(each, sheet) for each in (omar, jane)] == ["full", "write"]
    change_member(state, OMAR, groups=[])
    assert [tier_on(each, sheet) for each in (omar, jane)] == [None, "full"]
    assert site.assistant(ADMIN).call("nirvai_describe", ref=sheet.id)["owner"] == JANE
    assert outcome(lambda: sheet.run("db.insert", **insert)) == "TABLE_NOT_FOUND"
    assert outcome(lambda: omar.run("db.create_table", **create)) == "SPACE_NOT_FOUND"


def test_a_table_that_its_creator_cannot_read_stays_with_the_spaces_owner_when_they_leave(site):
    jane, omar = site.assistant(), site.assistant(OMAR)
    space = jane.run("db.create_database", name="HR", private=True)["space_id"]
    share(operator(site), space, OMAR, "write")
    sheet = Sheet(omar, omar.run("db.create_table", space_id=space, name="Pay", columns=DEALS)["table_session"])
    share(operator(site), space, OMAR, "none")
    assert ownership.remove_member(operator(site), OMAR) == 0
    add_member(site.deployment.state, OMAR)
    share(operator(site), space, OMAR, "read")
    assert (tier_on(jane, sheet), tier_on(site.assistant(OMAR), sheet)) == ("full", "read")


def test_a_proposal_forgets_what_its_author_can_no_longer_read(site):
    jane = site.assistant()
    proposal = jane.run("db.propose", packages=[PACKAGES[1] | {"private": True}])
    Person(site, JANE).open(proposal["url"]).press("Create").follow("Share").press("Hand over", {"New owner": OMAR})
    shown = Person(site, JANE).open(proposal["url"]).text + str(jane.call("nirvai_describe", kind="proposals"))
    assert "Created" in shown and not [word for word in ("Hiring", "Candidates", "spc_", "tbl_") if word in shown]


def test_no_mark_of_a_live_page_moves_for_a_write_out_of_sight(site):
    pay = make_sheet(site, DEALS[:1], [{"Name": "Ines"}], name="Pay")
    links = make_sheet(site, [DEALS[0], {"name": "Who", "type": "relation", "table_session": pay.id}], [{"Who": 1}])
    omar = Person(site, OMAR)

    def marks():
        return [omar.http.get(f"{path}/mark").text for path in ("/activity", links.path)]

    seen = marks()
    share(operator(site), space_of(pay), "everyone", "none")
    closed = marks()
    for number in range(12):
        pay.update("id = 1", Name=str(number))
    pay.assistant.run("db.create_database", name="More", private=True)
    assert marks() == closed
    links.update("id = 1", Name="Changed")
    assert len({*seen, *closed, *marks()}) == 6


losing_access = pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda site, space: ownership.remove_member(operator(site), ADMIN), "unauthorized"),
        (
            lambda site, space: revoke(
                site.deployment.state, list_credentials(site.deployment.state, ["token"], ADMIN)
            ),
            "unauthorized",
        ),
        (lambda site, space: change_member(site.deployment.state, ADMIN, role="member"), "PERMISSION_DENIED"),
        (lambda site, space: None, None),
    ],
)


@losing_access
def test_a_slow_write_has_only_the_access_that_is_left_when_it_is_ready(site, monkeypatch, change, code):
    sheet, engine = make_sheet(site), site.deployment.engine
    add_member(site.deployment.state, "second@example.com", "admin")
    changes, token = [partial(change, site, space_of(sheet))], site.token(ADMIN)
    with monkeypatch.context() as slow:
        slow.setattr(turns, "FRESH_SECONDS", 0)
        slow.setattr(engine, "read", lambda *given, read=engine.read: (changes and changes.pop()(), read(*given))[1])
        args = {"table_session": sheet.id, "condition": "id = 1", "values": {"Name": "Late"}}
        answer = site.post("nirvai_execute", token, alias="db.update", args=args)
    assert answer.json().get("error", {}).get("code") == code and not changes
    assert (sheet.rows("id = 1")[0]["Name"] == "Late") == (code is None)
    assert sheet.update("id = 1", Name="Next")["updated_count"] == 1


@losing_access
def test_a_write_that_waits_its_turn_has_only_the_access_that_is_left(site, monkeypatch, change, code):
    sheet, state, is_waiting = make_sheet(site), site.deployment.state, threading.Event()
    add_member(state, "second@example.com", "admin")
    head, pause = state.get(Key("heads", sheet.id)), waiting.Line.pause
    state.commit(Put(head.key, head.data | {"lease_until": 2**40}))
    monkeypatch.setattr(waiting.Line, "pause", lambda *given: (is_waiting.set(), pause(*given)))
    args = {"table_session": sheet.id, "condition": "id = 1", "values": {"Name": "Late"}}
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(site.post, "nirvai_execute", site.token(ADMIN), alias="db.update", args=args)
        assert is_waiting.wait(20)
        change(site, space_of(sheet))
        state.commit(Put(head.key, head.data))
    assert answer.result().json().get("error", {}).get("code") == code
    assert (sheet.rows("id = 1")[0]["Name"] == "Late") == (code is None)


@pytest.mark.parametrize("heir", [JANE, None])
@pytest.mark.parametrize("step", range(4))
def test_a_member_who_creates_at_any_step_of_their_removal_is_left_owning_nothing(make_site, state, heir, step):
    site = make_site(state=state)
    space = Direct(site.deployment).run("db.create_database", name="Sales")["space_id"]
    share(operator(site), space, OMAR, "write")
    omar, query, seen = Direct(site.deployment, OMAR), state.query, []
    # As a call that was let in before the removal began.
    omar._caller = replace(omar._caller, stamp=while_member(state, OMAR)[1].expect)

    def query_and_create(partition, *more, **options):
        found = query(partition, *more, **options)
        seen.append(partition)
        if len(seen) == step + 1:
            outcome(lambda: omar.run("db.create_table", space_id=space, name="Late", columns=DEALS[:1]))
        return found

    state.query = query_and_create
    try:
        ownership.remove_member(operator(site), OMAR, heir)
    except Refusal as refusal:
        assert (heir, refusal.details["field"]) == (None, "transfer_to")
    state.query = query
    owners = {item.data["owner"] for item in state.query("tables")}
    assert (OMAR in owners) == bool(find_member(state, OMAR))


def test_a_removed_members_open_proposals_and_grants_do_not_return_with_them(site):
    sheet, state = make_sheet(site), site.deployment.state
    share(operator(site), space_of(sheet), OMAR, "write")
    site.assistant(OMAR).run("db.propose", packages=PACKAGES)
    ownership.remove_member(operator(site), OMAR)
    add_member(state, OMAR)
    omar = site.assistant(OMAR)
    assert (tier_on(omar, sheet), omar.call("nirvai_describe", kind="proposals")["proposals"]) == ("read", [])


def test_people_who_share_at_once_lose_none_of_each_others_grants(site):
    space = Direct(site.deployment).run("db.create_database", name="Sales", private=True)["space_id"]
    with ThreadPoolExecutor(8) as threads:
        calls = [Direct(site.deployment, (JANE, ADMIN)[number % 2]).call() for number in range(16)]
        list(threads.map(lambda each: share(each[1], space, f"group:g{each[0]}", "read"), enumerate(calls)))
    assert len(directory(operator(site)).spaces[0].grants) == 16


def test_me_is_whoever_asks_in_every_kind_of_sql_and_in_a_saved_view(site):
    columns = [DEALS[0], {"name": "Owner", "type": "person"}]
    rows, views = (
        [{"Name": email, "Owner": email} for email in (JANE, OMAR)],
        [{"name": "Mine", "condition": "owner = me()"}],
    )
    owned = make_sheet(site, columns, rows, views)
    owned.edit({"op": "rename", "column": "Owner", "to": "Rep"})
    for email in (JANE, OMAR):
        sheet, person = Sheet(site.assistant(email), owned.id), Person(site, email)
        assert sheet.rows("rep = ME()", ["name", "me() AS who"]) == [{"name": email, "who": email}]
        assert sheet.assistant.call("run_query", sql="SELECT name FROM sales.deals WHERE rep = me()")["rows"] == [
            [email]
        ]
        assert sheet.assistant.call("dureach_trade_query", sql="SELECT DISTINCT me() FROM bol_shipments")["rows"] == [
            [email]
        ]
        assert person.open(f"{sheet.path}?view=Mine").texts("td[data-text]") == [email, email]
        assert person.http.get(f"{sheet.path}/export?view=Mine").text.count("@example.com") == 2
    assert owned.update("rep = me()", Name="Mine")["updated_count"] == 1
    assert "no argument" in owned.assistant.refusal("run_query", sql="SELECT me(1)")["message"]
