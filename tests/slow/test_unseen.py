"""What someone can't read doesn't exist for them, at any tool, verb or route."""

import re
import time
from types import SimpleNamespace

import pytest

from tablegate.access.caller import OPERATOR, SCOPES
from tablegate.access.credentials import DAY, issue
from tablegate.access.members import add_member, change_member, find_member
from tablegate.config_loading import parse_config
from tablegate.queries.saved import Draft, save
from tablegate.tables.model import entries
from tablegate.tables.spaces.ownership import move_table
from tablegate.tables.spaces.sharing import share
from tablegate.tools.call import Call
from tests.access.walking import comparable, walk_pages, walk_tools
from tests.oauth.flow import App
from tests.support.site import ADMIN, JANE, OMAR, call_as
from tests.web.person import Person

IDA = "ida@example.com"
MARK = re.compile(
    "mark(?:space|table|column|option|view|cell|body|file|why|plan|set|base|box|row|query)(?!x)", re.IGNORECASE
)
OPEN = """
[datasets.trade]
source = "{trade}"
sql = "full"
row_filter = "has({{groups}}, region)"
columns = {{ item = "String" }}
[databases.lines]
[databases.lines.containers.open]
table_name = "open"
partition_key_path = "/id"
"""
CLOSED = """
[datasets.markset]
source = "contacts"
sql = "full"
daily_rows = 5
readers = ["group:pay"]
columns = { id = "UUID" }
[databases.markbase]
readers = ["group:pay"]
[databases.lines.containers.markbox]
table_name = "markbox"
partition_key_path = "/id"
readers = ["group:pay"]
"""
KINDS_OF_MORE = ("tbl", "act", "prp", "spc", "qry", "qry", "qry")
NEAR_NAMES = ["markspacex", "marksetx", "markbasex", "markspacex.marktablex", "sales.deals", "deals", "trade", "lines"]


