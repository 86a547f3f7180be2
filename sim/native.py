"""Translates a design with one clock from Amaranth's netlist to C++.

The result follows the design's own conditions, and computes a value only in the branch that uses
it. So an idle block costs a few tests, where CXXRTL would compute all of its logic.

    struct Design {
        uint64_t in_NAME;                  // each input
        uint64_t out_NAME(int word = 0);   // each output as it is now, 64 bits at a time
        void tick();                       // one rising edge
    };

The clock domain's own reset is never active, and assertions are not checked.
"""

# The type stubs for Amaranth leave out the fields of its cells.
# pyright: reportAttributeAccessIssue=false

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count, pairwise
from typing import Any

from amaranth import Value
from amaranth.hdl import _ir, _nir
from amaranth.lib import wiring

from .branches import Block, Branch, Nets, Path

WORD = 64
TABLE_BITS = range(3, 13)  # of an index into constants that is worth an array
PRELUDE = """\
#include <algorithm>
#include <cstdint>
#include <cstring>
using u64 = uint64_t;

inline int64_t extend(u64 x, int bits) { return int64_t(x << (64 - bits)) >> (64 - bits); }
inline u64 shift_left(u64 x, u64 by) { return by < 64 ? x << by : 0; }

// In pieces, since a compiler's own copy of a large struct is slow to start.
template <class T> inline void copy(T &to, const T &from) {
#pragma GCC unroll 256
    for (u64 at = 0; at < sizeof(T); at += 16)
        std::memcpy((char *)&to + at, (char *)&from + at, 16);
}

// 64 bits from bit `at` on. The last word repeats for ever.
template <u64 N> inline u64 window(const u64 (&words)[N], u64 at) {
    u64 low = words[std::min(at / 64, N - 1)], high = words[std::min(at / 64 + 1, N - 1)];
    return low >> at % 64 | high << 1 << (63 - at % 64);
}
"""


def _mask(bits: int) -> int:
    return (1 << bits) - 1


def _number(value: int) -> str:
    return f"u64({value:#x})"


def _type(bits: int) -> str:
    return f"uint{max(1 << (bits - 1).bit_length(), 8)}_t"


def _words(nets: Nets) -> list[Nets]:
    return [nets[low : low + WORD] for low in range(0, len(nets), WORD)] or [()]


def _constant(nets: Nets) -> int | None:
    """Nets 0 and 1 are those constants."""
    return None if any(net > 1 for net in nets) else sum(x << n for n, x in enumerate(nets))


def _unsupported(what: str) -> ValueError:
    return ValueError(f"the native simulator cannot run {what}: use cxxrtl")


