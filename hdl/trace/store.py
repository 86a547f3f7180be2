"""The memories, counters and adders that the three jobs of `Trace` share."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed

from ...model.engine import EngineSpec, bits
from ...model.trace import TraceSpec
from ..lib.parts import MakeRam


class Store:
    """`word` holds the frames, in rows of a beat. `notes` holds each frame's scaled step from the
    bottom up, and from the top down a row of `word` for each `part`: for part 0 the row at which a
    recalled sound starts, and for the others the picks.
    """

    def __init__(
        self, m: Module, spec: TraceSpec, engine: EngineSpec, ring: int, frames: Value, ram: MakeRam
    ) -> None:
        self.spec, self.engine, self.ring = spec, engine, ring
        rows = max(spec.capacity, ring) * engine.beats

        # None of these needs a reset, since CLEAR comes first.
        self.row = Signal(bits(rows), reset_less=True)
        self.column = Signal(bits(engine.beats), reset_less=True)
        self.frame = Signal(range(spec.capacity + 1), reset_less=True)
        self.part = Signal(len(frames), reset_less=True)
        self.peak = Signal(8, reset_less=True)
        self.scaled = Signal(range(spec.cap * engine.frames + 1), reset_less=True)
        self.total = Signal(range(spec.cap * spec.capacity + 1), reset_less=True)
        self.ahead = Signal(signed(max(len(self.total), len(self.scaled)) + 2), reset_less=True)
        self.last_part = self.part == frames
        self.last_column = self.column == engine.beats - 1

        # What a state asks for.
        self.move = Signal(signed(bits(engine.beats + 1) + 1))  # is added to `row`
        self.at_part = Signal()  # the note is that of `part`, and not of `frame`
        self.look_ahead = Signal()  # or of the part after it
        self.walking = Signal()  # `total` is added to `ahead`
        self.passing = Signal()  # or twice the note is taken from it

        depth = 1 << len(self.row) if ring else rows
        self.word_read, self.word_write = ram(m, "word", 8 * engine.beat, depth, granularity=8)
        # The last pick ends the walk, so it may overwrite the last frame's step.
        place = Signal(bits(spec.capacity + engine.frames))
        width = max(len(self.scaled), len(self.row))
        self.note_read, self.note_write = ram(m, "notes", width, 1 << len(place))
        part = self.part + self.look_ahead if engine.beats == 1 else self.part
        m.d.comb += [
            self.word_read.addr.eq(self.row),
            self.word_read.en.eq(0),
            self.word_write.addr.eq(self.row),
            place.eq(Mux(self.at_part, ~Cat(part, Const(0, len(place))), self.frame)),
            self.note_read.addr.eq(place),
            self.note_write.addr.eq(place),
            self.note_write.data.eq(Mux(self.at_part, self.row, self.scaled)),
        ]
        m.d.sync += self.row.eq(self.row + self.move)
        with m.If(self.walking):
            not_passed = ~Cat(0, self.note_read.data[: len(self.scaled)], 0).as_signed()
            change = Mux(self.passing, not_passed, self.total)
            m.d.sync += self.ahead.eq(self.ahead + change + self.passing)
