"""The size of a zone engine, and the stages of its pipeline."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

from .continuous.words import MAX_ZONES
from .errors import require_range
from .network import BIAS_SHIFT, MAX_WEIGHT_BITS
from .shape import MAX_CLASSES, MAX_MACS, MAX_WIDTH
from .trace import MAX_FRAMES

MAX_LANES = 64
DEFAULT_LANES = 8
MODES = ("linear", "relu", "sigmoid", "tanh")  # activations, as the zone table numbers them
ACTIVATION_STAGES = ("shifted", "saturated", "output")
SLOT_WIDTHS = (2, 4, MAX_WEIGHT_BITS)  # bits that a weight can occupy in the weight memory
ALL_SLOTS = sum(SLOT_WIDTHS)  # as a `slot_mask`
SHARED_RING_LANES = (2, 4, 8)  # a row is then a power of two of the word buffer's bytes


def bits(count: int) -> int:
    """Enough for the numbers below `count`."""
    return max(count - 1, 1).bit_length()


def get_slot_width(weight_bits: int) -> int:
    """The narrowest of SLOT_WIDTHS that holds a weight of `weight_bits` bits."""
    return next(width for width in SLOT_WIDTHS if width >= weight_bits)


def make_slot_mask(weight_bits: Iterable[int]) -> int:
    """The `slot_mask` that layers of these widths need."""
    return sum(set(map(get_slot_width, weight_bits)))


def node_stages(tree_levels: int) -> tuple[str, ...]:
    """What a row of a node has become in each cycle, from the one in which it is addressed."""
    tree = (f"sum_{level}" for level in range(tree_levels))
    return ("address", "read", "factors", "products", *tree, "total", *ACTIVATION_STAGES)


def sum_bits(inputs: int) -> int:
    """For a bias and this many products, none of which reaches 2**14."""
    return (inputs * 127 * 128 + (1 << (15 + BIAS_SHIFT))).bit_length() + 1


@dataclass(frozen=True, kw_only=True)
class EngineSpec:
    """Lanes and capacities. The defaults fill an iCE40 UP5K's memories, for isolated words.

    It runs isolated models unless `frames` is 0, and continuous ones unless `phrase_zones` is.

    With `shared_ring`, the upper half of the ring is the same memory as the upper half of the word
    buffer. So an isolated model, which needs that buffer, has only half of `rows`.
    """

    lanes: int = DEFAULT_LANES
    features: int = 24
    frames: int = 86
    classes: int = 64
    zones: int = 256  # rows of the zone table: a header, and each zone of each layer
    nodes: int = 512  # in one zone
    rows: int = 256  # of activations, `lanes` bytes each; a ring, so a power of two
    biases: int = 512
    weight_rows: int = 16384  # `lanes` bytes each
    sigmoids: bool = True  # without their tables, only linear and ReLU layers run
    phrase_zones: int = 0  # that the matcher holds, of all phrases together
    slot_mask: int = MAX_WEIGHT_BITS  # the sum of the SLOT_WIDTHS that it unpacks
    shared_ring: bool = False

    def __post_init__(self) -> None:
        limits = {
            "lanes": MAX_LANES,
            "features": 256,
            "classes": MAX_CLASSES,
            "zones": 4096,
            "nodes": MAX_WIDTH,
            "rows": 1 << 20,
            "biases": MAX_MACS,
            "weight_rows": MAX_MACS,
        }
        for name, limit in limits.items():
            require_range(name, getattr(self, name), 1, limit)
        require_range("phrase_zones", self.phrase_zones, 0, MAX_CLASSES * MAX_ZONES)
        require_range("frames", self.frames, 0 if self.continuous else 1, MAX_FRAMES)
        if self.rows != 1 << bits(self.rows):
            raise ValueError(f"rows must be a power of two, not {self.rows}")
        require_range("slot_mask", self.slot_mask, min(SLOT_WIDTHS), ALL_SLOTS)
        if self.slot_mask != sum(self.slot_widths):
            raise ValueError(f"slot_mask must be a sum of {SLOT_WIDTHS}, not {self.slot_mask}")
        if self.shared_ring and not (
            self.isolated and self.continuous and self.lanes in SHARED_RING_LANES and self.rows > 2
        ):
            raise ValueError(
                f"shared_ring needs both modes, rows above 2 and lanes in {SHARED_RING_LANES}"
            )

    @property
    def slot_widths(self) -> tuple[int, ...]:
        return tuple(width for width in SLOT_WIDTHS if width & self.slot_mask)

    @property
    def packed(self) -> bool:
        """It has slots of under 8 bits."""
        return self.slot_mask != MAX_WEIGHT_BITS

    def unshare_ring(self) -> "EngineSpec":
        """This engine with only the rows of the ring that are not shared with the word buffer."""
        return replace(self, rows=self.rows // 2, shared_ring=False) if self.shared_ring else self

    @property
    def isolated(self) -> bool:
        return self.frames > 0

    @property
    def continuous(self) -> bool:
        return self.phrase_zones > 0

    @property
    def beat(self) -> int:
        """Features taken in a cycle. Few lanes spend so long on a word that one is enough."""
        return 1 if self.lanes <= DEFAULT_LANES else min(self.lanes, self.features)

    @property
    def beats(self) -> int:
        """Cycles to take a frame."""
        return -(-self.features // self.beat)

    @property
    def tree_levels(self) -> int:
        return (self.lanes - 1).bit_length()

    @property
    def depth(self) -> int:
        """Cycles from addressing a node's last row to writing its output."""
        return len(node_stages(self.tree_levels)) - 1

    @property
    def sum_bits(self) -> int:
        """A node reads no more than the whole ring."""
        return sum_bits(self.rows * self.lanes)


def merge_engines(engines: Iterable[EngineSpec]) -> EngineSpec:
    """The smallest engine with the capacities and the slot widths of each of `engines`."""
    specs = list(engines)
    tables = [asdict(spec) for spec in specs]
    merged = EngineSpec(**{name: max(table[name] for table in tables) for name in tables[0]})
    return replace(merged, slot_mask=make_slot_mask(w for x in specs for w in x.slot_widths))


def grow_engine(capacity: EngineSpec, needs: EngineSpec) -> EngineSpec:
    """`capacity` with the lanes and features of `needs`, enlarged wherever `needs` is larger.

    A shared ring is sized to one word buffer and one matcher. If either of those or the ring has to
    change, sharing saves no memory, so the result starts from the unshared rows.
    """
    available = capacity if needs.continuous else capacity.unshare_ring()
    if (
        (needs.lanes, needs.features) != (capacity.lanes, capacity.features)
        or needs.phrase_zones > capacity.phrase_zones
        or needs.rows > available.rows
    ):
        capacity = capacity.unshare_ring()
    return merge_engines([replace(capacity, lanes=needs.lanes, features=needs.features), needs])
