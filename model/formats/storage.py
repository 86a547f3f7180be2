"""The model file: a JSON header, plain arrays and a checksum. See docs/reference/model-file.md."""

import hashlib
import json
import struct
from pathlib import Path
from typing import Any

from ...common.files import check_outputs, is_model_file, write_output
from ..continuous.recogniser import ContinuousModel
from ..network import is_packed
from ..recogniser import Model
from ..sequences import NOT_SOUND, SequenceModel
from . import version_1, version_2, version_3, version_4, version_5
from .fields import Arrays

AnyModel = Model | ContinuousModel | SequenceModel
MAGIC = b"scalynet"
VERSIONS = {1: version_1, 2: version_2, 3: version_3, 4: version_4}  # version 5 extends each
LATEST_VERSION = version_5.VERSION
MAX_BYTES = 64 << 20
BUNDLED = Path(__file__).parents[1] / "bundled"
_PREFIX = struct.Struct("<8sII")  # magic, version, header length
_DIGEST = hashlib.sha256().digest_size


def _parts(model: AnyModel) -> tuple[int, dict[str, Any], bytes]:
    """A model takes the lowest version that holds it, so its checksum never changes."""
    if isinstance(model, Model):
        version = 4 if model.front_end.endpoint.hears_background else 1
    else:
        version = 3 if isinstance(model, SequenceModel) else 2
    header, arrays = VERSIONS[version].write(model)
    if is_packed(model.weight_bits):
        header = version_5.extend_header(header, version, model.weight_bits)
        version = version_5.VERSION
    return version, header, arrays


def _text(header: dict[str, Any]) -> bytes:
    return json.dumps(header, sort_keys=True).encode()


def encode(model: AnyModel) -> bytes:
    version, header, arrays = _parts(model)
    text = _text(header)
    body = _PREFIX.pack(MAGIC, version, len(text)) + text + arrays
    return body + hashlib.sha256(body).digest()


def checksum(model: AnyModel) -> int:
    """The first 32 bits of the file's checksum."""
    return int.from_bytes(encode(model)[-_DIGEST:][:4])


def decode(data: bytes) -> AnyModel:
    if len(data) < _PREFIX.size or not data.startswith(MAGIC):
        raise ValueError("not a scalynet model")
    if len(data) > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES >> 20} MiB for a model")
    _, version, length = _PREFIX.unpack_from(data)
    if version > LATEST_VERSION:
        raise ValueError(f"model format {version} is newer than {LATEST_VERSION}: upgrade scalynet")
    body = data[:-_DIGEST]
    if hashlib.sha256(body).digest() != data[-_DIGEST:]:
        raise ValueError("the model is corrupt or cut short: its checksum is wrong")
    end = _PREFIX.size + length
    try:
        header, arrays = json.loads(body[_PREFIX.size : end]), Arrays(body[end:])
        if version == version_5.VERSION:
            version, arrays = version_5.read_base(header, body[end:])
        model = VERSIONS[version].read(header, arrays)
        arrays.finish()
        if _text(_parts(model)[1]) != _text(header):
            raise ValueError("its header has a field too many, or one of the wrong type")
        return model
    except KeyError as error:
        raise ValueError(f"the model is malformed: it lacks {error}") from error
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"the model is malformed: {error}") from error


def check_save(path: str | Path, force: bool = False) -> None:
    """Refuse now what `save` would refuse."""
    check_outputs([path], is_model_file, force)


def save(model: AnyModel, path: str | Path, force: bool = False) -> None:
    """Without `force`, the only file that is replaced is another model."""
    write_output(path, encode(model), is_model_file, force)


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.scaly"))


def load(name: str | Path) -> AnyModel:
    """Open a model file or, if there is no such file, the bundled model of that name."""
    path = Path(name)
    if not path.is_file() and str(name) in bundled_names():
        path = BUNDLED / f"{name}.scaly"
    if not path.exists():
        raise ValueError(f"{name}: no such file or bundled model ({', '.join(bundled_names())})")
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        return decode(data)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def load_for_sound(name: str | Path) -> Model | ContinuousModel:
    """`load`, for work that a model of feature sequences cannot do."""
    if isinstance(model := load(name), SequenceModel):
        raise ValueError(f"{name}: {NOT_SOUND}")
    return model
