"""Routes for people as an application: the sign-in and CSRF checks before each, and a page for each refusal."""

from collections.abc import Callable, Sequence
from functools import partial

from starlette import routing
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from tablegate.deployment import Deployment
from tablegate.errors import Refusal, rate_limited
from tablegate.tables.exchange.uploads import too_large
from tablegate.tables.rows.files import MOST_FILE_BYTES
from tablegate.tools.call import Call
from tablegate_functions import http
from tablegate_functions.http import MOST_REQUEST_BYTES, Application, host_of, not_found, require_own_host
from tablegate_functions.intake import taking_in
from tablegate_functions.web.once import once
from tablegate_functions.web.rendering import PAGE_HEADERS, Renderer
from tablegate_functions.web.sessions import CSRF_FIELD
from tablegate_functions.web.signing_in import ask_to_sign_in
from tablegate_functions.web.unsent import Unsent, unsent_form
from tablegate_functions.web.visit import Page, Route, Visit, address_of, is_upload


def pages_app(deployment: Deployment, renderer: Renderer, routes: Sequence[Route], refusal_page: str) -> Application:
    def mounted(route: Route) -> routing.Route:
        async def take_in(request: Request) -> Page:
            visit = Visit(request, renderer)
            if not (route.needs_sign_in and visit.session_if_any):
                return await run_in_threadpool(answer, visit)
            async with taking_in(request, visit.session.member.email) as has_room:
                if not has_room:
                    raise Call(deployment, visit.session.caller, "request", visit.request_id).failed(rate_limited())
                return await run_in_threadpool(answer, visit)

        def answer(visit: Visit) -> Page:
            request = visit.request
            own = partial(route.answer, visit, **{name: request.path_params[name] for name in made.param_convertors})
            if not route.needs_sign_in:
                return own()
            if not visit.session_if_any:
                return ask_to_sign_in(visit)
            return take_form(visit, own) if route.method == "POST" else own()

        made = routing.Route(route.path, take_in, methods=[route.method])
        return made

    def take_form(visit: Visit, answer: Callable[[], Page]) -> Page:
        try:
            visit.session.require_csrf(visit.form[CSRF_FIELD])
            return once(visit, answer)
        except Refusal as refusal:
            return refuse(visit.request, refusal, unsent_form(visit))

    def refuse(request: Request, refusal: Refusal, unsent: Unsent | None = None) -> Page:
        if refusal.http_status == 405 and request.method == "GET":
            message = "This address only takes a form, and none came with it, so nothing was done."
            refusal = Refusal(refusal.code, message, "Go back to the page with the form, and send it from there.")
        elif refusal.http_status in (404, 405) or refusal.code == "FILE_NOT_FOUND":
            refusal = not_found()
        if refusal.http_status == 413 and is_upload(request):
            refusal = too_large()
        return Visit(request, renderer).page(refusal_page, refusal=refusal, unsent=unsent)

    return Application(deployment, list(map(mounted, routes)), _admit, refuse, MOST_FILE_BYTES + 2**20)


def _admit(request: Request) -> Page | None:
    request.state.headers |= PAGE_HEADERS
    if not is_upload(request) and int(request.headers.get("content-length", 0)) > MOST_REQUEST_BYTES:
        raise http.too_large()
    pages_host = request.state.deployment.pages_host
    if not pages_host or host_of(request) != pages_host:
        require_own_host(request)
        if pages_host:
            port = f":{request.url.port}" if request.url.port else ""
            return Page(status_code=307, headers={"location": f"http://{pages_host}{port}{address_of(request)}"})
    origin = request.headers.get("origin")
    if request.method == "POST" and origin is not None and origin.partition("://")[2] != request.headers["host"]:
        raise Refusal("forbidden", "This form came from another site.", "Go back, reload the page and try again.")
    return None
