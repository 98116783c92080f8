"""Backup, restore and purge. These open the store itself, by the service's settings."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import progress_bar
from app.cli.serve import prepare_process
from app.errors import NotFound

if TYPE_CHECKING:
    from app.store.database import Database


@contextmanager
def _existing_store(action: str) -> Iterator["Database"]:
    """Logs the action once it is done."""
    settings = prepare_process()
    from app.service.actor import LIMEN_ITSELF
    from app.service.folder import open_database
    from app.store.migrate import migrate

    with closing(open_database(settings)) as database:
        if database.file and not database.file.exists():
            raise NotFound("no_store", f"There is no {database.file}. Is LIMEN_DATA_DIR right?")
        migrate(database)
        yield database
        with database.write() as connection:
            LIMEN_ITSELF.log(connection, action)


@contextmanager
def _rows_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write everything to one new file. The service can go on running."""
    if not file.parent.is_dir():
        raise NotFound("no_folder", f"There is no folder {file.parent}.")
    with _existing_store("backup") as database, _rows_bar("Backing up") as on_progress:
        from app.store.backup import back_up

        back_up(database, file, on_progress)
    typer.echo(f"Wrote {file}. It holds faces and names: keep it as safe as the data folder.")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty SQLite or PostgreSQL store from a backup."""
    settings = prepare_process()
    from app.service.actor import LIMEN_ITSELF
    from app.service.folder import make_data_folder, open_database
    from app.store import backup as backups

    make_data_folder(settings)
    with closing(open_database(settings)) as database, _rows_bar("Restoring") as on_progress:
        backups.restore(database, file, settings.data_dir, on_progress)
        with database.write() as connection:
            LIMEN_ITSELF.log(connection, "restore")
    typer.echo(f"Restored {file}.")


def purge() -> None:
    """Remove the last bytes of erased data from SQLite's files, now."""
    with _existing_store("purge") as database:
        from app.store import erasures

        erasures.purge(database)
    typer.echo("Purged." if database.file else "PostgreSQL reclaims erased rows by its own VACUUM.")
