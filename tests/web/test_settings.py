import re

import pytest

from tablegate.access import grants
from tablegate.access.credentials import list_credentials, verify
from tablegate.access.members import add_member, find_member, set_active
from tablegate.stores.aws import aws_client
from tablegate.stores.control_plane import ControlPlane
from tablegate.tools import admitting
from tests.support.aws import create_state_table
from tests.support.site import ADMIN, JANE, OMAR, call_as
from tests.web.person import Person

ADA = "ada@example.com"
SQL = "SELECT full_name FROM contacts"


def test_a_token_made_here_works_within_its_scopes_until_it_is_revoked(site):
    jane = Person(site, JANE)
    token = jane.open("/settings").press("Make a token", {"Name": "Laptop", "write": True}).texts("pre")[0]
    assert verify(site.deployment.state, token, ["token"]).credential.scopes == ["read", "write"]
    assert site.post("dureach_contacts_query", token, sql=SQL).status_code == 200
    page = jane.open("/settings")
    assert token not in page.response.text + str(site.log)
    assert "Revoked" in page.press("Revoke Laptop").text
    assert site.post("dureach_contacts_query", token, sql=SQL).status_code == 401


def test_a_bad_token_request_keeps_the_form_and_says_why(site):
    page = Person(site, JANE).open("/settings")
    refused = page.press("Make a token", {"Name": "Laptop", "read": False})
    assert "at least one scope" in refused.text
    assert refused.html.select_one("[name=name]")["value"] == "Laptop"
    assert "not a whole number" in page.press("Make a token", {"Days it lasts": "soon"}).text
    assert not list_credentials(site.deployment.state, ["token"])


def test_nobody_revokes_anothers_token(site):
    token = site.token(OMAR)
    (credential,) = list_credentials(site.deployment.state, ["token"])
    jane = Person(site, JANE)
    _, _, fields = jane.open("/settings").filled("Sign out")
    assert jane.send("post", f"/settings/tokens/{credential.id}/revoke", fields).status == 400
    assert verify(site.deployment.state, token, ["token"])


def test_revoking_a_connected_client_ends_its_tokens(site):
    state = site.deployment.state
    grant = grants.Grant(JANE, find_member(state, JANE).membership, "id", "<b>Chat</b>", "chat.example", ["read"], "")
    grants.issue_code(state, grants.Code(grant, "", "", False), "code")
    tokens = grants.redeem_code(state, "code", grant)
    assert "Chat" not in Person(site, OMAR).open("/settings").text
    Person(site, JANE).open("/settings").press("Revoke <b>Chat</b>")
    assert not verify(state, tokens.access, ["access"])


def test_an_admin_adds_a_member_changes_their_role_and_sets_their_quota(site):
    page = Person(site, ADMIN).open("/settings").press("Add a member", {"Email": "Ada@Example.com"})
    ada = Person(site)
    assert ada.sign_in(page.texts("pre")[0]).path == "/"
    page = page.press("Set", {"contacts_daily for ada@example.com": "7"})
    site.post("dureach_contacts_query", site.token("ada@example.com"), sql=SQL, limit=2)
    assert "2 of 7 rows" in ada.open("/").text
    assert "already a member" in page.press("Add a member", {"Email": "ada@example.com"}).text
    page.press("Make admin: ada@example.com")
    assert "Members" in ada.open("/settings").texts("h2")


def test_removal_hands_over_what_the_member_owned(site):
    site.assistant(JANE).run("db.create_database", name="Sales")
    confirmation = Person(site, ADMIN).open("/settings").follow(f"Remove {JANE}")
    page = confirmation.press("Remove", {"Give any spaces and tables of theirs to": OMAR})
    assert JANE not in str(page.texts(".member")) and f"is now {OMAR}'s" in page.text
    assert "yours" in Person(site, OMAR).open("/").texts(".tiles .card")[0]


def test_only_an_admin_manages_members_and_never_themselves(site):
    fields = {"new_email": "ada@example.com", "role": "admin", "quota": "contacts_daily", "rows": "9"}
    for who, whom, paths in (
        (JANE, OMAR, ["members", "members/link", "members/role", "members/remove", "quotas", "quotas/clear"]),
        (ADMIN, ADMIN, ["members/role", "members/remove"]),
    ):
        person, before = Person(site, who), find_member(site.deployment.state, whom)
        _, _, csrf = person.open("/settings").filled("Sign out")
        for path in paths:
            response = person.http.post(f"/settings/{path}", data=fields | csrf | {"email": whom})
            assert response.status_code == (403 if who == JANE else 400)
            assert ("Only an admin" if who == JANE else "yourself") in response.text
        assert find_member(site.deployment.state, whom) == before
    assert "Members" not in Person(site, JANE).open("/settings").texts("h2")


def test_namesake_tokens_are_told_apart_and_a_revocation_says_which(site):
    jane, state = Person(site, JANE), site.deployment.state
    form = jane.open("/settings").filled("Make a token", {"Name": "Laptop"})
    first, again = jane.send(*form), jane.send(*form)
    second = again.press("Make a token", {"Name": "Laptop"})
    gone, kept = (verify(state, page.texts("pre")[0], ["token"]).credential for page in (first, second))
    assert gone.id in first.texts(".secret h3")[0]
    assert not again.texts("pre") and f"Laptop ({gone.id}) was made already" in again.text
    page = second.press(f"Revoke Laptop ({gone.id})")
    assert page.texts("[role=status]") == [f"Revoked the token Laptop ({gone.id}). It no longer works."]
    assert list_credentials(state, ["token"]) == [kept]
    assert not jane.open(str(page.response.url).replace(gone.id, kept.id)).texts("[role=status]")


