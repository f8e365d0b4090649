from pathlib import Path

import click

from tablegate.errors import Refusal
from tablegate_local.operations.archives import back_up
from tablegate_local.target import Target, with_existing_target


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@with_existing_target
def backup(target: Target, file: Path) -> None:
    """Write the whole data folder into one archive, such as backup.tar.gz."""
    if target.folder is None or not target.is_embedded:
        message = "This command backs up the embedded stores, and these rows are on a ClickHouse server."
        raise Refusal("unavailable", message, "docs/operations.md says how to back those up.")
    with target.turn():
        back_up(target.folder, target.deployment.engine, file)
    size = file.stat().st_size / 2**20
    click.echo(f"Backed up {target.folder.path} to {file} ({size:,.1f} MiB). It is not encrypted: keep it private.")
