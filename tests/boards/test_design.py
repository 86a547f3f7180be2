import re
from dataclasses import replace

import pytest
from amaranth_boards.orangecrab_r0_2 import OrangeCrabR0_2Platform
from amaranth_boards.upduino_v3 import UpduinoV3Platform
from board_bench import MODEL, PHRASES, make_packed_model, sized
from scalynet.boards.actions import rules
from scalynet.boards.board import find, names
from scalynet.boards.build import synthesise
from scalynet.boards.design import design, read_spec, smaller_size
from scalynet.boards.pads import Pads
from scalynet.hdl.microphone import Microphone
from scalynet.model import load
from scalynet.model.formats.container import Effect, Rule, pack
from scalynet.model.formats.image import compile_image
from scalynet.model.formats.protocol import FIELDS
from scalynet.model.formats.storage import bundled_names
from scalynet.sim.board import slowed
from tone_model import tone_model

# The lowest and highest clocks in the data sheets; PDM's are the MP34DT05's.
CLOCKS = {"inmp441": (0.5e6, 3.2e6), "sph0645": (2.048e6, 4.096e6), "pdm": (1.2e6, 3.25e6)}


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize("name", [name for name in names() if find(name).linked])
@pytest.mark.parametrize("mic", CLOCKS)
def test_rates_follow_from_the_boards_oscillator(name, mic):
    spec = design(MODEL, name, mic=mic).spec
    assert abs(spec.sample_rate / 16000 - 1) < 0.01
    assert abs(spec.clock / spec.bit_cycles / 1e6 - 1) <= 0.0101
    period = Microphone(mic, spec.divider).period
    assert CLOCKS[mic][0] <= spec.clock / period <= CLOCKS[mic][1]
    assert period // 2 / period > 0.45


@pytest.mark.parametrize("name", names())
def test_no_pin_has_two_jobs(name):
    board = find(name)
    pins = [*board.microphone, *board.actions.values(), *board.leds, board.button]
    pins += [*board.high, *board.pulled_up]
    assert len({pin.removeprefix("!") for pin in pins}) == len(pins)


@pytest.mark.parametrize("name", names())
def test_one_bitstream_runs_every_bundled_model(name):
    assert len({design(load(model), name).spec for model in bundled_names()}) == 1


@pytest.mark.parametrize(
    ("name", "zones", "smaller"),
    [
        ("icebreaker", 28, False),
        ("ulx3s-45f", 28, False),
        ("ulx3s", 28, True),
        ("tangnano9k", 22, True),
    ],
)
def test_a_board_runs_the_largest_size_that_it_has_room_for(name, zones, smaller):
    model = sized([zones] * 12)
    full, minimal = (design(model, name, mic="pdm", minimal=x).spec.engine for x in (False, True))
    assert full == find(name).engine
    assert (minimal.isolated, minimal.phrase_zones) == (False, 12 * zones)
    assert [bool(smaller_size(model, engine)) for engine in (full, minimal)] == [smaller] * 2


@pytest.mark.parametrize(("small_width", "small_bits"), [(48, 4), (64, 2)])
@pytest.mark.parametrize(
    ("name", "zone_count", "size"),
    [
        ("icebreaker", 512, 0),
        ("upduino", 512, 0),
        ("ulx3s-45f", 512, 0),
        ("ulx3s", 432, 1),
        ("tangnano9k", 264, 1),
    ],
)
def test_the_standard_engine_holds_a_packed_model_with_all_its_phrases(
    name, zone_count, size, small_width, small_bits
):
    model = make_packed_model(zone_count, 64, small_width, small_bits)
    engine = design(model, name, mic="pdm").spec.engine
    assert (engine, compile_image(model, engine).size) == (find(name).engine, size)


def test_a_minimal_build_has_only_the_slot_widths_of_its_size():
    model = make_packed_model(100, 4, small_width=64, small_bits=2)
    for name, expected in (("icebreaker", (4, 8)), ("tangnano9k", (2, 8))):
        assert design(model, name, mic="pdm", minimal=True).spec.engine.slot_widths == expected


