"""`limen evaluate`: measures a descriptor and a method on labelled faces."""

import json
from dataclasses import astuple
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from app.cli.output import show_table
from app.errors import InvalidInput
from app.matching.scoring import Method, SetMethod, Weighting
from app.options import DetectorName, FrameSelection, Options

if TYPE_CHECKING:
    from app.evaluation.bench import Probing
    from app.evaluation.result import Result

commands = typer.Typer(help="Measure accuracy on labelled faces.", no_args_is_help=True)

_PROBLEMS_SHOWN = 20


def _reportable(path: Path | None) -> Path | None:
    """Checked before the run, which may be long."""
    if path and not find_spec("matplotlib"):
        raise typer.BadParameter("The report's charts need matplotlib: install limen[report].")
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {path.parent}.")
    return path


def _severity(value: float) -> float:
    if value and not 1 <= value <= 4:
        raise typer.BadParameter("Give 0 for none, or a severity from 1 to 4.")
    return value


def _fraction(value: float | None) -> float | None:
    if value is not None and not 1e-6 <= value <= 0.2:
        raise typer.BadParameter("Give a fraction from 0.000001 to 0.2, as for a gallery.")
    return value


Data = Annotated[
    Path, Option(exists=True, file_okay=False, help="LFW, or a subfolder for each person.")
]
Descriptor = Annotated[str | None, Option(help="Default: neural, or mrh without the models.")]
Detector = Annotated[DetectorName | None, Option(help="Default: the best that is installed.")]
Comparing = Annotated[SetMethod, Option(help="How two sets of faces are compared.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object, with rates as fractions.")]
Report = Annotated[
    Path | None, Option(dir_okay=False, callback=_reportable, help="Also write this HTML page.")
]
Seed = Annotated[int, Option(min=0, help="For drawn pairs, cohorts and degradation.")]
Cache = Annotated[bool, Option(help="Keep features, which are biometric data, for the next run.")]
Frames = Annotated[int, Option(min=1, max=64, help="The most frames to use of a clip.")]
Selection = Annotated[FrameSelection, Option(help="Which frames of a clip are used.")]
Degrade = Annotated[
    float, Option(callback=_severity, help="Pass probes through a simulated camera: 1 to 4.")
]


@commands.command()
def lfw(
    data: Data,
    descriptor: Descriptor = None,
    method: Comparing = "average",
    as_json: AsJson = False,
    report: Report = None,
    view: Annotated[int, Option(min=1, max=2, help="LFW's view 1 is for development.")] = 2,
    cohort: Annotated[
        Literal["builtin", "paper"] | None,
        Option(help="Default: builtin, or the paper's 32 faces with --view 1, --words, --regions."),
    ] = None,
    words: Annotated[int | None, Option(min=2, max=4096, help="Fit an MRH dictionary.")] = None,
    regions: Annotated[int | None, Option(min=1, max=4, help="MRH regions along a side.")] = None,
    max_frames: Frames = Options.max_frames,
    frame_selection: Selection = Options.frame_selection,
    degrade: Degrade = 0,
    detector: Detector = None,
    seed: Seed = 0,
    cache: Cache = True,
) -> None:
    """Judge pairs as one person or two, as /v1/compare would."""
    from app.cli.research import open_bench
    from app.evaluation.lfw import Lfw
    from app.evaluation.verification import evaluate_pairs

    refit = view == 1 or words or regions or cohort == "paper"
    if refit and (cohort == "builtin" or not Lfw.is_at(data)):
        detail = "--view 1, --words and --regions need the paper's cohort, which needs LFW itself."
        raise InvalidInput("bad_option", detail)
    bench = open_bench(descriptor, detector, seed, cache)
    if refit:
        bench = bench.refit(Lfw(data), view, words, regions)
    probing = _probing(frame_selection, max_frames, degrade)
    _show(evaluate_pairs(bench, data, probing, method, view), as_json, report)


@commands.command()
def sets(
    data: Data,
    descriptor: Descriptor = None,
    method: Comparing = "average",
    as_json: AsJson = False,
    report: Report = None,
    set_size: Annotated[int, Option(min=1, max=50, help="Photos or clips in a set.")] = 3,
    max_frames: Frames = Options.max_frames,
    frame_selection: Selection = Options.frame_selection,
    degrade: Degrade = 0,
    detector: Detector = None,
    seed: Seed = 0,
    cache: Cache = True,
) -> None:
    """Judge pairs of sets as one person or two, as /v1/compare would."""
    from app.cli.research import open_bench
    from app.evaluation.verification import evaluate_sets

    bench = open_bench(descriptor, detector, seed, cache)
    probing = _probing(frame_selection, max_frames, degrade)
    _show(evaluate_sets(bench, data, probing, method, set_size), as_json, report)


def _identify(
    context: typer.Context,
    data: Data,
    descriptor: Descriptor = None,
    method: Annotated[Method | None, Option(help="Default: the descriptor's own.")] = None,
    as_json: AsJson = False,
    report: Report = None,
    weighting: Annotated[Weighting, Option(help="Frame weights, for knn and gmm.")] = "combined",
    augment: Annotated[bool, Option(help="Enrol rotated and rescaled copies too.")] = False,
    max_false_match_rate: Annotated[
        float | None, Option(callback=_fraction, help="Default: that of a new gallery.")
    ] = None,
    max_frames: Frames = Options.max_frames,
    frame_selection: Selection = Options.frame_selection,
    degrade: Degrade = 0,
    detector: Detector = None,
    seed: Seed = 0,
    cache: Cache = True,
) -> None:
    from app.cli.research import open_bench
    from app.evaluation.identification import Matching, evaluate_open_set, evaluate_video
    from app.matching.thresholds import Policy

    evaluate = evaluate_video if context.info_name == "video" else evaluate_open_set
    policy = Policy(max_false_match_rate) if max_false_match_rate else Policy()
    bench = open_bench(descriptor, detector, seed, cache)
    probing = _probing(frame_selection, max_frames, degrade)
    matching = Matching(method, weighting, augment, policy)
    _show(evaluate(bench, data, probing, matching), as_json, report)


commands.command("open-set", help="Enrol a gallery, then count who is named.")(_identify)
commands.command("video", help="As open-set on clips, with frame fusion's own figures.")(_identify)


def _probing(frame_selection: FrameSelection, max_frames: int, degrade: float) -> "Probing":
    from app.evaluation.bench import Probing

    return Probing(Options(frame_selection, max_frames), degrade)


def _show(result: "Result", as_json: bool, report: Path | None) -> None:
    if as_json:
        typer.echo(json.dumps(result.to_json()))
    else:
        for facts in (result.settings, result.counts):
            typer.echo(", ".join(f"{name} {value}" for name, value in facts.items()))
        typer.echo()
        show_table(*result.table())
        _show_problems(result)
    if report:
        from app.evaluation.report import report_page

        report.write_text(report_page(result), "utf-8")
        typer.echo(f"Wrote {report}", err=True)


def _show_problems(result: "Result") -> None:
    if not result.problems:
        return
    typer.echo(f"\nProblems: {', '.join(f'{n} {kind}' for kind, n in result.failures.items())}")
    shown = result.problems[:_PROBLEMS_SHOWN]
    show_table(("Kind", "Person", "File", "Detail"), map(astuple, shown))
    if more := len(result.problems) - len(shown):
        typer.echo(f"--json and --report list the other {more}.")
