from collections.abc import Sequence
from pathlib import Path

import click
from platformdirs import user_data_path

from tablegate_local.disk import write_whole
from tablegate_local.folder import CONFIG_FILE
from tablegate_local.operations.archives import restoring_into
from tablegate_local.target import in_stack

_FOLDER = click.Path(file_okay=False, path_type=Path)


# It has no Target, since opening one would put a new workspace into the folder that must be empty.
@click.command()
@click.argument("backup", metavar="FILE")
@click.option("--data", type=_FOLDER, metavar="DIR", help="A new or empty folder.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Gets the configuration, if absent.")
@click.option("--since", type=_FOLDER, multiple=True, metavar="DIR", help="A folder that was used after the backup.")
@click.option("--as-it-was", is_flag=True, help="Also bring back what was withdrawn or erased after the backup.")
@click.option("--stack", metavar="NAME", help="Replace a stack's state. FILE is then a restored DynamoDB table.")
@click.option("--yes", is_flag=True, help="With --stack: don't ask first.")
def restore(
    backup: str,
    data: Path | None,
    config: Path | None,
    since: Sequence[Path],
    as_it_was: bool,
    stack: str | None,
    yes: bool,
) -> None:
    """Unpack a backup into an empty data folder, less the access and records that were withdrawn since."""
    if since and as_it_was:
        raise click.UsageError("Give --since or --as-it-was, not both.")
    if stack is None:
        return _into_folder(Path(backup), data or user_data_path("tablegate"), config, since, as_it_was)
    if data or since:
        raise click.UsageError("--data and --since are for a data folder, not for --stack.")
    from tablegate_local.operations.state_tables import restore_state_table

    with in_stack(stack, config) as target:
        return restore_state_table(target, backup, as_it_was, yes)


def _into_folder(archive: Path, folder: Path, config: Path | None, since: Sequence[Path], as_it_was: bool) -> None:
    from tablegate_local.operations.restoring import REPEAT_BY_HAND, later_folder, narrow_folder

    with restoring_into(folder, archive) as (staging, manifest):
        later = [] if as_it_was else since or later_folder(manifest, staging, folder)
        is_known = bool(later) and narrow_folder(staging, later)
    if config and not config.exists():
        write_whole(config, (folder / CONFIG_FILE).read_bytes())
    click.echo(f"Restored the backup of {manifest.made_at} into {folder}.")
    if not (is_known or as_it_was):
        click.echo("The folder that was backed up wasn't found. If you have it, restore again with --since DIR.")
        click.echo(REPEAT_BY_HAND)
