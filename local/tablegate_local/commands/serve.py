import os
import signal
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from tablegate.access.members import current_members
from tablegate.config_loading import load_config
from tablegate_functions.starting import deferring_models, doing_without, loading_for_good
from tablegate_local.disk_watch import keep_watching_disk
from tablegate_local.folder import DEFAULT_PORT, LAST_GOOD_CONFIG
from tablegate_local.printing import printable
from tablegate_local.sqlite_state import SqliteState
from tablegate_local.target import Target, with_target
from tablegate_local.welcome import FIRST_ADMIN, welcome

# Long enough for a client to be restarted.
_UNUSED_SECONDS = 15


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--demo", is_flag=True, help="Add generated datasets, a small CRM and more, once.")
@click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True)
@click.option("--admin", default=FIRST_ADMIN, show_default=True, help="The first run's admin.")
@click.option("--while-used", is_flag=True, hidden=True, help="For `stdio`: end after its last client.")
@with_target
def serve(target: Target, files: tuple[Path, ...], demo: bool, port: int, admin: str, while_used: bool) -> None:
    """Run every function on 127.0.0.1, on embedded stores. Each FILE becomes a dataset, with all of its columns."""
    with loading_for_good():
        from tablegate.tables.upkeep.clearing_up import keep_clearing_up
        from tablegate.tables.upkeep.installing import create_layout, settle_all
        from tablegate_functions.oauth.confirming import keep_confirming

        with deferring_models():
            from tablegate_local.server import listen, take_address

    folder, deployment = target.require_folder(), target.deployment
    serving = folder.serving()
    if serving and (files or serving.is_temporary) and not demo and serving.config_path == target.config_path.resolve():
        _join(target, files)
        return
    folder.claim()
    members = current_members(deployment.state)
    needs_admin = not members or not (folder.has_served or any(member.role == "admin" for member in members))
    listener = listen(port)
    # chdb loads it for results in Arrow's format, which nothing asks it for. It is a tenth of the start.
    with loading_for_good(), doing_without("pyarrow"):
        create_layout(deployment.engine)
    _take_files(target, files)
    take_address(deployment, listener)
    folder.remember_address(deployment.public_url)
    folder.remember_config()
    settle_all(deployment)
    if isinstance(deployment.state, SqliteState):
        deployment.state.sweep()

    click.echo(f"MCP URL: {deployment.mcp_url}")
    if needs_admin and not while_used:
        welcome(target, admin, over_http=True)
    if demo:
        from tablegate_local.demo import add_demo

        add_demo(target)
    keep_clearing_up(deployment)
    keep_confirming(deployment)
    with suppress(KeyboardInterrupt):
        _run(target, listener, while_used)


def _join(target: Target, files: tuple[Path, ...]) -> None:
    from tablegate_local.channel import attach

    folder = target.require_folder()
    attached = attach(folder.run_path)
    _take_files(target, files)
    if attached and (serving := folder.serving()):
        click.echo(f"Tablegate is running already, at {serving.address}.")
        if serving.is_temporary:
            click.echo("A desktop client started it. It now also runs until Ctrl-C here.")
            with suppress(KeyboardInterrupt):
                attached[1].poll(None)


def _take_files(target: Target, files: tuple[Path, ...]) -> None:
    for path in files:
        from tablegate_local.loading.serving_files import take_file
        from tablegate_local.progress import print_notes, progress_of

        with target.turn(), progress_of(path) as progress:
            # Another command may have had its turn meanwhile.
            target.deployment.config = load_config(target.config_path)
            outcomes = list(take_file(target, path, progress))
        for sentence, name, notes in outcomes:
            click.echo(printable(sentence))
            if dataset := target.deployment.config.datasets.get(name or ""):
                readers = "Every member" if dataset.readers is None else "Its readers"
                click.echo(f"  {readers} can read: {printable(', '.join(dataset.columns))}")
            print_notes(notes)


def _run(target: Target, listener: socket.socket, while_used: bool) -> None:
    from tablegate_local.channel import Channel, Serving
    from tablegate_local.server import Functions, local_server
    from tablegate_local.watching import ConfigWatch

    folder, deployment, path = target.require_folder(), target.deployment, target.config_path
    server = local_server(functions := Functions(deployment))
    tell = partial(click.echo, err=True)
    watch = ConfigWatch(path, folder.run_path / LAST_GOOD_CONFIG, deployment.config, functions.configure, tell)
    is_embedded = folder.is_embedded

    def about() -> Serving:
        watch.take_up()
        return Serving(
            os.getpid(), deployment.public_url, path.resolve(), watch.config, watch.fault, is_embedded, while_used
        )

    def end_when_unused() -> None:
        while channel.seconds_unused < _UNUSED_SECONDS:
            time.sleep(0.5)
        server.should_exit = True

    channel = Channel(folder.run_path, deployment.engine, about)
    watch.start()
    keep_watching_disk(folder, tell)
    if while_used:
        threading.Thread(target=end_when_unused, daemon=True).start()
    # Before the server listens for it, and when it raises it again after stopping, the signal only asks it to stop.
    signal.signal(signal.SIGTERM, server.handle_exit)
    click.echo(f"Tablegate is ready at {deployment.public_url}, with its data in {folder.path}. Ctrl-C stops it.")
    # A small call gives up the interpreter a dozen times, and each time waits this long behind a thread that computes.
    sys.setswitchinterval(0.0005)
    with closing(channel):
        server.run([listener])
