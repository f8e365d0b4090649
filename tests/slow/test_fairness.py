"""One member's work beside another's: through MCP, plain HTTP and the pages, in one process and across several."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import pytest
from playwright.sync_api import expect

from tablegate.access.caller import OPERATOR
from tablegate.access.members import member_id
from tablegate.deployment import Once
from tablegate.stores import clickhouse, shares
from tablegate.stores.clickhouse import Engine
from tablegate.stores.shares import Place
from tablegate.tools.call import Call
from tablegate_functions import intake
from tests.queries.selling import Selling
from tests.queries.test_run_query import CONFIG
from tests.support.clickhouse_front import ClickHouseFront
from tests.support.faults import Through
from tests.support.site import JANE, OMAR
from tests.support.tables import Direct, Sheet
from tests.web.person import Person

COUNT = {"sql": "SELECT count() FROM contacts"}
# Over a quick place's memory, and well within the long one's.
LARGE = {"sql": "SELECT sum(length(range(n + 3000000))) FROM (SELECT arrayJoin(range(3)) AS n)"}
NAMES = [{"name": "Name", "type": "text"}]


@pytest.fixture
def site(make_site):
    return make_site(CONFIG)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(shares, "WAIT_SECONDS", 0.05)


@pytest.fixture
def front(engine, engine_folder):
    with ClickHouseFront(engine_folder) as front:
        yield front


@pytest.fixture
def make_own_site(make_site, engine, engine_folder):
    """With clients of its own, so that they have the limits that the test has set."""
    with ExitStack() as exits:

        def make(front=None, **options):
            own = Engine.over_http(lambda: front.url, lambda: front.url) if front else Engine.embedded(engine_folder)
            exits.enter_context(closing(own))
            return make_site(CONFIG, open_engine=Once(lambda: own), **options)

        yield make


@contextmanager
def busy(site, *kinds, email=JANE):
    """As if the member's other calls held all their places of these kinds."""
    places = list(iter(lambda: site.deployment.shares.take(member_id(email), kinds, until=0), None))
    yield
    for place in places:
        site.deployment.shares.give_back(place)


def remaining(assistant):
    return assistant.call("run_query", **COUNT)["quotas"][0]["remaining"]


def test_past_their_share_one_member_is_refused_for_nothing_and_the_rest_are_not(site, impatient):
    jane, person = site.assistant(), Person(site, JANE)
    sheet, before = Sheet.create(jane, NAMES, [{"Name": "Ada"}]), remaining(jane)
    with busy(site, "long", "quick"):
        error = jane.refusal("run_query", **COUNT)
        assert (error["code"], error["retry_after"], site.log[-1]["error"]) == ("rate_limited", 2, "rate_limited")
        plain = site.post("dureach_contacts_query", site.token(), **COUNT)
        assert (plain.status_code, plain.headers["retry-after"]) == (429, "2")
        page = person.http.get(f"/tables/{sheet.id}")
        assert page.status_code == 429
        assert "Try again in 2 seconds" in page.text
        assert site.assistant(OMAR).call("run_query", **COUNT)["rows"]
    assert remaining(jane) == before - 1


def test_the_operator_has_no_share(site, impatient):
    call = Call(site.deployment, OPERATOR, "command.test")
    with busy(site, "long", "quick", email=OPERATOR.email), call.logged():
        assert call.read("SELECT 1") == [[1]]


def test_small_calls_pass_their_members_slow_one_and_large_ones_wait_for_it(make_own_site, impatient, monkeypatch):
    monkeypatch.setitem(clickhouse.QUICK_READ, "max_memory_usage", 20 * 2**20)
    monkeypatch.setitem(clickhouse.QUICK_READ, "max_execution_time", 10)
    site = make_own_site()
    jane = site.assistant()
    with busy(site, "long"):
        assert Sheet.create(jane, NAMES, [{"Name": "Ada"}]).values("Name") == ["Ada"]
        assert jane.refusal("run_query", **LARGE)["code"] == "rate_limited"
    assert jane.call("run_query", **LARGE)["rows"]


