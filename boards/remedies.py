"""Reading a programmer's output: whether it failed, and what the user should do.

The phrases are those of iceprog and of openFPGALoader 0.10 to 1.1.
"""

import re
from collections.abc import Sequence

from ..model.errors import CheckError
from .board import Board, find, names
from .ports import board_ports

LINES = 10
DOUBTFUL = "CRC check : FAIL"  # before 0.12, openFPGALoader asks a Gowin chip for its CRC too soon
PROTECTED = "block protection is set"
DIFFERS = "Verification failed|Found difference"
NOT_STARTED = r"VERIFY OK\s+cdone: low|CDONE:?\s+(FAIL|Fail)|Refresh: FAIL"
# Letter case matters: a healthy Gowin chip's status may list "CRC Error" and "ID Verify Failed".
FAILURE = rf"\b(FAIL|Fail)\b|^Error\b|Failed to|aborting|{PROTECTED}|{DIFFERS}|{NOT_STARTED}"
UNPROTECT = "give --unprotect-flash, which also lets a bootloader there be overwritten"


def last_lines(output: str, count: int = LINES) -> list[str]:
    """Without the many lines that a progress bar makes."""
    lines = (line.strip() for line in output.splitlines())
    return [line for line in lines if line and not line.endswith("%")][-count:]


def has_failed(command: Sequence[str], output: str) -> bool:
    """Whether a programmer that exited with 0 did not do its work."""
    # Writing a Gowin chip's own flash ends with a CRC check, but may give up earlier in silence.
    unfinished = (
        command[-1].endswith(".fs") and "Parse file" in output and "CRC check" not in output
    )
    return unfinished or bool(re.search(FAILURE, output, re.MULTILINE))


def _other_chip(board: Board, output: str) -> str:
    """The remedy for a wrong chip, which names the board's other size if that is what answered."""
    if found := re.search(r"hardware requires (0x[0-9a-fA-F]{8})", output):
        for other in map(find, names()):
            if (other.loader, other.idcode) == (board.loader, int(found[1], 16)):
                return f"give --board {other.name}"
    return "give the --board that is plugged in, and unplug any other"


def _diagnose(board: Board, output: str) -> tuple[type[Exception], str]:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, output))

    if says(r"mismatch between|Unknown device with IDCODE|device \w+ not supported"):
        return ValueError, f"the FPGA is not that of {board.name}: {_other_chip(board, output)}"
    if says(PROTECTED):
        return CheckError, f"the flash is write-protected: {UNPROTECT}"
    if says(DIFFERS):
        remedy = f"try another cable or, if it is write-protected, {UNPROTECT}"
        return CheckError, f"the flash does not hold what was written: {remedy}"
    if says(DOUBTFUL):
        remedy = "if scalynet doctor passes, the board is good; if not, use version 0.12 or later"
        return CheckError, f"the CRC check failed, which before 0.12 can be false: {remedy}"
    if says(NOT_STARTED):
        remedy = "plug the board in again, and run scalynet flash"
        return CheckError, f"the FPGA did not start from its flash: {remedy}"
    if says("GOWIN_VLD or POR|fail to prepare flash access"):
        remedy = "unplug the board, plug it in again and repeat"
        return CheckError, f"the FPGA was not ready to be written: {remedy}"
    if says(r"device: -5\b|unable to claim usb device|(?i:resource busy|LIBUSB_ERROR_BUSY)"):
        return OSError, "the board is busy: close any other programmer or terminal"
    # iceprog cannot find a board that it may not open, so see whether the system can.
    absent = says(r"Can't find iCE FTDI|device not found")
    denied = says(r"device: -4\b|usb_open|(?i:permission|access denied|LIBUSB_ERROR_ACCESS)")
    if denied or (absent and board_ports([board])):
        remedy = (
            "on Linux add its udev rule and plug it in again; on Windows bind WinUSB with Zadig"
        )
        return OSError, f"no permission to open the board: {remedy} (see docs/guide/boards.md)"
    if absent:
        return OSError, f"no {board.name} was found: plug it in again, with a data cable"
    return CheckError, "writing the flash failed"


def explain(board: Board, tool: str, output: str) -> Exception:
    """The error for a failure: its cause and remedy, and then the programmer's own last lines."""
    kind, message = _diagnose(board, output)
    return kind("\n".join([f"{tool}: {message}", *(f"  {line}" for line in last_lines(output))]))
