from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import serial
from board_bench import (
    MODEL,
    OTHER,
    PHRASES,
    decisions,
    expected,
    make_packed_model,
    power_on,
    sized,
    word,
)
from hypothesis import given
from hypothesis import strategies as st
from scalynet.boards import listen
from scalynet.boards.design import design
from scalynet.boards.link import Change, Link
from scalynet.model.errors import CheckError
from scalynet.model.formats import container, protocol
from scalynet.model.formats.container import Effect, Rule
from scalynet.model.formats.protocol import FIELDS, Command, Mode, Report, State, commands, frame
from scalynet.model.formats.storage import checksum
from scalynet.model.network import random_network
from scalynet.model.shape import LayerSpec, NetworkSpec
from scalynet.sim.board import SimulatedBoard, slowed
from scalynet.sim.port import simulate_port

RNG = np.random.default_rng(0)


def with_network(*hidden, frames=8):
    spec = NetworkSpec(
        frames=frames, features=MODEL.network.spec.features, hidden=hidden, classes=4
    )
    return replace(OTHER, network=random_network(spec))


def begin(board):
    board.write(commands(Command.BEGIN, board.spec.key.to_bytes(4)))


class Scripted(serial.SerialBase):
    """A port that gives these bytes, then nothing."""

    def __init__(self, data):
        super().__init__()
        self.data, self.in_script = data, True

    def read(self, size):
        data, self.data = self.data[:size], self.data[size:]
        if not data and self.in_script:
            self.in_script = False
            raise EOFError
        return data

    def write(self, data):
        pass


def test_identify():
    board = power_on()
    status = Link(board).identify()
    assert (status.state, status.model) == (State.READY, checksum(MODEL))
    assert (status.front_end, status.engine) == (MODEL.front_end.fingerprint, board.spec.engine)
    assert (status.board_named().name, status.microphone) == ("icebreaker", "inmp441")
    assert (status.overruns, status.bad_frames) == (0, 0)


def test_a_loaded_model_brings_its_own_actions():
    board = power_on(actions=["A=P1B1:on"])
    link = Link(board)
    assert len(list(listen.host_results(link, MODEL, [word(0)]))) == 1
    link.load(OTHER, [Rule(1, Effect.ON, 4)])
    assert link.require(OTHER).state == State.READY
    samples = np.concatenate([word(0), word(1)])
    results = list(listen.host_results(link, OTHER, np.array_split(samples, 7)))
    assert decisions(results) == expected(OTHER, samples)
    assert [w.end for w in listen.words(link, results, OTHER)] == pytest.approx(
        [w.end for w in OTHER.listen([samples])], abs=0.011
    )
    assert [pins for _, pins in board.action_changes()] == [1, 0, 16]


def test_load_changes_between_the_two_kinds_of_model():
    link, samples = Link(power_on()), np.concatenate([word(1), word(0)])[1:]
    for model in (PHRASES, OTHER, PHRASES.at_sensitivity(0.2)):
        link.load(model)
        found = listen.words(
            link, listen.host_results(link, model, np.array_split(samples, 3)), model
        )
        wanted = list(model.listen([samples]))
        assert len(wanted) == 2
        for ours, theirs in zip(found, wanted, strict=True):
            assert (ours.label, ours.margin) == (theirs.label, theirs.margin)
            assert (ours.accepted, ours.scores.tolist()) == (
                theirs.accepted,
                theirs.scores.tolist(),
            )
            assert ours.end == pytest.approx(theirs.end, abs=0.011)
    assert wanted[1].margin < 0


