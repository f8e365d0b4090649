from pathlib import Path

import click
from platformdirs import user_data_path

from tablegate_local.disk import write_whole
from tablegate_local.folder import CONFIG_FILE
from tablegate_local.operations.archives import restore_into


# It has no Target, since opening one would put a new workspace into the folder that must be empty.
@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--data", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="A new or empty folder.")
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="Gets the configuration, if absent.")
def restore(file: Path, data: Path | None, config: Path | None) -> None:
    """Unpack a backup into an empty data folder."""
    folder = data or user_data_path("tablegate")
    made_at = restore_into(folder, file)
    if config and not config.exists():
        write_whole(config, (folder / CONFIG_FILE).read_bytes())
    click.echo(f"Restored the backup of {made_at} into {folder}.")
    click.echo("Repeat any erasure, removal of a member or revocation of a token that was made after it.")
