"""Restoring a data folder or a stack's state table, without what has been withdrawn since."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import click

from tablegate.access.members import current_members
from tablegate.access.withdrawing import Withdrawal
from tablegate.config import Config
from tablegate.config_loading import load_config
from tablegate.errors import Refusal, invalid
from tablegate.stores.state import State
from tablegate.tables.upkeep.restoring import carry_erasures, is_another_workspace, narrow_access
from tablegate_local.folder import STATE_FILE, DataFolder, config_served_from
from tablegate_local.loading.narrowing import narrow_config
from tablegate_local.operations.archives import Manifest
from tablegate_local.operations.later_states import folders_following, follows, state_of
from tablegate_local.operations.purging import purge
from tablegate_local.operations.subjects import names_by_id
from tablegate_local.printing import print_table
from tablegate_local.target import Target

REPEAT_BY_HAND = "Before serving, repeat each erasure and each withdrawal of access that came after the backup."


@dataclass
class Withdrawn:
    access: list[Withdrawal] = field(default_factory=list)
    # By table.
    records: dict[str, list[int]] = field(default_factory=dict)

    def take_from(self, state: State, later: State) -> None:
        """What was done before a failure stays listed."""
        self.access.extend(narrow_access(state, later))
        for table_id, ids in carry_erasures(state, later):
            self.records[table_id] = sorted({*self.records.get(table_id, ()), *ids})

    def tell(self, target: Target) -> None:
        """In the audit, and to the operator."""
        if not (self.access or self.records):
            return
        with target.logged("restore") as call:
            for change, whom, to, space in self.access:
                call.note_access(change, whom, to, None, **({"space": space} if space else {}))
        rows = [(change, whom, to, space or "") for change, whom, to, space in self.access]
        rows += [("records", ", ".join(map(str, ids)), "erased", table_id) for table_id, ids in self.records.items()]
        names = names_by_id(target)
        click.echo("These were withdrawn after the backup, and stay so:")
        print_table(["CHANGED", "OF", "TO", "IN"], ([names.get(word, word) for word in row] for row in rows))
        if not any(each.role == "admin" for each in current_members(target.deployment.state)):
            click.echo("No admin is left. Make one with `tablegate member add` or `tablegate member role`.")


def later_folders(manifest: Manifest, destination: Path, since: Path | None) -> list[Path]:
    if since is None:
        return folders_following(manifest.id, manifest.folder, destination) if manifest.id and manifest.folder else []
    if not (since / STATE_FILE).exists() or (manifest.id and not follows(since, manifest.id)):
        raise _unrelated(since)
    return [since]


def narrow_folder(staging: Path, later: Sequence[Path]) -> None:
    """A later folder is often the damaged one, so whatever of it can be read counts."""
    folder, withdrawn = DataFolder(staging), Withdrawn()
    # A backup's rows are its own, whatever server the environment names.
    folder.server_url = None
    for path in later:
        try:
            withdrawn.access += narrow_config(folder.config_path, load_config(config_served_from(path)))
        except Refusal as refusal:
            click.echo(f"The configuration is as it was: {refusal.message} Check its readers before serving.", err=True)
    deployment = folder.deployment(_config_or_none(folder.config_path))
    with closing(Target(deployment, folder.config_path, folder=folder)) as target:
        for path in later:
            try:
                with state_of(path, staging) as state:
                    is_unrelated = is_another_workspace(deployment.state, state)
                    if not is_unrelated:
                        withdrawn.take_from(deployment.state, state)
            except (sqlite3.Error, Refusal, ValueError) as error:
                click.echo(f"{path / STATE_FILE} can't be read to its end: {error.__cause__ or error}.", err=True)
                click.echo(REPEAT_BY_HAND, err=True)
                continue
            if is_unrelated:
                raise _unrelated(path)
            click.echo(f"Compared it with {path}.")
        if withdrawn.records:
            purge(target, withdrawn.records)
        withdrawn.tell(target)


def _config_or_none(path: Path) -> Config:
    """A backup has the file as it was, which may have been faulty just then."""
    try:
        return load_config(path)
    except Refusal:
        return Config()


def _unrelated(folder: Path) -> Refusal:
    message = f"{folder} is not a data folder that went on from this backup."
    return invalid("since", message, "Nothing was restored. Name the folder that was backed up, or a copy of it.")
