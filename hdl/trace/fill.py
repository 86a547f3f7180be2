"""The first job of `Trace`: storing a word, and measuring the step from each frame to the next."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream

from ...model.engine import bits
from ..lib.parts import above, count, register
from .store import Store


class Fill:
    """A feature takes three cycles. A frame's step is then added up `frames` times and stored.

    With a ring, a long press goes on round the buffer. If its end says `recall`, the frames of its
    sound are measured afresh where they lie, at five cycles a feature, and are the word.
    """

    def __init__(self, m: Module, store: Store, port: stream.Interface) -> None:
        self.m, self.store, self.port = m, store, port
        spec, engine = store.spec, store.engine
        self.lane = Signal(range(engine.beat), reset_less=True)
        # It starts at -slack. Once over the cap it may wrap, which `was_far` makes harmless.
        self.distance = Signal(range(-spec.slack - 1, spec.cap + 256), reset_less=True)
        self.full = store.frame == spec.capacity
        self.reading = Signal()
        self.recalling = Signal(name="recalling", reset_less=True) if store.ring else Const(0)

        row = store.word_read.data
        stored = row.word_select(self.lane, 8)
        if engine.beat > 1:  # `lane` settles a cycle early, and a mask is quicker than a shift
            mask = register(m, Cat(self.lane == n for n in range(engine.beat)), "lane_mask")
            stored = Cat((row[bit::8] & mask).any() for bit in range(8))
        self.value = value = port.payload.value
        if store.ring:
            chosen = Mux(self.recalling, stored, value)
            self.value = value = register(m, chosen, "feature", enable=self.reading)
        m.d.comb += store.word_write.data.eq(value.replicate(engine.beat))
        if engine.beat > 1:  # choosing a byte of the row leaves no time to subtract
            self.difference = register(m, value, "newest") - register(m, stored, "before")
        else:
            self.difference = register(m, value - stored, "difference")
        self.louder = register(m, value > store.peak, "louder")
        self.was_far = Signal(reset_less=True)
        far = self.was_far | (~self.distance[-1] & above(self.distance[:-1], spec.cap))
        m.d.sync += self.was_far.eq(far)
        near = self.distance[-1] | (self.distance == 0)
        limited = Mux(far, spec.cap, Mux(near, 1, self.distance))
        self.step = register(m, limited, "step", shape=bits(spec.cap + 1))

    def _forget(self) -> None:
        store = self.store
        self.m.d.sync += [store.frame.eq(0), store.peak.eq(0), store.total.eq(0)]

    def states(self, then: str) -> None:
        """From CLEAR. It leaves `row` at the frame before the word only after a recall."""
        m, store, port, lane, distance = self.m, self.store, self.port, self.lane, self.distance
        spec, engine, beats = store.spec, store.engine, store.engine.beats
        fresh = Signal(reset_less=True)
        ended = Signal(reset_less=True)
        recall = Signal(reset_less=True)
        sound = Signal(range(store.ring + 1), reset_less=True)  # its length, in frames
        offered = port.valid & ~self.recalling
        # A ring goes on storing when it is full, but measures no more.
        room = ~self.full if store.ring else Const(1)
        frame_ends = store.last_column & (lane == (engine.features - 1) % engine.beat)
        row_ends = frame_ends | (lane == engine.beat - 1)

        def next_feature() -> None:
            m.next = "READ"
            if store.ring:
                with m.If(self.recalling):
                    m.next = "ADVANCE"

        def finish() -> None:
            m.d.sync += store.row.eq(-beats)
            m.next = then

        with m.State("CLEAR"):
            self._forget()
            m.d.sync += [store.row.eq(-beats), store.column.eq(0), lane.eq(0), fresh.eq(1)]
            m.d.sync += [store.ahead.eq(0), distance.eq(-spec.slack), self.was_far.eq(0)]
            if store.ring:
                m.d.sync += [store.part.eq(0), self.recalling.eq(0)]
            m.next = "READ"

        with m.State("READ"):  # `row` is in the frame before
            m.d.comb += self.reading.eq(1)
            with m.If(offered & port.payload.first & ~fresh):
                m.next = "CLEAR"
            if not store.ring:
                with m.Elif(offered & self.full):
                    m.d.comb += port.ready.eq(1)
                    with m.If(port.payload.last):
                        finish()
            with m.Elif(port.valid | self.recalling):
                m.d.comb += [store.word_read.en.eq(store.frame != 0), store.move.eq(beats)]
                m.next = "WRITE"
            if store.ring:
                m.d.comb += store.at_part.eq(1)
                with m.If(offered & port.payload.onset):
                    m.d.comb += store.note_write.en.eq(1)
                    m.d.sync += sound.eq(0)

        with m.State("WRITE"):
            # Later lanes are written too, so that a frame's last row holds nothing unknown.
            with m.If(~self.recalling):
                m.d.comb += store.word_write.en.eq(Const(-1, engine.beat) << lane)
            m.d.comb += store.move.eq(Mux(row_ends, 1 - beats, -beats))
            m.next = "SUM"

        with m.State("SUM"):
            m.d.sync += [fresh.eq(0), lane.eq(lane + 1)]
            with m.If(~self.recalling):
                m.d.comb += port.ready.eq(1)
                m.d.sync += ended.eq(port.payload.last)
                if store.ring:
                    m.d.sync += recall.eq(port.payload.recall)
                    with m.If(frame_ends & port.payload.sound):
                        m.d.sync += sound.eq(sound + 1)
            with m.If(self.louder & room):
                m.d.sync += store.peak.eq(self.value)
            with m.If(store.frame != 0):
                low, sign = self.difference[:8], self.difference[-1]
                m.d.sync += distance.eq(distance + (low ^ sign.replicate(8)) + sign)
            with m.If(row_ends):
                m.d.sync += lane.eq(0)
                count(m, store.column, beats)
            next_feature()
            with m.If(frame_ends):
                m.next = "STEP"

        with m.State("STEP"):
            m.d.sync += [store.scaled.eq(0), store.part.eq(1)]
            m.next = "SCALE"

        with m.State("SCALE"):
            m.d.sync += [store.scaled.eq(store.scaled + self.step), store.part.eq(store.part + 1)]
            with m.If(store.last_part):
                m.next = "STORE"

        with m.State("STORE"):
            m.d.sync += [distance.eq(-spec.slack), self.was_far.eq(0)]
            with m.If(room):
                m.d.comb += store.note_write.en.eq(1)
                m.d.sync += store.total.eq(store.total + self.step)
                m.d.sync += store.frame.eq(store.frame + 1)
            next_feature()
            with m.If(ended & ~(recall if store.ring else Const(0))):
                finish()
            if store.ring:
                m.d.sync += store.part.eq(0)
                with m.If(ended & recall & ~self.recalling):
                    m.next = "LOCATE"

        if store.ring:
            self._recall_states(sound, then)

    def _recall_states(self, sound: Signal, then: str) -> None:
        m, store = self.m, self.store
        with m.State("LOCATE"):
            m.d.comb += store.at_part.eq(1)
            m.next = "RETURN"

        with m.State("RETURN"):  # to the sound's start: once to measure it, and once to walk it
            m.d.sync += [store.row.eq(store.note_read.data), self.recalling.eq(1)]
            with m.If(self.recalling):
                m.next = then
            with m.Else():
                self._forget()
                m.next = "ADVANCE"

        with m.State("ADVANCE"):
            m.d.comb += store.move.eq(store.engine.beats)
            m.next = "RECALL"
            with m.If((store.frame == sound) | self.full):
                m.next = "LOCATE"

        with m.State("RECALL"):  # READ takes this feature in place of the input's
            m.d.comb += [store.word_read.en.eq(1), store.move.eq(-store.engine.beats)]
            m.next = "READ"
