"""Restoring a data folder or a stack's state table, without what has been withdrawn since."""

import shlex
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

import click

from tablegate.access.members import current_members
from tablegate.access.withdrawing import Withdrawal
from tablegate.config import Config
from tablegate.config_loading import load_config
from tablegate.errors import Refusal, invalid
from tablegate.stores.state import Put, State
from tablegate.tables.upkeep.later_texts import take_redactions
from tablegate.tables.upkeep.restoring import (
    Erasure,
    enter_erasure,
    is_another_workspace,
    knows_all_of,
    later_erasures,
    narrow_access,
    of_shared_records,
)
from tablegate_local.folder import CONFIG_FILE, STATE_FILE, DataFolder, config_served_from, good_config
from tablegate_local.loading.narrowing import allowed_by_both, narrow_config, withdrawn_from
from tablegate_local.operations.archives import Manifest
from tablegate_local.operations.later_states import backups_of, data_folders_near, last_changed, state_of
from tablegate_local.operations.purging import purge
from tablegate_local.operations.subjects import names_by_id
from tablegate_local.printing import print_table
from tablegate_local.sqlite_state import SqliteState
from tablegate_local.target import Target

REPEAT_BY_HAND = "Before serving, repeat each erasure and each withdrawal of access that came after the backup."
_CHECK_READERS = "Check its readers before serving."
# What a state with damaged pages, or with a damaged item in a sound page, raises.
_DAMAGE = (sqlite3.Error, Refusal, ValueError, LookupError, TypeError)


@dataclass
class Withdrawn:
    access: list[Withdrawal] = field(default_factory=list)
    # By table.
    records: dict[str, list[int]] = field(default_factory=dict)
    texts: list[Put] = field(default_factory=list)

    def enter(self, state: State, erasures: Iterable[Erasure]) -> None:
        for erasure in erasures:
            enter_erasure(state, erasure)
            table_id = str(erasure.table_id)
            self.records[table_id] = sorted({*self.records.get(table_id, ()), *erasure.erased_ids})

    def tell(self, target: Target) -> None:
        """In the audit, and to the operator."""
        if not (self.access or self.records or self.texts):
            return
        with target.logged("restore") as call:
            for change, whom, to, space in self.access:
                call.note_access(change, whom, to, None, **({"space": space} if space else {}))
        rows = [(change, whom, to, space or "") for change, whom, to, space in self.access]
        rows += [("records", ", ".join(map(str, ids)), "erased", table_id) for table_id, ids in self.records.items()]
        rows += [("values", "views, queries and descriptions", "erased", "")] * bool(self.texts)
        names = names_by_id(target)
        click.echo("These were withdrawn after the backup, and stay so:")
        print_table(["CHANGED", "OF", "TO", "IN"], ([names.get(word, word) for word in row] for row in rows))
        if not any(each.role == "admin" for each in current_members(target.deployment.state)):
            click.echo("No admin is left. Make one with `tablegate member add` or `tablegate member role`.")


def later_folder(manifest: Manifest, staging: Path, destination: Path) -> list[Path]:
    """The one that was backed up, if it is found. Any other may be in real use or a rehearsal, and isn't guessed at."""
    near = data_folders_near(manifest.folder, destination)
    origin = [each for each in near if manifest.id in backups_of(each)][:1]
    if not (others := [each for each in near if each not in origin and last_changed(each) >= manifest.at]):
        return origin
    config = _config_or_empty(staging / CONFIG_FILE)
    known = set().union(*(_withdrawn_in(each, staging, config) for each in origin))
    with suppress(Refusal):
        config = allowed_by_both(config, load_config(good_config(origin[0]))) if origin else config
    if doubtful := [each for each in others if _withdrawn_in(each, staging, config) - known]:
        listed = " ".join(f"--since {shlex.quote(str(each))}" for each in sorted(origin + doubtful, key=last_changed))
        message = f"{doubtful[0]} has this workspace too, with less access or fewer records than the backup."
        remedy = f"Nothing was restored. Name those in real use after the backup, the newest last, from: {listed}"
        raise invalid("since", message, f"{remedy}. If none was, give --as-it-was.")
    return origin


def narrow_folder(staging: Path, later: Sequence[Path]) -> bool:
    """Whether one of them went on from this backup. It is often the damaged one, so whatever can be read counts."""
    folder, withdrawn = DataFolder(staging), Withdrawn()
    # A backup's rows are its own, whatever server the environment names.
    folder.server_url = None
    for path in later:
        try:
            withdrawn.access += narrow_config(folder.config_path, load_config(good := good_config(path)))
            if good != (served := config_served_from(path)):
                click.echo(f"{served} is faulty or gone, so the last good one counts. {_CHECK_READERS}", err=True)
        except Refusal as refusal:
            click.echo(f"The configuration is as it was: {refusal.message} {_CHECK_READERS}", err=True)
    deployment = folder.deployment(_config_or_empty(folder.config_path))
    assert isinstance(deployment.state, SqliteState)
    # Both are closed before their files move.
    with closing(deployment.state), closing(Target(deployment, folder.config_path, folder=folder)) as target:
        went_on = [path for path in later if _went_on(path, deployment.state, staging)]
        for path in later:
            _compare(target, path, withdrawn)
        if withdrawn.records or withdrawn.texts:
            purge(target, withdrawn.records)
        withdrawn.tell(target)
    return bool(went_on)


def _went_on(path: Path, state: State, scratch: Path) -> bool:
    """Raises a Refusal for another workspace. Damage is told of when it is compared."""
    is_ours, knows_all = (path / STATE_FILE).exists(), True
    with suppress(*_DAMAGE), state_of(path, scratch) as later:
        is_ours = not is_another_workspace(state, later)
        knows_all = knows_all_of(later, state)
    if not is_ours:
        message = f"{path} is not a data folder of this backup's workspace."
        raise invalid("since", message, "Nothing was restored. Name the folder that was backed up.")
    return knows_all


def _compare(target: Target, path: Path, withdrawn: Withdrawn) -> None:
    """What was withdrawn before a failure stays listed."""
    state = target.deployment.state
    try:
        with state_of(path, target.require_folder().path) as later:
            withdrawn.access.extend(narrow_access(state, later, target.deployment.config))
            if erasures := list(later_erasures(state, later)):
                withdrawn.enter(state, of_shared_records(target.call("restore"), later, erasures))
            withdrawn.texts += take_redactions(state, later)
        click.echo(f"Compared it with {path}.")
    except _DAMAGE as error:
        click.echo(f"{path / STATE_FILE} can't be read to its end: {error.__cause__ or error}.", err=True)
        click.echo(REPEAT_BY_HAND, err=True)


def _withdrawn_in(folder: Path, staging: Path, config: Config) -> set[object]:
    """Found on a copy of the backup's state."""
    found = set[object]()
    with suppress(*_DAMAGE), state_of(folder, staging) as later, state_of(staging, staging) as state:
        if current_members(later) and not is_another_workspace(state, later):
            found.update(narrow_access(state, later, config))
            found.update((each.table_id, record) for each in later_erasures(state, later) for record in each.erased_ids)
            found.update((each.key, repr(each.data)) for each in take_redactions(state, later))
            # These don't say how far a key was narrowed, so no two folders' are alike.
            found.update((folder, each) for each in withdrawn_from(config, load_config(good_config(folder))))
    return found


def _config_or_empty(path: Path) -> Config:
    """A backup has the file as it was, which may have been faulty just then."""
    try:
        return load_config(path)
    except Refusal:
        return Config()
