import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tablegate.access.credentials import LINK_SECONDS
from tablegate.access.members import add_member, find_member, set_active
from tablegate_functions.web.routes import ROUTES, settings
from tablegate_functions.web.sessions import safe_return, start_session
from tests.support.site import ADMIN, JANE, OMAR
from tests.web.person import Person, link_for


def address_of(route):
    return re.sub(r"{[\w:]+}", "1", route.path)


def test_a_visitor_signs_in_by_a_link_and_arrives_where_they_were_going(site):
    person = Person(site)
    assert person.open("/settings?done=quota&x=a%20b").path == "/login"
    page = person.sign_in(link_for(site, JANE))
    assert page.response.url.raw_path == b"/settings?done=quota&x=a%20b"
    assert JANE in page.text
    assert person.sign_in(link_for(site, JANE)).path == "/"


def test_every_page_needs_a_sign_in_and_a_bearer_token_is_not_one(site):
    token = site.token(ADMIN)
    headers = {"authorization": f"Bearer {token}", "cookie": f"tablegate_session={token}"}
    http = Person(site).http
    for route in ROUTES:
        if route.path not in ("/login", "/static/{version}/{name:path}"):
            response = http.request(route.method, address_of(route), headers=headers, follow_redirects=False)
            assert response.headers["location"].startswith("/login"), route.path
    assert http.get(f"/login?link={token}").status_code == http.post("/login", data={"link": token}).status_code == 401


def test_every_form_is_refused_without_its_own_sign_ins_csrf_token(site):
    admin = Person(site, ADMIN)
    others = Person(site, JANE).open("/settings").html.select_one("[name=csrf]")["value"]
    for route in ROUTES:
        for fields in (
            ({}, {"csrf": others}, {"csrf": "é"}) if route.method == "POST" and route.path != "/login" else ()
        ):
            response = admin.http.post(address_of(route), data=fields)
            assert (response.status_code, "another site" in response.text) == (403, True), route.path


def test_a_link_works_once_even_when_raced(make_site, state):
    site = make_site(state=state)
    link, people = link_for(site, JANE), [Person(site) for _ in range(8)]
    form = {"link": link.partition("=")[2]}
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda each: each.http.post("/login", data=form, follow_redirects=False), people))
    assert sorted(answer.status_code for answer in answers) == [303] + [401] * 7
    assert "already used" in Person(site).open(link).text


def test_a_preview_of_a_link_neither_spends_it_nor_is_signed_in(site):
    link, previewer = link_for(site, JANE), Person(site)
    assert [previewer.open(link).status, previewer.http.head(link).status_code] == [200, 200]
    assert previewer.open("/").path == "/login" and not previewer.http.cookies
    form, foreign = {"link": link.partition("=")[2]}, {"origin": "https://other.example"}
    assert previewer.http.post("/login", data=form, headers=foreign).status_code == 403
    assert Person(site).sign_in(link).path == "/"


def test_under_serve_the_cookie_is_for_a_host_that_no_other_local_server_has(site):
    person = Person(site)
    assert person.sign_in(link_for(site, JANE)).path == "/"
    for other in ("http://127.0.0.1:9/", "http://localhost:9/", "http://tablegate-9.localhost:9/"):
        assert "cookie" not in person.http.build_request("GET", other).headers
    assert person.open(f"{site.url}/settings?done=quota").response.url == f"{site.pages_url}/settings?done=quota"


def test_a_session_that_was_started_on_the_shared_host_no_longer_stands(site):
    shared = replace(site.deployment, pages_host="")
    cookie = start_session(shared, find_member(shared.state, JANE)).partition(";")[0]
    assert Person(site).http.get("/", headers={"cookie": cookie}, follow_redirects=False).status_code == 303


def test_a_link_expires(site, monkeypatch):
    link, later = link_for(site, JANE), time.time() + LINK_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert Person(site).open(link).status == 401


def test_signing_out_ends_the_session_and_so_does_removal(site):
    jane, omar = Person(site, JANE), Person(site, OMAR)
    cookie = f"tablegate_session={jane.http.cookies['tablegate_session']}"
    assert jane.open("/").press("Sign out").path == "/login"
    assert jane.http.get("/", headers={"cookie": cookie}, follow_redirects=False).status_code == 303
    assert omar.open("/").path == "/"
    set_active(site.deployment.state, OMAR, False)
    assert omar.open("/").path == "/login"


@pytest.mark.parametrize(
    "address", ["//other.example", "https://other.example", "/\\other.example", "/\t/other.example", "/a\r\nb: c", ""]
)
def test_a_return_address_never_leaves_the_site(address):
    assert safe_return(address) == "/"


def test_the_cookie_is_out_of_reach_of_scripts_and_of_plain_http(make_deployment):
    deployment = make_deployment(public_url="https://tables.example")
    cookie = start_session(deployment, add_member(deployment.state, JANE))
    assert cookie.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=Lax", "Path=/"} <= set(cookie.split("; "))


def test_the_sign_in_page_offers_the_identity_provider_only_when_there_is_one(site):
    assert not Person(site).open("/settings").html.select("a[href^='/oauth']")
    site.deployment.identity_provider = object()
    assert Person(site).open("/settings").html.select_one("a.primary")["href"] == "/oauth/login?next=%2Fsettings"


def test_pages_carry_a_strict_policy_and_answer_only_to_their_own_host(site):
    jane = Person(site, JANE)
    for address in ("/", "/settings", "/nowhere"):
        policy = jane.http.get(address).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert jane.http.get("/", headers={"host": "other.example"}).status_code == 403
    assert "form-action 'self'" in policy


def test_requests_run_side_by_side_and_each_keeps_its_own_event(site, monkeypatch):
    people = {email: Person(site, email) for email in (ADMIN, JANE, OMAR)}
    together = threading.Barrier(len(people), timeout=20)
    list_connections = settings.list_connections

    def list_together(*arguments):
        # By now every request is inside its route, and none has been answered.
        together.wait()
        return list_connections(*arguments)

    monkeypatch.setattr(settings, "list_connections", list_together)
    with ThreadPoolExecutor(len(people)) as threads:
        pages = dict(zip(people, threads.map(lambda person: person.open("/settings"), people.values()), strict=True))
    for email, page in pages.items():
        assert f"signed in as {email}" in page.text


def test_an_unexpected_failure_shows_a_request_id_and_none_of_its_text(site, monkeypatch):
    jane = Person(site, JANE)
    monkeypatch.setattr(site.deployment.state, "query", lambda *_, **__: {}["a secret"])
    page = jane.open("/settings")
    assert page.status == 500
    assert site.log[-1]["request_id"] in page.text
    assert "a secret" not in page.response.text + str(site.log)