def test_changes_are_reported_in_their_turn_as_the_pins_show_them():
    actions = ["lights on=P1B1:on", "lights on=P1B10:pulse"]
    board = power_on(PHRASES, actions=actions, wake=["hey there"])
    board.play(np.concatenate([word(1), word(0), word(1)]))
    link, seen = Link(board), []
    link.on_change = seen.append
    for result in link.results():
        seen.append(result.label)
    told = [(x.pin, x.level) if isinstance(x, Change) else x for x in seen]
    assert told == [1, 0, (None, True), 1, (0, True), (7, True), (7, False)]
    times, pins = zip(*board.action_changes(), strict=True)
    assert pins == (1, 0x81, 1)
    assert (seen[-1].samples - seen[-2].samples) / 16000 == pytest.approx(
        times[-1] - times[-2], abs=0.002
    )

    late = Link(board)  # a host that joins now is told how things stand
    late.on_change = (seen := []).append
    assert (late.identify().pins, list(late.pending())) == (1, [])
    assert [(x.pin, x.level) for x in seen] == [(None, True), (0, True)]


def test_retuning_keeps_the_actions_and_the_next_load_does_not():
    board = power_on(PHRASES, actions=["lights on=P1B1:on"], sensitivity=0)
    link = Link(board)

    def pins():
        list(listen.host_results(link, PHRASES, [word(1)]))
        return [pins for _, pins in board.action_changes()]

    assert pins() == []
    assert [link.retune(PHRASES, 0.625) for _ in range(2)] == [True, False]
    assert pins() == [1]
    with pytest.raises(ValueError, match="at another sensitivity"):
        link.require(PHRASES)
    with pytest.raises(ValueError, match="name that model"):
        link.retune(OTHER, 0.1)
    link.load(PHRASES, [Rule(1, Effect.ON, 2)])
    assert pins() == [0, 4]


@pytest.mark.slow
def test_the_fullest_continuous_model_keeps_up_with_the_line():
    model = sized([29, 28, 28] * 4)
    link = Link(power_on())
    link.load(model)
    summary = simulate_port(model, [word(0), word(2)[1:]], link)
    assert summary.words and not summary.mismatches


@pytest.mark.slow
def test_the_fullest_packed_model_runs_and_then_an_isolated_one():
    model = make_packed_model(512)
    chosen = design(model, "icebreaker", mic="inmp441")
    link = Link(SimulatedBoard(slowed(chosen.spec, model), b""))
    for loaded in (model, OTHER):
        link.load(loaded)
        summary = simulate_port(loaded, [word(0), word(2)[1:]], link)
        assert summary.words and not summary.mismatches


@pytest.mark.slow
def test_the_largest_model_loads_in_under_five_seconds_of_line_time():
    model = with_network(LayerSpec(width=222), frames=24)
    board = power_on()
    assert len(container.pack(model, board.spec.engine)) > 145_000
    Link(board).load(model)
    print(f"{board.seconds:.2f} s")
    assert board.seconds < 5
    assert simulate_port(model, [word(1)], Link(board)).mismatches == 0


@pytest.mark.parametrize("fault", ["cut", "flipped", "dropped"])
def test_a_bad_upload_is_never_used_and_the_board_says_so(fault):
    board = power_on(actions=["A=P1B1:on"])
    link = Link(board)
    data = link.identify().container(OTHER, [Rule(0, Effect.ON)])
    flipped = data[:-30] + bytes([data[-30] ^ 4]) + data[-29:]
    begin(board)
    sent = {"cut": data[:-4], "flipped": flipped, "dropped": data[:400] + data[404:] + bytes(4)}
    board.write(commands(Command.DATA, sent[fault]))
    assert list(listen.host_results(link, OTHER, [word(0)[2000:]])) == []
    assert board.action_changes() == []
    with pytest.raises(CheckError, match="cut short or corrupt"):
        link.require()
    link.load(OTHER)
    assert link.require().model == checksum(OTHER)


def test_load_tries_again_and_then_gives_up(monkeypatch):
    board = power_on()
    write, faults = board.write, [1]

    def noisy(data):
        spoil = len(data) > 1000 and faults and faults.pop()
        return write(data[:500] + data[501:] if spoil else data)

    monkeypatch.setattr(board, "write", noisy)
    Link(board).load(OTHER)
    assert not faults
    faults += [1] * 100
    with pytest.raises(CheckError, match="upload failed"):
        Link(board).load(MODEL)


