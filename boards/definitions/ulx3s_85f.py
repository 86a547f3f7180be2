from dataclasses import replace

from amaranth_boards.ulx3s import ULX3S_85F_Platform

from . import ulx3s_45f

BOARD = replace(ulx3s_45f.BOARD, name="ulx3s-85f", platform=ULX3S_85F_Platform, idcode=0x41113043)
