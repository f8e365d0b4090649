"""Clients whose id is the address of a metadata document."""

import threading
from html import unescape
from urllib.parse import urlsplit

import pytest
from werkzeug import Response
from werkzeug.utils import redirect

from tablegate.access.credentials import DAY
from tablegate_functions.oauth import fetching
from tests.oauth.flow import REDIRECT, App, Browser, oauth_error, onward, works
from tests.support.publisher import HOST, PUBLIC, Publisher


@pytest.fixture(autouse=True)
def publisher():
    with Publisher() as publisher:
        yield publisher


@pytest.fixture(scope="module")
def visitor(shared_site):
    return App(shared_site)


def stopped(visitor, client_id, status=400):
    page = visitor.consent_page(client_id=client_id)
    assert (page.status_code, onward(page)) == (status, "/")
    return unescape(page.text)


def path_of(document):
    return urlsplit(document["client_id"]).path


def offers_documents(site):
    return site.http.get("/.well-known/oauth-authorization-server").json()["client_id_metadata_document_supported"]


def test_a_described_client_connects_and_its_tokens_never_wait_for_the_document(site, publisher, pass_time):
    assert offers_documents(site)
    foreign = {
        "token_endpoint_auth_method": "private_key_jwt",
        "grant_types": ["urn:ietf:params:oauth:grant-type:device_code"],
    }
    app = App(site, document=publisher.publish(redirect_uris=[REDIRECT, "javascript:x", "::"], **foreign))
    assert all(f"<strong>{host}</strong>" in app.consent_page().text for host in (HOST, "assistant.example"))
    for uri in ("javascript:x", "https://other.example/callback"):
        assert app.consent_page(redirect_uri=uri).status_code == 400
    tokens = app.connect()
    pass_time(DAY)
    tokens = app.refresh(tokens).json()
    assert works(site, tokens["access_token"]) and len(publisher.asked) == 1
    assert f"described by {HOST}" in app.browser.get("/settings").text
    assert oauth_error(App(site, document=publisher.publish()).refresh(tokens)) == (400, "invalid_grant")
    app.post("/revoke", token=tokens["refresh_token"])
    assert not works(site, tokens["access_token"])


def test_nothing_is_fetched_for_a_visitor_who_is_not_signed_in(visitor, publisher):
    address, stranger = visitor.address(client_id=publisher.publish()["client_id"]), Browser(visitor.site)
    for answer in (stranger.get(address), stranger.post(address.replace("/authorize", "/oauth/consent"))):
        assert answer.headers["location"].startswith("/login?next=")
    assert publisher.dialled == []


def test_only_a_public_address_is_dialled(visitor, publisher):
    private = """127.0.0.1 127.8.9.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.0.1 169.254.169.254 100.64.0.1 224.0.0.1
        255.255.255.255 :: ::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1
        2002:a00:1::"""
    client_id = publisher.publish()["client_id"]
    for address in private.split():
        publisher.names[HOST] = [PUBLIC, address]
        assert "private address" in stopped(visitor, client_id, 503), address
    publisher.names |= {"127.0.0.1": ["127.0.0.1"], "::1": ["::1"]}
    for host in ("127.0.0.1", "[::1]:8443"):
        assert "private address" in stopped(visitor, f"https://{host}/client.json", 503)
    assert publisher.dialled == []


def test_a_name_is_resolved_once_for_each_fetch_and_its_addresses_are_tried_in_turn(visitor, publisher):
    client_id, public = publisher.publish({"cache-control": "no-store"})["client_id"], ["2606:2800::1", PUBLIC]
    publisher.names[HOST] = iter([public, ["127.0.0.1"]]).__next__
    assert visitor.consent_page(client_id=client_id).status_code == 200
    assert "private address" in stopped(visitor, client_id, 503)
    assert publisher.dialled == public


