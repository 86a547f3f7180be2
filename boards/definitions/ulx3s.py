from amaranth_boards.ulx3s import ULX3S_25F_Platform

from ...model.engine import ALL_SLOTS, EngineSpec
from ..board import Board
from ..families import Ecp5

BOARD = Board(
    name="ulx3s",
    platform=ULX3S_25F_Platform,
    family=Ecp5(),
    clock=71e6,
    engine=EngineSpec(
        lanes=24, biases=1024, weight_rows=2048, phrase_zones=432, slot_mask=ALL_SLOTS
    ),
    microphone=("B11", "A10", "A9"),
    actions={
        "GP21": "C18",
        "GP22": "B15",
        "GP23": "B17",
        "GP24": "C16",
        "GN21": "D17",
        "GN22": "C15",
        "GN23": "C17",
        "GN24": "D16",
    },
    leds=("B2", "C2", "C1", "D2", "D1", "E2", "E1", "H3"),
    button="R1",
    # The ESP32 loads a bitstream of its own if its GPIO0 stays low. That pin is L2 up to v3.1.4,
    # and F1 from v3.1.6. F1 is only pulled, since earlier it is the enable, which a jumper grounds.
    high=("L2",),
    pulled_up=("F1",),
    flash="spi_flash",
    flash_address=0x300000,
    loader="ulx3s",
    idcode=0x41111043,
    usb=(0x0403, 0x6015),
)