class _Translator:
    """A cell's output is cut into *fields* of at most 64 bits, each of which is one C++ value.

    Above its own bits a computed field may hold anything, since `value` masks what it takes.
    """

    def __init__(self, netlist: Any) -> None:
        self.cells: list[Any] = netlist.cells
        self.members: list[str] = []
        self.registers: list[str] = []
        self.lines: list[str] = []
        self.known: ChainMap[object, str] = ChainMap()  # the values of the enclosing scopes
        self.numbers = count()
        self.fields = cache(self._fields)

    def _source(self, nets: Nets) -> Any:
        """The list of assignments whose whole output `nets` is, if there is one."""
        cell = self.cells[nets[0] >> 16]
        whole = nets == tuple(range(nets[0], nets[0] + len(nets)))
        listed = isinstance(cell, _nir.AssignmentList) and len(cell.default) == len(nets)
        return cell if whole and listed else None

    def _fields(self, index: int) -> list[range]:
        """The field of each bit. An assignment covers a field wholly or not at all."""
        cell, cuts = self.cells[index], set()
        width = max((net & 0xFFFF for net in cell.output_nets(index)), default=-1) + 1
        if isinstance(cell, _nir.Top):
            cuts = {start for start, _ in cell.ports_i.values()}
        elif isinstance(cell, _nir.FlipFlop):
            cell = self._source(cell.data) or cell
        if isinstance(cell, _nir.AssignmentList):
            cuts = {x for a in cell.assignments for x in (a.start, a.start + len(a.value))}
        cuts |= {0, width} if index == 0 else {width, *range(0, width, WORD)}
        return [range(low, high) for low, high in pairwise(sorted(cuts)) for _ in range(low, high)]

    def _each_field(self, index: int) -> list[range]:
        return list(dict.fromkeys(self.fields(index)))

    @contextmanager
    def scope(self, opening: str) -> Iterator[None]:
        self.lines.append(opening + " {")
        self.known = self.known.new_child()
        yield
        self.known = self.known.parents
        self.lines.append("}")

    def value(self, nets: Nets) -> str:
        """An expression for up to 64 nets, after any statements that it needs."""
        if len(nets) > WORD:
            raise _unsupported(f"arithmetic on {len(nets)} bits")
        own = len(nets)
        while own > 1 and nets[own - 1] == nets[own - 2] > 1:
            own -= 1
        if 1 < own < len(nets):
            return f"(extend({self.value(nets[:own])}, {own}) & {_number(_mask(len(nets)))})"

        runs: list[list[Any]] = []  # source, first bit, place, length, and the step between bits
        for place, net in enumerate(nets):
            if net > 1:
                field = self.fields(net >> 16)[net & 0xFFFF]
                source, bit = self._field(net >> 16, field), (net & 0xFFFF) - field.start
                if runs and runs[-1][0] == source and sum(runs[-1][2:4]) == place:
                    _, first, _, length, step = runs[-1]
                    step = bit - first if length == 1 else step
                    if step in (0, 1) and bit == first + step * length:
                        runs[-1][3:] = length + 1, step
                        continue
                runs.append([source, bit, place, 1, 1])
        terms = [
            f"({f'{source} >> {first}' if step else f'-({source} >> {first} & 1)'}"
            f" & {_number(_mask(length))}) << {place}"
            for source, first, place, length, step in runs
        ]
        ones = sum((net == 1) << place for place, net in enumerate(nets))
        return f"({' | '.join([*terms, _number(ones)] if ones or not terms else terms)})"

    def _any(self, nets: Nets) -> str:
        return " | ".join(map(self.value, _words(tuple(dict.fromkeys(nets)))))

    def _field(self, index: int, field: range) -> str:
        if (index, field) not in self.known:
            text = self._compute(index, field)
            if text not in self.known:  # Amaranth repeats a cell wherever its value is used
                self.known[text] = f"v{next(self.numbers)}"
                self.lines.append(f"const u64 {self.known[text]} = {text};")
            self.known[index, field] = self.known[text]
        return self.known[index, field]

    def _compute(self, index: int, field: range) -> str:
        cell = self.cells[index]
        match cell:
            case _nir.Top():
                [name] = (x for x, (start, n) in cell.ports_i.items() if n and start == field.start)
                return "0" if name in ("clk", "rst") else f"in_{name}"
            case _nir.FlipFlop() | _nir.SyncReadPort():
                return f"now.r{index}_{field.start}"
            case _nir.AsyncReadPort():
                return f"m{cell.memory}_{field.start}[{self.value(cell.addr)}]"
            case _nir.Operator():
                return self._operator(cell.operator, cell.inputs, field)
            case _nir.Part():
                at = f"{self.value(cell.offset)} * {cell.stride}"
                return self._window(cell.value, cell.value_signed, at, field)
            case _nir.Matches():
                return " || ".join(self._matches(cell.value, x) for x in cell.patterns) or "0"
            case _nir.AssignmentList():
                return self._table(cell, field) or self._choice(cell, field)
        raise _unsupported(f"a {type(cell).__name__} cell")

    def _operator(self, operator: str, inputs: tuple[Nets, ...], field: range) -> str:
        a, b = inputs[0], inputs[-1]
        cut = [nets[field.start : field.stop] for nets in inputs]
        match operator:
            case "m":
                return f"{self.value(a)} ? {self.value(cut[1])} : {self.value(cut[2])}"
            case "~":
                return f"{self.value(cut[0])} ^ {_number(_mask(len(field)))}"
            case "&" | "|" | "^":
                return f"{self.value(cut[0])} {operator} {self.value(cut[1])}"
            case "b" | "r|":
                return f"({self._any(a)}) != 0"
            case "r&":
                return self._equal(a, (1,) * len(a))
            case "r^":
                return f"__builtin_parityll({' ^ '.join(map(self.value, _words(a)))})"
            case "==" | "!=":
                return f"{'!' * (operator == '!=')}{self._equal(a, b)}"
            case "u<" | "u>" | "u<=" | "u>=":
                return f"{self.value(a)} {operator[1:]} {self.value(b)}"
            case "s<" | "s>" | "s<=" | "s>=":
                return operator[1:].join(f"extend({self.value(x)}, {len(x)})" for x in inputs)
            case "u>>" | "s>>":
                return self._window(a, operator == "s>>", self.value(b), field)
            # These results' low bits depend only on the operands' low bits.
            case "<<" if not field.start:
                return f"shift_left({self.value(cut[0])}, {self.value(b)})"
            case "+" | "-" | "*" if not field.start:
                return f" {operator} ".join(["0"] * (2 - len(cut)) + [self.value(x) for x in cut])
        raise _unsupported(f"{operator} on {len(a)} bits")

    def _equal(self, a: Nets, b: Nets) -> str:
        pairs = zip(_words(a), _words(b), strict=True)
        return f"({' && '.join(f'{self.value(x)} == {self.value(y)}' for x, y in pairs)})"

    def _matches(self, nets: Nets, pattern: str) -> str:
        cared = [(net, int(x)) for net, x in zip(nets, pattern[::-1], strict=True) if x != "-"]
        return self._equal(tuple(net for net, _ in cared), tuple(x for _, x in cared))

    def _window(self, nets: Nets, signed: bool, at: str, field: range) -> str:
        filled = (*nets, *[nets[-1] if signed else 0] * (WORD + -len(nets) % WORD))
        words = ", ".join(map(self.value, _words(filled)))
        return f"window({{{words}}}, {at} + {field.start})"

    def _path(self, condition: int) -> Path:
        if condition == 1:
            return []
        if not isinstance(cell := self.cells[condition >> 16], _nir.PriorityMatch):
            return [(((condition,),), 0)]
        return [*self._path(cell.en), (tuple(zip(cell.inputs)), condition & 0xFFFF)]

    def _assignments(self, cell: Any, field: range) -> list[tuple[int, Nets]]:
        return [
            (a.cond, a.value[field.start - a.start : field.stop - a.start])
            for a in cell.assignments
            if 0 <= field.start - a.start < len(a.value)
        ]

    def _choice(self, cell: Any, field: range) -> str:
        block, name = Block(), f"v{next(self.numbers)}"
        for condition, nets in self._assignments(cell, field):
            block.assign(path := self._path(condition), name + " = {};", nets)
            # Computed in each arm, a chain of choices would double in size with each link.
            for needed in (nets, *(x for tests, arm in path for x in tests[: arm + 1])):
                self.value(needed)
        default = self.value(cell.default[field.start : field.stop])
        self.lines.append(f"u64 {name} = {default};")
        self._block(block)
        return name

    def _table(self, cell: Any, field: range) -> str | None:
        """A look-up in an array, if the list only chooses a constant for each value of an index."""
        entries = {x: _constant(nets) for x, nets in self._assignments(cell, field)}
        default = _constant(cell.default[field.start : field.stop])
        if None in (default, *entries.values()) or len({x >> 16 for x in entries}) != 1:
            return None
        switch = self.cells[(first := min(entries) & ~0xFFFF) >> 16]
        if not isinstance(switch, _nir.PriorityMatch) or switch.en != 1:
            return None
        cases = [self.cells[net >> 16] for net in switch.inputs]
        if not all(isinstance(x, _nir.Matches) and "-" not in "".join(x.patterns) for x in cases):
            return None
        if len(index := cases[0].value) not in TABLE_BITS or any(x.value != index for x in cases):
            return None
        rows = [default] * (1 << len(index))
        for arm, case in reversed(list(enumerate(cases))):
            for pattern in case.patterns:
                rows[int(pattern, 2)] = entries.get(first + arm, default)
        name, listed = f"t{next(self.numbers)}", ", ".join(f"{row:#x}" for row in rows)
        self.members.append(f"static constexpr {_type(len(field))} {name}[] = {{{listed}}};")
        return f"{name}[{self.value(index)}]"

    def _block(self, block: Block) -> None:
        for statement in block.statements:
            if isinstance(statement, Branch):
                tests = [self._any(nets) for nets in statement.tests[: max(statement.arms) + 1]]
                for arm, test in enumerate(tests):
                    with self.scope(f"{'else ' * bool(arm)}if ({test})"):
                        self._block(statement.arms.get(arm, Block()))
            else:
                target, nets = statement
                self.lines.append(target.format(self.value(nets)))

    def _register(self, index: int, field: range, initial: int = 0) -> str:
        name, value = f"r{index}_{field.start}", initial >> field.start & _mask(len(field))
        self.registers.append(f"{_type(len(field))} {name} = {value:#x};")
        return f"next.{name}"

    def _flip_flop(self, index: int, cell: Any, block: Block) -> None:
        source = self._source(cell.data)
        for field in self._each_field(index):
            target = self._register(index, field, cell.init)
            default = (source.default if source else cell.data)[field.start : field.stop]
            if default != tuple(index << 16 | bit for bit in field):
                block.assign([], target + " = {};", default)
            for condition, nets in self._assignments(source, field) if source else ():
                block.assign(self._path(condition), target + " = {};", nets)

    def _memory(self, index: int, cell: Any) -> None:
        """Rows past its depth stay zero."""
        for low in range(0, cell.width, WORD):
            rows = [row >> low & _mask(min(cell.width - low, WORD)) for row in cell.init]
            listed = ", ".join(map(hex, rows)) if any(rows) else ""
            name = f"m{index}_{low}[{1 << (cell.depth - 1).bit_length()}]"
            self.members.append(f"{_type(min(cell.width - low, WORD))} {name} = {{{listed}}};")

    def _write_port(self, index: int, cell: Any, block: Block) -> list[str]:
        """Gives the statements that store the row, once every read has been made."""
        enabled: Path = [((cell.en,), 0)]
        depth, stores = self.cells[cell.memory].depth, []
        self.lines.append(f"u64 at{index} = {depth};")
        block.assign(enabled, f"at{index} = {{}};", cell.addr)
        for low in range(0, len(cell.data), WORD):
            data, mask = f"data{index}_{low}", f"mask{index}_{low}"
            self.lines.append(f"u64 {data} = 0, {mask} = 0;")
            block.assign(enabled, data + " = {};", cell.data[low : low + WORD])
            block.assign(enabled, mask + " = {};", cell.en[low : low + WORD])
            row = f"m{cell.memory}_{low}[at{index}]"
            stores.append(f"if (at{index} < {depth}) {row} = {row} & ~{mask} | {data} & {mask};")
        return stores

    def _tick(self) -> None:
        block, stores = Block(), []
        clock = self.cells[0].ports_i.get("clk", (None,))[0]
        for index, cell in enumerate(self.cells):
            if hasattr(cell, "clk") and (cell.clk, cell.clk_edge) != (clock, "pos"):
                raise _unsupported("a second clock")
            if getattr(cell, "arst", 0):
                raise _unsupported("an asynchronous reset")
            match cell:
                case _nir.FlipFlop() if cell.data:
                    self._flip_flop(index, cell, block)
                case _nir.Memory():
                    self._memory(index, cell)
                case _nir.SyncWritePort():
                    stores += self._write_port(index, cell, block)
                case _nir.SyncReadPort():
                    if cell.transparent_for:
                        raise _unsupported("a transparent read port")
                    for field in self._each_field(index):
                        read = f"{self._register(index, field)} = m{cell.memory}_{field.start}"
                        block.assign(self._path(cell.en), read + "[{}];", cell.addr)
        self._block(block)
        self.lines += [*stores, "copy(now, next);"]

    def design(self) -> str:
        top = self.cells[0]
        self.members += [f"u64 in_{name} = 0;" for name in top.ports_i]
        for name, nets in top.ports_o.items():
            with self.scope(f"u64 out_{name}(int word = 0) const"):
                for word, part in enumerate(_words(nets)):
                    with self.scope(f"if (word == {word})"):
                        result = self.value(part)
                        self.lines.append(f"return {result};")
                self.lines.append("return 0;")
        with self.scope("void tick()"):
            self._tick()
        # The widest go first, so that no padding is copied.
        registers = sorted(self.registers, key=lambda x: -int(x[4 : x.index("_")]))
        state = ["struct alignas(64) State {", *registers, "} now, next;"]
        # With a name outside its file, a table would be shared by all designs in the process.
        body = ["namespace {", "struct Design {", *state, *self.members, *self.lines, "};", "}\n"]
        return "\n".join([PRELUDE, *body])


def translate(design: wiring.Component) -> str:
    """The C++ of `design`. Its ports are named as in Amaranth's Verilog."""
    ports = {
        "__".join(map(str, path)): (
            Value.cast(value),
            _ir.PortDirection.Input if member.flow == wiring.In else _ir.PortDirection.Output,
        )
        for path, member, value in design.signature.flatten(design)
    }
    return _Translator(_ir.build_netlist(_ir.Fragment.get(design, None), ports)).design()
