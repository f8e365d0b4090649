"""A data folder as one archive, and back."""

import gzip
import io
import json
import os
import secrets
import shutil
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from tablegate import VERSION
from tablegate.errors import Refusal, invalid
from tablegate.stores.state import FORMAT
from tablegate_local.folder import CONFIG_FILE, STATE_FILE, UNFINISHED_ARCHIVE, DataFolder
from tablegate_local.operations.later_states import note_backup

if TYPE_CHECKING:
    from tablegate.stores.clickhouse import Engine

_MANIFEST = "tablegate-backup.json"
_COPIED = ("address", "clickhouse", "files", "logs")
_STAGING = ".restoring"


class Manifest(NamedTuple):
    made_at: str
    # The same in Unix time, rounded down.
    at: float
    # Format 1 has neither.
    id: str | None
    folder: Path | None


def back_up(folder: DataFolder, engine: "Engine", archive: Path) -> None:
    """Within the folder's turn."""
    from tablegate_local.operations.snapshots import take_snapshot

    if archive.exists():
        raise invalid("file", f"{archive} exists already.", "Name a new file.")
    if any(archive.resolve().is_relative_to((folder.path / name).resolve()) for name in (*_COPIED, "run")):
        raise invalid("file", f"{archive} would be inside what it holds.", "Put it outside the data folder.")
    if not archive.parent.is_dir():
        raise invalid("file", f"There is no folder {archive.parent}.", "Make it first.")
    is_on_same_disk = folder.disk.holds(archive.parent)

    def with_room(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        if is_on_same_disk:
            folder.disk.require_room(entry.size)
        return entry

    snapshot, backup_id = take_snapshot(folder, engine), secrets.token_hex(8)
    unfinished = archive.absolute().with_name(f".tablegate-{secrets.token_hex(8)}")
    (folder.run_path / UNFINISHED_ARCHIVE).symlink_to(unfinished)
    unfinished.touch(0o600, exist_ok=False)
    with unfinished.open("wb") as file:
        # ClickHouse's parts are compressed already, so more effort would gain little.
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as tar:
            _add_manifest(tar, backup_id, folder.path)
            for path in sorted(snapshot.iterdir()):
                tar.add(path, path.name, filter=with_room)
        file.flush()
        os.fsync(file.fileno())
    note_backup(folder.path, backup_id)
    unfinished.rename(archive)


@contextmanager
def restoring_into(path: Path, archive: Path) -> Iterator[tuple[Path, Manifest]]:
    """Gives the unpacked backup, to be changed before it is put in place. The folder gets all of it, or stays empty."""
    if not archive.is_file():
        raise invalid("file", f"There is no file {archive}.", "Name an archive that `tablegate backup` made.")
    if path.exists() and any(each.name != _STAGING for each in path.iterdir()):
        raise invalid(
            "data", f"{path} is not empty, and a restore overwrites nothing.", "Name a new folder with --data."
        )
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    staging = path / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        yield staging, _unpack(archive, staging)
        for each in list(staging.iterdir()):
            each.rename(path / each.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _add_manifest(tar: tarfile.TarFile, backup_id: str, folder: Path) -> None:
    made = {"made_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", "id": backup_id, "folder": str(folder.resolve())}
    content = json.dumps({"format": FORMAT, "tablegate": VERSION, **made}).encode()
    entry = tarfile.TarInfo(_MANIFEST)
    entry.size, entry.mtime = len(content), int(time.time())
    tar.addfile(entry, io.BytesIO(content))


def _unpack(archive: Path, staging: Path) -> Manifest:
    try:
        with gzip.open(archive) as packed, tarfile.open(fileobj=packed, mode="r|", bufsize=2**16) as tar:
            manifest = _read_manifest(tar, archive)
            tar.extractall(staging, filter=_checked)
            # The checksum is at the very end, beyond where tar stops reading.
            while packed.read(2**20):
                pass
    except (tarfile.FilterError, _Foreign):
        raise _refused(archive, "holds an entry that doesn't belong in a data folder") from None
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
        raise _refused(archive, "is damaged, or is not a Tablegate backup") from None
    if not all((staging / name).is_file() for name in (STATE_FILE, CONFIG_FILE)):
        raise _refused(archive, "is incomplete")
    return manifest


class _Foreign(Exception):
    pass


def _read_manifest(tar: tarfile.TarFile, archive: Path) -> Manifest:
    first = tar.next()
    file = tar.extractfile(first) if first and first.name == _MANIFEST else None
    if not (first and file):
        raise _refused(archive, "is not a Tablegate backup")
    manifest = json.loads(file.read(2**16))
    if manifest["format"] > FORMAT:
        message = f"{archive} has format {manifest['format']}, and this Tablegate reads up to format {FORMAT}."
        raise invalid("file", message, "Upgrade Tablegate.")
    folder = manifest.get("folder")
    return Manifest(str(manifest["made_at"]), first.mtime, manifest.get("id"), Path(folder) if folder else None)


def _checked(entry: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
    """tarfile's own filter refuses devices, and paths or links that lead outside. Only ClickHouse has links at all."""
    if entry.name == _MANIFEST:
        return None
    top, *rest = PurePosixPath(entry.name).parts
    if (
        top not in (*_COPIED, STATE_FILE, CONFIG_FILE)
        or ".." in rest
        or (entry.issym() and (top != "clickhouse" or not rest))
    ):
        raise _Foreign
    return tarfile.data_filter(entry, destination)


def _refused(archive: Path, fault: str) -> Refusal:
    return invalid("file", f"{archive} {fault}.", "Nothing was restored. Use a file made by `tablegate backup`.")