def test_a_model_that_cannot_run_is_refused_and_the_old_one_stays():
    board = power_on()
    link, front = Link(board), MODEL.front_end
    other = replace(front, trace=replace(front.trace, depth=front.trace.depth - 1))
    with pytest.raises(
        ValueError, match=f"front end {other.fingerprint:08x}.*{front.fingerprint:08x}"
    ):
        link.load(replace(OTHER, front_end=other))
    with pytest.raises(CheckError, match=r"weight rows: \d+ needed, 16384 available, \d+ over"):
        link.load(with_network(LayerSpec(width=300), frames=24))
    with pytest.raises(CheckError, match="too slow"):
        link.load(with_network(LayerSpec(width=30, zone=20, overlap=19, tied=True), frames=46))
    board.write(
        commands(Command.BEGIN, container.key(other.fingerprint, board.spec.engine).to_bytes(4))
    )
    assert link.require().model == checksum(MODEL)


def test_the_board_returns_to_its_microphone_when_the_host_is_unplugged():
    board = power_on(actions=["B=P1B1:on"])
    link = Link(board)
    link.restart(Mode.HOST_AUDIO | Mode.MONITOR | Mode.NO_ACTIONS)
    board.write(commands(Command.SAMPLES, bytes(8))[:-3])
    board.run(1.9)
    assert board.read(board.in_waiting)
    board.run(0.2)
    board.read(board.in_waiting)
    board.play(word(1))
    assert [result.label for result in Link(board).results()] == [1]
    assert [pins for _, pins in board.action_changes()] == [1]
    with pytest.raises(OSError, match="was reset"):
        for _ in range(30):
            link.wait()


def test_audio_is_exact_across_the_wraps_of_its_sequence_and_buffer():
    board = power_on()
    noise = RNG.choice(np.array([0x7E7E, 0x7D7D, -32768, 32767, 1], np.int16), 12000)
    board.play(noise)
    chunks = list(islice(Link(board).audio(), 300))
    assert all(chunk is not None for chunk in chunks)
    assert np.concatenate(chunks).tobytes() in noise.tobytes()


def test_lost_audio_is_marked(monkeypatch):
    board = power_on()
    stream, read = Link(board).audio(), board.read
    next(stream)
    monkeypatch.setattr(board, "read", lambda size: read(size)[5:])
    assert any(chunk is None for chunk in islice(stream, 50))


@pytest.mark.slow
def test_a_pause_of_the_host_is_never_passed_over():
    board = power_on()
    link = Link(board)

    def paused():
        yield word(0)[:100]
        board.run(2.1)
        yield word(0)[100:200]

    with pytest.raises(OSError, match="paused too long"):
        list(listen.host_results(link, MODEL, paused()))
    stream = link.audio()
    next(stream)
    board.run(2.1)
    assert any(chunk is None for chunk in islice(stream, 1200))
    assert all(chunk is not None for chunk in islice(stream, 20))


@pytest.mark.slow
def test_a_board_with_no_microphone_takes_a_file_whole_and_live_sound_by_its_button():
    board = power_on(mic="host", push_to_talk=True)
    link = Link(board)
    assert decisions(listen.host_results(link, MODEL, [word(1)])) == expected(MODEL, word(1))

    def spoken():
        for held, sound in ((False, word(0)[:5600]), (True, word(2)), (False, word(0)[:5600])):
            board.button = held
            yield sound

    assert [r.label for r in listen.host_results(link, MODEL, spoken(), live=True)] == [2]
    with pytest.raises(ValueError, match="no microphone"):
        next(link.audio())


def test_every_request_gets_its_own_reply_across_the_tokens_wrap():
    board = power_on()
    board.run(0.05)
    deframer = protocol.Deframer()
    for token in (254, 255, 0, 0x7E):
        board.write(commands(Command.ASK, bytes([token])))
        board.run(0.001)
        [reply] = deframer.feed(board.read(board.in_waiting))
        assert protocol.unpack(reply)[1]["token"] == token


