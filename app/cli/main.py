"""Gathers the commands."""

import sys

import typer

from app.cli import admin, enrolling, evaluate, faces, jobs, serve, store, train, worker
from app.errors import LimenError

cli = typer.Typer(
    name="limen",
    help="Tells which enrolled people are in a still or a clip.",
    no_args_is_help=True,
    add_completion=False,
    # Its tracebacks show local variables, which may be keys and names.
    pretty_exceptions_enable=False,
)

cli.command()(serve.serve)
cli.command()(worker.worker)
for command in (enrolling.enrol, faces.identify, enrolling.calibrate):
    cli.command(rich_help_panel="Use a running service")(command)
cli.add_typer(admin.galleries, name="galleries", rich_help_panel="Use a running service")
cli.add_typer(jobs.commands, name="jobs", rich_help_panel="Use a running service")
cli.add_typer(admin.keys, name="keys", rich_help_panel="Use a running service")
cli.add_typer(serve.models, name="models")
for chore in (store.backup, store.restore, store.purge):
    cli.command(rich_help_panel="Look after the store")(chore)
cli.add_typer(train.commands, name="train", rich_help_panel="Research")
cli.add_typer(evaluate.commands, name="evaluate", rich_help_panel="Research")
cli.command()(serve.openapi)


def main() -> None:
    try:
        cli()
    except (LimenError, OSError) as error:
        sys.exit(f"limen: {error}")
