"""Running the service, and getting its models."""

import json
import os
import signal
import socket
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from app.errors import Unavailable
from app.service import allocator

if TYPE_CHECKING:
    from app.service.context import Limen
    from app.settings import Settings

models = typer.Typer(help="The neural models.", no_args_is_help=True)

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
KEEP_ALIVE_S = 65
"""Longer than clients and proxies usually keep a connection, so that they close first."""


def prepare_process() -> "Settings":
    """Call it before NumPy and SQLite load, since they read the environment once."""
    from app.settings import load_settings

    settings = load_settings()
    os.umask(0o077)
    # Requests run side by side, so each takes one core. Workers inherit all this.
    for name, value in (dict.fromkeys(THREAD_COUNTS, "1") | allocator.ENVIRONMENT).items():
        os.environ.setdefault(name, value)
    # SQLite's temporary files hold rows, so they belong on the same, perhaps encrypted, disk.
    os.environ.setdefault("SQLITE_TMPDIR", str(settings.data_dir))
    return settings


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 serves the whole network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    show_key: Annotated[bool, typer.Option(help="Print the admin key when it is made.")] = True,
) -> None:
    """Migrate the store, then serve the API."""
    settings = prepare_process()
    import uvicorn

    from app.api.factory import create_app
    from app.service import logs
    from app.service.context import Limen
    from app.service.folder import make_data_folder
    from app.service.galleries import new_space

    logs.configure(settings.log_level)
    listener = _listen(host, port)
    make_data_folder(settings)
    fetch_missing_models(settings)
    with listener, closing(Limen(settings)) as limen:
        new_space(limen, limen.default_descriptor)
        config = uvicorn.Config(
            create_app(limen),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_S,
            timeout_graceful_shutdown=settings.shutdown_timeout_s,
        )
        server = uvicorn.Server(config)
        # Uvicorn raises the signal again once it has drained, which would skip the clean-up.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        _announce(limen, listener, show_key)
        server.run([listener])
    logs.log("stopped")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise Unavailable("cannot_listen", f"Cannot listen on {host}:{port}: {cause}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def fetch_missing_models(settings: "Settings") -> None:
    from filelock import FileLock

    from app import models as model_files

    if settings.offline or not model_files.missing(settings.models_dir):
        return
    try:
        # Of the replicas and workers that start together, one downloads for all.
        with FileLock(settings.data_dir / "models.lock"):
            model_files.fetch(settings.models_dir, progress=os.isatty(1))
    except Unavailable as error:
        typer.echo(f"{error} Until then, Limen uses its built-in tier.")


def _announce(limen: "Limen", listener: socket.socket, show_key: bool) -> None:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    settings = limen.settings
    if not settings.url_file.exists() or settings.url_file.read_text() != url:
        settings.url_file.write_text(url)
    if limen.admin_key_is_new:
        shown = limen.admin_key if show_key else "`limen keys admin` prints it"
        typer.echo(f"Admin key: {shown} (kept in {settings.admin_key_file})")
    typer.echo(
        f"Limen is at {url}, with its API reference at {url}/docs. New galleries use the "
        f"{limen.default_descriptor} descriptor and the {limen.catalog.detector} detector."
    )


@models.command()
def fetch() -> None:
    """Download the models from their makers, and check them."""
    from app import models as model_files
    from app.settings import load_settings

    settings = load_settings()
    if settings.offline:
        raise Unavailable(
            "offline", f"LIMEN_OFFLINE is set. Copy the model files into {settings.models_dir}."
        )
    model_files.fetch(settings.models_dir, progress=True)
    typer.echo(f"The models are in {settings.models_dir}. A running service needs a restart.")


def openapi() -> None:
    """Print the API's OpenAPI description."""
    from app.api.factory import bare_app

    typer.echo(json.dumps(bare_app().openapi(), indent=2))
