import json
from dataclasses import replace

from scalynet.model import save
from scalynet.model.continuous.recogniser import random_continuous
from scalynet.model.recogniser import random_model
from scalynet.model.shape import LayerSpec, NetworkSpec


def test_the_thesis_shape(cli, tmp_path):
    hidden = (LayerSpec(width=8, zone=2, overlap=1),)
    model = random_model(NetworkSpec(frames=35, features=20, hidden=hidden, classes=2))
    save(replace(model, labels=("[b]é", "=no"), notes={"by": "\x1b[2J"}), tmp_path / "m")
    info = json.loads(cli("info", tmp_path / "m", "--json")[1])
    assert (info["kind"], info["labels"], info["margin"]) == (
        "scaly",
        ["[b]é", "=no"],
        model.margin,
    )
    assert info["weights"] == info["macs"] == 34 * 8 * 2 * 20 + 34 * 8 * 2
    assert [layer["output"] for layer in info["layers"]] == [[34, 8], [1, 2]]
    output = cli("info", tmp_path / "m")[1]
    assert "11,424 weights" in output and "[b]é, =no" in output and r"By: \x1b[2J" in output


def test_the_notes_read_as_text(cli, tmp_path):
    validation = {
        "accuracy": 0.90017,
        "confusions": [["up", "off", 5], ["go", "no", 3]],
        "rejected": None,
        "speakers": list("abcdefgh"),
    }
    model = random_model(NetworkSpec(frames=2, features=20, hidden=(), classes=2))
    save(replace(model, notes={"validation": validation, "weight_decay": 0.12345}), tmp_path / "m")
    assert cli("info", tmp_path / "m")[1].splitlines()[-6:] == [
        "Weight decay: 0.123",
        "Validation:",
        "  Speakers: a, b, c, d, e, f and 2 more",
        "  Accuracy, with no margin: 90.0%",
        "  Other sounds rejected: not tested",
        "  Confused: up as off (5), go as no (3)",
    ]
    assert json.loads(cli("info", tmp_path / "m", "--json")[1])["notes"]["validation"] == validation


def test_a_few_clips_are_given_as_counts(cli, tmp_path):
    shares = {"accuracy": 1.0, "accepted": 2 / 3, "wrongly_accepted": 0.0, "rejected": None}
    model = random_model(NetworkSpec(frames=2, features=20, hidden=(), classes=2))
    save(replace(model, notes={"validation": {"clips": 3, **shares}}), tmp_path / "m")
    output = cli("info", tmp_path / "m")[1]
    assert "Words accepted: 2 of 3" in output and "%" not in output


def test_packed_layers_show_their_widths_and_memory(cli, tmp_path):
    save(random_continuous([(8, 1, 1), (16, 3, 1, 3), (8, 2, 1, 2)], [5]), tmp_path / "m")
    info = json.loads(cli("info", tmp_path / "m", "--json")[1])
    assert [layer["bits"] for layer in info["layers"]] == [8, 3, 2, 8]
    assert info["weight_bytes"] == 768 + 384 // 2 + 256 // 4 + 40
    assert "1,064 bytes" in cli("info", tmp_path / "m")[1]
