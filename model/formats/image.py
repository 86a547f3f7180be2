"""Compiles a model into a zone engine's three memories, and counts the cycles that it takes."""

from dataclasses import dataclass, fields
from math import isqrt

from ..continuous.decide import MAX_WAIT
from ..continuous.encoder import MAX_GAP, MAX_TAPS
from ..continuous.recogniser import ContinuousModel
from ..engine import DEFAULT_LANES, MODES, EngineSpec, bits
from ..errors import CheckError
from ..frontend import FrontEndSpec
from ..network import MAX_SHIFT
from ..sequences import SequenceModel
from ..trace import trace_cycles
from .layout import Layout, lay_out, lay_out_continuous
from .storage import AnyModel

# A continuous model needs no address for its weights, so these take that field's place.
TAP_FIELDS = {
    "last_tap": bits(MAX_TAPS),
    "skip": bits(MAX_GAP),  # rows between one tap and the next
    "history": bits((MAX_TAPS - 1) * MAX_GAP + 1),  # rows left free after each row of outputs
}
MATCH_CYCLES = 8  # for each zone


def header_fields(engine: EngineSpec) -> dict[str, int]:
    """Row 0 of the zone table: names and widths, from bit 0 up.

    `frames` is zero only in a continuous model, and `wait` only in an isolated one.
    """
    words = {"frames": bits(engine.frames + 1), "last_word": bits(engine.classes), "margin": 8}
    steps = {"wait": bits(MAX_WAIT + 1), "history": TAP_FIELDS["history"]}
    return (words if engine.isolated else {}) | (steps if engine.continuous else {})


def zone_fields(engine: EngineSpec) -> dict[str, int]:
    """Every other row. The fields from `bias` on are the same for all zones of a layer.

    In a continuous model, `last_layer` marks the outputs that leave the engine. Of those, `tied`
    marks a phrase's, which share one bias, and `last_zone` the last phrase's.

    `slot` is an index into the engine's `slot_widths`. An engine with one width has no such field.
    """
    slot_bits = (len(engine.slot_widths) - 1).bit_length()
    address, taps = bits(engine.weight_rows), sum(TAP_FIELDS.values())
    return {
        "first_row": bits(engine.rows),
        "last_row": bits(engine.rows),
        "last_node": bits(engine.nodes),
        "weights": max(address * engine.isolated, taps * engine.continuous),
        "new_row": 1,  # the next zone's outputs start a row of their own
        "last_zone": 1,
        "bias": bits(engine.biases),
        "tied": 1,
        "shift": bits(MAX_SHIFT + 1),
        "mode": bits(len(MODES)),
        "last_layer": 1,
    } | ({"slot": slot_bits} if slot_bits else {})


