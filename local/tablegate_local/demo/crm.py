"""The demo's shared CRM, private salaries and open proposal, made through the verbs that an assistant uses."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from tablegate.access.caller import OPERATOR, SCOPES, Caller
from tablegate.deployment import Deployment
from tablegate.stores.state import Key, Put
from tablegate.tools.call import Call
from tablegate.tools.tables import ExecuteArguments

Run = Callable[..., dict[str, Any]]

_PROGRESS = Key("demo", "crm")
_COMPANIES = [
    ("Nordlicht Logistik", "Logistics", "Hamburg", 420, 4),
    ("Siam Fresh Foods", "Food", "Bangkok", 1300, 5),
    ("Atelier Lumière", "Retail", "Lyon", 38, 3),
    ("Bluegum Solar", "Energy", "Perth", 210, 4),
    ("Kitamura Precision", "Manufacturing", "Osaka", 860, 5),
    ("Cedar & Pine", "Retail", "Portland", 64, 2),
    ("Brightwater Marine", "Logistics", "Bristol", 150, 3),
    ("Verde Café", "Food", "São Paulo", 520, 4),
]
# The deal, its company, stage, value, days until it closes, likelihood and tags.
_DEALS = [
    ("Fleet tracking renewal", 1, "Negotiation", "48000", 12, 80, ["Renewal"]),
    ("Cold chain sensors", 2, "Proposal", "126500", 30, 55, ["New business", "Urgent"]),
    ("Spring catalogue import", 3, "Won", "9400.50", -9, 100, ["New business"]),
    ("Panel shipping contract", 4, "Qualified", "73000", 58, 30, ["Partner"]),
    ("Customs automation pilot", 5, "Proposal", "31250", 21, 60, ["New business"]),
    ("Warehouse audit", 6, "Lost", "5800", -20, 0, []),
    ("Port scheduling add-on", 7, "Lead", "18000", 90, 10, ["Upsell"]),
    ("Export documents bundle", 8, "Negotiation", "54900", 6, 75, ["Upsell", "Urgent"]),
    ("Second depot rollout", 1, "Qualified", "88000", 45, 40, ["Upsell"]),
    ("Support plan, three years", 5, "Won", "142000", -3, 100, ["Renewal", "Partner"]),
    ("Supplier portal", 2, "Lead", "26000", 75, 15, ["New business"]),
    ("Tariff alerts", 4, "Proposal", "12750", 18, 50, ["Upsell"]),
]
_SALARIES = [
    ("Ines Okafor", "Sales", "68000"),
    ("Tomas Lindqvist", "Sales", "61500"),
    ("Mei Tanaka", "Support", "54000"),
]
_OPEN = "FROM {deals}\nWHERE stage NOT IN ('Won', 'Lost')"
_QUERIES = [
    (
        "Open pipeline by stage",
        "The full value of each deal that is neither won nor lost, in euros.",
        f"SELECT stage, sum(value) AS euros\n{_OPEN}\nGROUP BY stage\n"
        "ORDER BY indexOf(['Lead', 'Qualified', 'Proposal', 'Negotiation'], stage)",
    ),
    (
        "Weighted forecast",
        "Each open deal's value times its likelihood, in euros.",
        f"SELECT round(sum(value * likelihood / 100)) AS forecast, count() AS open_deals\n{_OPEN}",
    ),
    (
        "Closing by month",
        "Open deals by the month of their close date, in full and weighted by likelihood.",
        "SELECT toStartOfMonth(close_date) AS month, sum(value) AS full,\n"
        f"       round(sum(value * likelihood / 100)) AS weighted\n{_OPEN}\nGROUP BY month\nORDER BY month",
    ),
]
_NOTES = """## Call notes

They will renew if the price holds for **two years**.

