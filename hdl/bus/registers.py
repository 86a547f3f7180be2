"""The one description of the registers. The gateware, the C header and the data sheet follow it."""

from dataclasses import dataclass
from enum import StrEnum

from ...model.formats.bus import MOST_SENSITIVE, VERSION

ADDRESS_BITS = 6  # of a byte's address
INPUT_DEPTH, RESULT_DEPTH = 64, 16
IDENTITY = int.from_bytes(b"SCL") << 8 | VERSION


class Access(StrEnum):
    CONSTANT = "constant"
    READ = "read"
    SET = "read, write"
    WRITE = "write"  # acts once, and reads as 0
    FLAG = "read, write 1 to clear"


@dataclass(frozen=True)
class Field:
    """A write of more than `most` is refused."""

    name: str
    low: int
    width: int
    access: Access
    meaning: str
    reset: int = 0
    most: int | None = None

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1 << self.low


@dataclass(frozen=True)
class Register:
    name: str
    offset: int
    fields: tuple[Field, ...]


def describe(
    *,
    key: int,
    continuous: bool,
    audio: bool,
    microphone: bool,
    loadable: bool,
    sensitivity: int,
    has_overflow: bool,
) -> list[Register]:
    """What a core lacks is left out, and everything else stays in its place."""
    constant, read, setting, write, flag = Access
    button, unit = audio and not continuous, "samples" if audio else "features"
    listening = "A peak is waiting to be reported" if continuous else "A word is open"
    margin = "signed lead over its threshold" if continuous else "lead over the next class"
    lost = "It came with no model ready, or to a full queue"
    lost += ", or was written while MICROPHONE was 1" if microphone else ""
    events = [
        Field("RESULT", 0, 1, read, "A result is waiting"),
        Field("HUNGRY", 1, 1, read, f"ROOM is {INPUT_DEPTH // 2} or more"),
        Field("RESULT_LOST", 2, 1, flag, f"A result was dropped, as {RESULT_DEPTH} were waiting"),
        Field("INPUT_LOST", 3, 1, flag, f"One of the {unit} was dropped. {lost}"),
        Field("REFUSED", 4, 1, flag, "An access was refused, and did nothing"),
        loadable and Field("BAD_MODEL", 5, 1, read, "The model is for another core, or damaged"),
    ]
    fields = {
        "ID": [Field("VALUE", 0, 32, constant, "`SCL`, and these registers' version", IDENTITY)],
        "KEY": [Field("VALUE", 0, 32, constant, "Names the front end and the capacity", key)],
        "MODEL": [Field("VALUE", 0, 32, read, "The running model's checksum, or 0 with none")],
        "STATUS": [
            *events,
            Field("READY", 8, 1, read, "A model is running"),
            Field("BUSY", 9, 1, read, "The input so far may still give a result"),
            audio and Field("LISTENING", 10, 1, read, listening),
            Field("ROOM", 16, 8, read, f"How many {unit} may be written now, up to {INPUT_DEPTH}"),
            audio
            and Field("LEVEL", 24, 8, read, "The last frame's loudest band, in 0.75 dB steps"),
        ],
        "INTERRUPT": [
            Field(event.name, event.low, 1, setting, f"Raises `irq` while STATUS has {event.name}")
            for event in filter(None, events)
        ],
        "CONTROL": [
            microphone and Field("MICROPHONE", 0, 1, setting, "1 hears it, and 0 hears INPUT", 1),
            button and Field("MANUAL", 1, 1, setting, "0 finds words, and 1 is push-to-talk"),
            button and Field("TALK", 2, 1, setting, "The button, for the samples from now on"),
        ],
        "COMMAND": [
            Field("NEXT", 0, 1, write, "Removes the oldest result"),
            Field("RESTART", 1, 1, write, "Forgets all input. The model and the results stay"),
            loadable and Field("UNLOAD", 2, 1, write, "Stops the core, to take a model at LOAD"),
        ],
        "SENSITIVITY": [
            Field(
                "VALUE",
                0,
                8,
                setting,
                f"From 0 to {MOST_SENSITIVE}: `--sensitivity` in hundredths",
                sensitivity,
                MOST_SENSITIVE,
            )
        ],
        "INPUT": [
            audio and Field("VALUE", 0, 16, write, "A signed sample, at 16 kHz"),
            not audio and Field("VALUE", 0, 8, write, "An unsigned feature, in a frame's order"),
            not (audio or continuous) and Field("LAST", 8, 1, write, "A word's very last feature"),
        ],
        "RESULT": [
            Field("LABEL", 0, 8, read, "The oldest result's class"),
            Field("MARGIN", 8, 8, read, f"Its {margin}"),
            Field("ACCEPTED", 16, 1, read, "It is a word, and not a rejected sound"),
            Field("VALID", 17, 1, read, "A result is waiting. If not, all fields are 0"),
            has_overflow
            and Field("OVERFLOW", 18, 1, read, "The sequence had too many frames. ACCEPTED is 0"),
            Field("NUMBER", 24, 8, read, "Counts results from reset, dropped ones too, and wraps"),
        ],
        "LOAD": [loadable and Field("VALUE", 0, 32, write, "The model's next word")],
    }
    return [
        Register(name, 4 * index, present)
        for index, (name, listed) in enumerate(fields.items())
        if (present := tuple(filter(None, listed)))
    ]
