"""One request as a route sees it, and the responses that it can give."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote

from aws_lambda_powertools.event_handler import Response

from tablegate.deployment import Deployment
from tablegate.errors import Refusal, invalid
from tablegate.tables.rows.files import MOST_FILE_BYTES
from tablegate.tools.call import Call, new_request_id
from tablegate_functions.http import Event, event_body, event_headers
from tablegate_functions.web.rendering import Renderer, page_headers
from tablegate_functions.web.sessions import Session, parse_cookies, read_session

Page = Response[Any]
# Lambda returns at most 6 MB, which the largest proposal's page is over. Packing a short page costs more than it saves.
_MOST_UNPACKED_CHARACTERS = 2**19


class Upload(NamedTuple):
    name: str
    content: bytes


class Fields(dict[str, str]):
    """A query string or a form. A missing name reads as "", a repeated one as its last value."""

    def __init__(self, pairs: list[tuple[str, str]], uploads: dict[str, Upload] | None = None) -> None:
        super().__init__(pairs)
        self._every: dict[str, list[str]] = {}
        for name, value in pairs:
            self._every.setdefault(name, []).append(value)
        self._uploads = uploads or {}

    def __missing__(self, name: str) -> str:
        return ""

    def every(self, name: str) -> list[str]:
        return self._every.get(name, [])

    def lines(self, name: str) -> str:
        """A text box's value. Browsers send each of its line breaks as CR LF."""
        return self[name].replace("\r\n", "\n")

    def upload(self, name: str) -> Upload:
        upload = self._uploads.get(name)
        if not upload or not upload.name:
            raise invalid(name, "No file was chosen.", "Choose a file, then try again.")
        if len(upload.content) > MOST_FILE_BYTES:
            raise Refusal(
                "result_too_large", "The file is over 4 MiB, the limit for an upload.", "Choose a smaller one."
            )
        return upload


def number_in(text: str) -> int:
    """A record's id, a page or a position, from an address."""
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise not_found()
    return int(text)


def not_found() -> Refusal:
    """The same for what doesn't exist and for what is someone else's."""
    return Refusal("RECORD_NOT_FOUND", "There is no such page, or it isn't yours to see.", "Check the address.")


@dataclass
class Visit:
    deployment: Deployment
    renderer: Renderer
    event: Event
    request_id: str = field(default_factory=new_request_id)

    @cached_property
    def headers(self) -> dict[str, str]:
        return event_headers(self.event)

    @cached_property
    def cookies(self) -> dict[str, str]:
        return parse_cookies(self.event.get("cookies") or [])

    @cached_property
    def query(self) -> Fields:
        return Fields(parse_qsl(self.event.get("rawQueryString") or "", keep_blank_values=True))

    @cached_property
    def form(self) -> Fields:
        body, kind = event_body(self.event), self.headers.get("content-type", "")
        if kind.startswith("multipart/form-data"):
            return _multipart(kind, body)
        return Fields(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))

    @property
    def path(self) -> str:
        return str(self.event["rawPath"])

    @property
    def address(self) -> str:
        query = self.event.get("rawQueryString")
        return quote(f"{self.path}?{query}" if query else self.path, safe="%/?&=+:,;@!$'()*[]")

    @cached_property
    def session_if_any(self) -> Session | None:
        return read_session(self.deployment, self.cookies)

    @property
    def session(self) -> Session:
        if not self.session_if_any:
            raise Refusal("unauthorized", "You are not signed in.", "Sign in, then try again.")
        return self.session_if_any

    def unlogged_call(self, action: str = "page") -> Call:
        """For what reads no rows and writes nothing."""
        return Call(self.deployment, self.session.caller, action, self.request_id)

    @contextmanager
    def call(self, action: str) -> Iterator[Call]:
        """Whatever reads rows or writes goes inside this, and so reaches the call log."""
        call = self.unlogged_call(action)
        with call.logged():
            yield call

    def page(self, template: str, status: int = 200, /, **values: Any) -> Page:
        return respond(status, self.renderer.render(template, visit=self, **values))


class Route(NamedTuple):
    """`answer` takes the Visit, then each <part> of the path by name. A POST's CSRF token is checked for it."""

    method: str
    path: str
    answer: Callable[..., Page]
    needs_sign_in: bool = True


def respond(status: int, body: str | bytes, headers: dict[str, str] | None = None) -> Page:
    is_long = isinstance(body, str) and len(body) > _MOST_UNPACKED_CHARACTERS
    return Response(status, body=body, headers=page_headers() | (headers or {}), compress=is_long)


def plain_text(text: str) -> Page:
    return respond(200, text, {"content-type": "text/plain; charset=utf-8"})


def redirect(address: str, *cookies: str) -> Page:
    return with_cookies(respond(303, "", {"location": address}), *cookies)


def with_cookies(page: Page, *cookies: str) -> Page:
    # Powertools sends str() of each, so Set-Cookie values serve as well as its own class.
    page.cookies = list(cookies)  # type: ignore[arg-type]
    return page


def _multipart(kind: str, body: bytes) -> Fields:
    from python_multipart import create_form_parser
    from python_multipart.exceptions import FormParserError

    pairs: list[tuple[str, str]] = []
    uploads: dict[str, Upload] = {}

    def text(raw: bytes | None) -> str:
        return (raw or b"").decode(errors="replace")

    def on_field(part: Any) -> None:
        pairs.append((text(part.field_name), text(part.value)))

    def on_file(part: Any) -> None:
        content: io.BytesIO = part.file_object
        uploads[text(part.field_name)] = Upload(text(part.file_name), content.getvalue())

    try:
        in_memory: Any = {"MAX_MEMORY_FILE_SIZE": len(body)}
        parser = create_form_parser({"Content-Type": kind.encode()}, on_field, on_file, in_memory)
        parser.write(body)
        parser.finalize()
    except FormParserError:
        raise invalid("form", "The form arrived damaged.", "Go back and send it again.") from None
    return Fields(pairs, uploads)
