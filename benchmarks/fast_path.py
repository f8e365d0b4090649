"""What a tools/call gains by skipping the SDK's transport.

python -m benchmarks.fast_path
"""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks import measuring
from benchmarks.measuring import Client


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        token, port = measuring.make_demo(Path(folder)), measuring.free_port()
        with measuring.running(measuring.serve_command(Path(folder), port)):
            client = Client(port, token)
            measuring.when_listening(lambda: client.http("GET", "/health", {}))

            def ask(number: int, accept: str) -> None:
                sql = f"SELECT count() FROM contacts WHERE length(full_name) > {number % 20}"
                call = {"name": "dureach_contacts_query", "arguments": {"sql": sql}}
                headers, body = measuring.mcp_request(token, measuring.HANDSHAKE_REVISION, "tools/call", call)
                assert b"structuredContent" in client.http("POST", "/mcp", headers | {"accept": accept}, body).content

            # Only a request that names JSON outright goes straight to the kernel.
            paths = {"direct": lambda n: ask(n, "application/json"), "sdk": lambda n: ask(n, "*/*")}
            direct, sdk = map(median, measuring.interleaved(paths, 600, warm_up=30).values())
    measuring.print_heading("Straight to the kernel, ms", "Through the SDK's transport, ms", "Ratio")
    measuring.print_row(direct, sdk, direct / sdk)


if __name__ == "__main__":
    main()
