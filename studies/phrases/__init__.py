"""The benchmark of continuous listening. See docs/results/phrases.md."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ...common.progress import Report, quiet
from ...model import ContinuousModel
from ...training.continuous.bundle import SIZES, bundled, read_bundle
from ...training.continuous.recipe import train
from ..support.outputs import Output
from ..support.parts import chosen_parts
from ..support.rows import Row, Rows
from . import material, streams
from .chart import plot
from .distortions import measure_distortions
from .frame_cache import CachedStream, compute_cache_key
from .hearing import Hearing
from .many_phrases import measure_miss_rates
from .material import CHOOSING, Material
from .peers import MicroWakeWord, Peer, Porcupine, Sphinx
from .scoring import Heard, above, at_rate, false_rate, figures
from .vocabularies import ARABIC_WORDS, Vocabularies, split_arabic_clips

RATES = (0.2, 0.5, 1, 2, 5)  # false accepts an hour for each phrase, in the plot
RATE = 1  # and in the table
ALL, REPORTING, SHARE = "all", "reporting only", "all, every sixth take"
OURS = {"takes": "five takes", "typed": "typed", "traced": "five takes, cut by trace"}
TYPED_AT_PEER_RATE = "typed, at Porcupine's rate"
PEERS = {"pocketsphinx": Sphinx, "microwakeword": MicroWakeWord, "porcupine": Porcupine}
WORDS = {
    x.__name__: x
    for x in (Vocabularies.speaker, Vocabularies.commands, Vocabularies.digits, Vocabularies.arabic)
}
DISTORTIONS, MANY_PHRASES = "distortions", "many-phrases"
PARTS = (*OURS, *PEERS, *WORDS, DISTORTIONS, MANY_PHRASES)
GROUPS = {"peers": list(PEERS), "words": list(WORDS)}


def _rows(heard: Heard, phrases: Sequence[str], rate: float | None, **who: object) -> Iterator[Row]:
    """A row for each group of phrases. With no `rate`, the thresholds are the recogniser's own."""
    reporting = [x for x in phrases if x not in CHOOSING]
    groups = {ALL: phrases, REPORTING: reporting} if len(phrases) > 1 else {}
    setting = {**who, "rate": rate}
    for name, group in (groups | {x: [x] for x in phrases}).items():
        if group:
            yield setting | {"phrases": name} | figures(heard, group)
    share = [(x, found) for x, found in heard if x.in_first_share]
    if groups and len(share) < len(heard) and rate == RATE:
        yield setting | {"phrases": SHARE} | figures(share, phrases)


def _ours(part: str, trained: ContinuousModel, found: Material, hearing: Hearing) -> Iterator[Row]:
    """Only the full size, cut at equal times, is plotted."""
    for number, model in enumerate(trained.sizes):
        name, rates = ("scalynet, small", [RATE]) if number else ("scalynet", RATES)
        rates = [RATE] if part == "traced" else rates
        who = {"recogniser": name, "learned": OURS[part], "weights": model.weights}
        settings = [(None, model), *zip(rates, hearing.each_at(model, rates), strict=True)]
        for done, (rate, tuned) in enumerate(settings, 1):
            yield from _rows(hearing.hear(tuned), found.phrases, rate, **who)
            found.report(f"Scoring {name}, {OURS[part]}", done, len(settings))


def _theirs(peer: Peer, heard: Heard) -> Iterator[Row]:
    who = {"recogniser": peer.name, "learned": peer.learned, "weights": None}
    if peer.threshold is not None:
        own = above(heard, dict.fromkeys(peer.phrases, peer.threshold))
        yield from _rows(own, peer.phrases, None, **who)
    for rate in RATES if peer.has_scores else ():
        yield from _rows(at_rate(heard, peer.phrases, rate), peer.phrases, rate, **who)


def _compare_at_peer_rate(model: ContinuousModel, hearing: Hearing, heard: Heard) -> Iterator[Row]:
    """`model`'s rows, with all thresholds moved alike to at most the false accepts in `heard`."""
    (tuned,) = hearing.together_at(model, [false_rate(heard, model.labels)])
    who = {"recogniser": "scalynet", "learned": TYPED_AT_PEER_RATE, "weights": model.weights}
    return _rows(hearing.hear(tuned), model.labels, None, **who)


def _listen(
    found: Material, only_speech: bool, hearing: Hearing, peers: Sequence[Peer]
) -> dict[Peer, Heard]:
    """A stream's audio is generated at most once, and not at all if every result is cached."""
    heard: dict[Peer, list] = {peer: [] for peer in peers}
    factories = streams.list_streams(found, only_speech)
    cache_key = compute_cache_key(hearing.bank, found.stream_paths)
    for done, factory in enumerate(factories, 1):
        stream = CachedStream(factory, hearing.bank, cache_key)
        hearing.add_rows(stream.script, stream.rows)
        for peer in peers:
            if peer.hears(stream.script):
                heard[peer].append((stream.script, peer.remembered(stream)))
        found.report("Listening", done, len(factories))
    return dict(heard)