def test_fuzzing_the_board_with_noise_changes_nothing():
    board = power_on(actions=["A=P1B1:on"])
    link = Link(board)
    link.identify()
    real = [frame(bytes([c]) + board.spec.key.to_bytes(4)) for c in Command]
    for _ in range(2000):
        sample = bytearray(real[RNG.integers(len(real))])
        sample[RNG.integers(len(sample) - 1)] ^= RNG.integers(1, 256)
        awkward = bytes(RNG.choice([0x7D, 0x7E, 0, 1, 2], RNG.integers(12)).tolist())
        choices = (sample, sample[: RNG.integers(6)], RNG.bytes(RNG.integers(20)), awkward)
        board.write(b"\x7e" + choices[RNG.integers(4)])
    status = link.require(MODEL)
    assert (status.mode, status.overruns, board.action_changes()) == (0, 0, [])
    assert status.bad_frames > 1500


def test_fuzzing_the_board_with_sound_frames_never_wedges_it():
    board = power_on()
    link = Link(board)
    for _ in range(3000):
        command = RNG.integers(len(Command) + 1)
        argument = board.spec.key.to_bytes(4) if RNG.random() < 0.1 else RNG.bytes(4)
        board.write(frame(bytes([command]) + argument))
    assert (link.identify().state, board.action_changes()) == (State.BAD_UPLOAD, [])
    link.load(OTHER)
    summary = simulate_port(OTHER, [word(2)], link)
    assert (summary.words, summary.mismatches) == (1, 0)


REPORTS = st.builds(
    lambda kind, rest: frame(bytes([kind, protocol.VERSION]) + rest),
    st.sampled_from(Report),
    st.binary(max_size=12) | st.binary(min_size=50, max_size=80),
)


@given(st.lists(st.binary() | REPORTS))
def test_fuzzing_the_host(parts):
    values = {"label": 1, "margin": 9, "accepted": 1, "model": checksum(MODEL), "samples": 5}
    good = frame(protocol.pack(Report.WORD, values, b"\1\2\3\4"))
    link = Link(Scripted(b"\x7e".join([*parts, good])))
    link._token = 0
    results = list(link.results())
    assert decisions(results[-1:]) == [(1, 9, True, [1, 2, 3, 4])]
    ours = [replace(result, model=checksum(MODEL)) for result in results]
    assert list(listen.words(link, ours, MODEL))[-1].label == "B"


def test_time_runs_on_across_the_sample_counters_wrap():
    counts = [1 << 31, (1 << 32) - 100, 60]
    values = dict.fromkeys(FIELDS[Report.WORD], 0)
    data = b"".join(frame(protocol.pack(Report.WORD, values | {"samples": n})) for n in counts)
    assert [r.samples for r in Link(Scripted(data)).results()] == [*counts[:2], (1 << 32) + 60]


def test_another_protocol_version_is_named():
    with pytest.raises(OSError, match="protocol 9, not 3: run scalynet flash"):
        Link(Scripted(frame(bytes([Report.STATUS, 9])))).identify()


def test_an_unplugged_board_is_reported(monkeypatch):
    def gone(size):
        raise serial.SerialException("device disconnected")

    port = Scripted(b"")
    monkeypatch.setattr(port, "read", gone)
    with pytest.raises(OSError, match="unplugged"):
        next(Link(port).results())


def test_the_comparison_covers_push_to_talk_and_can_fail(monkeypatch):
    board = power_on(actions=["A=P1B1:on"])
    summary = simulate_port(MODEL, [word(0)[1:], word(0)], Link(board), manual=[True, False])
    assert (summary.words, summary.values, summary.mismatches) == (2, 14, 0)
    assert board.action_changes() == []

    impostor = with_network()
    monkeypatch.setattr(container, "checksum", lambda _: checksum(MODEL))
    board = power_on(flash=design(impostor, "icebreaker").container)
    [outcome] = simulate_port(MODEL, [word(0)], Link(board)).outcomes
    assert outcome.first_mismatch.stage == "scores"
