"""Galleries and keys, as a client of the API."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer

from app.cli.jobs import run_job
from app.cli.output import progress_bar, show_table
from app.errors import NotFound

galleries = typer.Typer(help="Create, list, rebuild and delete galleries.", no_args_is_help=True)
keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


def _call(method: str, path: str, **fields: Any) -> Any:
    from app.cli.client import Client

    given = {name: value for name, value in fields.items() if value is not None}
    return Client.from_settings().call(method, path, json=given or None)


def _items(path: str) -> list[Any]:
    from app.cli.client import Client

    return list(Client.from_settings().items(path))


@galleries.command("create")
def create_gallery(
    name: str,
    descriptor: str | None = None,
    max_false_match_rate: Annotated[
        float | None, typer.Option(help="The share of strangers who may be named.")
    ] = None,
    augment: Annotated[bool, typer.Option(help="Also enrol rotated and rescaled copies.")] = False,
) -> None:
    """Make an empty gallery."""
    made = _call(
        "POST",
        "/v1/galleries",
        name=name,
        descriptor=descriptor,
        max_false_match_rate=max_false_match_rate,
        augment=augment,
    )
    typer.echo(f"Made the gallery {name}, with the descriptor {made['descriptor']}.")


@galleries.command("list")
def list_galleries() -> None:
    """List the galleries."""
    fields = ("name", "descriptor", "subject_count", "max_false_match_rate")
    rows = [[gallery[field] for field in fields] for gallery in _items("/v1/galleries")]
    show_table(("Name", "Descriptor", "Subjects", "False-match rate"), rows)


@galleries.command("rebuild")
def rebuild_gallery(name: str, descriptor: str | None = None, augment: bool | None = None) -> None:
    """Make the templates again from the stored crops. The old ones answer until it is done."""
    from app.cli.client import Client, gallery_path

    fields = {"kind": "rebuild", "gallery": name, "descriptor": descriptor, "augment": augment}
    with progress_bar() as bar:
        run_job(Client.from_settings(), bar, "Rebuilding", [], fields)
    typer.echo(f"{name} uses the descriptor {_call('GET', gallery_path(name))['descriptor']}.")


@galleries.command("delete")
def delete_gallery(name: str, yes: Annotated[bool, typer.Option("--yes")] = False) -> None:
    """Erase a gallery with its subjects and sightings."""
    from app.cli.client import gallery_path

    count = _call("GET", gallery_path(name))["subject_count"]
    if yes or typer.confirm(f"Erase {name} and its {count} subjects?", abort=True):
        _call("DELETE", gallery_path(name))


@keys.command("create")
def create_key(
    name: str,
    role: Annotated[Literal["admin", "enrol", "review", "identify"], typer.Option()],
    gallery: Annotated[
        list[str] | None, typer.Option(help="Limit the key to this gallery; may be repeated.")
    ] = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    made = _call("POST", "/v1/keys", name=name, role=role, galleries=gallery or None)
    typer.echo(f"Made the key with id {made['id']}:", err=True)
    typer.echo(made["key"])


@keys.command("list")
def list_keys() -> None:
    """List the keys, without their secrets."""
    rows = [
        (k["id"], k["name"], k["role"], ", ".join(k["galleries"] or ["all"]), k["revoked_at"])
        for k in _items("/v1/keys")
    ]
    show_table(("Id", "Name", "Role", "Galleries", "Revoked"), rows)


@keys.command("revoke")
def revoke_key(key_id: str) -> None:
    """Stop a key from working, at once."""
    _call("DELETE", f"/v1/keys/{quote(key_id, safe='')}")


@keys.command("admin")
def show_admin_key() -> None:
    """Print the admin key of the service on this machine."""
    from app.settings import load_settings

    if not (key := load_settings().known_admin_key()):
        raise NotFound("missing_key", "There is no admin key yet; `limen serve` makes one.")
    typer.echo(key)
