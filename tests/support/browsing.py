"""What a browser does and an HTTP library doesn't: it takes any name under localhost to mean this machine."""

import httpx2


class AsBrowser(httpx2.HTTPTransport):
    def __init__(self):
        super().__init__(verify=False)

    def handle_request(self, request):
        url = request.url.copy_with(host="127.0.0.1") if request.url.host.endswith(".localhost") else request.url
        parts = {"headers": request.headers, "stream": request.stream, "extensions": request.extensions}
        return super().handle_request(httpx2.Request(request.method, url, **parts))


def pages_url(url):
    """Where `serve` sends a browser that opens its address."""
    port = url.rpartition(":")[2]
    return f"http://tablegate-{port}.localhost:{port}"
