"""One workspace's configuration and stores. Lambda builds it from the environment, `serve` from a folder."""

import json
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tablegate.access.encryption import Cipher
from tablegate.access.identity import IdentityProvider
from tablegate.config import Config
from tablegate.stores.files import Files
from tablegate.stores.shares import Shares
from tablegate.stores.state import Key, State

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine
    from tablegate.stores.control_plane import ControlPlane

T = TypeVar("T")


class Once(Generic[T]):
    """Made on first use, so that a function never pays to import or connect what it doesn't need."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self.made: list[T] = []

    def __call__(self) -> T:
        if not self.made:
            with self._lock:
                if not self.made:
                    self.made.append(self._make())
        return self.made[0]


@dataclass
class Deployment:
    config: Config
    # With no slash at the end.
    public_url: str
    state: State
    open_engine: Once["Engine"]
    open_files: Once[Files]
    # Writes one line of the call log.
    log: Callable[[dict[str, Any]], None]
    # What the container inventory asks. With none, every container is NOT_CONFIGURED.
    control_plane: "ControlPlane | None" = None
    # With none, people sign in by link alone.
    identity_provider: IdentityProvider | None = None
    # For the provider's refresh tokens. Unless a key is given, they can be read only while this process lasts.
    cipher: Cipher = field(default_factory=lambda: Cipher(Once(secrets.token_hex)))
    # A name for the pages alone, where other servers share the public one. Browsers send a cookie to every port.
    pages_host: str = ""
    # By table: the items that decided its access last time. A guess at what to fetch beside it, never an answer.
    access_keys: dict[str, list[Key]] = field(default_factory=dict)
    # By member: what they have written that their budget's count doesn't have yet.
    uncounted_bytes: dict[str, int] = field(default_factory=dict)
    # By their places in line: what wakes the writers who wait in this process, so that they needn't keep looking.
    bells: dict[Key, threading.Event] = field(default_factory=dict)
    # The datasets' sources that have refused PREWHERE, as a view with a join does.
    without_prewhere: set[str] = field(default_factory=set)
    # Where the tables' user can't read datasets: the engine as run_query's user.
    open_query_engine: Once["Engine"] | None = None
    # And as the user of the datasets' own tools.
    open_dataset_engine: Once["Engine"] | None = None
    # Fetches the engine's password now, so that the first query needn't.
    read_password: Callable[[], object] = lambda: None
    shares: Shares = field(default_factory=Shares)
    # Refuses if the stores' disk can't take that many more bytes. A stack's stores have none that we can see.
    require_room: Callable[[int], None] = lambda size: None

    def for_datasets(self) -> "Deployment":
        return replace(self, open_engine=self.open_dataset_engine or self.open_engine)

    def for_queries(self) -> "Deployment":
        return replace(self, open_engine=self.open_query_engine or self.open_engine)

    @property
    def engine(self) -> "Engine":
        return self.open_engine()

    @property
    def files(self) -> Files:
        return self.open_files()

    @property
    def mcp_url(self) -> str:
        return f"{self.public_url}/mcp"

    def client_configuration(self, token: str) -> str:
        """What a person pastes into an MCP client."""
        server = {"type": "http", "url": self.mcp_url, "headers": {"Authorization": f"Bearer {token}"}}
        return json.dumps({"mcpServers": {"tablegate": server}}, indent=2)
