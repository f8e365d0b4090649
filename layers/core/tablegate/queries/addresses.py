"""The address of the page that shows a query."""

from urllib.parse import quote, urlencode

QUERY_PATH = "/query"
# API Gateway takes 10,240 bytes of address and headers. On the way through signing in, a request has the address three
# times, quoted once more: as its own, as the referrer and in a cookie.
_MOST_QUOTED_BYTES = 2900


def query_address(sql: str, chart: str | None = None, title: str | None = None, **more: str) -> str | None:
    """None if it would be too long."""
    given = {name: value for name, value in {"sql": sql, "chart": chart, "title": title, **more}.items() if value}
    address = f"{QUERY_PATH}?{urlencode(given, errors='replace')}".removesuffix("?")
    return address if len(quote(address)) <= _MOST_QUOTED_BYTES else None