def test_a_matcher_that_needs_the_whole_word_buffer_gets_an_unshared_ring():
    """An encoder with a ring of 256 rows still runs, and one with 512 gives way to the smaller."""
    for model, size in ((sized([45] * 12), 0), (make_packed_model(540), 1)):
        engine = design(model, "icebreaker", mic="pdm").spec.engine
        assert (engine.rows, engine.shared_ring, engine.phrase_zones) == (256, False, 540)
        assert compile_image(model, engine).size == size


def test_the_simulated_clock_is_the_lowest_at_which_the_model_runs():
    for model, clock in ((PHRASES, 4_096_000), (make_packed_model(512), 6_144_000)):
        assert slowed(design(model, "icebreaker", mic="pdm").spec, model).clock == clock


def test_a_minimal_build_of_isolated_words_has_no_continuous_mode():
    assert not design(MODEL, "icebreaker", mic="pdm", minimal=True).spec.engine.continuous


def test_a_saved_design_reads_back(tmp_path):
    chosen = design(MODEL, "ULX3S", mic="PDM", channel="Right", clock_mhz=81)
    chosen.save(tmp_path)
    assert read_spec(tmp_path) == chosen.spec
    assert chosen.spec.clock == 575e6 / 7
    (tmp_path / "design.json").write_text("[]")
    with pytest.raises(ValueError, match=r"design\.json"):
        read_spec(tmp_path)


def test_the_manuals_own_board_works(tmp_path, request):
    manual = (request.config.rootpath / "docs" / "guide" / "boards.md").read_text(encoding="utf-8")
    section = manual.partition("## Adding a board")[2]
    (tmp_path / "mine.py").write_text(section.partition("```python")[2].partition("```")[0])
    chosen = design(MODEL, str(tmp_path / "mine.py"), mic="pdm")
    files = chosen.board.platform().prepare(Pads(chosen.board, chosen.spec)).files
    assert f'"sck_0__io" SITE "{chosen.board.microphone[0]}"' in files["top.lpf"]


def test_a_board_file_of_the_first_release_works(tmp_path):
    (tmp_path / "ulx3s85.py").write_text("""
from amaranth_boards.ulx3s import ULX3S_85F_Platform
from scalynet.boards.board import Board
from scalynet.boards.families import Ecp5
from scalynet.model.engine import EngineSpec

BOARD = Board(
    name="ulx3s85", platform=ULX3S_85F_Platform, family=Ecp5(), clock=50e6,
    engine=EngineSpec(lanes=24, biases=2048, weight_rows=8192), microphone=("B11", "A10", "A9"),
    actions={"GP21": "C18", "GP22": "B15"}, leds=("B2", "C2", "C1", "D2"), button="R1",
    flash="spi_flash", flash_address=0x300000, loader="ulx3s", usb=(0x0403, 0x6015),
)
""")
    for model in (MODEL, PHRASES):
        assert design(model, str(tmp_path / "ulx3s85.py")).spec.engine.weight_rows == 8192


@pytest.mark.parametrize(
    ("name", "size"), [("ulx3s-12f", 12), ("ulx3s", 25), ("ULX3S_45F", 45), ("ulx3s-85f", 85)]
)
def test_each_ulx3s_is_placed_on_its_own_chip(name, size):
    board = find(name)
    assert f"--{size}k" in board.family.place(board.platform())
    assert find(board.name) is board


