"""The HTTP front, with as much of ClickHouse's users as the embedded engine lacks and these tests need.

The engine parses each statement about users. The front checks passwords and says who has what, and enforces no grant.
"""

import base64
import hashlib
import re

from tests.stack.trips import Trips
from tests.support.clickhouse_front import ClickHouseFront, Request

ADMINISTRATOR = "default"


class ClickHouseWithUsers(ClickHouseFront):
    def __init__(self, folder, trips=None):
        super().__init__(folder)
        self.trips = trips or Trips()
        self.RequestHandlerClass = _Request
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.hashes = {ADMINISTRATOR: hashlib.sha256(b"").hexdigest()}
        self.grants = {}
        # Each (user, statement).
        self.statements = []
        self.is_dead = False

    def die(self):
        """Take no more connections, and hang up on those that are kept alive."""
        self.is_dead = True
        self.__exit__()

    def run_as(self, user, body, parameters):
        text = body.decode(errors="replace").strip()
        self.statements.append((user, text))
        self.trips.make()
        if asked := re.fullmatch(r"CHECK GRANT (.*)", text):
            self.run(body, parameters)
            return b"1\n" if asked[1] in self.grants[user] else b"0\n"
        if asked := re.fullmatch(r"SELECT count\(\) FROM system.users WHERE name = '(\w+)'", text):
            return b"1\n" if asked[1] in self.hashes else b"0\n"
        identified = re.fullmatch(r"""(?:CREATE|ALTER) USER .*"(\w+)" IDENTIFIED WITH sha256_hash BY '(\w+)'""", text)
        granted = re.fullmatch(r'GRANT (.*) TO "(\w+)" WITH REPLACE OPTION', text)
        if not (identified or granted):
            return self.run(body, parameters)
        self.run(f"SELECT formatQuery(unhex('{body.hex()}'))".encode(), {})
        if identified:
            self.hashes[identified[1]] = identified[2]
        else:
            self.grants[granted[2]] = set(re.split(r", (?=[A-Z])", granted[1]))
        return b""


class _Request(Request):
    def do_POST(self):
        if self.server.is_dead:
            self.close_connection = True
            return None
        user, _, password = base64.b64decode(self.headers["authorization"].split()[1]).decode().partition(":")
        front = self.server
        if front.hashes.get(user) != hashlib.sha256(password.encode()).hexdigest():
            self.read_body()
            return self.answer(403, f"Code: 516. {user}: Authentication failed".encode(), "516")
        self.server = _As(front, user)
        try:
            return super().do_POST()
        finally:
            self.server = front


class _As:
    def __init__(self, front, user):
        self.run = lambda body, parameters: front.run_as(user, body, parameters)
