from amaranth_boards.icebreaker import ICEBreakerPlatform

from ...model.engine import ALL_SLOTS, EngineSpec
from ..board import Board
from ..families import Ice40

BOARD = Board(
    name="icebreaker",
    platform=ICEBreakerPlatform,
    family=Ice40(),
    clock=24.75e6,
    engine=EngineSpec(
        rows=512, shared_ring=True, biases=1024, phrase_zones=512, slot_mask=ALL_SLOTS
    ),
    microphone=("4", "2", "47"),
    actions={
        "P1B1": "43",
        "P1B2": "38",
        "P1B3": "34",
        "P1B4": "31",
        "P1B7": "42",
        "P1B8": "36",
        "P1B9": "32",
        "P1B10": "28",
    },
    leds=("!11", "!37", "26", "27", "25", "23", "21"),
    button="!10",
    flash_address=0x20000,
    loader="ice40_generic",
    usb=(0x0403, 0x6010),
)
