"""Joins the top level to a board's PLL and pins."""

from copy import deepcopy
from typing import Any

from amaranth import ClockDomain, Const, Elaboratable, Instance, Module, Signal, Value
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io

from ..hdl.device.top import Top
from ..model.top import TopSpec
from .board import Board

RGB_PINS = ("39", "40", "41")  # of the iCE40's RGB0 to RGB2
RGB_CURRENT = "0b000001"  # 4 mA, as in the UPduino's own example


class Pads(Elaboratable):
    """The ports of its netlist are named `NAME_0__io`, by the names given to `pin` below."""

    def __init__(self, board: Board, spec: TopSpec) -> None:
        self.board, self.spec = board, spec

    def _request_flash(self, platform: Any) -> Any:
        """Pull up the active-low pins, so that the flash stays idle while they are released."""
        resource = deepcopy(platform.lookup(self.board.flash))
        for signal in resource.ios:
            if signal.name in ("cs", "wp", "hold"):
                signal.attrs.update(self.board.family.pull_up)
        platform.resources[resource.name, resource.number] = resource
        return platform.request(resource.name, dir="-")

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        board, spec, family = self.board, self.spec, self.board.family
        m.submodules.top = top = Top(spec, family.cells, family.tolerance)
        m.domains.sync = domain = ClockDomain(reset_less=True)
        plan = family.plan(platform.default_clk_frequency, spec.clock)
        oscillator = None if family.tolerance else platform.request(platform.default_clk, dir="-")
        family.pll(m, platform, plan, oscillator, domain.clk, top.run)  # pyright: ignore

        def join(port: Any, value: Value, enable: Value | None = None) -> None:
            inward = port.direction == io.Direction.Input
            m.submodules += (buffer := io.Buffer(port.direction, port))
            m.d.comb += value.eq(buffer.i) if inward else buffer.o.eq(value)
            if enable is not None:
                m.d.comb += buffer.oe.eq(enable)

        def request(name: str, pad: str, direction: str = "o", **attrs: Any) -> Any:
            pins = Pins(pad.removeprefix("!"), dir=direction, invert=pad.startswith("!"))
            platform.add_resources([Resource(name, 0, pins, Attrs(**{**family.standard, **attrs}))])
            return platform.request(name, dir="-")

        def pin(name: str, pad: str, value: Value, direction: str = "o", **attrs: Any) -> None:
            join(request(name, pad, direction, **attrs), value)

        if uart := spec.linked and platform.request("uart", dir="-"):
            join(uart.tx, top.tx)
        flash, enable = self._request_flash(platform), top.flash.enable
        family.flash_clock(m, flash, top.flash.clock, enable)
        join(flash.cs, top.flash.select, enable)
        join(flash.copi, top.flash.copi, enable)
        join(flash.cipo, top.flash.cipo)
        for name in ("wp", "hold"):
            if hasattr(flash, name):
                join(getattr(flash, name), Const(0), enable)

        if spec.microphone != "host":
            pin("sck", board.microphone[0], top.sck)
            pin("ws", board.microphone[1], top.ws)
            pin("sd", board.microphone[2], top.sd, "i", **family.pull_down)
        pull = family.pull_up if board.button.startswith("!") else family.pull_down
        pin("talk", board.button, top.button, "i", **pull, **board.panel)
        driven: dict[str, Any] = {}
        for number, pad in enumerate(board.leds):
            port = request(f"light{number}", pad, **board.panel)
            if board.rgb_driver and pad.removeprefix("!") in RGB_PINS:
                sink = f"RGB{RGB_PINS.index(pad.removeprefix('!'))}"
                driven |= {f"o_{sink}": port.io, f"i_{sink}PWM": top.leds[number]}
                driven |= {f"p_{sink}_CURRENT": RGB_CURRENT}
            else:
                join(port, top.leds[number])
        if driven:
            m.submodules.rgb = Instance("SB_RGBA_DRV", i_CURREN=1, i_RGBLEDEN=top.run, **driven)
        for number, pad in enumerate(board.high):
            pin(f"high{number}", pad, Const(1), **family.weakest)
        for number, pad in enumerate(board.pulled_up):
            pin(f"pulled{number}", pad, Signal(name="unused"), "i", **family.pull_up)
        if not spec.minimal:
            if uart:
                join(uart.rx, top.rx)
            for number, pad in enumerate(board.actions.values()):
                pin(f"action{number}", pad, top.actions[number])
        return m
