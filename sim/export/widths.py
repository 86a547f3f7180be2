"""Writes out the operand extension and result truncation that Yosys leaves to Verilog's rules."""

import re

_CHUNK = r"\d+'[bdh][0-9a-f]+|\w+(?:\[\d+(?::\d+)?\])?"
_VECTOR = rf"(?:{_CHUNK})|\{{ (?:{_CHUNK})(?:, (?:{_CHUNK}))* \}}"
_OPERAND = rf"\$signed\((?:{_VECTOR})\)|{_VECTOR}"
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_SHIFTS = ("<<", "<<<", ">>", ">>>")
_OPERATOR = "|".join(map(re.escape, (*_COMPARISONS, *_SHIFTS, *"+-&|^~!")))
_ASSIGNMENT = rf"^  assign ({_VECTOR}) = (?:({_OPERAND}) )?({_OPERATOR}) ?({_OPERAND});$"
_DECLARATION = r"^  (?:wire|reg)(?: signed)?(?: \[(\d+):0\])? (\w+)"
_RADIXES = {"b": 2, "d": 10, "h": 16}


class _WidthRewriter:
    """Rewrites the assignments of one module, each of which has a single operator."""

    def __init__(self, module: str) -> None:
        declarations = re.findall(_DECLARATION, module, re.M)
        self.net_widths = {name: int(msb or 0) + 1 for msb, name in declarations}
        self.unused_count = 0

    def get_width(self, operand: str) -> int:
        width = 0
        for chunk in _split_chunks(operand):
            if "'" in chunk:
                width += int(chunk.partition("'")[0])
            elif bounds := re.findall(r"[\[:](\d+)", chunk):
                width += int(bounds[0]) - int(bounds[-1]) + 1
            else:
                width += self.net_widths[chunk]
        return width

    def extend_operand(self, operand: str, width: int) -> str:
        padding = width - self.get_width(operand)
        if not padding:
            return operand
        is_signed, (first, *rest) = operand.startswith("$signed"), _split_chunks(operand)
        first_width = self.get_width(first)
        if constant := re.fullmatch(r"\d+'(\w)(\w+)", first):
            value, size = int(constant[2], _RADIXES[constant[1]]), first_width + padding
            if is_signed and value >> (first_width - 1):
                value += (1 << size) - (1 << first_width)
            chunks = [f"{size}'h{value:x}", *rest]
        elif is_signed:
            msb = re.sub(r":\d+", "", first)
            if "[" not in first and first_width > 1:
                msb += f"[{first_width - 1}]"
            chunks = [f"{{{padding}{{{msb}}}}}", first, *rest]
        else:
            chunks = [f"{padding}'h0", first, *rest]
        vector = f"{{ {', '.join(chunks)} }}" if len(chunks) > 1 else chunks[0]
        return f"$signed({vector})" if is_signed else vector

    def rewrite_assignment(self, match: re.Match[str]) -> str:
        target, left, operator, right = match.groups()
        if operator == "!" and self.get_width(right) > 1:
            return f"  assign {target} = {right} == 0;"
        if not left and operator not in ("-", "~"):  # a reduction
            return match[0]
        operands = [left, right] if left else [right]
        extended_count = 1 if operator in _SHIFTS else len(operands)
        target_width = self.get_width(target)
        width = max(map(self.get_width, operands[:extended_count]))
        declaration = ""
        if operator not in _COMPARISONS:
            if width > target_width:
                self.unused_count += 1
                unused = f"unused_bits_{self.unused_count}"
                declaration = f"  wire [{width - target_width - 1}:0] {unused};\n"
                target = f"{{ {', '.join([unused, *_split_chunks(target)])} }}"
            width = max(width, target_width)
        operands[:extended_count] = [
            self.extend_operand(operand, width) for operand in operands[:extended_count]
        ]
        operands.insert(-1, operator)
        return f"{declaration}  assign {target} = {' '.join(operands)};"


def _split_chunks(operand: str) -> list[str]:
    """The constants, nets and slices in `operand`, most significant first."""
    return re.findall(_CHUNK, operand.removeprefix("$signed"))


def make_widths_explicit(module: str) -> str:
    """The same logic as `module`, with each operator's operands and target equally wide."""
    return re.sub(_ASSIGNMENT, _WidthRewriter(module).rewrite_assignment, module, flags=re.M)
