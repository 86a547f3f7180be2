"""Makes Yosys's Verilog readable. It gives each operator a net of its own, such as `_179_`."""

import re
from collections import Counter

NUMBERED = r"(?<![\w$])_\d+_(?!\w)"
LONGEST = 160  # characters of an expression that is written in place


def _fold(module: str) -> str:
    """Write a net's expression where its only use is, if Verilog's width rules cannot change it.

    That holds for a single bit anywhere, and for a vector where the context has its own width:
    as an arm of a choice, or as a register's next value.
    """
    uses = Counter(re.findall(NUMBERED, module))
    bits = set(re.findall(rf"^  wire ({NUMBERED});", module, re.M))
    places = rf"(?:(?<=\? )|(?<= : )|(?<=<= ))({NUMBERED})(?=;| : )"
    compared = set(re.findall(rf"^  assign .* <= ({NUMBERED});", module, re.M))
    placed = set(re.findall(places, module)) - compared
    pending = {
        net: f"!{text[2:]}" if net in bits and text.startswith("~ ") else text
        for net, text in re.findall(rf"^  assign ({NUMBERED}) = (.*);$", module, re.M)
        if uses[net] == 3  # declared, assigned and read
        and (net in bits or net in placed)
        and not re.search(r"\$signed|<<|>>", text)
    }
    folded: dict[str, str] = {}

    def expand(found: re.Match[str]) -> str:
        if (net := found[0]) in pending:
            text = re.sub(NUMBERED, expand, pending.pop(net))
            if len(text) <= LONGEST:
                folded[net] = f"({text})"
        return folded.get(net, net)

    re.sub(NUMBERED, expand, module)
    lines = [
        re.sub(NUMBERED, expand, line)
        for line in module.splitlines(keepends=True)
        if not (own := re.match(rf"  (?:assign|wire(?: \S+)?) ({NUMBERED})", line))
        or own[1] not in folded
    ]
    return "".join(lines)


def _name(module: str) -> str:
    """Name each numbered net that is left after the first signal that it feeds."""
    feeds: dict[str, str] = {}
    statements = re.findall(r"^ *(?:assign )?(?:\{ )?(\w+)[^=;\n]*= (.*);$", module, re.M)
    for target, text in statements:
        for net in re.findall(NUMBERED, text):
            if net != target:
                feeds.setdefault(net, target)
    taken, names = set(re.findall(r"\w+", module)), {}
    for net in feeds:
        signal, seen = net, set()
        while signal in feeds and signal not in seen:
            seen.add(signal)
            signal = feeds[signal]
        if not re.fullmatch(NUMBERED, signal):
            options = (f"{signal}_n{n}" for n in range(1, len(taken)))
            names[net] = next(name for name in options if name not in taken)
            taken.add(names[net])
    return re.sub(NUMBERED, lambda found: names.get(found[0], found[0]), module)


def tidy(module: str) -> str:
    """The same logic as the text of one module."""
    return _name(_fold(module))
