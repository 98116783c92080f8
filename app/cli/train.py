"""`limen train`: fits the dictionary, cohorts and rate tables that the package ships."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.evaluation.takes import Take

commands = typer.Typer(help="Fit the dictionary, cohorts and rate tables.", no_args_is_help=True)

Folder = Annotated[
    Path,
    typer.Argument(
        exists=True, file_okay=False, help="A subfolder of photos for each person, or LFW."
    ),
]
Fitted = Annotated[
    Path, typer.Option("--out", file_okay=False, help="Where the fitted files are kept.")
]


@commands.command()
def dictionary(
    folder: Folder,
    out: Fitted = Path("fitted"),
    words: Annotated[int, typer.Option(min=2, max=8192)] = 1024,
) -> None:
    """Fit the MRH dictionary. Of LFW, only the `train` people are used."""
    from app.cli.research import cache_file, open_features
    from app.training.dictionary import fit_dictionary
    from app.training.shipped import aligned_faces

    faces = aligned_faces(open_features(cache=cache_file()), _photos(folder, "train"))
    fitted = fit_dictionary(faces, words)
    out.mkdir(parents=True, exist_ok=True)
    fitted.save(out / "dictionary.npz")
    typer.echo(f"Fitted {words} words to {len(faces)} faces: {out / 'dictionary.npz'}")


@commands.command()
def cohorts(folder: Folder, out: Fitted = Path("fitted")) -> None:
    """Make the built-in cohorts, with the dictionary in OUT. Of LFW, only `train` is used."""
    from app.cli.research import cache_file, open_features
    from app.mixture import Mixture
    from app.training.shipped import write_cohorts

    _require(out / "dictionary.npz", "dictionary")
    words = Mixture.load(out / "dictionary.npz")
    write_cohorts(open_features(cache=cache_file()), _photos(folder, "train"), words, out)
    typer.echo(f"Wrote the cohorts to {out}")


@commands.command()
def thresholds(
    folder: Folder,
    footage: Annotated[
        list[Path],
        typer.Option(exists=True, file_okay=False, help="Labelled camera footage; repeatable."),
    ],
    out: Fitted = Path("fitted"),
    descriptor: Annotated[list[str] | None, typer.Option(help="Default: all.")] = None,
) -> None:
    """Fit the rate tables, with the dictionary and cohorts in OUT. Of LFW, only `fit` is used."""
    from app.cli.research import cache_file, open_features
    from app.evaluation.footage import read_footage
    from app.matching.rates import write_tables
    from app.training.rates import fit_tables

    _require(out / "cohort-mrh.npy", "cohorts")
    photos = _photos(folder, "fit")
    cameras = {each.resolve().name: read_footage(each) for each in footage}
    best = open_features(None, out, cache_file())
    tiers = [best, *([open_features("haar", out, cache_file())] if best.detector != "haar" else [])]
    for features in tiers:
        for name in descriptor or ("neural", "mrh", "dct"):
            if (name, features.detector) != ("neural", "haar"):
                path = out / f"rates-{name}-{features.detector}.json"
                write_tables(path, fit_tables(features, name, photos, cameras))
                typer.echo(f"Wrote {path}")


def _photos(folder: Path, role: str) -> "list[Take]":
    from app.evaluation.footage import sessions_by_person
    from app.evaluation.lfw import Lfw

    if Lfw.is_at(folder):
        return Lfw(folder).role(role)
    people = sessions_by_person(folder).values()
    return [take for sessions in people for session in sessions for take in session]


def _require(path: Path, command: str) -> None:
    if not path.is_file():
        raise typer.BadParameter(f"{path} is missing; run `limen train {command}` first.")
