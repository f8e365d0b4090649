"""ClickHouse's HTTP interface, as far as clickhouse-connect uses it, in front of the embedded engine.

Run it alone with `python -m tests.support.clickhouse_front FOLDER PORT`.
"""

import io
import queue
import re
import sys
import tempfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import chdb
from clickhouse_connect.driver._backend.chdb_backend import CHDB_TRANSPORT_SETTINGS, _decompress
from werkzeug.formparser import parse_form_data

# As in the configuration that a ClickHouse server ships with.
SERVER_CACHE_BYTES = 8 * 2**30
MOST_FIELD_BYTES = 128 * 1024
INSERT_WITH_DATA = re.compile(rb"(INSERT INTO (?:(?!SELECT).)*?) ((?:SETTINGS [^\n]*? )?FORMAT \w+)\n", re.DOTALL)


class ClickHouseFront(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, folder, port=0, options=""):
        super().__init__(("127.0.0.1", port), Request)
        self.folder = str(Path(folder).resolve())
        self.url = f"http://default:@127.0.0.1:{self.server_port}"
        self.options, self.queries, self.running = options, 0, {}
        self.idle = defaultdict(queue.SimpleQueue)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        # chdb can crash as the process exits, if connections to it are still open.
        for idle in self.idle.values():
            while not idle.empty():
                idle.get().close()

    def run(self, body, parameters):
        """Like a server, and unlike the embedded engine, it refuses a statement whose id is that of a running one."""
        self.queries += 1
        query_id, mine = parameters.get("query_id") or object(), object()
        if self.running.setdefault(query_id, mine) is not mine:
            raise RuntimeError(f"Code: 216. DB::Exception: Query with id = {query_id} is already running.")
        try:
            return self.execute(body, parameters)
        finally:
            del self.running[query_id]

    def execute(self, body, parameters):
        values = {name[6:]: parameters.pop(name) for name in list(parameters) if name.startswith("param_")}
        tables = parameters.pop("external", {})
        settings = tuple(pair for pair in parameters.items() if pair[0] not in CHDB_TRANSPORT_SETTINGS)
        try:
            connection = self.idle[settings].get_nowait()
        except queue.Empty:
            connection = chdb.connect(self.folder + self.options)
            for name, value in settings:
                connection.query(f"SET {name} = '{value}'")
        try:
            for name, source in tables.items():
                connection.query(f"CREATE TEMPORARY TABLE {name} ENGINE = Memory AS SELECT * FROM {source}")
            if insert := INSERT_WITH_DATA.match(body):
                with tempfile.NamedTemporaryFile() as data:
                    data.write(body[insert.end() :])
                    data.flush()
                    return connection.query(
                        f"{insert[1].decode()} FROM INFILE '{data.name}' {insert[2].decode()}"
                    ).bytes()
            return connection.query(body.decode(), "TabSeparated", params=values).bytes()
        finally:
            for name in tables:
                connection.query(f"DROP TEMPORARY TABLE IF EXISTS {name}")
            self.idle[settings].put(connection)


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        self.answer(200, b"Ok.\n")

    def do_POST(self):
        parameters = dict(parse_qsl(urlsplit(self.path).query))
        body = self.read_body()
        if self.headers.get("content-type", "").startswith("multipart/form-data"):
            body = self.take_external_data(body, parameters)
            if len(body) > MOST_FIELD_BYTES:
                return self.answer(500, b"HTML Form Exception: Field value too long", "1000")
        if "query" in parameters:
            body = parameters.pop("query").encode() + b"\n" + body
        try:
            return self.answer(200, self.server.run(body, parameters))
        except RuntimeError as error:
            code = re.search(r"Code: (\d+)", str(error))
            return self.answer(500, str(error).encode(), code[1] if code else "1000")

    def take_external_data(self, body, parameters):
        """Gives the statement, and leaves each file among the parameters as the source of a temporary table."""
        sent = {"CONTENT_TYPE": self.headers["content-type"], "CONTENT_LENGTH": str(len(body))}
        _, form, files = parse_form_data(sent | {"wsgi.input": io.BytesIO(body), "REQUEST_METHOD": "POST"})
        parameters["external"] = {}
        for name, file in files.items():
            fmt, structure = (parameters.pop(f"{name}_{part}") for part in ("format", "structure"))
            parameters["external"][name] = f"format({fmt}, '{structure}', unhex('{file.read().hex()}'))"
        return form["query"].encode()

    def read_body(self):
        body = bytearray(self.rfile.read(int(self.headers.get("content-length", 0))))
        while self.headers.get("transfer-encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                break
        encoding = self.headers.get("content-encoding")
        return _decompress(bytes(body), encoding) if encoding else bytes(body)

    def answer(self, status, body, code=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if code:
            self.send_header("X-ClickHouse-Exception-Code", code)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    ClickHouseFront(sys.argv[1], int(sys.argv[2]), f"?uncompressed_cache_size={SERVER_CACHE_BYTES}").serve_forever()