def test_a_limit_is_set_and_cleared_on_a_metered_and_an_unmetered_dataset(site):
    def limits():
        datasets = site.post("get_workspace", site.token(JANE)).json()["Datasets"]
        return {each["Name"]: each["Quota"]["DailyRows"] for each in datasets if "Quota" in each}

    metered, unmetered = (f"{name}_daily for {JANE}" for name in ("contacts", "bol_shipments"))
    page = Person(site, ADMIN).open("/settings")
    assert not page.buttons(f"Clear {metered}")
    refused = page.press(f"Set {metered}", {metered: "-1"})
    assert (refused.status, refused.filled(f"Set {metered}")[2]["rows"]) == (400, ["-1"])
    page = page.press(f"Set {metered}", {metered: "0"}).press("Add a limit", {"Member": JANE, "Rows a day": "3"})
    assert limits() == {"contacts": 0, "bol_shipments": 3}
    assert "now has no limit" in page.press(f"Clear {unmetered}").text
    assert limits() == {"contacts": 0}
    assert "the usual 5,000 rows" in page.press(f"Clear {metered}").text
    assert limits() == {"contacts": 5000}
    assert audited(site, "quota") == ["0 rows a day", "3 rows a day", "the usual limit", "the usual limit"]


def audited(site, change):
    return [each["to"] for line in site.log for each in line.get("access", []) if each["change"] == change]


def test_a_new_member_gets_another_link_only_until_they_sign_in(site):
    page = Person(site, ADMIN).open("/settings").press("Add a member", {"Email": ADA})
    lost, link = page.texts("pre")[0], page.press(f"New link for {ADA}").texts("pre")[0]
    assert Person(site).open(lost).status == 401
    assert Person(site).sign_in(link).path == "/"
    assert not page.press(f"Set groups of {ADA}").buttons(f"New link for {ADA}")
    for email in (ADA, JANE):
        refused = ask_for_link(site, email)
        assert (refused.status, refused.texts("pre")) == (403, [])
    assert audited(site, "sign-in link") == ["made", "made"]


def ask_for_link(site, email):
    admin = Person(site, ADMIN)
    return admin.send("post", "/settings/members/link", admin.open("/").filled("Sign out")[2] | {"email": [email]})


@pytest.mark.parametrize("way_in", ["another sign-in", "a token", "joining again"])
def test_an_admins_link_ends_once_its_member_has_got_in_another_way(site, way_in):
    state = site.deployment.state
    link = Person(site, ADMIN).open("/settings").press("Add a member", {"Email": ADA}).texts("pre")[0]
    if way_in == "another sign-in":
        Person(site, ADA)
    elif way_in == "a token":
        admitting.make_token(call_as(site.deployment, ADMIN), find_member(state, ADA), ["read"], 1, "", None)
    else:
        set_active(state, ADA, False)
        add_member(state, ADA)
    assert (Person(site).open(link).status, ask_for_link(site, ADA).status) == (401, 403)


def test_no_remedy_on_the_page_names_a_command(site):
    site.assistant(JANE).run("db.create_database", name="Sales")
    page = Person(site, ADMIN).open("/settings")
    set_active(site.deployment.state, OMAR, False)
    for refused in (
        page.press("Add a member", {"Email": JANE}),
        page.press(f"Make admin: {OMAR}"),
        page.follow(f"Remove {JANE}").press("Remove", {"Give any spaces and tables of theirs to": ""}),
    ):
        assert not re.search("`|--", refused.texts("[role=alert]")[0])


def test_a_database_page_shows_only_what_its_visitor_may_read(make_site):
    site = make_site(f"""
        [databases.line-data]
        name = "Line data"
        readers = ["{JANE}"]
        containers.readings = {{ table_name = "line-readings", partition_key_path = "/Id", ttl_seconds = 2592000 }}
        containers.pay = {{ table_name = "line-pay", partition_key_path = "/Id", readers = [] }}
    """)
    page = Person(site, JANE).open("/").follow("Line data")
    assert page.texts("h2") == ["readings"]
    assert "Records expire After 30 days Unknown" in page.texts("tr") and "isn't set up to ask DynamoDB" in page.text
    omar = Person(site, OMAR)
    assert "Line data" not in omar.open("/").response.text
    hidden, unknown = omar.open("/databases/line-data"), omar.open("/databases/other")
    assert (hidden.status, hidden.text) == (404, unknown.text)


def test_a_database_page_shows_where_a_container_has_drifted(make_site, aws_endpoint):
    dynamodb = aws_client("dynamodb", timeout=30, endpoint=aws_endpoint)
    container = f'{{ table_name = "{create_state_table(dynamodb)}", partition_key_path = "/Id", ttl_seconds = 60 }}'
    site = make_site(f"databases.line.containers.readings = {container}", control_plane=ControlPlane(aws_endpoint))
    page = Person(site, JANE).open("/databases/line")
    assert page.texts(".badge") == ["Differs", "Active"]
    assert page.texts("tr")[:5] == [
        "DeclaredIn DynamoDB",
        "Partition key /Id /pk",
        "Key type text text",
        "Records expire After 1 minute Never",
        "Records About 0",
    ]
    assert page.texts(".notice li") == [
        "The partition key is declared as /Id, but the table's is /pk.",
        "Records are declared to expire after 1 minute, but expiry is off, so DynamoDB keeps them.",
    ]
