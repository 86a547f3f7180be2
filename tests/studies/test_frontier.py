import pytest
from scalynet.studies.frontier import explain_savings, frontier, savings


def runs(kind, points, seeds=(0, 1)):
    """Points are (weights, validation accuracy, test accuracy)."""
    return [
        {"kind": kind, "spec": f"{kind} {size}", "weights": size, "macs": size, "model": ""}
        | {"fold": 0, "seed": seed, "validation_accuracy": validation, "test_accuracy": test}
        for size, validation, test in points
        for seed in seeds
    ]


def test_the_frontier_ignores_test_accuracy():
    rows = runs("scaly", [(100, 0.7, 0.7), (200, 0.6, 0.99), (400, 0.8, 0.5)])
    assert [row["weights"] for row in frontier(rows)] == [100, 400]


def test_the_saving_is_interpolated_within_what_both_kinds_reach():
    rows = runs("scaly", [(100, 0.6, 0.6), (10_000, 0.9, 0.9)])
    rows += runs("fully connected", [(100, 0.5, 0.5), (10_000, 0.8, 0.8)])
    found = [row for row in savings(rows) if row["measure"] == "weights"]
    assert [row["test_accuracy"] for row in found] == pytest.approx([0.6, 0.7, 0.8])
    assert [row["saving"] for row in found] == pytest.approx([100 ** (1 / 3)] * 3)
    assert (found[0]["needs"], found[-1]["fully_connected_needs"]) == (100, 10_000)


def test_each_seed_gives_a_ratio_and_a_loss_is_below_one():
    rows = runs("scaly", [(400, 0.5, 0.5), (1600, 0.9, 0.9)])
    rows += runs("fully connected", [(100, 0.5, 0.5), (400, 0.9, 0.9)], [0])
    rows += runs("fully connected", [(100, 0.5, 0.1), (400, 0.9, 0.9)], [1])
    first = savings(rows)[0]
    assert (first["least"], first["most"]) == pytest.approx((0.25, 0.5))


def test_no_saving_is_claimed_where_accuracies_do_not_meet():
    rows = runs("scaly", [(100, 0.8, 0.8), (200, 0.9, 0.9)])
    assert savings(rows) == []
    assert savings(rows + runs("fully connected", [(100, 0.5, 0.5), (900, 0.7, 0.7)])) == []


BASELINE = runs("fully connected", [(100, 0.6, 0.6), (300, 0.8, 0.8)])


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (BASELINE, "only fully connected shapes"),
        (runs("scaly", [(100, 0.7, 0.7)]), "no fully connected shape"),
        (BASELINE + runs("scaly", [(100, 0.7, 0.7)]), "the scaly frontier has only one shape"),
        (
            BASELINE[:2] + runs("scaly", [(100, 0.5, 0.5), (200, 0.7, 0.7)]),
            "the fully connected frontier has only one shape",
        ),
        (
            BASELINE + runs("scaly", [(100, 0.85, 0.85), (200, 0.9, 0.9)]),
            "do not overlap (scaly 85.0% to 90.0%, fully connected 60.0% to 80.0%)",
        ),
        (BASELINE + runs("scaly", [(100, 0.6, 0.75), (200, 0.9, 0.7)]), "both frontiers rise"),
    ],
)
def test_a_missing_saving_has_its_true_reason(rows, reason):
    [note] = explain_savings(rows)
    assert reason in note and savings(rows) == []


def test_one_run_gives_no_range():
    rows = BASELINE + runs("scaly", [(50, 0.6, 0.6), (150, 0.8, 0.8)])
    assert explain_savings(rows) == []
    one_seed = [row for row in rows if row["seed"] == 0]
    assert {(row["least"], row["most"]) for row in savings(one_seed)} == {(None, None)}
    assert "no range" in explain_savings(one_seed)[0]


def test_interpolation_between_distant_shapes_has_a_note():
    rows = BASELINE + runs("scaly", [(50, 0.6, 0.6), (1000, 0.8, 0.8)])
    assert [row["size_step"] for row in savings(rows)[:3]] == [1, 20, 1]
    [note] = explain_savings(rows)
    assert "up to 20.0 times in size" in note
