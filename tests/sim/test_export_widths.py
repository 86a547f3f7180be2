import pytest
from scalynet.sim.export.widths import make_widths_explicit

DECLARATIONS = "  wire [3:0] a;\n  reg [5:0] b;\n  wire c;\n  wire [6:0] y;\n"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("y = a + 1'h1", "y = { 3'h0, a } + 7'h1"),
        ("y = $signed(a) - $signed(2'h2)", "y = $signed({ {3{a[3]}}, a }) - $signed(7'h7e)"),
        ("y = - $signed(b[4:1])", "y = - $signed({ {3{b[4]}}, b[4:1] })"),
        ("c = $signed({ c, a }) < $signed(b)", "c = $signed({ {1{c}}, c, a }) < $signed(b)"),
        ("c = b == 2'h3", "c = b == 6'h3"),
        ("c = ! a", "c = a == 0"),
        ("y = a << b", "y = { 3'h0, a } << b"),
        ("c = | a", "c = | a"),
        ("y = a * b", "y = a * b"),
    ],
)
def test_operands_are_extended_as_verilog_extends_them(statement, expected):
    module = f"{DECLARATIONS}  assign {statement};\n"
    assert make_widths_explicit(module) == f"{DECLARATIONS}  assign {expected};\n"


def test_truncated_bits_get_a_net():
    expected = "  wire [2:0] unused_bits_1;\n  assign { unused_bits_1, a } = y >> c;\n"
    assert make_widths_explicit(f"{DECLARATIONS}  assign a = y >> c;\n") == DECLARATIONS + expected