def test_the_ulx3s_keeps_wifi_gpio0_high_and_never_drives_the_esp32s_enable():
    chosen = design(MODEL, "ulx3s", mic="pdm", minimal=True)
    files = chosen.board.platform().prepare(Pads(chosen.board, chosen.spec)).files
    assert '"high0_0__io" SITE "L2"' in files["top.lpf"]
    assert '"pulled0_0__io" SITE "F1"' in files["top.lpf"]
    assert re.search(r'"pulled0_0__io".* PULLMODE=UP', files["top.lpf"])
    assert re.search(r"output \d+ +\\high0_0__io", files["top.il"])
    assert re.search(r"input \d+ +\\pulled0_0__io", files["top.il"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"platform": UpduinoV3Platform}, "lacks an oscillator pin .* and a UART"),
        ({"platform": OrangeCrabR0_2Platform}, "lacks a UART"),
        ({"flash": "flash"}, 'lacks an SPI flash .a resource "flash"'),
        ({"flash": "spi_flash_4x"}, "with cs, copi and cipo"),
        ({"microphone": ("4", "2")}, "three pins"),
        ({"leds": "123456789"}, "over 8"),
    ],
)
def test_what_a_board_lacks_is_named(changes, cause):
    with pytest.raises(ValueError, match=cause):
        design(MODEL, replace(find("icebreaker"), **changes))


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
def test_a_pin_with_two_jobs_is_named():
    chosen = design(MODEL, replace(find("icebreaker"), button="!11"))
    with pytest.raises(ValueError, match=r"icebreaker: .*pin 11"):
        synthesise(chosen.board, chosen.spec)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("BOARD = (", "SyntaxError"),
        ("from scalynet.boards.board import Board; BOARD = Board()", "missing .* 'name'"),
        ("board = 1", "must set BOARD"),
    ],
)
def test_a_faulty_board_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(ValueError, match=rf"mine\.py: .*{cause}"):
        find(str(tmp_path / "mine.py"))


def test_the_manual_lists_each_reports_fields_in_order(request):
    manual = (request.config.rootpath / "docs" / "reference" / "protocol.md").read_text(
        encoding="utf-8"
    )
    names = " ".join(re.findall(r"`(\w+)`", manual.partition("## Reports")[2]))
    for fields in FIELDS.values():
        assert " ".join(fields) in names


def test_words_stay_text_in_actions():
    model = tone_model(("a=b:c", "Ja", "ja", "é"))
    typed = ["a=b:c=p1b2:ON", "ja=P1B1:pulse", "e\u0301=P1B10:off"]
    assert rules(model, find("icebreaker"), typed, ["Ja"]) == [
        Rule(1, Effect.WAKE),
        Rule(0, Effect.ON, 1, True),
        Rule(2, Effect.PULSE, 0, True),
        Rule(3, Effect.OFF, 7, True),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"board": "de10"}, "no board 'de10': use icebreaker, tangnano9k, ulx3s"),
        ({"mic": "usb"}, "no microphone 'usb'"),
        ({"channel": "both"}, "left or right"),
        ({"minimal": True}, "name a microphone"),
        ({"minimal": True, "mic": "pdm", "actions": ["A=P1B1:on"]}, "no action pins"),
        ({"actions": ["A:P1B1"]}, "WORD=PIN:on"),
        ({"actions": ["D=P1B1:on"]}, "no word 'D': use A, B, C$"),
        ({"actions": ["_unknown_=P1B1:on"]}, "no word"),
        ({"actions": ["A=P1A1:on"]}, "no icebreaker action pin 'P1A1': use P1B1"),
        ({"actions": ["A=P1B1:blink"]}, "no effect 'blink'"),
        ({"actions": ["A=P1B1:on", "a=P1B1:off"]}, "already acts"),
        ({"wake": ["A"]}, "at least one --action"),
        ({"sensitivity": 1.001}, "from 0 to 1"),
        ({"clock_mhz": 5000}, "no usable setting"),
        ({"clock_mhz": float("nan")}, "above 0"),
    ],
)
def test_bad_choices_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        design(MODEL, **{"board": "icebreaker"} | options)


def test_too_many_rules_are_refused():
    with pytest.raises(ValueError, match="limit of 64"):
        pack(MODEL, find("icebreaker").engine, [Rule(0, Effect.ON)] * 65)
