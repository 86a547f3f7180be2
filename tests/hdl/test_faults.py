import ast

import pytest
from faults import FAULTS, ROOT, find_failing_test, select_faults


def test_each_fault_matches_its_file_once():
    match_counts = {
        name: (ROOT / "hdl" / fault["file"]).read_text("utf-8").count(fault["right"])
        for name, fault in FAULTS.items()
    }
    assert match_counts == dict.fromkeys(FAULTS, 1)


@pytest.mark.parametrize("test_id", sorted({fault["tests"] for fault in FAULTS.values()}))
def test_each_fault_names_an_existing_test(test_id):
    path, _, function = test_id.split("[")[0].partition("::")
    names = [getattr(node, "name", "") for node in ast.parse((ROOT / path).read_text("utf-8")).body]
    assert function in ["", *names]


def test_patterns_select_faults_and_an_unmatched_pattern_is_an_error():
    assert select_faults([]) == FAULTS
    assert {name.split(":")[0] for name in select_faults(["uart:", "cells:"])} == {"uart", "cells"}
    with pytest.raises(ValueError, match="no fault's name contains 'typo'"):
        select_faults(["uart:", "typo"])


@pytest.mark.slow
def test_a_planted_fault_reaches_the_tests():
    test = "tests/hdl/test_engine.py::test_acceptance_at_the_margin"
    fault = FAULTS["engine: the margin itself is rejected"]
    assert find_failing_test([test]) is None
    assert find_failing_test([test], fault).startswith(test)
    with pytest.raises(RuntimeError, match="could not run"):
        find_failing_test([test], fault | {"wrong": "a syntax error"})
