"""The whole top level, from its microphone and flash pins to its UART and action pins."""

import numpy as np
import pytest
from board_bench import MODEL, PHRASES, decisions, expected, power_on, word
from scalynet.audio.recording import read
from scalynet.boards import listen
from scalynet.boards.design import design
from scalynet.boards.link import Link
from scalynet.model import load
from scalynet.model.formats.protocol import State
from scalynet.model.formats.storage import checksum
from scalynet.model.frontend import FrontEnd
from scalynet.model.microphone import capture
from scalynet.sim.board.microphone import waveform
from tone_model import tone_model


def test_words_reach_the_uart_the_pins_and_the_leds():
    board = power_on(actions=["a=P1B1:on", "B=P1B10:toggle", "C=P1B1:off"], wake=["B"])
    samples = np.concatenate([word(0), word(1), word(3), word(0)])
    assert np.array_equal(board.play(samples)[: len(samples)], samples)
    results = list(Link(board).results())
    assert decisions(results) == expected(MODEL, samples)
    assert [(r.label, r.accepted) for r in results] == [(0, 1), (1, 1), (3, 0), (0, 1)]
    assert {r.model for r in results} == {checksum(MODEL)}
    # The first A came before the wake word.
    assert [pins for _, pins in board.action_changes()] == [0x80, 0x81]
    assert board.leds >> 2 == 1


@pytest.mark.parametrize("minimal", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_phrases_reach_the_uart_and_the_leds(minimal):
    model = PHRASES.at_sensitivity(0.3)
    board = power_on(model, minimal=minimal)
    samples = np.concatenate([word(1), word(0), word(2)])
    board.play(samples)
    lit = []
    while board.seconds < 2.2:
        board.run(0.01)
        lit.append(board.leds & 1)
    link = Link(board)
    found = [(w.label, w.margin, w.accepted) for w in listen.words(link, link.results(), model)]
    assert found == [(w.label, w.margin, w.accepted) for w in model.listen([samples])]
    assert [accepted for *_, accepted in found] == [True, True, False]
    assert np.count_nonzero(np.diff(lit) > 0) == 3
    assert board.leds >> 2 == (0 if minimal else 1)


def test_the_leds_show_level_and_listening():
    board = power_on()
    board.play(word(0))
    lit = []
    for _ in range(700):
        board.run(0.0011)
        lit.append(board.leds)
    quiet, loud, after = np.array(lit[60:120]), np.array(lit[260:320]), np.array(lit[-10:])
    assert (loud & 3 == 3).all()
    assert not (quiet & 2).any()
    assert not (after & 1).any()


def test_a_word_below_the_margin_moves_no_pin():
    board = power_on(tone_model(margin=255), actions=["A=P1B1:on"])
    board.play(word(0))
    assert [(r.label, r.accepted) for r in Link(board).results()] == [(0, False)]
    assert (board.action_changes(), board.leds >> 2) == ([], 0)


@pytest.mark.parametrize("place", [None, 0, 1150, 1224, 9000, -40, -5])
def test_erased_or_damaged_flash_is_reported(place):
    good = design(MODEL, "icebreaker", actions=["A=P1B1:on"]).container
    bits = np.unpackbits(np.frombuffer(good, np.uint8))
    if place:
        bits[place] ^= 1
    flash = {None: b"", 0: good[:-100]}.get(place, np.packbits(bits).tobytes())
    board = power_on(flash=flash)
    status = Link(board).identify()
    assert (status.state, status.samples) == (State.BAD_FLASH, 0)


def test_a_model_for_another_engine_is_not_used_and_the_led_blinks():
    board = power_on(flash=design(MODEL, "ulx3s").container)
    assert Link(board).identify().state == State.BAD_FLASH
    lit = []
    for _ in range(3):  # its counter wraps in half a second
        lit.append(board.leds & 1)
        board.run(0.256)
    assert lit in ([0, 1, 0], [1, 0, 1])


def real_clips(data, model, microphone):
    """Three commands that the model gets right after this microphone, so that a pin must move."""
    sound, labels = np.zeros(0, np.int16), ["on", "left", "off"]
    for count, label in enumerate(labels, 1):
        for path in sorted((data / "commands" / "validation" / label).iterdir()):
            longer = np.concatenate([sound, read(path)])
            heard = model.recognize(capture(microphone, waveform(microphone, longer)))
            if [w.label for w in heard] == labels[:count] and heard[-1].margin > model.margin:
                sound = longer
                break
    return sound


@pytest.mark.real_data
@pytest.mark.parametrize(("microphone", "channel"), [("inmp441", "left"), ("pdm", "right")])
def test_real_words_from_pin_to_pin(data, microphone, channel):
    model = load("commands")
    actions = ["on=P1B1:on", "off=P1B1:off", "left=P1B2:pulse"]
    board = power_on(model, mic=microphone, channel=channel, actions=actions)
    heard = board.play(real_clips(data, model, microphone))
    results = list(Link(board).results())
    assert decisions(results) == expected(model, heard)
    assert [model.labels[r.label] for r in results if r.accepted] == ["on", "left", "off"]
    times, pins = zip(*board.action_changes(), strict=True)
    assert pins == (1, 3, 1, 0)
    assert 0.19 < times[2] - times[1] < 0.26


@pytest.mark.slow
def test_a_minimal_build_with_an_sph0645_and_the_button():
    board = power_on(mic="sph0645", minimal=True, push_to_talk=True)
    heard = board.play(np.concatenate([word(0), word(2)]))
    link = Link(board)
    while board.leds & 1:  # lit until the model is in
        board.run(0.0001)
    board.run(0.755)  # the button is read at the end of each frame
    board.button = True
    board.run(0.4)
    board.button = False
    front = FrontEnd(MODEL.front_end, manual=True)
    front.feed(heard[:12080], talk=False)
    [segment] = front.feed(heard[12080:18480]) + front.feed(heard[18480:], talk=False)
    assert decisions(link.results()) == [(2, MODEL.classify(segment).margin, True, [])]
