"""Everything that a workspace can be asked, asked in the same way of the release that wrote it and of this one."""

import json
import re

import httpx2

from tests.support.process import tablegate
from tests.support.site import ADMIN, JANE
from tests.web.person import Person, words


def signed_in(served, data, email):
    person = Person(served)
    page = person.open(tablegate(data, "login-link", email).stdout.strip())
    if page.buttons("Sign in"):
        page.press("Sign in")
    return person


def caller(served, token):
    def call(tool, **arguments):
        headers = {"authorization": f"Bearer {token}", "user-agent": "recorder"}
        answer = httpx2.post(f"{served.url}/tools/{tool}", json=arguments, headers=headers, verify=False).json()
        return {"error": answer["error"]["code"]} if "error" in answer else answer

    return call


def answers(served, data, made):
    """By question. `made` holds the tokens and ids that the workspace was given."""
    jane = caller(served, made["tokens"]["jane"])
    found = {f"token of {name}": caller(served, token)("get_workspace") for name, token in made["tokens"].items()}
    found["tables"] = jane("nirvai_list_resources")
    found["proposals"] = jane("nirvai_describe", kind="proposals")
    found["dataset"] = jane("orders_query", sql="SELECT * FROM orders ORDER BY item")
    for table in (each["table_session"] for each in found["tables"]["tables"]):
        described = found[f"describe {table}"] = jane("nirvai_describe", ref=table)
        for view in [{"name": "all", "columns": ["*", "created_at", "updated_at"]}, *described["views"]]:
            args = {"table_session": table, "condition": view.get("condition"), "columns": view.get("columns")}
            found[f"select {table} {view['name']}"] = jane("nirvai_execute", alias="db.select", args=args)
        for record in range(1, 6):
            args = {"table_session": table, "record_id": record}
            found[f"body {table} {record}"] = jane("nirvai_execute", alias="db.get_rich", args=args)
    for name, write in made["writes"].items():
        found[f"write: {name}"] = jane("nirvai_describe", kind="activity", ref=write)
    for email in (JANE, ADMIN):
        person, table = signed_in(served, data, email), f"/tables/{made['table']}"
        for address in ("export", "export?archived=1", "files/quote.pdf", "files/scan.png", "files/archived.txt"):
            answer = person.http.get(f"{table}/{address}")
            found[f"{email} downloads {address}"] = answer.text if answer.is_success else answer.status_code
        for record in (1, 3):
            history = person.open(f"{table}/records/{record}").html.select("#history li[data-key]")
            found[f"{email} sees the history of {record}"] = list(map(words, history))
    for command in (("member", "list"), ("token", "list")):
        found[" ".join(command)] = tablegate(data, *command).stdout
    return json.loads(re.sub(r"http://127\.0\.0\.1:\d+", "http://127.0.0.1", json.dumps(found)))