@pytest.mark.parametrize("kinds", [("long", "quick"), ("long",)], ids=["never sent", "outgrown"])
def test_a_refused_write_leaves_nothing_and_can_be_repeated(make_own_site, impatient, monkeypatch, kinds):
    monkeypatch.setitem(clickhouse.QUICK_WRITE, "max_memory_usage", 16 * 2**20)
    site = make_own_site()
    sheet = Sheet.create(site.assistant(), NAMES, [{"Name": "Ada"}] * 1000)
    change = {"condition": "WHERE true", "values": {"Name": "x" * 30_000}}
    write = ("insert", {"records": [{"Name": "Bo"}]}) if "quick" in kinds else ("update", change)
    with busy(site, *kinds):
        assert sheet.refusal(write[0], **write[1], idempotency_key="once")["code"] == "rate_limited"
    assert not sheet.rows("WHERE Name != 'Ada' LIMIT 1", "id")
    sheet.run(write[0], **write[1], idempotency_key="once")
    assert sheet.rows("WHERE Name != 'Ada' LIMIT 1", "id")


def test_a_write_that_outgrows_a_quick_place_lands_once_in_the_long_one(make_own_site, monkeypatch):
    monkeypatch.setitem(clickhouse.QUICK_WRITE, "max_memory_usage", 16 * 2**20)
    site = make_own_site()
    sheet, places = Sheet.create(site.assistant(), NAMES, [{"Name": "Ada"}] * 1000), site.deployment.shares
    take = places.take
    with ExitStack() as crowd:

        def free_when_needed(member, kinds, *rest, **options):
            if kinds == ["long"]:
                crowd.close()
                asked.append(member)
            return take(member, kinds, *rest, **options)

        asked = []
        crowd.enter_context(busy(site, "long"))
        monkeypatch.setattr(places, "take", free_when_needed)
        write = sheet.update("WHERE true", {"Name": "x" * 30_000})
    assert asked and not sheet.rows("WHERE length(Name) != 30000", "id")
    sheet.runner.run("db.undo", activity_ids=[write["activity_id"]])
    assert not sheet.rows("WHERE Name != 'Ada'", "id")


def test_a_copy_whose_write_is_refused_is_not_charged(make_site, engine, impatient):
    with ExitStack() as crowd:

        def write(*statement):
            crowd.enter_context(busy(site, "long", "quick"))
            engine.write(*statement)

        site = make_site(CONFIG, open_engine=Once(lambda: Through(engine, write=write)))
        jane = site.assistant()
        sheet, before = Sheet.create(jane, NAMES), remaining(jane)
        copy = "SELECT full_name AS Name FROM contacts LIMIT 5"
        assert sheet.refusal("insert", sql=copy)["code"] == "rate_limited"
    assert (sheet.rows(), remaining(jane)) == ([], before - 1)


def test_files_and_copies_go_one_at_a_time(site, impatient):
    sheet, person = Sheet.create(site.assistant(), NAMES, [{"Name": "Ada"}]), Person(site, JANE)
    importing = person.open(f"/tables/{sheet.id}/import")
    csrf = importing.html.select_one("[name=csrf]")["value"]
    file = {"file": ("a.csv", b"Name\nBo\n")}
    asks = [
        lambda: person.http.get(f"/tables/{sheet.id}/export"),
        lambda: person.http.post("/query/download", data={"csrf": csrf, "sql": "SELECT Name FROM sales.deals"}),
        lambda: person.http.post(f"/tables/{sheet.id}/import", data={"csrf": csrf}, files=file),
    ]
    with busy(site, "bulk"):
        assert [ask().status_code for ask in asks] == [429] * 3
        assert sheet.refusal("insert", sql="SELECT Name FROM sales.deals")["code"] == "rate_limited"
        assert sheet.values("Name") == ["Ada"]
    with busy(site, "long"):
        assert [ask().status_code for ask in asks] == [200] * 3
    assert not site.deployment.shares.in_use.total()


