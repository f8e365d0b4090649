"""A stack as a client and a browser meet it: through its public address, with nothing but HTTP."""

import html
import re
import secrets
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import httpx2
from mcp_types import DEFAULT_NEGOTIATED_VERSION
from pydantic_core import from_json

from tablegate import VERSION
from tablegate.deployment import Deployment
from tablegate.stores.clickhouse import Engine
from tablegate.tables.upkeep.probing import FILE_COLUMN, TEXT_COLUMN, Probe, stored_probes
from tablegate_functions.web.sessions import CSRF_FIELD, read_session
from tablegate_local.checks.fault import Fault, Skipped

# With a macOS screenshot's narrow space, and what each way of decoding a path twice or too early trips over.
AWKWARD_NAME = "#1 it’s 50%20 off? 5€+रिपोर्ट 9.41\u202fAM.txt"
_TEXT = "It’s 'doctor' \\ 5€"
# API Gateway gives up after 30.
_SECONDS = 35
_ADDRESS = "Check that PublicUrl leads to this stack's API, at its root, with nothing in between that changes requests."
_LOG = "Mend any fault above first. The stack's log group has the function's own account."


class _Broken(Exception):
    def __init__(self, problem: str, remedy: str = _LOG) -> None:
        self.fault = Fault(problem, remedy)


