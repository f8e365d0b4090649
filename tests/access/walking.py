"""Every tool, verb and route, found from the catalogue, and tried with whatever ids and names are given."""

import json
import re
from itertools import product

from tablegate.tools.aliases import VERBS
from tablegate.tools.catalogue import Catalogue
from tablegate_functions.web.routes import ROUTES
from tests.oauth.flow import App
from tests.support.files import text_of
from tests.web.person import Person

# Where a parameter's name says what it takes. Any other is tried with every id and name.
_KINDS = {"table_id": "tbl_", "table_session": "tbl_", "space_id": "spc_", "activity_id": "act_", "proposal_id": "prp_"}
_KINDS |= {"query_id": "qry_"}
_FORM = {"who": "everyone", "tier": "read", "name": "Typed", "cell.2": "Typed", "cell.3": "1", "version": "0"}
_FORM |= {"days": "1", "scope": "read", "ids": "1"}
_CHANGING = re.compile(
    r"\d{4}-\d\d-\d\d[T ][\d:.]+(Z|\+00:00)?|\d+ \w{3} \d{4}(, \d\d:\d\d)?|(?<=127.0.0.1:)\d+|\d+\.localhost:\d+"
    r"|tg_[\w-]{60}|(?<![a-z]{3}_)\b[0-9a-f]{12,}\b|plan_[0-9a-f]+|client_id=[\w-]+|code_challenge=[\w-]+|%3A\d+%2F"
)


def values_for(name, known):
    if name == "number":
        return ["1"]
    if name == "query":
        return [each for each in known if "_" not in each]
    return [each for each in known if each.startswith(_KINDS.get(name, ""))]


def variants(schema, example, known):
    """The example, and then the example with each argument in turn set to each thing that it could name."""
    yield example
    for name, part in schema.get("properties", {}).items():
        if name == "sql":
            yield from (example | {name: f"SELECT * FROM {each} ORDER BY ALL LIMIT 3"} for each in known)
        elif "enum" in part:
            for choice in part["enum"]:
                others = {key: each for key, each in schema["properties"].items() if key != name}
                bare = {key: value for key, value in example.items() if key in schema.get("required", ())}
                yield from variants({"properties": others}, bare | {name: choice}, known)
        elif part.get("type") == "string" and "pattern" not in part and name not in ("description", "body", "name"):
            yield from (example | {name: each} for each in values_for(name, known))
        elif part.get("items", {}).get("type") == "string" and name == "names":
            yield from (example | {name: [each]} for each in known)


def _through_links(known):
    """The first table links, as `pay`, to a hidden one."""
    for name in ("kind", "markcolumnx"):
        yield "db.select", {"columns": [f"pay.{name}"]}
        yield "db.update", {"condition": "true", "values": {"Name": {"$expr": f"pay.{name}"}}, "dry_run": True}
    yield "db.select", {"condition": "pay LIKE 'm%'"}
    yield from (("db.insert", {"sql": f"SELECT 'x' AS name FROM {each}", "dry_run": True}) for each in known)
    yield from (("db.delete", {"table_session": each, "condition": "true"}) for each in known)
    yield from (("db.undo", {"activity_ids": [each]}) for each in values_for("activity_id", known))


def walk_tools(site, token, known):
    def call(tool, arguments):
        answer = site.post(tool, token, **arguments)
        return f"{tool} {json.dumps(arguments)}", f"{answer.status_code} {answer.text}"

    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"authorization": f"Bearer {token}", "accept": "application/json"}
    yield "tools/list", site.http.post("/mcp", json=listing, headers=headers).text
    for verb in VERBS.values():
        table = {"table_session": known[0]} if "table_session" in verb.example else {}
        bare = {"condition": None, "columns": None} if verb.alias == "db.select" else {}
        schema = verb.arguments.json_schema()
        schema["properties"] = {name: part for name, part in schema.get("properties", {}).items() if name in _KINDS}
        for args in variants(schema, verb.example | table | bare, known):
            yield call("nirvai_execute", {"alias": verb.alias, "args": args})
    for alias, args in _through_links(known):
        table = {} if alias == "db.undo" else {"table_session": known[0]}
        yield call("nirvai_execute", {"alias": alias, "args": table | args})
    for tool in Catalogue(site.declared).tools:
        if tool.name != "nirvai_execute":
            yield from (call(tool.listed_name, each) for each in variants(tool.input_schema, dict(tool.example), known))


def walk_pages(site, email, known):
    person = Person(site, email)
    csrf = person.open("/").html.select_one("[name=csrf]")
    form = _FORM | {"csrf": csrf["value"] if csrf else "", "space": values_for("space_id", known)[-1]}
    for address, each in product(("/query", "/query/rows", "/query/download"), known):
        asked = {"sql": f"SELECT * FROM {each} ORDER BY ALL LIMIT 3", "saved": each, "space": each}
        answer = person.http.post(address, data=form | asked)
        yield f"{address} {each}", f"{answer.status_code} {text_of(answer)}"
    for route in sorted(ROUTES, key=lambda route: (route.method, route.path == "/logout")):
        path = route.path.replace(":path", "")
        names = re.findall(r"{(\w+)}", path)
        choices = [values_for(name, known) for name in names]
        # Only a route's first parameter goes through the ids.
        choices[1:] = [[each for each in later if "_" not in each][:2] or later for later in choices[1:]]
        for values in product(*choices):
            address = path.format(**dict(zip(names, values, strict=True)))
            given = {"data": form} if route.method == "POST" else {"params": {"ids": "1"}}
            answer = person.http.request(route.method, address, **given)
            yield f"{route.method} {address}", f"{answer.status_code} {text_of(answer)}"
    if email:
        yield "the consent page", App(site, email).consent_page().text


def comparable(transcript):
    """With ids numbered as they appear, and without what differs from one run to the next."""
    numbers = {}

    def numbered(found):
        return numbers.setdefault(found[0], f"{found[1]}#{len(numbers)}")

    lines = (f"{asked}\n{answer}" for asked, answer in transcript)
    return [_CHANGING.sub("…", re.sub(r"(tbl|spc|act|prp|qry|file)_[0-9a-f]{16,}", numbered, line)) for line in lines]
