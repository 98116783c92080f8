"""Settings, from `LIMEN_` environment variables and `.env`."""

from app.settings.core import Settings, load_settings

__all__ = ["Settings", "load_settings"]
