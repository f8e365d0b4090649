from contextlib import closing

import click

from tablegate_local.target import Target, with_existing_target

_OK = "ok", "green"


@click.command()
@with_existing_target
def doctor(target: Target) -> None:
    """Check the configuration against the live stores, and say how to mend each mismatch."""
    from tablegate_local.checks.examination import examine

    faults = unchecked = 0
    with closing(examine(target)) as outcomes:
        for outcome in outcomes:
            faults += len(outcome.faults)
            unchecked += bool(outcome.skipped)
            verdict, colour = ("FAULT", "red") if outcome.faults else ("skipped", "yellow") if outcome.skipped else _OK
            click.echo(f"{click.style(f'{verdict:<7}', fg=colour)}  {outcome.subject}")
            lines = [line for fault in outcome.faults for line in (fault.problem, f"  Mend: {fault.remedy}")]
            for line in filter(None, [*lines, outcome.skipped]):
                click.echo(f"         {line}")
    left_out = f" {_counted(unchecked, 'check')} could not be made." if unchecked else ""
    click.echo(f"\nFound {_counted(faults, 'fault')}.{left_out}")
    if faults:
        raise SystemExit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
