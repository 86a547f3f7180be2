"""Writes a core as a folder that stands alone: Verilog, a data sheet and a test bench."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...common.files import check_outputs, write_outputs
from ...hdl.bus.axi import AxiCore, MicrophoneCore
from ...hdl.bus.microphone import MicrophoneSpec
from ...hdl.bus.peripheral import Peripheral
from ...hdl.bus.registers import ADDRESS_BITS, INPUT_DEPTH, RESULT_DEPTH
from ...hdl.core import Core
from ...model.bank import SAMPLE_RATE
from ...model.continuous.decide import NEAR, NEAR_WAIT
from ...model.engine import DEFAULT_LANES
from ...model.formats.bus import MOST_SENSITIVE, pack
from ...model.formats.image import core_front_end
from ...model.formats.storage import AnyModel, checksum
from ...model.listening import OWN_SENSITIVITY
from ...model.sequences import SequenceModel
from .folder import ENDINGS, is_ours, list_checksums, paths
from .models import Target, labels_file, model_files, roomy_engine
from .rams import RamModules
from .render import render
from .timing import compute_long_press_period, compute_recall_cycles
from .vectors import bench_vectors
from .verilog import WAIVERS, convert, memories


@dataclass(frozen=True)
class Export:
    """Only a core with a bus has the C headers."""

    top: str
    sources: list[Path]
    testbench: Path
    datasheet: Path
    fusesoc: Path
    header: Path | None
    model_header: Path | None


def _microphone(
    mic: str | None, clock_mhz: float | None, channel: str | None, audio: bool
) -> MicrophoneSpec | None:
    if mic is None:
        if clock_mhz is not None or channel is not None:
            raise ValueError("--clock and --channel describe a microphone: name it with --mic")
        return None
    if not audio:
        raise ValueError("--mic needs the audio front end: leave out --input frames")
    if clock_mhz is None:
        raise ValueError("--mic needs --clock: the frequency of the core's clock, in MHz")
    if (side := (channel or "left").lower()) not in ("left", "right"):
        raise ValueError(f"the channel is left or right, not {channel!r:.40}")
    return MicrophoneSpec(kind=mic.lower(), clock_mhz=clock_mhz, right=side == "right")


def export(
    model: AnyModel,
    folder: str | Path,
    *,
    name: str = "scalynet",
    lanes: int = DEFAULT_LANES,
    audio: bool | None = None,
    loadable: bool | None = None,
    sensitivity: float = OWN_SENSITIVITY,
    bus: str | None = None,
    room_for: Sequence[AnyModel] = (),
    mic: str | None = None,
    clock_mhz: float | None = None,
    channel: str | None = None,
    force: bool = False,
) -> Export:
    """The options are those of `scalynet verilog`. With a bus, `loadable` is the default.
    So is `audio`, unless the model takes feature sequences.

    Every module and file starts with `name`. The same arguments give the same bytes.
    """
    loadable = bus is not None if loadable is None else loadable
    sequences = isinstance(model, SequenceModel)
    audio = not sequences if audio is None else audio
    front = core_front_end(model, audio or mic is not None)
    takes_models = loadable and bus is not None
    if room_for and not takes_models:
        raise ValueError("--room-for needs a core that takes models: --bus, with --memory ram")
    microphone = _microphone(mic, clock_mhz, channel, audio)
    # The data sheet signs the labels and the image, so it is written first.
    rendered = ["datasheet.md", "core.v", "bench.v", "fusesoc.core", *["registers.h"] * bool(bus)]
    others = ["labels", *["model.h"] * bool(bus), *["image"] * loadable, *["bus"] * takes_models]
    where = paths(folder, name, rendered + others)
    check_outputs(where.values(), is_ours, force)

    engine, tuned = roomy_engine([model, *room_for], lanes), model.at_sensitivity(sensitivity)
    target = Target(name, front.fingerprint, engine, microphone)
    for other in room_for:
        target.image(other)
    if bus is None:
        image = target.image(tuned)
        core = Core(front, engine, None if loadable else image, audio=audio)
        top = MicrophoneCore(core, microphone) if microphone else AxiCore(core)
        files, loaded, registers = {"image": image.to_bytes()}, image.to_bytes(), []
    else:  # the model stays as it is, and a register tunes it
        image, hundredths = target.image(model), round(sensitivity * MOST_SENSITIVE)
        tuned = model.at_sensitivity(hundredths / MOST_SENSITIVE)
        top = Peripheral(image, bus, audio, loadable, microphone, hundredths)
        files = model_files(image, name, name, loadable) | {"bus": target.to_json()}
        loaded, registers = pack(image).tolist(), top.registers
    files["labels"] = labels_file(model)
    rams = RamModules(name) if loadable else None
    verilog = convert(top, name, rams)

    facts = {
        "name": name,
        "model": tuned,
        "continuous": engine.continuous,
        "near": {"score": NEAR, "wait": NEAR_WAIT},
        "front": front,
        "sequences": sequences,
        "checksum": f"{checksum(image.model):08x}",
        "ports": top.ports,
        "audio": audio,
        "engine": engine,
        "image": image,
        "loaded": loaded if loadable else [],
        "bus": bus,
        "registers": registers,
        "window": 1 << ADDRESS_BITS,
        "depths": {"input": INPUT_DEPTH, "result": RESULT_DEPTH},
        "mic": microphone,
        "sample_cycles": 2 * front.bank.bands,
        "lowest_mhz": image.sample_period * SAMPLE_RATE / 1e6,
        "checksums": list_checksums(name, {x: files[x] for x in others}),
        "memories": memories(verilog),
        "rams": rams and rams.found,
        "waivers": WAIVERS,
        "verilog": verilog,
        "vectors": bench_vectors(tuned, audio, microphone and microphone.kind),
    }
    if audio and engine.isolated:
        facts["recall_cycles"] = compute_recall_cycles(image)
        facts["long_press_mhz"] = compute_long_press_period(image) * SAMPLE_RATE / 1e6
    files |= {kind: render(kind, **facts).encode() for kind in rendered}
    stale = paths(folder, name, list(ENDINGS)).values()
    write_outputs({path: files[kind] for kind, path in where.items()}, is_ours, force, stale)
    sheet, source, bench, fusesoc, *_ = where.values()
    headers = (where.get(kind) for kind in ("registers.h", "model.h"))
    return Export(name, [source], bench, sheet, fusesoc, *headers)