def zone_bytes(engine: EngineSpec) -> int:
    """The size of a row of the zone table."""
    widest = max(sum(row(engine).values()) for row in (header_fields, zone_fields))
    return -(-widest // 8)


def _laid_out(model: AnyModel, lanes: int) -> Layout:
    if isinstance(model, ContinuousModel):
        return lay_out_continuous(model, lanes)
    return lay_out(model.network, lanes)


def fitting_engine(model: AnyModel, lanes: int = DEFAULT_LANES) -> EngineSpec:
    """The smallest engine that runs this model, at its first size if it has several."""
    return _laid_out(model, lanes).needs


def count_weight_bytes(model: AnyModel, lanes: int = DEFAULT_LANES) -> int:
    """The weight memory that `fitting_engine` has: packed, and padded to whole rows."""
    return _laid_out(model, lanes).weights.nbytes


def core_front_end(model: AnyModel, audio: bool) -> FrontEndSpec:
    """To build the model's core from. One without `audio` reads only the `trace` of it."""
    if isinstance(model, SequenceModel) and not audio:
        return FrontEndSpec(trace=model.trace)
    return model.front_end


def longest_vector(width: int) -> int:
    """The normaliser's largest `length`."""
    return isqrt(width * 128**2) + 1


def normaliser_cycles(width: int) -> int:
    """From a vector's last element taken to its last given, at most.

    It counts each element down twice, and counts the length and the outputs up. The outputs'
    magnitudes add up to less than the largest length.
    """
    return width * (2 * (128 + 3) + 2) + 2 * longest_vector(width)


@dataclass(frozen=True, eq=False)
class Image:
    """`model` is what runs. Of a continuous model, that is `sizes[size]`."""

    engine: EngineSpec
    table: list[int]
    layout: Layout
    model: AnyModel
    size: int

    @property
    def front_end(self) -> FrontEndSpec:
        return core_front_end(self.model, audio=False)

    def to_bytes(self) -> bytes:
        """What the `load` port takes: both tables, filled to capacity, then the weights."""
        size = zone_bytes(self.engine)
        table = b"".join(row.to_bytes(size, "little") for row in self.table)
        return (
            table.ljust(self.engine.zones * size, b"\0")
            + self.layout.biases.astype("<i2").tobytes().ljust(self.engine.biases * 2, b"\0")
            + self.layout.weights.tobytes()
        )

    @property
    def network_cycles(self) -> int:
        """From the first aligned frame offered to the result offered. The same for every word.

        For a continuous model, the most from a row's last byte to the last phrase's score.
        """
        layout = self.layout
        if isinstance(self.model, ContinuousModel):
            encoder, needs = self.model.spotter.encoder, layout.needs
            # The engine waits for its pipeline after each hidden layer and each output that leaves.
            waits = len(encoder.layers) - 1 + encoder.width + needs.phrase_zones
            engine = layout.busy_cycles + len(layout.zones) + waits * (self.engine.depth + 1)
            return engine + normaliser_cycles(encoder.width) + needs.phrase_zones + MATCH_CYCLES
        layers = sum(zone["last_zone"] for zone in layout.zones)
        taking = layout.needs.frames * self.engine.beats
        return taking + layout.busy_cycles + len(layout.zones) + layers * (self.engine.depth + 1)

    @property
    def result_cycles(self) -> int:
        """From the declared end of the longest word to the result offered.

        For a continuous model, the most from a step's last frame.
        """
        if isinstance(self.model, ContinuousModel):
            stacking, deciding = 2 * 3 * self.engine.features, 2 * self.layout.needs.classes + 2
            return stacking + self.network_cycles + deciding
        longest, frames = self.model.trace.capacity, self.layout.needs.frames
        return trace_cycles(longest, self.engine.features, frames) + self.network_cycles

    @property
    def frame_cycles(self) -> int:
        """The real-time limit: the fewest cycles that a frame may last, if no sample is to be lost.

        A word must be classified within a frame, less the endpointer's own work on that frame,
        which is under eight cycles a band. So must a step, and the clearing of the histories.
        """
        clearing = self.engine.rows if isinstance(self.model, ContinuousModel) else 0
        return max(self.result_cycles, clearing) + 8 * self.engine.features

    @property
    def sample_period(self) -> int:
        """The fewest cycles from sample to sample at which none is ever dropped.

        Even with no word, a frame's last sample waits for the next stage: three cycles a feature.
        """
        bank = self.front_end.bank
        return max(3 * bank.bands + 2, -(-self.frame_cycles // bank.hop))


def _pack(widths: dict[str, int], values: dict[str, int]) -> int:
    """Rows of the ring wrap here. Every other field fits, and one that is not given is 0."""
    row = 0
    for name, width in reversed(widths.items()):
        row = row << width | values.get(name, 0) % (1 << width)
    return row


def _over(needs: EngineSpec, engine: EngineSpec) -> list[str]:
    if needs.isolated:
        engine = engine.unshare_ring()
    missing = [width for width in needs.slot_widths if width not in engine.slot_widths]
    return [f"{width}-bit weights: the engine was built without them" for width in missing] + [
        f"{field.name.replace('_', ' ')}: {need} needed, {room} available, {need - room} over"
        for field in fields(EngineSpec)
        if field.name != "slot_mask"
        and (need := getattr(needs, field.name)) > (room := getattr(engine, field.name))
    ]


def _table(model: AnyModel, layout: Layout, engine: EngineSpec) -> list[int]:
    zones = [zone | {"slot": engine.slot_widths.index(zone["slot"])} for zone in layout.zones]
    frames = layout.needs.frames
    if isinstance(model, ContinuousModel):
        header = {"wait": model.wait, "history": model.spotter.encoder.layers[0].history}
        zones = [zone | {"weights": _pack(TAP_FIELDS, zone)} for zone in zones]
    else:
        header = {"frames": frames, "last_word": len(model.words) - 1, "margin": model.margin}
    return [_pack(header_fields(engine), header), *(_pack(zone_fields(engine), x) for x in zones)]


def compile_image(model: AnyModel, engine: EngineSpec) -> Image:
    """The first of the model's sizes that fits. If none does, CheckError says what is over."""
    if not getattr(engine, model.mode):
        raise CheckError(f"the model is {model.mode}, and the engine was built without that mode")
    over = []
    for size, sized in enumerate(model.sizes if isinstance(model, ContinuousModel) else [model]):
        layout = _laid_out(sized, engine.lanes)
        needs = layout.needs
        if needs.features != engine.features:
            raise CheckError(
                f"the model has {needs.features} features, the engine {engine.features}"
            )
        if needs.sigmoids > engine.sigmoids:
            raise CheckError("the model needs sigmoid tables, and the engine has none")
        if not (over := _over(needs, engine)):
            return Image(engine, _table(sized, layout, engine), layout, sized, size)
    raise CheckError(f"the model does not fit ({'; '.join(over)})")