- Send the revised quote by Friday
- Bring the depot manager into the next call
"""


def _column(name: str, kind: str, **settings: Any) -> dict[str, Any]:
    return {"name": name, "type": kind, **settings}


def add_crm(deployment: Deployment, owner_email: str) -> None:
    """Does nothing the second time. After a crash it goes on from the last finished step."""
    item = deployment.state.get(_PROGRESS)
    progress: dict[str, Any] = item.data if item else {"day": date.today().isoformat(), "answers": {}}  # noqa: DTZ011
    if progress.get("done"):
        return
    from tablegate.tables.spaces.sharing import share
    from tablegate.tables.verbs.executing import execute

    caller = Caller(owner_email, "admin", SCOPES, "demo", "Demo assistant")

    def run(alias: str, description: str, **args: Any) -> dict[str, Any]:
        if description not in progress["answers"]:
            deployment.state.commit(Put(_PROGRESS, progress))
            args["idempotency_key"] = f"demo: {description}"
            arguments = ExecuteArguments(alias=alias, args=args, description=description)
            progress["answers"][description] = dict(execute(Call(deployment, caller, "demo"), arguments))
        answer: dict[str, Any] = progress["answers"][description]
        return answer

    crm = _build_crm(run, owner_email, date.fromisoformat(progress["day"]))
    share(Call(deployment, OPERATOR, "demo"), crm, "group:sales", "rows")
    _save_queries(Call(deployment, replace(caller, via="page"), "demo"), crm)
    _build_people(run)
    _propose(run)
    deployment.state.commit(Put(_PROGRESS, {"done": True}))


def _build_crm(run: Run, owner: str, today: date) -> str:
    space: str = run("db.create_database", "Set up a CRM", name="Sales CRM")["space_id"]
    columns = [
        _column("Name", "text"),
        _column("Industry", "select", options=sorted({company[1] for company in _COMPANIES})),
        _column("City", "text"),
        _column("Employees", "number", min=0),
        _column("Fit", "rating"),
        _column("Website", "url"),
    ]
    names = [column["name"] for column in columns]
    companies = run("db.create_table", "A table of companies", space_id=space, name="Companies", columns=columns)
    records = [
        dict(zip(names, (*row, f"https://{row[0].split()[0].lower()}.example.com"), strict=True)) for row in _COMPANIES
    ]
    table = companies["table_session"]
    added = run("db.insert", "Add the companies from the trade fair", table_session=table, records=records)

    columns = [
        _column("Name", "text"),
        _column("Company", "relation", table_session=table),
        _column("Stage", "status", options=["Lead", "Qualified", "Proposal", "Negotiation", "Won", "Lost"]),
        _column("Value", "currency", currency="EUR", min=0),
        _column("Close date", "date"),
        _column("Likelihood", "progress"),
        _column("Tags", "multi_select", options=["New business", "Renewal", "Upsell", "Partner", "Urgent"]),
        _column("Owner", "person"),
        _column("Quote", "file"),
    ]
    views = [
        {"name": "Open pipeline", "condition": "WHERE stage NOT IN ('Won', 'Lost') ORDER BY value DESC"},
        {"name": "Urgent", "condition": "WHERE has(tags, 'Urgent')", "columns": ["Name", "Value", "Close date"]},
    ]
    deals = run("db.create_table", "A table of deals", space_id=space, name="Deals", columns=columns, views=views)
    records = [
        {"Name": name, "Company": added["inserted_ids"][company - 1], "Stage": stage, "Value": value, "Owner": owner}
        | {"Close date": (today + timedelta(days)).isoformat(), "Likelihood": likelihood, "Tags": tags}
        for name, company, stage, value, days, likelihood, tags in _DEALS
    ]
    table = deals["table_session"]
    first = run("db.insert", "Log this quarter's deals", table_session=table, records=records)["inserted_ids"][0]
    run("db.update_rich", "Write up the renewal call", table_session=table, record_id=first, body=_NOTES)
    change = {"condition": "WHERE name = 'Tariff alerts'", "values": {"Stage": "Negotiation", "Likelihood": 70}}
    run("db.update", "Bluegum asked for a contract draft", table_session=table, **change)
    return space


def _save_queries(call: Call, space: str) -> None:
    from tablegate.queries.saved import Draft, save, saved_in
    from tablegate.queries.sources import Readable

    readable = Readable(call)
    (deals,) = (each for each in readable.directory.tables if (each.space_id, each.name) == (space, "Deals"))
    done = {each.name for each in saved_in(call, readable.directory, space)}
    for name, description, sql in _QUERIES:
        if name not in done:
            save(call, Draft(space, name, sql.format(deals=readable.name_of(deals)), description))


def _build_people(run: Run) -> None:
    space = run("db.create_database", "A private space for pay", name="Staff", private=True)["space_id"]
    columns = [_column("Name", "text"), _column("Team", "text"), _column("Salary", "currency", currency="EUR")]
    table = run("db.create_table", "A table of salaries", space_id=space, name="Salaries", columns=columns)
    records = [{"Name": name, "Team": team, "Salary": salary} for name, team, salary in _SALARIES]
    run("db.insert", "Add this year's salaries", table_session=table["table_session"], records=records)


def _propose(run: Run) -> None:
    tickets = [
        _column("Subject", "text"),
        _column("Status", "status", options=["New", "Waiting", "Solved"]),
        _column("Assignee", "person"),
        _column("Article", "relation", table="Articles"),
    ]
    articles = [_column("Title", "text"), _column("Published", "checkbox"), _column("Link", "url")]
    candidates = [
        _column("Name", "text"),
        _column("Email", "email"),
        _column("Interview", "date"),
        _column("Score", "rating"),
    ]
    packages = [
        {
            "name": "Support desk",
            "tables": [{"name": "Tickets", "columns": tickets}, {"name": "Articles", "columns": articles}],
        },
        {"name": "Hiring", "tables": [{"name": "Candidates", "columns": candidates}]},
    ]
    run("db.propose", "A support desk and a hiring tracker, as you asked", packages=packages)