class RoundTrip:
    """Only one runs at a time: it removes what any earlier one has left, finished or not."""

    def __init__(self, deployment: Deployment, open_writer: Callable[[], Engine]) -> None:
        self._deployment, self._open_writer, self._probe = deployment, open_writer, Probe()
        self._is_created = False
        self._http = httpx2.Client(timeout=_SECONDS, headers={"user-agent": f"tablegate-doctor/{VERSION}"})

    def checks(self) -> dict[str, Callable[[], Iterable[Fault]]]:
        steps = {
            "the 401 and its discovery": self._discover,
            "a tool call": self._call_tools,
            "a write, made once": self._write,
            "a file": self._store_and_fetch,
        }
        return {f"Round trip: {name}": partial(self._faults_of, step) for name, step in steps.items()}

    def close(self) -> None:
        self._http.close()
        if self._is_created:
            self._probe.remove(self._deployment)
            self._is_created = False

    def _faults_of(self, step: Callable[[], None]) -> list[Fault]:
        try:
            step()
        except _Broken as broken:
            if self._is_created and not self._deployment.state.get(self._probe.key):
                raise Skipped("Another `doctor` has started on this stack, and taken over.") from None
            return [broken.fault]
        return []

    def _discover(self) -> None:
        site, mcp_url = self._deployment.public_url, self._deployment.mcp_url
        metadata_url = f"{site}/.well-known/oauth-protected-resource/mcp"
        refused = self._send("POST", mcp_url, 401, json={})
        # API Gateway may rename the header, and clients then look at the well-known address.
        if metadata_url not in refused.headers.get("www-authenticate", metadata_url):
            raise _Broken(f"The 401 doesn't point clients to {metadata_url}.", _ADDRESS)
        documents: dict[str, dict[str, Any]] = {
            metadata_url: {"resource": mcp_url, "authorization_servers": [site]},
            f"{site}/.well-known/oauth-authorization-server": {"issuer": site, "token_endpoint": f"{site}/token"},
        }
        for address, wanted in documents.items():
            found = _json_of(self._send("GET", address, 200))
            for name, value in wanted.items():
                if found.get(name) != value:
                    raise _Broken(f"{address} gives {name} as {found.get(name)}, not {value}.", _ADDRESS)

    def _call_tools(self) -> None:
        client = {"name": "tablegate-doctor", "version": VERSION}
        self._ask("initialize", protocolVersion=DEFAULT_NEGOTIATED_VERSION, capabilities={}, clientInfo=client)
        if "run_query" not in [tool["name"] for tool in self._ask("tools/list")["tools"]]:
            raise _Broken("The list of tools lacks run_query.")
        if (rows := self._tool("run_query", sql=f"SELECT count() FROM {self._probe.table_id}")["rows"]) != [[0]]:
            raise _Broken(f"run_query counts {rows} rows in an empty table.")

    def _write(self) -> None:
        first, again = (self._insert(_TEXT, idempotency_key="doctor") for _ in range(2))
        if first != again:
            raise _Broken("A write that was repeated with its idempotency_key was made twice.")
        if (texts := self._texts()) != [_TEXT]:
            raise _Broken(f"One row was written, and the next read gave {texts}.")
        self._probe.give_up_next_write(self._deployment.state, self._open_writer())
        self._insert("Given up")
        if self._texts() != [_TEXT]:
            remedy = "Check that the functions reach this same ClickHouse, and that their user's inserts deduplicate."
            raise _Broken("A function's write landed after it had been given up.", remedy)

    def _store_and_fetch(self) -> None:
        site, state, content = self._deployment.public_url, self._deployment.state, secrets.token_bytes(64)
        record = f"{site}/tables/{self._probe.table_id}/records/{self._insert('With a file')}"
        self._send("POST", f"{site}/login", 303, data={"link": self._probe.secret(state, "link")})
        if not (session := read_session(self._deployment, dict(self._http.cookies))):
            raise _Broken("Signing in by a link gave no cookie.", _ADDRESS)
        form = {CSRF_FIELD: session.csrf_token}
        invited = _json_of(self._send("POST", f"{site}/uploads", 200, data=form | {"name": AWKWARD_NAME}, follow=True))
        self._probe.note_upload(state, invited["id"])
        self._send("POST", invited["form"]["url"], 204, data=invited["form"]["fields"], files={"file": content})
        attaching = form | {"uploaded": invited["id"], "column": FILE_COLUMN}
        page = self._send("POST", f"{record}/files", 200, data=attaching, follow=True).text
        link = re.search(f'href="(/tables/{self._probe.table_id}/files/[^"]+)"', page)
        if not link or AWKWARD_NAME not in html.unescape(page):
            raise _Broken(f"The record's page doesn't show the file as {AWKWARD_NAME}.")
        if self._send("GET", site + html.unescape(link[1]), 200, follow=True).content != content:
            raise _Broken("The file came back with other content.")

    @cached_property
    def _token(self) -> str:
        for earlier in stored_probes(self._deployment.state):
            earlier.remove(self._deployment)
        # Set first: a commit that gets no answer may have landed.
        self._is_created = True
        self._probe.create(self._deployment)
        return self._probe.secret(self._deployment.state, "token")

    def _insert(self, text: str, **more: str) -> int:
        answer = self._verb("db.insert", records=[{TEXT_COLUMN: text}], **more)
        return int(answer["inserted_ids"][0])

    def _texts(self) -> list[str]:
        return [row[TEXT_COLUMN] for row in self._verb("db.select")["rows"]]

    def _verb(self, alias: str, **args: Any) -> Any:
        return self._tool("nirvai_execute", alias=alias, args=args | {"table_session": self._probe.table_id})

    def _tool(self, name: str, **arguments: Any) -> Any:
        result = self._ask("tools/call", name=name, arguments=arguments)
        if result.get("isError"):
            error = from_json(result["content"][0]["text"])["error"]
            remedy = f"{_LOG} Its request_id is {error['request_id']}."
            if error["code"] == "unavailable":
                remedy += " Check that Lambda can reach ClickHouse: its list of allowed addresses, and SubnetIds."
            raise _Broken(f"{arguments.get('alias', name)} answered {error['code']}: {error['message']}", remedy)
        return result["structuredContent"]

    def _ask(self, method: str, **params: Any) -> Any:
        headers = {"authorization": f"Bearer {self._token}", "accept": "application/json, text/event-stream"}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = _json_of(self._send("POST", self._deployment.mcp_url, 200, json=message, headers=headers))
        if "result" not in answer:
            raise _Broken(f"{method} answered {answer.get('error', answer)}")
        return answer["result"]

    def _send(self, method: str, address: str, status: int, *, follow: bool = False, **parts: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, address, follow_redirects=follow, **parts)
        except httpx2.HTTPError as error:
            raise _Broken(f"{method} {address} got no answer: {error or type(error).__name__}", _ADDRESS) from None
        if response.status_code != status:
            is_page = "html" in response.headers.get("content-type", "")
            said = "" if is_page else " ".join(response.text[:300].split())
            problem = f"{_asked(response)} answered {response.status_code}, not {status}. {said}"
            raise _Broken(problem.strip(), _LOG if response.status_code >= 500 else f"{_ADDRESS} {_LOG}")
        return response


def _json_of(response: httpx2.Response) -> dict[str, Any]:
    try:
        return dict(response.json())
    except (ValueError, TypeError):
        raise _Broken(f"{_asked(response)} didn't answer with a JSON object.", _ADDRESS) from None


def _asked(response: httpx2.Response) -> str:
    """Without the query, which in a link to S3 is a credential."""
    return f"{response.request.method} {response.url.copy_with(query=None)}"
