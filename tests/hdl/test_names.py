import re

import pytest
from amaranth.hdl import Fragment
from board_bench import MODEL
from scalynet.boards.design import design
from scalynet.hdl.device.top import Top


def modules(fragment):
    yield fragment
    for child, *_ in fragment.subfragments:
        yield from modules(child)


@pytest.mark.parametrize("minimal", [False, True])
def test_every_register_has_a_name_of_its_own(minimal):
    top = Top(design(MODEL, "icebreaker", mic="pdm", minimal=minimal).spec)
    seen = 0
    for module in modules(Fragment.get(top, None)):
        clocked = module.statements.get("sync", [])
        registers = {id(x): x.name for statement in clocked for x in statement._lhs_signals()}
        names = sorted(registers.values())
        assert all(re.fullmatch(r"[a-z]\w*", name) for name in names), names
        assert names == sorted(set(names))
        seen += len(names)
    assert seen > 150
