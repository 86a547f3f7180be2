"""`scalynet eval`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..data_options import Data, Pattern, Split
from ..display import Force, Json, ModelName, Sensitivity, print_json, print_table, progress, tally
from ..results import at_margin


def command(
    model_name: ModelName,
    data: Data,
    more: Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)] = None,
    split: Split = None,
    pattern: Pattern = None,
    names: Annotated[str, typer.Option("--map", metavar="FROM=TO,...", help="Rename labels.")] = "",
    others: Annotated[
        Literal["unknown"] | None,
        typer.Option(help="Labels that the model lacks are right if rejected."),
    ] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Play the clips as one stream, 1.5 s apart.")
    ] = False,
    snr: Annotated[
        float | None, typer.Option(metavar="DB", help="Add noise this far below the speech.")
    ] = None,
    noise: Annotated[
        list[Path] | None, typer.Option(help="The noise to add, in place of pink. Repeatable.")
    ] = None,
    negatives: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="AUDIO...",
            help="Count false accepts on these files, folders or manifests of other speech.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", help="Draw the trade-off curve to this file.")
    ] = None,
    sensitivity: Sensitivity = 0.5,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure a model's accuracy on the integer path that the hardware runs."""
    from ...audio import recording
    from ...audio.dataset import read_dataset
    from ...common.pictures import check_picture
    from ...model.formats.storage import load, load_for_sound
    from ...training import corpus
    from ...training.score import check_labels, get_rejectable_labels, score

    if more and not negatives:
        raise ValueError(f"eval takes one DATA, but {more[0]} follows {data}")
    if not stream and (snr is not None or noise or negatives or plot):
        raise ValueError("--snr, --noise, --negatives and --plot need --stream")
    if noise and snr is None:
        raise ValueError("--noise needs --snr")
    model = (load_for_sound if stream else load)(model_name).at_sensitivity(sensitivity)
    clips = read_dataset(data, pattern).for_evaluation(split)
    clips = corpus.relabel(clips, corpus.parse_map(names), model.words if others else ())
    corpus.require_kind(model, clips)
    check_labels(model, (clip.label for clip in clips))

    if not stream:
        with progress() as report:
            takes = corpus.load_for(model, clips, report)
            result = score(model, takes, report, count_rejections=bool(others))
        summary = result.summary() | {"margin": model.margin, "labels": result.labels}
        summary["confusion"] = result.confusion.tolist()
        rejectable = get_rejectable_labels(model, bool(others))
        return print_json(summary) if json else _show_clips(summary, rejectable)

    from ...training.stream import plot_curve, score_stream

    files = corpus.sound_files([*(negatives or ()), *(more or ())], model.words, testing=True)
    if plot:
        corpus.check_output(plot, [data, *files, *(clip.path for clip in clips)])
        check_picture(plot, force)
    with progress() as report:
        streamed = score_stream(
            model,
            corpus.load_takes(clips, report),
            snr=snr,
            noise=corpus.load_sounds(noise or (), report),
            negatives=map(recording.stream, files) if files else None,
            report=report,
        )
    if plot:
        plot_curve(streamed, plot, force)
    summary = streamed.summary() | {"snr": snr, "plot": plot, "curve": streamed.curve()}
    return print_json(summary) if json else _show_stream(summary)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _show_clips(result: dict[str, Any], rejectable_labels: set[str]) -> None:
    pairs = zip(result["labels"], result["confusion"], strict=True)
    rows = [
        (label, *(count or "." for count in row), _percent(row[i] / sum(row)))
        for i, (label, row) in enumerate(pairs)
        if sum(row)
    ]
    print_table(("said \\ named", *result["labels"], "right"), rows)
    right = tally(result["counts"]["right"], result["clips"], "clips")
    if any(label in rejectable_labels for label, *_ in rows):
        rule = ". Other words and silence count as right if they are rejected"
        rule += "; the model's words are named with no margin" * bool(result["counts"]["words"])
    else:
        rule = ", with no margin"
    print(f"Accuracy: {right}{rule}.", *at_margin(result, result["margin"]), sep="\n")


def _show_stream(result: dict[str, Any]) -> None:
    rows = [
        (
            name,
            _percent(row["caught"]),
            _percent(row["wrong"]),
            row["false_accepts"],
            "-" if (rate := row["false_accepts_per_hour"]) is None else f"{rate:.1f}",
        )
        for name, row in (("none", result["curve"][0]), (f"{result['margin']} (stored)", result))
    ]
    print_table(("margin", "caught", "named wrongly", "false accepts", "an hour"), rows)
    minutes = result["negative_seconds"] / 60
    print(f"{result['clips']:,} words. False accepts are counted on {minutes:.1f} minutes.")
    print(f"Wrote {result['plot']}." if result["plot"] else "--plot FILE draws the whole curve.")
