"""The comment above each Verilog module. It is for readers who have only the exported files."""

import textwrap

from ...hdl.background import Background, Shadow
from ...hdl.bank import Bank, Energies, Resonators
from ...hdl.bus.axi import AxiCore, MicrophoneCore
from ...hdl.bus.axi_lite import AxiLite
from ...hdl.bus.decoder import Decoder
from ...hdl.bus.loader import Check, WordLoader
from ...hdl.bus.peripheral import Peripheral
from ...hdl.bus.wishbone import Wishbone
from ...hdl.continuous.decide import Decider
from ...hdl.continuous.match import Matcher
from ...hdl.continuous.normalise import Normaliser
from ...hdl.continuous.stack import Stacker
from ...hdl.core import Core
from ...hdl.device.inlet import Inlet
from ...hdl.endpoint import Endpointer
from ...hdl.engine import Engine
from ...hdl.image import ImageMemory
from ...hdl.lib.queue import Queue
from ...hdl.microphone import Microphone
from ...hdl.network import Decision
from ...hdl.press import Press
from ...hdl.trace import Trace
from ...hdl.unpack import Unpacker

LINE_WIDTH = 100
DESCRIPTIONS: dict[type, str] = {
    AxiCore: "The top level, with AXI-Stream ports. It holds only wiring.",
    MicrophoneCore: "The top level: a microphone's pins in, and a stream of results out.",
    Peripheral: "The top level: the recogniser behind registers, with an input queue, a result "
    "queue and an interrupt. A full queue drops the new entry and sets a flag.",
    Core: "The recogniser. It connects the stages by valid/ready streams, and accepts no input "
    "until the model's header can be read.",
    Bank: "The filter bank: signed 16-bit samples in, and frames of unsigned 8-bit log energies "
    "out, lowest band first. A sample takes two cycles per band.",
    Resonators: "Two resonators in series per band, all on one pipeline. The first sample after "
    "reset is taken as the DC offset, which also clears the state memories.",
    Energies: "Keeps a leaky sum of each band's magnitude, and outputs its logarithm per frame.",
    Endpointer: "The endpointer: all frames in, and the frames of each word out. It tracks a "
    "noise floor per band, and delays the frames so that a word includes its pre-roll. A feature "
    "takes three cycles.",
    Background: "Tracks the background level, and compares each frame's loudest band with it. "
    "The outputs lag the level by one cycle.",
    Shadow: "The forward mask. After a very long sound, it suppresses each word whose peak is "
    "below a threshold that decays while no word is open.",
    Press: "The push-to-talk gate. It selects the frames of a button press, or within a long "
    "press those of the endpointer's words. The outputs lag each step by one cycle.",
    Trace: "The word buffer and trace segmentation. It stores a word, cuts the word's path "
    "through feature space into equal lengths, and outputs one frame for each. It accepts no "
    "input while it selects or outputs frames.",
    Engine: "The neural network. It follows the model's zone table, and in each cycle multiplies "
    "one row of activations by one row of weights. Each node's sum is shifted, saturated to a "
    "signed byte and passed through its activation function.",
    Decision: "Finds the class with the highest score, and its margin over the next. The first "
    "class wins a tie. The outputs settle one cycle after the last score.",
    ImageMemory: "The model's memories: the zone table, the biases and the weights. If the model "
    "is loadable, it fills them in that order, one byte per cycle.",
    Unpacker: "Expands packed weights to signed bytes. In each cycle it moves one field of 2, 4 or "
    "8 bits to the top of each lane's byte, and clears the bits below it.",
    Stacker: "Builds the encoder's input row for each step from the features and their running "
    "means. Each output takes three cycles.",
    Normaliser: "Scales a vector of signed bytes to a fixed Euclidean length, in two passes that "
    "share one adder.",
    Matcher: "Aligns each phrase's zones with the recent steps by dynamic programming: zone "
    "scores in, and one score per phrase out.",
    Decider: "Finds peaks in the phrases' scores. Once a peak has lasted long enough, it outputs "
    "all scores at that peak and then the result.",
    Microphone: "Drives the microphone's clock, and converts its data to saturated signed 16-bit "
    "samples at 16 kHz.",
    Inlet: "Buffers one sample from a source that cannot be stalled, and signals a dropped one.",
    AxiLite: "The AXI4-Lite slave. A write's address and data may arrive in either order. No "
    "output depends combinationally on an input, and a stalled response blocks only its own "
    "direction.",
    Wishbone: "The Wishbone B4 slave, with classic cycles and no ERR. An access takes two cycles, "
    "plus any wait states.",
    Decoder: "The register file. A read has no side effect, and a write changes only the selected "
    "bytes. The data sheet lists the accesses that are refused.",
    Queue: "A FIFO in a synchronous memory. An entry reaches the output after two cycles.",
    WordLoader: "Splits a model's 32-bit words into bytes for the memories, and checks the key "
    "and the CRC. A word takes five cycles.",
    Check: "The CRC-32 of Ethernet and zlib, at one byte per cycle.",
}


def format_comment(block: object) -> str:
    """The comment lines for `block`, or an empty string if its type has no description."""
    text = DESCRIPTIONS.get(type(block), "")
    return "".join(f"// {line}\n" for line in textwrap.wrap(text, LINE_WIDTH - len("// ")))