def test_a_malformed_id_is_refused_unfetched(visitor, publisher):
    paths = ["", "/", "/?a", "/a#b", "/a/../b", "/%2e/b", "/a b", "/é", "/a\\b", "/" + "a" * 500, ":0/a", ":99999/a"]
    hosts = [
        f"http://{HOST}",
        f"https://me@{HOST}",
        "https://[1]",
        "https://a..b",
        "https://999.1.1.1",
    ]
    for client_id in [f"https://{HOST}{path}" for path in paths] + [f"{host}/a" for host in hosts]:
        assert "must be an https URL" in stopped(visitor, client_id), client_id
    assert publisher.dialled == []


def test_a_faulty_document_is_refused_with_its_reason_and_not_kept(visitor, publisher):
    good = publisher.publish()
    for fault, reason in [
        ({"client_id": good["client_id"]}, "not its own address"),
        ({"client_name": None}, "client_name is missing"),
        ({"redirect_uris": []}, "redirect_uris is missing"),
        ({"redirect_uris": ["http://other.example/"]}, "none of its redirect_uris"),
        ({"token_endpoint_auth_method": "client_secret_post"}, "relies on a secret"),
        ({"logo_uri": "x" * fetching.MOST_BYTES}, "over 16 KiB"),
    ]:
        assert reason in stopped(visitor, publisher.publish(**fault)["client_id"])
    page = publisher.pages[path_of(good)]
    for answer, reason in [(Response("[]"), "not a JSON object"), (redirect("/moved"), "status 302")]:
        publisher.pages[path_of(good)] = answer
        assert reason in stopped(visitor, good["client_id"])
    publisher.pages[path_of(good)], publisher.names["other.example"] = page, [PUBLIC]
    assert "no valid certificate" in stopped(visitor, good["client_id"].replace(HOST, "other.example"))
    assert visitor.consent_page(client_id=good["client_id"]).status_code == 200
    assert "/moved" not in publisher.asked


def test_a_document_that_trickles_in_is_given_up(visitor, publisher, monkeypatch):
    document, given_up = publisher.publish(), threading.Event()

    def trickle():
        while not given_up.wait(0.02):
            yield b" "

    publisher.pages[path_of(document)] = Response(trickle())
    monkeypatch.setattr(fetching, "_SECONDS", 0.2)
    page = visitor.consent_page(client_id=document["client_id"])
    given_up.set()
    assert "didn&#39;t finish answering" in page.text or "be reached" in page.text


@pytest.mark.parametrize(
    ("headers", "kept"),
    [
        ({}, 300),
        ({"cache-control": "public, max-age=3600", "age": "600"}, 3000),
        ({"expires": "Fri, 01 Jan 2100 00:00:00 GMT"}, DAY),
        ({"cache-control": "max-age=3600, no-cache"}, 0),
        ({"expires": "0"}, 0),
    ],
)
def test_a_document_is_kept_as_long_as_its_headers_say(shared_site, publisher, pass_time, headers, kept):
    app = App(shared_site, document=publisher.publish(headers))
    app.connect()
    pass_time(kept - 60)
    app.consent_page()
    assert len(publisher.asked) == (1 if kept else 3)
    pass_time(61)
    publisher.pages.clear()
    assert app.consent_page().status_code == 400


def test_with_no_way_out_clients_are_left_to_register(site, publisher, pass_time):
    app = App(site)
    stopped(app, f"https://{HOST}/missing")
    assert offers_documents(site)
    publisher.routed.clear()
    assert "register itself" in stopped(app, publisher.publish()["client_id"], 503)
    assert not offers_documents(site)
    assert works(site, app.connect()["access_token"])
    pass_time(3601)
    assert offers_documents(site)


def test_documents_can_be_turned_off(make_site, publisher):
    site = make_site("client_documents = false")
    assert not offers_documents(site)
    assert "doesn't take" in stopped(App(site), publisher.publish()["client_id"])
    assert publisher.dialled == []
