from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from board_bench import expected
from scalynet.audio.recording import read
from scalynet.boards.design import design
from scalynet.boards.link import Link
from scalynet.boards.listen import as_word
from scalynet.model import load
from scalynet.sim.board import SimulatedBoard
from scalynet.sim.board.netlist import compile_netlist


def heard(chosen, sound):
    """As many results as the model has, and the levels that the pins took."""
    library = compile_netlist(chosen.board, chosen.spec)
    board = SimulatedBoard(chosen.spec, chosen.container, library=library)
    board.play(sound)
    results = list(islice(Link(board).results(), len(expected(chosen.model, sound))))
    words = [as_word(chosen.model, result) for result in results]
    found = [(w.index, w.margin, w.accepted, w.scores.tolist()) for w in words]
    return found, [pins for _, pins in board.action_changes()]


@pytest.mark.slow
@pytest.mark.real_data
def test_the_up5k_netlist_hears_a_real_word_from_power_on(data):
    """At the real clock, with the DSP, SPRAM and block RAM cells, and the model read from flash."""
    model = load("commands")
    chosen = design(model, "icebreaker", mic="inmp441", actions=["up=P1B2:on"])
    for path in sorted((data / "commands" / "validation" / "up").iterdir()):
        whole = read(path)
        start = max(int(np.abs(whole).argmax()) - 2400, 0)
        sound = whole[start : start + 5600]  # a second of board time is 25 million cycles
        if [word.label for word in model.recognize(sound)] == ["up"]:
            break
    assert heard(chosen, sound) == (expected(model, sound), [2])


@pytest.mark.extended
@pytest.mark.real_data
def test_the_up5k_netlist_hears_a_real_phrase_from_power_on(data):
    """The same netlist, with a continuous model in its flash."""
    model = load("lamp")
    chosen = design(model, "icebreaker", mic="inmp441", actions=["computer=P1B2:on"])
    for path in sorted((data / "sample" / "phrases" / "train" / "computer").iterdir()):
        whole = read(path)
        start = max(int(np.abs(whole).argmax()) - 9600, 0)
        sound = whole[start : start + 19200]
        if [word.label for word in model.listen([sound]) if word.accepted] == ["computer"]:
            break
    assert heard(chosen, sound) == (expected(model, sound), [2])


@pytest.mark.slow
def test_the_upduino_netlist_boots_and_hears_with_its_oscillator_a_tenth_fast():
    """The green LED shows the level only once the model has come from the flash."""
    chosen = design(load("commands-fast"), "upduino", mic="inmp441")
    library, fast = compile_netlist(chosen.board, chosen.spec), replace(chosen.spec, clock=26.4e6)
    for flash, leds in ((chosen.container, 0b10), (b"", 0)):
        board = SimulatedBoard(fast, flash, library=library)
        board.play(np.random.default_rng(0).integers(-20000, 20000, 800, np.int16))
        board.run(0.035)
        assert board.leds & ~1 == leds
