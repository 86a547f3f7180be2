"""Gives any block the same few ports, so that one driver per simulator serves them all.

A driver runs a *program*: 32-bit steps, each a kind and a payload. It records an *event* (the
cycle, `fired`, then `taps`) in every cycle in which a tapped stream transfers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from numpy.typing import ArrayLike, NDArray

from ..hdl.lib.parts import fires

SEND, LOAD, RESET, WAIT = range(4)
PAYLOAD_BITS = 30
PATIENCE = 1_000_000  # cycles that an input may wait before the block counts as stuck


def steps(kind: int, payloads: ArrayLike = 0) -> NDArray[np.uint32]:
    """SEND and LOAD offer each payload to `i` or `load`. WAIT idles for that many cycles."""
    return (np.ravel(payloads).astype(np.int64) | kind << PAYLOAD_BITS).astype(np.uint32)


@dataclass(frozen=True)
class Transfers:
    """One stream's transfers: their cycles, and their payloads as rows of little-endian bytes."""

    cycles: NDArray[np.uint32]
    data: NDArray[np.uint8]


Recording = dict[str, Transfers]


class Probe(wiring.Component):
    """`block`, with its `i`, `o` and any `load`, and taps on streams inside it.

    `constants` drives its other inputs. A loadable block keeps its model through RESET.
    """

    offer: Signal
    payload: Signal
    taken: Signal
    take: Signal
    fired: Signal
    any: Signal
    taps: Signal

    def __init__(
        self,
        block: Any,
        streams: Mapping[str, stream.Interface],
        constants: Mapping[str, int] | None = None,
    ) -> None:
        self.block, self.streams, self.constants = block, streams, constants or {}
        self.sizes = [-(-len(Value.cast(port.payload)) // 8) for port in streams.values()]
        self.event_words = 2 + -(-sum(self.sizes) // 4)
        super().__init__(
            {
                "offer": In(3),  # a bit for each of SEND, LOAD and RESET
                "payload": In(PAYLOAD_BITS),
                "taken": Out(1),
                "take": In(1),
                "fired": Out(1 + len(streams)),  # RESET, then each stream
                "any": Out(1),
                "taps": Out(32 * (self.event_words - 2)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        block, reset = self.block, self.offer[RESET]
        inputs = {SEND: block.i}
        if "load" in block.signature.members:
            inputs[LOAD] = block.load
            m.d.comb += block.restart.eq(reset)
            m.submodules.block = block
        else:
            m.submodules.block = ResetInserter(reset)(block)
        for kind, port in inputs.items():
            m.d.comb += [port.valid.eq(self.offer[kind]), port.payload.eq(self.payload)]
        m.d.comb += [getattr(block, name).eq(value) for name, value in self.constants.items()]
        m.d.comb += self.taken.eq(Cat(reset, *map(fires, inputs.values())).any())
        m.d.comb += block.o.ready.eq(self.take)

        m.d.comb += self.fired.eq(Mux(reset, 1, Cat(0, *map(fires, self.streams.values()))))
        payloads = [  # an idle stream's payload may be unknown
            Mux(self.fired[1 + index], Cat(port.payload, Const(0, 8))[: 8 * size], 0)
            for index, (port, size) in enumerate(
                zip(self.streams.values(), self.sizes, strict=True)
            )
        ]
        m.d.comb += [self.any.eq(self.fired.any()), self.taps.eq(Cat(payloads))]
        return m

    def recordings(self, events: NDArray[np.uint32]) -> list[Recording]:
        """What passed after each RESET."""
        edges = np.cumsum([8, *self.sizes])
        recordings = []
        for part in np.split(events.astype("<u4", copy=False), np.flatnonzero(events[:, 1] & 1))[
            1:
        ]:
            recording, rows = {}, part.view(np.uint8)
            for index, name in enumerate(self.streams):
                fired = part[:, 1] & 2 << index > 0
                recording[name] = Transfers(
                    part[fired, 0], rows[fired, edges[index] : edges[index + 1]]
                )
            recordings.append(recording)
        return recordings