class Workspace:
    """Both kinds have a private table that a shared one links to. Only one has anything more, and marks."""

    def __init__(self, make_site, engine, marked):
        source, self.mark = f"trade_{marked}", "mark" if marked else "plain"
        rows = "('Tea', 'north')" + ", ('markrow', 'south')" * marked
        engine.write(f"CREATE OR REPLACE TABLE tablegate.{source} (item String, region String) ORDER BY item")
        engine.write(f"INSERT INTO tablegate.{source} VALUES {rows}")
        self.site = site = make_site(OPEN.format(trade=source) + CLOSED * marked)
        site.declared = parse_config(OPEN.format(trade=source))
        self.operator, state = Call(site.deployment, OPERATOR, "test"), site.deployment.state
        add_member(state, IDA, groups=["north"])
        change_member(state, JANE, groups=["pay", "north", "south"])
        change_member(state, OMAR, groups=["north"])
        self.shared = self.run(JANE, "db.create_database", name="Sales")["space_id"]
        share(self.operator, self.shared, "group:north", "write")
        self.private = self.run(JANE, "db.create_database", name=f"{self.mark}space", private=True)["space_id"]
        # Ida makes the table, and then loses the space.
        share(self.operator, self.private, IDA, "write")
        closed, write = self.fill(IDA, self.private)
        link = [{"name": "Name", "type": "text"}, {"name": "Pay", "type": "relation", "table_session": closed}]
        # It has been in the private space, whose name must stay behind.
        deals = self.run(JANE, "db.create_table", space_id=self.private, name="Deals", columns=link)["table_session"]
        # So has the table of this query, which has been saved with that name in it.
        query = self.save(self.shared, "Names", f"SELECT name FROM {self.mark}space.deals")
        move_table(self.operator, deals, self.shared)
        seen = self.run(JANE, "db.insert", table_session=deals, records=[{"Name": "Deal", "Pay": 1}])["activity_id"]
        share(self.operator, self.private, IDA, "none")
        more = self.add_more(closed) if marked else [f"{kind}_{n:016}" for n, kind in enumerate(KINDS_OF_MORE)]
        self.known = [deals, closed, seen, write, self.shared, self.private, query, *more, *NEAR_NAMES]

    def run(self, email, alias, why="", **args):
        answer = self.site.post("nirvai_execute", self.site.token(email), alias=alias, args=args, description=why)
        return answer.raise_for_status().json()

    def save(self, space, name, sql):
        return save(call_as(self.site.deployment, ADMIN), Draft(space, name, sql, name)).id

    def fill(self, email, space, name="table"):
        mark = self.mark
        columns = [
            {"name": f"{mark}column", "type": "text"},
            {"name": "Kind", "type": "select", "options": [f"{mark}option"]},
        ]
        shape = {
            "name": f"{mark}table" if name == "table" else name,
            "columns": columns,
            "views": [{"name": f"{mark}view"}],
        }
        table = self.run(email, "db.create_table", f"{mark}why", space_id=space, **shape)["table_session"]
        records = [{f"{mark}column": f"{mark}cell", "Kind": f"{mark}option"}]
        write = self.run(email, "db.insert", f"{mark}why", table_session=table, records=records)["activity_id"]
        self.run(email, "db.update_rich", table_session=table, record_id=1, body=f"{mark}body")
        upload = {"A file of up to 50 MB": (f"{mark}file.pdf", b"x")}
        assert Person(self.site, email).open(f"/tables/{table}/records/1").press("Upload", upload).status == 200
        return table, write

    def add_more(self, closed):
        """A namesake of the shared table, one moved out of sight, a proposal, an archived link, and queries."""
        namesake = self.run(JANE, "db.create_database", "markwhy", name="Sales", private=True)["space_id"]
        self.fill(JANE, namesake, "Deals")
        moved, write = self.fill(JANE, self.shared)
        move_table(self.operator, moved, self.private)
        packages = [
            {
                "name": "markplan",
                "private": True,
                "tables": [{"name": "markplan", "columns": [{"name": "A", "type": "text"}]}],
            }
        ]
        proposal, jane = self.run(JANE, "db.propose", "markwhy", packages=packages), Person(self.site, JANE)
        assert "Created" in jane.open(proposal["url"]).press("Create").text
        self.run(JANE, "db.insert", table_session=closed, records=[{"markcolumn": "markcell"}] * 25)
        assert "is archived" in jane.open(f"/tables/{closed}/records/1").press("Archive").text
        places = ((self.shared, closed), (self.shared, "markset"), (self.private, "trade"))
        queries = [self.save(space, "markquery", f"SELECT 'markquery' FROM {source}") for space, source in places]
        return [moved, write, proposal["proposal_id"], namesake, *queries]

    def walk(self, caller):
        site, state = self.site, self.site.deployment.state
        only = [f"space:{self.shared}", "container:lines/open"]
        match caller:
            case ("pages", email):
                return list(walk_pages(site, email, self.known))
            case ("token", email, scopes):
                token = site.token(email, scopes)
            case ("limited token", email):
                token = issue(state, find_member(state, email), "token", SCOPES, DAY, only=only)
            case ("limited client", email):
                app = App(site, email)
                token = app.refresh(app.connect(only=only)).json()["access_token"]
        return list(walk_tools(site, token, self.known))


@pytest.fixture(autouse=True)
def ids_in_order(monkeypatch):
    """Namesakes are listed by id."""
    monkeypatch.setattr(entries, "secrets", SimpleNamespace(token_hex=lambda _: f"{time.time_ns():016x}"))


CALLERS = [
    ("pages", OMAR),
    ("pages", IDA),
    ("pages", None),
    ("token", OMAR, SCOPES),
    ("token", IDA, ["read"]),
    ("token", IDA, ["write", "create"]),
    ("limited token", ADMIN),
    ("limited client", JANE),
]


@pytest.mark.parametrize("caller", CALLERS, ids=str)
def test_no_mark_shows_and_a_workspace_without_the_private_parts_answers_the_same(make_site, engine, caller):
    marked, plain = (Workspace(make_site, engine, marked).walk(caller) for marked in (True, False))
    assert [(asked, found[0]) for asked, answer in marked if (found := MARK.search(answer))] == []
    assert [asked for asked, answer in marked if answer.startswith("500")] == []
    for one, other in zip(comparable(marked), comparable(plain), strict=True):
        assert one == other


def test_the_walk_shows_every_mark_to_someone_who_may_read_it(make_site, engine):
    workspace = Workspace(make_site, engine, marked=True)
    answers = [
        answer for caller in (("token", JANE, ["read"]), ("pages", JANE)) for _, answer in workspace.walk(caller)
    ]
    assert len({found.lower() for answer in answers for found in MARK.findall(answer)}) == MARK.pattern.count("|") + 1
