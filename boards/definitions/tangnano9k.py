from amaranth_boards.tang_nano_9k import TangNano9kPlatform

from ...model.engine import ALL_SLOTS, EngineSpec
from ..board import Board
from ..families import Gowin

BOARD = Board(
    name="tangnano9k",
    platform=TangNano9kPlatform,
    family=Gowin(),
    clock=30e6,
    engine=EngineSpec(
        rows=512, biases=1024, weight_rows=4096, phrase_zones=264, slot_mask=ALL_SLOTS
    ),
    microphone=("25", "26", "27"),
    fixed_weights=True,
    actions={pin: pin for pin in ("28", "29", "30", "33", "34", "35", "40", "41")},
    leds=("!10", "!11", "!13", "!14", "!15", "!16"),
    button="!3",
    panel={"IO_TYPE": "LVCMOS18"},
    flash_address=0x100000,
    loader="tangnano9k",
    loader_flags=("--external-flash",),
    usb=(0x0403, 0x6010),
)
