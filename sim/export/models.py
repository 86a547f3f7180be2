"""Models for a core with a bus: the one that it was exported with, and any that come later."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ...common.files import write_outputs
from ...hdl.bus.microphone import MicrophoneSpec
from ...model.engine import EngineSpec, merge_engines
from ...model.formats.bus import VERSION, key, pack
from ...model.formats.image import Image, compile_image, core_front_end, fitting_engine
from ...model.formats.storage import AnyModel, checksum
from .folder import ENDINGS, is_ours, list_checksums, paths
from .render import render

LARGEST_DESCRIPTION = 1 << 16  # bytes


def _fingerprint(model: AnyModel) -> int:
    return core_front_end(model, audio=False).fingerprint


@dataclass(frozen=True)
class Target:
    """All that a model must suit in an exported core. It is kept as NAME_bus.json."""

    name: str
    front_end: int
    engine: EngineSpec
    microphone: MicrophoneSpec | None

    def to_json(self) -> bytes:
        return json.dumps({"scalynet_bus": VERSION} | asdict(self), indent=1).encode() + b"\n"

    @classmethod
    def read(cls, path: Path) -> "Target":
        """From that file, or from a folder that holds one."""
        if path.is_dir():
            found = sorted(path.glob(f"*{ENDINGS['bus']}"))
            if not found:
                raise ValueError(f"{path}: no core that takes models: export one with --bus")
            if len(found) > 1:
                raise ValueError(f"{path}: several cores: name one, such as {found[0]}")
            path = found[0]
        with path.open("rb") as file:
            text = file.read(LARGEST_DESCRIPTION)
        try:
            saved = json.loads(text)
            if saved["scalynet_bus"] != VERSION:
                raise ValueError("another version")
            paths(path.parent, saved["name"], [])
            microphone = saved["microphone"] and MicrophoneSpec(**saved["microphone"])
            engine = EngineSpec(**saved["engine"])
            key(saved["front_end"], engine)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"{path}: not the NAME{ENDINGS['bus']} of an exported core") from error
        return cls(saved["name"], saved["front_end"], engine, microphone)

    def image(self, model: AnyModel) -> Image:
        """Raises, naming the cause, if the core cannot run it."""
        if (needed := _fingerprint(model)) != self.front_end:
            cause = f"the model needs front end {needed:08x}, and the core has {self.front_end:08x}"
            raise ValueError(f"{cause}: export a core for this model")
        image = compile_image(model, self.engine)
        if self.microphone:
            self.microphone.require_pace(image)
        return image


def roomy_engine(models: Sequence[AnyModel], lanes: int) -> EngineSpec:
    """The smallest that runs each of them."""
    if len({(model.mode, _fingerprint(model)) for model in models}) > 1:
        raise ValueError("--room-for needs models of one mode, with one front end")
    return merge_engines(fitting_engine(model, lanes) for model in models)


def model_files(image: Image, core: str, name: str, loadable: bool = True) -> dict[str, bytes]:
    """By their kinds. A model that is built in has labels, and no words."""
    words, model = pack(image), image.model
    facts = {"name": name, "core": core, "model": model, "checksum": f"{checksum(model):08x}"}
    files = {"labels": labels_file(model)} | ({"image": words.tobytes()} if loadable else {})
    facts |= {"checksums": list_checksums(name, files)}
    header = render("model.h", words=words.tolist() if loadable else [], **facts)
    return {"model.h": header.encode()} | files


def labels_file(model: AnyModel) -> bytes:
    return json.dumps(model.labels).encode() + b"\n"


@dataclass(frozen=True)
class ModelExport:
    """`size` is above 0 if only one of a continuous model's smaller sizes fits."""

    model_header: Path
    image: Path
    labels: Path
    size: int


def export_model(
    model: AnyModel, core: str | Path, folder: str | Path, *, name: str, force: bool = False
) -> ModelExport:
    """Write a model for the core that was exported, with a bus, to the folder `core`."""
    where = paths(folder, name, ["model.h", "image", "labels"])
    target = Target.read(Path(core))
    image = target.image(model)
    files = model_files(image, target.name, name)
    write_outputs({where[kind]: files[kind] for kind in where}, is_ours, force)
    return ModelExport(*where.values(), size=image.size)
