"""One request as a route sees it, and the responses that it can give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from anyio import from_thread
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tablegate.access.caller import Tier
from tablegate.deployment import Deployment
from tablegate.errors import Refusal, invalid
from tablegate.tables.exchange.keeping import NO_TABLE, discard
from tablegate.tables.exchange.uploads import Upload, open_upload, too_large, upload_key
from tablegate.tables.model.gate import Directory, Table, open_table, read_ahead, whole_directory
from tablegate.tables.rows.files import MOST_FILE_BYTES
from tablegate.tools.call import Call
from tablegate_functions.http import MOST_REQUEST_BYTES, not_found
from tablegate_functions.web.rendering import PAGE_HEADERS, Renderer
from tablegate_functions.web.sessions import Session, read_session

Page = Response
# The largest package's form has a quarter as many.
_MOST_FIELDS = 80_000


class Fields(dict[str, str]):
    """A query string or a form. A missing name reads as "", a repeated one as its last value."""

    def __init__(self, pairs: Sequence[tuple[str, str | Upload]]) -> None:
        self._every: dict[str, list[str]] = {}
        self.uploads: dict[str, Upload] = {}
        for name, value in pairs:
            if isinstance(value, Upload):
                self.uploads[name] = value
            else:
                self[name] = value
                self._every.setdefault(name, []).append(value)

    def __missing__(self, name: str) -> str:
        return ""

    def every(self, name: str) -> list[str]:
        return self._every.get(name, [])

    def lines(self, name: str) -> str:
        """A text box's value. Browsers send each of its line breaks as CR LF."""
        return self[name].replace("\r\n", "\n")

    def upload(self, name: str) -> Upload:
        upload = self.uploads.get(name)
        if not upload or not upload.name:
            raise invalid(name, "No file was chosen.", "Choose a file, then try again.")
        if len(upload.content) > MOST_FILE_BYTES:
            raise too_large()
        return upload


def number_in(text: str) -> int:
    """A record's id, a page or a position, from an address."""
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise not_found()
    return int(text)


def is_upload(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/")


def address_of(request: Request) -> str:
    query = request.scope["query_string"]
    return quote(request.scope["path"]) + (f"?{quote(query, safe='%/?&=+:,;@!$()*[]')}" if query else "")


class Visit:
    """A route runs in a thread of its own."""

    def __init__(self, request: Request, renderer: Renderer) -> None:
        self.request = request
        self.renderer = renderer
        self.deployment: Deployment = request.state.deployment
        self.request_id: str = request.state.request_id
        self.path: str = request.scope["path"]
        self.address = address_of(request)
        self.query = Fields(request.query_params.multi_items())
        # Whether a failure may have left work done.
        self.is_in_doubt = False

    @cached_property
    def form(self) -> Fields:
        async def read() -> Fields:
            if not is_upload(self.request):
                # Starlette would take unescaped UTF-8, which curl sends, for Latin-1.
                return Fields(QueryParams((await self.request.body()).decode(errors="replace")).multi_items())
            async with self.request.form(max_fields=_MOST_FIELDS, max_part_size=MOST_REQUEST_BYTES) as form:
                pairs = [
                    (name, value if isinstance(value, str) else Upload(value.filename or "", await value.read()))
                    for name, value in form.multi_items()
                ]
            return Fields(pairs)

        return from_thread.run(read)

    @cached_property
    def session_if_any(self) -> Session | None:
        return read_session(self.deployment, self.request.cookies)

    @property
    def session(self) -> Session:
        if not self.session_if_any:
            raise Refusal("unauthorized", "You are not signed in.", "Sign in, then try again.")
        return self.session_if_any

    @property
    def looking(self) -> Call:
        """For what reads no rows and writes nothing, which is not logged."""
        return Call(self.deployment, self.session.caller, "page", self.request_id)

    @cached_property
    def whole_directory(self) -> Directory:
        """For drawing a page, once any write is over."""
        return whole_directory(self.looking)

    @cached_property
    def directory(self) -> Directory:
        return self.whole_directory.live()

    def upload(self, call: Call) -> Upload:
        """The form's file, which in a stack the browser has sent ahead."""
        if not (upload_id := self.form["uploaded"]):
            return self.form.upload("file")
        upload = open_upload(call, NO_TABLE, upload_id)
        discard(self.deployment, upload_key(NO_TABLE, upload_id))
        return upload

    def uploading(self) -> bool:
        """Called by a page with a file field: it may then send to the file store. Whether it has to."""
        if origin := self.deployment.files.origin:
            policy = PAGE_HEADERS["content-security-policy"].replace(
                "connect-src 'self'", f"connect-src 'self' {origin}"
            )
            self.request.state.headers["content-security-policy"] = policy
        return bool(origin)

    def table(self, table_id: str, need: Tier = "read") -> Table:
        return open_table(self.looking, table_id, need)

    @contextmanager
    def call(self, action: str) -> Iterator[Call]:
        """Whatever reads rows or writes goes inside this, and so reaches the call log."""
        call = Call(self.deployment, self.session.caller, action, self.request_id)
        try:
            with call.logged():
                yield call
        except Refusal as refusal:
            self.is_in_doubt |= refusal.code in ("OUTCOME_UNKNOWN", "internal_error")
            raise

    def page(self, template: str, /, **values: Any) -> Page:
        """One that shows a `refusal` has its status."""
        refusal = values.get("refusal")
        return HTMLResponse(
            self.renderer.render(template, visit=self, **values), refusal.http_status if refusal else 200
        )


class Route(NamedTuple):
    """`answer` takes the Visit, then each {part} of the path by name. A POST's CSRF token is checked for it."""

    method: str
    path: str
    answer: Callable[..., Page]
    needs_sign_in: bool = True


def reading_ahead(show: Callable[..., Page]) -> Callable[..., Page]:
    """For a page that only shows a table or a part of it."""

    def shown(visit: Visit, table_id: str, *more: Any, **named: Any) -> Page:
        with read_ahead(visit.request.state.deployment, table_id, show.__module__) as visit.deployment:
            return show(visit, table_id, *more, **named)

    return shown


def redirect(address: str, *cookies: str) -> Page:
    return with_cookies(Page(status_code=303, headers={"location": address}), *cookies)


def with_cookies(page: Page, *cookies: str) -> Page:
    for cookie in cookies:
        page.headers.append("set-cookie", cookie)
    return page
