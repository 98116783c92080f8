"""The data folder and the store that the settings name."""

import stat

from app.errors import InvalidInput
from app.settings import Settings
from app.store.database import Database, sqlite_url


def make_data_folder(settings: Settings) -> None:
    """Private to its owner, whoever made it."""
    folder = settings.data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    if mode & stat.S_ISVTX:
        raise InvalidInput(
            "invalid_setting", f"{folder} is shared. Set LIMEN_DATA_DIR to a folder of its own."
        )
    if mode & 0o077:
        folder.chmod(0o700)


def open_database(settings: Settings) -> Database:
    url = settings.database_url
    return Database(url.get_secret_value() if url else sqlite_url(settings.sqlite_file))