def run(
    data: Path | None,
    out: Path,
    *,
    corpora: Path | None = None,
    encoder: Sequence[Path] = (),
    choosing: bool = False,
    quick: bool = False,
    seeds: int = 1,
    only: Sequence[str] | None = None,
    force: bool = False,
    report: Report = quiet,
) -> list[Row]:
    """`data` holds the small corpora and `corpora` the large ones. `seeds` makes no difference.

    `encoder` lists files that replace the bundled encoders, largest first.
    The rows are those of the page's tables. `phrases-all.csv` has every phrase at every rate.
    """
    output = Output(out, force)
    output.check("phrases.csv", "phrases-all.csv", "phrases.png")
    if quick and choosing:
        raise ValueError("--quick runs on test recordings, so it is not for --choosing")
    omitted = ["microwakeword"] if choosing else [MANY_PHRASES, *["arabic"] * quick]
    usual = [x for x in PARTS if x not in omitted]
    parts = usual if only is None else chosen_parts(only, PARTS, GROUPS)
    bundles = [*map(read_bundle, encoder)] or bundled()
    encoder_rows = []
    if MANY_PHRASES in parts:
        parts.remove(MANY_PHRASES)
        for name, bundle in zip([*map(str, encoder)] or SIZES, bundles, strict=True):
            encoder_rows.append(
                {"encoder": name} | measure_miss_rates(bundle, corpora, report=report)
            )
    if not parts:
        return encoder_rows
    found = (
        material.sample(data, report) if quick else material.whole(data, corpora, choosing, report)
    )
    peers = [PEERS[x](found.phrases) for x in parts if x in PEERS]
    for name in {"digits" if x == "speaker" else x for x in parts} & {"commands", "digits"}:
        material.inside(data, "--data", name)
    if "arabic" in parts:
        split_arabic_clips(corpora, ARABIC_WORDS[choosing])  # checks the corpus before any work

    @cache
    def train_model(part: str) -> ContinuousModel:
        takes, say = ((), found.phrases) if part == "typed" else (found.takes, ())
        traced = part == "traced"
        sizes = bundles[:1] if traced else bundles
        return train(takes, say=say, bundles=sizes, traced=traced, report=report)

    distortion_rows = []
    if DISTORTIONS in parts:
        parts.remove(DISTORTIONS)
        recordings = found if choosing else material.sample(data, report)
        distortion_rows += measure_distortions(train_model("typed"), recordings)

    hearing, wake = Hearing(bundles[0].bank), not set(parts) <= set(WORDS)
    theirs = _listen(found, not wake, hearing, peers) if parts else {}
    every = [row for x in parts if x in OURS for row in _ours(x, train_model(x), found, hearing)]
    for peer, heard in theirs.items():
        every += _theirs(peer, heard)
        if isinstance(peer, Porcupine):
            every += _compare_at_peer_rate(train_model("typed"), hearing, heard)
    shown = (ALL, *CHOOSING) if choosing else (ALL, REPORTING, SHARE, MicroWakeWord.phrase)
    rows = [x for x in every if x["rate"] in (None, RATE) and x["phrases"] in shown]
    if wake:
        (output / "phrases-all.csv").write_table(every)
        titles = {ALL: "All phrases", MicroWakeWord.phrase: f"“{MicroWakeWord.phrase}”"}
        present = {x: title for x, title in titles.items() if any(x == y["phrases"] for y in every)}
        plot(every, present, output / "phrases.png")
    vocabularies = Vocabularies(data, corpora, found, hearing, bundles, choosing, quick, report)
    rows += [row for x in parts if x in WORDS for row in WORDS[x](vocabularies)]
    return rows + distortion_rows + encoder_rows


def tables(rows: Rows) -> dict[str, Rows]:
    """The rows as docs/results/phrases.md shows them."""

    def at(rate: float | None) -> Rows:
        chosen = (row for row in rows if "rate" in row and row["rate"] == rate)
        return [{key: x for key, x in row.items() if key != "rate"} for row in chosen]

    return {
        "At default settings": at(None),
        f"With each phrase's threshold set for {RATE} false accept an hour": at(RATE),
        "Short words": [row for row in rows if "measure" in row],
        "Distorted takes": [row for row in rows if "distortion" in row],
        "Many typed phrases": [row for row in rows if "encoder" in row],
    }
