"""The second job of `Trace`: cutting the trace into equal parts, and picking a frame in each."""

from amaranth import Module

from .store import Store


def walk(m: Module, store: Store, then: str) -> None:
    """The states from REWIND, with `row` at the frame before the word.

    A frame takes two cycles, and so does a pick. `ahead` is 2 * frames times the distance to the
    next cut, so passing a frame takes off twice its stored step, and a pick adds twice the total.
    """
    with m.State("REWIND"):
        m.d.sync += [store.frame.eq(0), store.part.eq(1)]
        m.next = "HALF"

    with m.State("HALF"):
        m.d.comb += store.walking.eq(1)
        m.next = "WALK"

    with m.State("FETCH"):
        m.next = "WALK"

    with m.State("WALK"):
        m.d.comb += store.walking.eq(1)
        with m.If(~store.ahead[-1]):
            m.d.comb += [store.passing.eq(1), store.move.eq(store.engine.beats)]
            m.d.sync += store.frame.eq(store.frame + 1)
            m.next = "FETCH"
        with m.Else():
            m.d.comb += [store.at_part.eq(1), store.note_write.en.eq(1)]
            m.d.sync += store.part.eq(store.part + 1)
            m.next = "HALF"
            with m.If(store.last_part):
                m.d.sync += store.part.eq(1)
                m.next = then
