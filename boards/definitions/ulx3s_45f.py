from dataclasses import replace

from amaranth_boards.ulx3s import ULX3S_45F_Platform

from . import ulx3s

BOARD = replace(
    ulx3s.BOARD,
    name="ulx3s-45f",
    platform=ULX3S_45F_Platform,
    engine=replace(ulx3s.BOARD.engine, weight_rows=6144, phrase_zones=512),
    idcode=0x41112043,
)
