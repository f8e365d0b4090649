"""The data folder: embedded stores, the configuration and the call log."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tablegate.access.encryption import LEAST_KEY_LENGTH, Cipher
from tablegate.access.identity import identity_provider
from tablegate.config import DEFAULT_CONFIG, Config
from tablegate.config_loading import load_config
from tablegate.deployment import Deployment, Once
from tablegate.errors import Refusal
from tablegate.stores.files import FolderFiles
from tablegate_local.disk import MIB, WORKING_BYTES, Disk, write_whole
from tablegate_local.log_file import LogFile
from tablegate_local.sqlite_state import SqliteState

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine
    from tablegate.stores.control_plane import ControlPlane
    from tablegate_local.channel import Serving

DEFAULT_PORT = 8787
# In the folder `run`. The second is a link to wherever a backup is being written.
SNAPSHOT, UNFINISHED_ARCHIVE = "snapshot", "unfinished-archive"
# There too: a copy, for a backup or a restore that finds the file faulty or gone.
LAST_GOOD_CONFIG = "last-good.toml"
STATE_FILE, CONFIG_FILE = "state.sqlite", "tablegate.toml"
# For the identity provider's refresh tokens. No backup may hold it.
KEY_FILE = "encryption.key"


class DataFolder:
    def __init__(self, path: Path, config: Path | None = None) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path, self.disk = path, Disk(path)
        self.disk.make_working_room()
        self.config_path, self._is_config_given = config or path / CONFIG_FILE, config is not None
        self.log_path = path / "logs" / "calls.jsonl"
        self.server_url = os.environ.get("TABLEGATE_CLICKHOUSE_URL")
        self._address_path = path / "address"
        self._engine_lock: IO[str] | None = None
        self._cipher = Cipher(Once(self._read_key))
        # A command beside `serve` only adds lines: a second rollover would delete the first one's file.
        self.log = LogFile(self.log_path, self.disk, lambda: self._engine_lock is not None)
        # Only on a first run: the default lets every member read, which a file that has gone may not have.
        if (
            not self.config_path.exists()
            and config is None
            and (not (path / STATE_FILE).exists() or self._was_given_another)
        ):
            write_whole(self.config_path, DEFAULT_CONFIG.read_bytes())

    @property
    def has_served(self) -> bool:
        return self._address_path.exists()

    @property
    def address(self) -> str:
        """Where `serve` last ran."""
        return self._address_path.read_text() if self.has_served else f"http://127.0.0.1:{DEFAULT_PORT}"

    def remember_address(self, address: str) -> None:
        write_whole(self._address_path, address.encode())

    @property
    def _was_given_another(self) -> bool:
        return (self.run_path / "config").exists()

    @property
    def served_config_path(self) -> Path:
        """Unless one is given, the one that `serve` last ran on, which may be stricter than the folder's own."""
        return self.config_path if self._is_config_given else config_served_from(self.path)

    def remember_config(self) -> None:
        if self._is_config_given:
            # One that lies in the folder moves with it.
            real, folder = self.config_path.parent.resolve() / self.config_path.name, self.path.resolve()
            noted = real.relative_to(folder) if folder in real.parents else self.config_path.absolute()
            write_whole(self.run_path / "config", bytes(noted))
        else:
            (self.run_path / "config").unlink(missing_ok=True)

    def deployment(self, config: Config | None = None) -> Deployment:
        return Deployment(
            config=config or load_config(self.config_path),
            public_url=self.address,
            state=SqliteState(self._private_state()),
            open_engine=Once(self._open_engine),
            open_files=Once(lambda: FolderFiles(self._private("files"), self.disk.require_room)),
            log=self.log.write,
            require_room=self.disk.require_room,
            control_plane=_control_plane(),
            identity_provider=identity_provider(
                os.environ.get("TABLEGATE_OIDC_ISSUER", ""),
                os.environ.get("TABLEGATE_OIDC_CLIENT_ID", ""),
                lambda: os.environ.get("TABLEGATE_OIDC_CLIENT_SECRET", ""),
            ),
            cipher=self._cipher,
        )

    @property
    def run_path(self) -> Path:
        """For what lasts only while a process runs."""
        path = self._private("run")
        path.chmod(0o700)
        return path

    def serving(self) -> "Serving | None":
        """The `serve` that runs on this folder in another process. It has taken up the configuration as it is now."""
        from tablegate_local.channel import attach

        if self._engine_lock or not (attached := attach(self.run_path)):
            return None
        attached[1].close()
        return attached[0]

    @property
    def is_embedded(self) -> bool:
        """Whether the rows are in this folder, and not on a server."""
        if self.server_url:
            return False
        return serving.is_embedded if (serving := self.serving()) else True

    @property
    def state_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.path.glob(f"{STATE_FILE}*"))

    def require_room_for(self, work: str, size: int) -> None:
        """For work that gives the room back. It may use what new content may not, and the reserve too."""
        if not self.disk.make_room(size + WORKING_BYTES):
            message = f"The disk is full. {work} needs {(size + WORKING_BYTES) / MIB:,.0f} MiB free in {self.path}."
            raise Refusal("unavailable", message, "Nothing was changed. Free some room and run this again.")

    @contextmanager
    def turn(self, tell: Callable[[str], None]) -> Iterator[None]:
        """Loads, backups and erasures go one at a time, so that none finds another half done."""
        with (self.run_path / "turn.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                tell("Waiting for another command to finish.")
                fcntl.flock(lock, fcntl.LOCK_EX)
            # What a backup that was killed has left would keep erased values on the disk.
            self._clear_snapshot()
            try:
                yield
            finally:
                self._clear_snapshot()

    def _clear_snapshot(self) -> None:
        if (unfinished := self.run_path / UNFINISHED_ARCHIVE).is_symlink():
            unfinished.readlink().unlink(missing_ok=True)
            unfinished.unlink()
        for path in (self.run_path / SNAPSHOT, self.path / "clickhouse" / "shadow" / SNAPSHOT):
            shutil.rmtree(path, ignore_errors=True)

    @property
    def is_claimed(self) -> bool:
        with (self.path / "clickhouse.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def claim(self) -> None:
        """Become the one process that has the embedded ClickHouse, until this process ends."""
        if self._engine_lock:
            return
        lock = (self.path / "clickhouse.lock").open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            if serving := self.serving():
                message = f"`tablegate serve` already runs on {self.path}, at {serving.address}."
                raise Refusal("unavailable", message, f"Use it, or stop the process {serving.process_id}.") from None
            message = f"Another command is using the ClickHouse in {self.path}."
            raise Refusal("unavailable", message, "Run this again when it has finished.") from None
        self._engine_lock = lock

    def _private(self, name: str) -> Path:
        """The data folder may be one that others can read. What Tablegate keeps in it is not."""
        (self.path / name).mkdir(mode=0o700, exist_ok=True)
        return self.path / name

    def _private_state(self) -> Path:
        if not (self.path / STATE_FILE).exists():
            (self.path / STATE_FILE).touch(mode=0o600)
        return self.path / STATE_FILE

    def _read_key(self) -> str:
        path = self.path / KEY_FILE
        # A key that was cut short could be guessed, and opens nothing any more.
        if not path.exists() or len(path.read_bytes().strip()) < LEAST_KEY_LENGTH:
            write_whole(path, secrets.token_hex().encode(), mode=0o600)
        return path.read_bytes().strip().decode("latin-1")

    def _open_engine(self) -> "Engine":
        from tablegate_local.channel import lent_engine
        from tablegate_local.clickhouse_server import folders_engine
        from tablegate_local.embedded import embedded_engine

        if self.server_url:
            return folders_engine(self.server_url)
        if self.serving():
            return lent_engine(self.run_path)
        self.claim()
        return embedded_engine(self._private("clickhouse"), self.disk)


def config_served_from(folder: Path) -> Path:
    noted = folder / "run" / "config"
    return folder / (noted.read_text() if noted.exists() else CONFIG_FILE)


def good_config(folder: Path, served: Path | None = None) -> Path:
    """The served file or, while that is faulty, what `serve` last took up."""
    served, last_good = served or config_served_from(folder), folder / "run" / LAST_GOOD_CONFIG
    try:
        load_config(served)
    except Refusal:
        return last_good if last_good.exists() else served
    return served


def _control_plane() -> "ControlPlane | None":
    """Credentials that merely lie in the home folder are not enough: the user must have named an account."""
    if not (os.environ.get("AWS_PROFILE") or os.environ.get("AWS_ENDPOINT_URL_DYNAMODB")):
        return None
    from tablegate.stores.control_plane import ControlPlane

    return ControlPlane()