@pytest.mark.parametrize("is_large", [False, True])
def test_a_flood_of_requests_takes_only_its_members_threads(make_site, engine, impatient, monkeypatch, is_large):
    monkeypatch.setattr(intake, "MOST_LARGE_REQUESTS" if is_large else "MOST_REQUESTS", 2)
    inside, may_go_on = threading.Semaphore(0), threading.Event()

    def read(sql):
        if "stalled" in sql:
            inside.release()
            may_go_on.wait(60)
        return engine.read(sql)

    site = make_site(CONFIG, open_engine=Once(lambda: Through(engine, read=read)))
    jane, person, token = site.assistant(), Person(site, JANE), site.token()
    padding = " " * intake.LARGE_BYTES * is_large

    def post(sql):
        body = f'{{"sql": "{sql}"{padding}}}'
        return site.http.post("/tools/run_query", content=body, headers={"authorization": f"Bearer {token}"})

    with ThreadPoolExecutor() as threads:
        stalled = [threads.submit(post, "SELECT count() FROM contacts WHERE city = 'stalled'") for _ in range(2)]
        try:
            assert all(inside.acquire(timeout=30) for _ in stalled)
            assert post(COUNT["sql"]).headers["retry-after"] == "2"
            assert jane.refusal("run_query", sql=COUNT["sql"] + padding)["code"] == "rate_limited"
            assert person.http.get("/").status_code == (200 if is_large else 429)
            assert site.assistant(OMAR).call("run_query", **COUNT)["rows"]
        finally:
            may_go_on.set()
    assert [each.result().status_code for each in stalled] + [post(COUNT["sql"]).status_code] == [200] * 3


@pytest.mark.parametrize("processes", [1, 5])
def test_twenty_clients_with_one_token_all_succeed(make_own_site, front, processes):
    first = make_own_site(front if processes > 1 else None)
    sites = [first, *(make_own_site(front, state=first.deployment.state) for _ in range(processes - 1))]
    sheet, token = Sheet.create(first.assistant(), NAMES), first.token()

    def work(number):
        post, table = sites[number % processes].post, {"table_session": sheet.id}
        verbs = [("db.insert", table | {"records": [{"Name": str(number)}]}), *[("db.select", table)] * 2]
        return [post("nirvai_execute", token, alias=verb, args=args) for verb, args in verbs]

    with ThreadPoolExecutor(20) as threads:
        assert {answer.status_code for answers in threads.map(work, range(20)) for answer in answers} == {200}
    assert sorted(map(int, sheet.values("Name"))) == list(range(20))


def test_a_server_holds_a_member_to_their_places_across_processes(make_own_site, front, impatient):
    site = make_own_site(front)
    jane, person = site.assistant(), Person(site, JANE)
    sheet = Sheet.create(jane, NAMES, [{"Name": "Ada"}])

    def statements_for_a_count():
        before = front.queries
        jane.call("run_query", **COUNT)
        return front.queries - before

    def run_elsewhere(kind):
        names = (Place(member_id(JANE), kind, number).name for number in range(shares.OF_A_MEMBER[kind]))
        front.running |= dict.fromkeys(names)

    jane.call("run_query", **COUNT)
    assert statements_for_a_count() == 1
    run_elsewhere("long")
    assert statements_for_a_count() == 2
    run_elsewhere("bulk")
    assert person.http.get(f"/tables/{sheet.id}/export").status_code == 429
    run_elsewhere("quick")
    assert jane.refusal("run_query", **COUNT)["code"] == "rate_limited"
    assert sheet.refusal("insert", records=[{"Name": "Bo"}])["code"] == "rate_limited"
    assert site.assistant(OMAR).call("run_query", **COUNT)["rows"]
    front.running.clear()
    time.sleep(0.3)
    assert sheet.values("Name") == ["Ada"]
    assert "Ada" in person.http.get(f"/tables/{sheet.id}/export").text


def test_a_spaces_charts_wait_their_turn(site, impatient, open_browser):
    selling = Selling(Direct(site.deployment))
    for number in range(3):
        selling.save(f"SELECT {number} AS n", f"Figure {number}")
    tab = open_browser(site, JANE, viewport={"width": 1440, "height": 1200})
    with busy(site, "long", "quick"), tab.expect_response(lambda response: response.status == 429):
        tab.goto(f"/spaces/{selling.space}")
    expect(tab.locator("article dd")).to_have_text(["0", "1", "2"], timeout=20_000)


def test_an_open_grid_keeps_its_rows_through_a_refusal(site, impatient, open_browser):
    sheet, tab = Sheet.create(Direct(site.deployment), NAMES, [{"Name": "Ada"}]), open_browser(site, JANE)
    tab.goto(f"/tables/{sheet.id}")
    with busy(site, "long", "quick"):
        sheet.insert({"Name": "Bo"})
        expect(tab.locator("#live")).to_have_text("Not updating", timeout=20_000)
        expect(tab.locator("#grid")).to_contain_text("Ada")
    expect(tab.locator("#grid")).to_contain_text("Bo", timeout=20_000)
