"""Which function answers which paths, for API Gateway and for `serve` alike. The pages get all others."""

ROUTER_PATHS = ("/mcp", "/health")
TOOL_PATH = "/tools/{name}"
OAUTH_PAGE_PATHS = ("/authorize", "/oauth/{step:path}")
OAUTH_PATHS = ("/.well-known/{name:path}", "/token", "/register", "/revoke", *OAUTH_PAGE_PATHS)
