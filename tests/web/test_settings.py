from tablegate.access import grants
from tablegate.access.credentials import list_credentials, verify
from tablegate.access.members import find_member
from tablegate.stores.aws import aws_client
from tablegate.stores.control_plane import ControlPlane
from tests.support.aws import create_state_table
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.person import Person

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
    assert JANE not in page.text
    assert "yours" in Person(site, OMAR).open("/").texts(".tiles .card")[0]


def test_only_an_admin_manages_members_and_never_themselves(site):
    fields = {"new_email": "ada@example.com", "role": "admin", "quota": "contacts_daily", "rows": "9"}
    for who, whom, paths in (
        (JANE, OMAR, ["members", "members/role", "members/remove", "quotas"]),
        (ADMIN, ADMIN, ["members/role", "members/remove"]),
    ):
        person, before = Person(site, who), find_member(site.deployment.state, whom)
        _, _, csrf = person.open("/settings").filled("Sign out")
        for path in paths:
            response = person.http.post(f"/settings/{path}", data=fields | csrf | {"email": whom})
            assert response.status_code == (403 if who == JANE else 400)
        assert find_member(site.deployment.state, whom) == before
    assert "Members" not in Person(site, JANE).open("/settings").texts("h2")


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
    assert "After 30 days" in page.text and "NOT_CONFIGURED" in page.text
    omar = Person(site, OMAR)
    assert "Line data" not in omar.open("/").response.text
    hidden, unknown = omar.open("/databases/line-data"), omar.open("/databases/other")
    assert (hidden.status, hidden.text) == (404, unknown.text)


def test_a_database_page_shows_where_a_container_has_drifted(make_site, aws_endpoint):
    dynamodb = aws_client("dynamodb", timeout=30, endpoint=aws_endpoint)
    container = f'{{ table_name = "{create_state_table(dynamodb)}", partition_key_path = "/DeviceId" }}'
    site = make_site(f"databases.line.containers.readings = {container}", control_plane=ControlPlane(aws_endpoint))
    page = Person(site, JANE).open("/databases/line")
    assert {"Drift", "ACTIVE"} <= set(page.texts(".badge"))
    assert "About 0" in page.text and "PartitionKeyPath is declared as /DeviceId" in page.text
