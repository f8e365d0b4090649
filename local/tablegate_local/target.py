"""What a command acts on, from the options that every command takes."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click
from platformdirs import user_data_path

from tablegate.access.caller import OPERATOR
from tablegate.config_loading import load_config
from tablegate.deployment import Deployment
from tablegate.errors import Refusal
from tablegate.tools.call import Call
from tablegate_local.folder import STATE_FILE, DataFolder


@dataclass(frozen=True)
class Target:
    deployment: Deployment
    config_path: Path
    # Exactly one of these is set.
    folder: DataFolder | None = None
    stack: str | None = None
    # Why the deployment has an earlier configuration than the file.
    config_fault: str = ""

    def call(self, command: str) -> Call:
        """The operator's. It reaches the call log only where its work is `logged`."""
        return Call(self.deployment, OPERATOR, f"command.{command}")

    @contextmanager
    def logged(self, command: str) -> Iterator[Call]:
        """For a change of access."""
        call = self.call(command)
        with call.logged():
            yield call

    @property
    def is_embedded(self) -> bool:
        return self.folder is not None and self.folder.is_embedded

    def turn(self) -> AbstractContextManager[None]:
        """On a server, others may be at work from elsewhere, so there is no turn to take."""
        return self.folder.turn(partial(click.echo, err=True)) if self.folder and self.is_embedded else nullcontext()

    def close(self) -> None:
        for engine in self.deployment.open_engine.made:
            engine.close()

    def require_folder(self) -> DataFolder:
        if self.folder is None:
            raise click.UsageError("This command works on a data folder, not on a stack.")
        return self.folder

    def require_stack(self) -> str:
        if self.stack is None:
            raise click.UsageError("This command works on a deployed stack. Add --stack NAME.")
        return self.stack


def with_target(command: Callable[..., None], *, must_exist: bool = False) -> Callable[..., None]:
    """Give a command --data, --stack and --config, and call it with their Target as its first argument."""

    @click.option("--data", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="The data folder.")
    @click.option("--stack", metavar="NAME", help="A deployed stack, in place of the data folder.")
    @click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Default: DIR/tablegate.toml, or with --stack ./tablegate.toml.",
    )
    @wraps(command)
    def run(data: Path | None, stack: str | None, config: Path | None, **arguments: Any) -> None:
        if stack is not None and data:
            raise click.UsageError("Give --data or --stack, not both.")
        opening = _in_folder(data, config, must_exist) if stack is None else in_stack(stack, config)
        with opening as target, closing(target):
            command(target, **arguments)

    return run


def with_existing_target(command: Callable[..., None]) -> Callable[..., None]:
    """For a command whose report on a new, empty workspace would mislead someone who mistyped --data."""
    return with_target(command, must_exist=True)


@contextmanager
def _in_folder(data: Path | None, config: Path | None, must_exist: bool) -> Iterator[Target]:
    path = data or user_data_path("tablegate")
    if must_exist and not (path / STATE_FILE).exists():
        if config:
            # A fault in the file is the more useful thing to hear of.
            load_config(config)
        raise Refusal(
            "unavailable", f"{path} holds no workspace.", "Name its folder with --data, or run `serve` first."
        )
    folder, fault = DataFolder(path, config), ""
    try:
        deployment = folder.deployment()
    except Refusal as refusal:
        # A typing mistake must not stop anyone from revoking a token of the `serve` that goes on.
        if not (
            (serving := folder.serving())
            and serving.config_fault
            and serving.config_path == folder.config_path.resolve()
        ):
            raise
        fault, deployment = f"{refusal.message} `serve` keeps the last good one.", folder.deployment(serving.config)
        click.echo(f"Note: {fault}", err=True)
    yield Target(deployment, folder.config_path, folder=folder, config_fault=fault)


@contextmanager
def in_stack(name: str, config: Path | None) -> Iterator[Target]:
    from tablegate_local.stack import aws_failures_explained, stack_config, stack_deployment

    # An unset shell variable must not send the command somewhere else.
    if not name:
        raise click.BadParameter("it is empty.", param_hint="--stack")
    with aws_failures_explained(), stack_config(config) as path:
        yield Target(stack_deployment(name, path), path, stack=name)
