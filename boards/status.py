"""What a board says of itself, and which model that means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..model import AnyModel
from ..model.endpoint import FIRST_ENDPOINT, EndpointSpec
from ..model.engine import EngineSpec, make_slot_mask
from ..model.formats import container, protocol
from ..model.formats.container import Rule
from ..model.formats.protocol import Mode, State
from ..model.formats.storage import checksum
from ..model.frontend import FrontEndSpec
from ..model.listening import OWN_SENSITIVITY
from ..model.microphone import MICROPHONES
from ..model.top import require_pace
from .board import Board, find, names
from .capacity import explain_phrase_capacity

STATES = {
    State.LOADING: "the board is still loading a model: wait, or run scalynet load",
    State.BAD_FLASH: "the board has no valid model in its flash: run scalynet load MODEL --persist",
    State.BAD_UPLOAD: (
        "the last upload was cut short or corrupt: run scalynet load again, or wait 2 s "
        "for the board to go back to the model in its flash"
    ),
}


@dataclass(frozen=True, kw_only=True)
class Status:
    """`model` is a checksum, and means something only if READY. The counters wrap.

    A board of protocol 1 does not report `pins` and `awake`, which then stay 0.
    """

    version: int
    state: State
    model: int
    samples: int
    overruns: int
    bad_frames: int
    front_end: int
    board: int
    divider: int
    mode: Mode
    microphone: str
    right: bool
    push_to_talk: bool
    pins: int
    awake: bool
    engine: EngineSpec

    @classmethod
    def from_fields(cls, values: Mapping[str, int]) -> "Status":
        engine = {name: values[name] for name in protocol.ENGINE_FIELDS if name in values}
        flags = {name: bool(values.get(name)) for name in ("sigmoids", "shared_ring")}
        numbers = ("model", "samples", "overruns", "bad_frames", "front_end", "board", "divider")
        return cls(
            version=values["version"],
            state=State(values["state"]),
            mode=Mode(values["mode"]),
            microphone=dict(enumerate(MICROPHONES))[values["microphone"]],
            right=bool(values["right"]),
            push_to_talk=bool(values["push_to_talk"]),
            pins=values.get("pins", 0),
            awake=bool(values.get("awake")),
            engine=EngineSpec(**engine | flags),  # pyright: ignore
            **{name: values[name] for name in numbers},
        )

    @property
    def key(self) -> bytes:
        return container.key(self.front_end, self.engine).to_bytes(4)

    def container(self, model: AnyModel, rules: Sequence[Rule] = ()) -> bytes:
        """The model as this board takes it. Raises, naming the cause, if it cannot."""
        remedy = "run scalynet flash with this model"
        if model.mode == "continuous" and not self.engine.continuous:
            kind = "is an older one" if self.version == 1 else "was built"
            raise ValueError(f"the board's bitstream {kind} for isolated words only: {remedy}")
        if make_slot_mask(model.weight_bits) & ~self.engine.slot_mask:
            cause = f"the board's bitstream is too old for {min(model.weight_bits)}-bit weights"
            raise ValueError(f"{cause}: {remedy}")
        if self.front_end not in container.front_ends(model):
            raise ValueError(f"{_other_front_end(model.front_end, self.front_end)}: {remedy}")
        with explain_phrase_capacity(model, self.engine):
            packed = container.pack(model, self.engine, rules, self.front_end)
        require_pace(model, self.engine, self.divider)
        return packed

    def board_named(self, name: str | Board | None = None) -> Board:
        """The board that it says it is. One that is not ours needs its file's name."""
        for board in map(find, [name] if name else names()):
            if protocol.board_number(board.name) == self.board:
                return board
        raise ValueError("the bitstream was built for another board: give its name with --board")


def _other_front_end(needed: FrontEndSpec, found: int) -> str:
    if found == replace(needed, endpoint=FIRST_ENDPOINT).fingerprint:
        return "the board's bitstream has an older endpointer than this model was trained for"
    if found == replace(needed, endpoint=EndpointSpec()).fingerprint:
        return "the board's bitstream has a newer endpointer than this model was trained for"
    return f"the model needs front end {needed.fingerprint:08x}, and the board has {found:08x}"


def tuned(model: AnyModel, sensitivity: float) -> AnyModel:
    """A board takes a sensitivity in whole hundredths, so that `sensitivity_of` can find it."""
    return model.at_sensitivity(round(sensitivity, 2) if 0 < sensitivity < 1 else sensitivity)


def sensitivity_of(model: AnyModel, found: int) -> float | None:
    """The sensitivity at which a model has the checksum `found`, if there is one."""
    choices = (OWN_SENSITIVITY, *(step / 100 for step in range(101)))
    return next((x for x in choices if checksum(model.at_sensitivity(x)) == found), None)
