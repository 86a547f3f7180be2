"""cocotb tests of an exported core, through the masters of cocotbext-axi and cocotbext-wishbone.

The addresses come from the exported C header, and the models and their words from job.pickle.
"""

import logging
import pickle
import random
import re
from pathlib import Path
from types import SimpleNamespace

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, Timer
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.wishbone.driver import WBOp, WishboneMaster

JOB = pickle.loads(Path("job.pickle").read_bytes())
DEFINES = re.findall(r"#define EAR_(\w+) (0x\w{8}|\w+)", JOB["header"])
R = SimpleNamespace(**{name: int(number, 0) for name, number in DEFINES})
FLAGS = R.STATUS_RESULT_LOST | R.STATUS_INPUT_LOST | R.STATUS_REFUSED
RNG = random.Random(0)
bus_test = cocotb.test(timeout_time=JOB["patience_ms"], timeout_unit="ms")


class Wishbone:
    def __init__(self, dut):
        names = {x: f"{x}_i" for x in ("cyc", "stb", "we", "adr", "sel")}
        names |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o"}
        self.master = WishboneMaster(dut, "wb", dut.clk, signals_dict=names)

    async def _run(self, accesses):
        operations = [
            WBOp(address // 4, data, RNG.choice([0, 0, 1, 4]), selects, acktimeout=8)
            for address, data, selects in accesses
        ]
        return await self.master.send_cycle(operations)

    async def read(self, address):
        return int((await self._run([(address, None, 15)]))[0].datrd)

    async def write(self, address, *values, size=4):
        selects, shift = (1 << size) - 1 << address % 4, 8 * (address % 4)
        spare = RNG.getrandbits(32) & ~((1 << 8 * size) - 1 << shift)
        await self._run([(address, value << shift | spare, selects) for value in values])


class AxiLite:
    """`errors` counts the responses that were not OKAY."""

    def __init__(self, dut):
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
        self.errors = 0
        write, read = self.master.write_if, self.master.read_if
        self.writes = (write.aw_channel, write.w_channel, write.b_channel)
        self.reads = (read.ar_channel, read.r_channel)

    async def _run(self, channels, accesses):
        for channel in channels:
            channel.set_pause_generator(iter(lambda: RNG.random() < 0.4, None))
        responses = [await task for task in [cocotb.start_soon(x) for x in accesses]]
        for channel in channels:  # it would run in every cycle
            channel.clear_pause_generator()
        self.errors += sum(response.resp != AxiResp.OKAY for response in responses)
        return responses

    async def read(self, address):
        (response,) = await self._run(self.reads, [self.master.read(address, 4)])
        return int.from_bytes(response.data, "little")

    async def write(self, address, *values, size=4):
        data = [value.to_bytes(size, "little") for value in values]
        await self._run(self.writes, [self.master.write(address, x) for x in data])


async def reset(dut):
    await FallingEdge(dut.clk)
    dut.rst.value = 1
    await FallingEdge(dut.clk)
    dut.rst.value = 0


async def start(dut, loaded=True):
    logging.getLogger("cocotb.ear").setLevel(logging.ERROR)
    Clock(dut.clk, 10, "ns", impl="gpi").start()
    await reset(dut)
    bus = (Wishbone if hasattr(dut, "wb_cyc_i") else AxiLite)(dut)
    await reset(dut)
    if loaded:
        await load(bus, JOB["models"][0])
    return bus


async def load(bus, words):
    await bus.write(R.COMMAND, R.COMMAND_UNLOAD)
    await bus.write(R.LOAD, *words)
    return await bus.read(R.STATUS) & (R.STATUS_READY | R.STATUS_BAD_MODEL)


async def flags(bus):
    """Gives them, and clears them."""
    found = await bus.read(R.STATUS) & FLAGS
    await bus.write(R.STATUS, found)
    return found


async def take(bus):
    """All waiting results, as (number, result)."""
    results = []
    while (value := await bus.read(R.RESULT)) & R.RESULT_VALID:
        results.append((value >> R.RESULT_NUMBER_SHIFT, value & R.RESULT_VALID - 1))
        await bus.write(R.COMMAND, R.COMMAND_NEXT)
    return results


async def feed(bus, inputs, taking=True):
    """Until the core is at rest."""
    results, sent = [], 0
    while (status := await bus.read(R.STATUS)) & R.STATUS_BUSY or sent < len(inputs):
        room = (status & R.STATUS_ROOM) >> R.STATUS_ROOM_SHIFT
        if part := inputs[sent : sent + room]:
            await bus.write(R.INPUT, *part, size=RNG.choice([2, 4]))
            sent += len(part)
        if taking and status & R.STATUS_RESULT:
            results += await take(bus)
        await Timer(10 * RNG.randrange(1, JOB["pause"]), "ns")
    return [result for _, result in results + (await take(bus) if taking else [])]


@bus_test
async def words(dut):
    """Each run's model, sensitivity and way of finding words, with no reset between them."""
    bus, running = await start(dut, loaded=False), None
    if hasattr(dut, "mic_sd"):
        dut.mic_sd.value = 0
        await load(bus, JOB["models"][0])
        await bus.write(R.INPUT, 1)
        assert await flags(bus) == R.STATUS_INPUT_LOST
        await Timer(100, "us")  # the microphone's samples must leave no trace
        await bus.write(R.CONTROL, 0)
        running = 0
    for run in JOB["runs"]:
        if run["model"] != running:
            running = run["model"]
            assert await load(bus, JOB["models"][running]) == R.STATUS_READY
        elif run is not JOB["runs"][0]:
            await bus.write(R.COMMAND, R.COMMAND_RESTART)
        assert await bus.read(R.MODEL) == run["checksum"]
        await bus.write(R.SENSITIVITY, run["hundredths"], size=1)
        inputs, results = run["inputs"], []
        if talked := run.get("talked"):
            await bus.write(R.CONTROL, R.CONTROL_MANUAL | R.CONTROL_TALK)
            results, inputs = await feed(bus, inputs[:talked]), inputs[talked:]
            await bus.write(R.CONTROL, R.CONTROL_MANUAL)
        assert results + await feed(bus, inputs) == run["results"]
        assert (await flags(bus), getattr(bus, "errors", 0)) == (0, 0)


@bus_test
async def registers(dut):
    bus = await start(dut, loaded=False)
    assert [await bus.read(x) for x in (R.ID, R.KEY)] == [R.ID_VALUE, JOB["models"][0][0]]
    assert [await bus.read(x) for x in (R.MODEL, R.STATUS, R.RESULT, R.INPUT)] == [0] * 4
    assert await bus.read(R.SENSITIVITY) == 50
    await bus.write(R.SENSITIVITY, 100, 7, 63)
    await bus.write(R.SENSITIVITY + 1, 255, size=1)
    await bus.write(R.COMMAND, R.COMMAND_NEXT)
    assert (await flags(bus), await bus.read(R.RESULT), getattr(bus, "errors", 0)) == (0, 0, 0)
    refused = [
        bus.read(R.SPAN - 4),
        bus.write(R.LOAD + 4, 1),
        bus.write(R.KEY, 1),
        bus.write(R.RESULT, 1),
        bus.write(R.SENSITIVITY, 101),
        bus.write(R.LOAD, 1, size=2),
        bus.write(R.LOAD + 3, 1, size=1),
    ]
    await bus.write(R.INTERRUPT_OFFSET, R.INTERRUPT_REFUSED)
    for access in refused:
        assert not dut.irq.value
        assert not await access
        await bus.write(R.STATUS + 1, 255, size=1)
        assert dut.irq.value
        assert await flags(bus) == R.STATUS_REFUSED
        assert await bus.read(R.STATUS) == 0
    assert getattr(bus, "errors", len(refused)) == len(refused)
    assert await bus.read(R.SENSITIVITY) == 63
    await bus.write(R.LOAD, *JOB["models"][0])  # nothing of those writes got in
    assert await bus.read(R.STATUS) & R.STATUS_READY


@bus_test
async def bad_models(dut):
    bus, good = await start(dut), JOB["models"][0]
    await bus.write(R.LOAD, good[0])
    assert await flags(bus) == R.STATUS_REFUSED
    damaged = [[*good[:at], good[at] ^ 1 << 31, *good[at + 1 :]] for at in (1, len(good) - 2)]
    for model in (*damaged, JOB["foreign"], good[:-1]):
        assert await load(bus, model) == (0 if model == good[:-1] else R.STATUS_BAD_MODEL)
        await bus.write(R.INPUT, 0)
        assert (await flags(bus), await bus.read(R.MODEL)) == (R.STATUS_INPUT_LOST, 0)
    assert await load(bus, good) == R.STATUS_READY


@bus_test
async def overflow(dut):
    bus, run = await start(dut), JOB["many"]
    await bus.write(R.INTERRUPT_OFFSET, R.INTERRUPT_RESULT_LOST)
    await feed(bus, run["inputs"], taking=False)
    await bus.write(R.COMMAND, R.COMMAND_RESTART)
    assert dut.irq.value
    assert await flags(bus) == R.STATUS_RESULT_LOST
    assert await take(bus) == list(enumerate(run["results"][:16]))
    assert not dut.irq.value
    await feed(bus, run["inputs"][: len(run["inputs"]) // 4], taking=False)
    assert (await take(bus))[0] == (len(run["results"]), run["results"][0])
    await bus.write(R.INPUT, *(run["inputs"] * 2)[:400])
    assert await flags(bus) & R.STATUS_INPUT_LOST


@bus_test
async def interruptions(dut):
    """A master that gives up or leaves a response waiting, and a reset in mid-access."""
    bus = await start(dut, loaded=False)
    if isinstance(bus, AxiLite):
        bus.master.write_if.b_channel.pause = True
        write = cocotb.start_soon(bus.master.write_dword(R.SENSITIVITY, 9))
        await RisingEdge(dut.s_axi_bvalid)
        assert await bus.read(R.SENSITIVITY) == 9
        bus.master.write_if.b_channel.pause = False
        await write
        writes = cocotb.start_soon(bus.write(R.SENSITIVITY, *range(10, 70)))
        seen = [await bus.read(R.SENSITIVITY) for _ in range(8)]
        assert seen == sorted(seen) and len(set(seen)) > 3 and not writes.done()
        await writes
        pins, answers = (dut.s_axi_awvalid, dut.s_axi_wvalid), (dut.s_axi_bvalid, dut.s_axi_rvalid)
    else:
        pins, answers = (dut.wb_cyc_i, dut.wb_stb_i), (dut.wb_ack_o,)
        dut.wb_cyc_i.value = dut.wb_stb_i.value = 1
        await RisingEdge(dut.clk)
        dut.wb_cyc_i.value = 0
        for _ in range(3):
            await RisingEdge(dut.clk)
            assert not dut.wb_ack_o.value
    await bus.write(R.SENSITIVITY, 9)
    for cycles in range(1, 5):
        await FallingEdge(dut.clk)
        for pin in pins:
            pin.value = 1
        await ClockCycles(dut.clk, cycles)
        for pin in pins:
            pin.value = 0
        dut.rst.value = 1
        await RisingEdge(dut.clk)
        dut.rst.value = 0
        await FallingEdge(dut.clk)
        assert not any(answer.value for answer in answers)
        assert [await bus.read(x) for x in (R.SENSITIVITY, R.STATUS)] == [50, 0]
