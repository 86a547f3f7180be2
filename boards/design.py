"""A model, a board and a user's choices, settled into a top level and what its flash holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..model import AnyModel, ContinuousModel
from ..model.continuous.recogniser import ONLY_ISOLATED
from ..model.engine import ALL_SLOTS, EngineSpec, grow_engine
from ..model.formats import container, storage
from ..model.formats.image import compile_image, fitting_engine
from ..model.listening import OWN_SENSITIVITY
from ..model.top import TopSpec, require_pace
from .actions import rules
from .board import Board, find
from .capacity import explain_phrase_capacity
from .folder import DIGESTS, FLASH, MODEL, SETTINGS, write_folder
from .status import tuned


@dataclass(frozen=True, eq=False)
class Design:
    """`model` is as it was given. The container has it at the chosen sensitivity."""

    board: Board
    spec: TopSpec
    model: AnyModel
    container: bytes

    @property
    def is_enlarged(self) -> bool:
        """The engine exceeds the board's standard one, so only the tools can tell if it fits."""
        engine, standard = self.spec.engine, self.board.engine
        if not self.spec.minimal:  # which has the word buffer too
            engine, standard = engine.unshare_ring(), standard.unshare_ring()
        standard = replace(standard, slot_mask=ALL_SLOTS)  # every full build has all slot widths
        return any(size > getattr(standard, name) for name, size in asdict(engine).items())

    def save(
        self, folder: Path, force: bool = False, built: Mapping[str, bytes] | None = None
    ) -> None:
        """Write all that the simulated board needs, and any files that were `built` from it."""
        settings = asdict(self.spec) | {"front_end": self.spec.front_end.fingerprint}
        files = {MODEL: storage.encode(self.model), FLASH: self.container, **(built or {})}
        write_folder(folder, settings, files, force)


def read_spec(folder: Path) -> TopSpec:
    """The top level that `Design.save` described."""
    path = folder / SETTINGS
    text, fronts = path.read_bytes(), container.front_ends(storage.load(folder / MODEL))
    try:
        settings = {name: x for name, x in dict(json.loads(text)).items() if name != DIGESTS}
        # A folder that names no front end is from before the endpointer had a background.
        front_end = fronts[settings.get("front_end", list(fronts)[-1])]
        return TopSpec(
            **settings | {"front_end": front_end, "engine": EngineSpec(**settings["engine"])}
        )
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: not as scalynet wrote it: {error}") from error


def _has_memory_for(board: Board, needs: EngineSpec, minimal: bool) -> bool:
    """A board shares its ring only if it has no spare block RAM, so that ring cannot grow."""
    standard = board.engine
    if standard.shared_ring and not minimal:
        grown, own = grow_engine(standard, needs).unshare_ring(), standard.unshare_ring()
        if grown.rows * grown.lanes > own.rows * own.lanes:
            return False
    return needs.weight_rows <= standard.weight_rows


def _engine(model: AnyModel, board: Board, lanes: int | None, minimal: bool) -> EngineSpec:
    """A minimal build is as small as its model allows. A full one has room for others.

    Of a model's sizes, it is for the first that the board has the memory for, or the smallest.
    """
    sizes = model.sizes if isinstance(model, ContinuousModel) else [model]
    engines = [
        fitting_engine(size, board.engine.lanes if lanes is None else lanes) for size in sizes
    ]
    needs = next((x for x in engines if _has_memory_for(board, x, minimal)), engines[-1])
    engine = needs if minimal else replace(grow_engine(board.engine, needs), slot_mask=ALL_SLOTS)
    if board.fixed_weights and not minimal and engine.lanes == board.engine.lanes:
        engine = replace(engine, weight_rows=board.engine.weight_rows)
    return replace(engine, weight_rows=min(engine.weight_rows, board.family.weight_rows or 1 << 30))


def smaller_size(model: AnyModel, engine: EngineSpec) -> str | None:
    """What to tell the user, if this engine runs one of the model's smaller sizes."""
    if not (image := compile_image(model, engine)).size:
        return None
    size = f"its smaller size, with {image.model.weights:,} weights in place of {model.weights:,}"
    return f"The whole model does not fit, so the board runs {size}. That misses more."


def require_microphone(mic: str | None, actions: Sequence[str] | None) -> None:
    """A board with actions and no microphone must be asked for, since it cannot act on its own."""
    if actions and mic is None:
        remedy = "name it with --mic, or give --mic host if a computer will send the audio"
        raise ValueError(f"--action needs a microphone for the board to act on its own: {remedy}")


def _microphone(board: Board, mic: str | None) -> str:
    if mic is None:
        return "host" if board.linked else "inmp441"
    if mic.lower() == "host":
        board.require_link("--mic host")
    if mic.lower() == "sph0645" and board.family.tolerance:
        cause = f"{board.name}'s internal oscillator may clock an SPH0645 below its lowest rate"
        raise ValueError(f"{cause}: use --mic inmp441 or --mic pdm")
    return mic.lower()


def design(
    model: AnyModel,
    board: str | Board,
    *,
    mic: str | None = None,
    channel: str = "left",
    push_to_talk: bool = False,
    minimal: bool = False,
    actions: Sequence[str] = (),
    wake: Sequence[str] = (),
    lanes: int | None = None,
    clock_mhz: float | None = None,
    sensitivity: float = OWN_SENSITIVITY,
) -> Design:
    """The options are those of `scalynet build`. Raises CheckError if the model does not fit."""
    board = find(board)
    board.check()
    if clock_mhz is not None and not clock_mhz > 0:
        raise ValueError(f"--clock must be above 0 MHz, not {clock_mhz:g}")
    if channel.lower() not in ("left", "right"):
        raise ValueError(f"the channel is left or right, not {channel!r}")
    if minimal:
        board.require_link("--minimal, which has no action pins,")
    if minimal and (actions or wake):
        raise ValueError("a minimal build has no action pins: leave out --minimal")
    if push_to_talk and isinstance(model, ContinuousModel):
        raise ValueError(f"--push-to-talk {ONLY_ISOLATED}")
    wanted = board.clock if clock_mhz is None else clock_mhz * 1e6
    spec = TopSpec(
        front_end=model.front_end,
        engine=_engine(model, board, lanes, minimal),
        board=board.name,
        clock=board.family.plan(board.platform().default_clk_frequency, wanted).clock,
        flash_address=board.flash_address,
        microphone=_microphone(board, mic),
        right=channel.lower() == "right",
        push_to_talk=push_to_talk,
        minimal=minimal,
        linked=board.linked,
    )
    table = rules(model, board, actions, wake)
    with explain_phrase_capacity(model, board.engine):
        packed = container.pack(tuned(model, sensitivity), spec.engine, table)
    require_pace(model, spec.engine, spec.divider)
    return Design(board, spec, model, packed)
