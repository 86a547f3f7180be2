import numpy as np
import pytest
from board_bench import MODEL, pulse, simulate
from scalynet.hdl.device.loader import Loader
from scalynet.model.formats.container import key, pack
from scalynet.model.formats.image import fitting_engine
from scalynet.model.recogniser import random_model
from scalynet.model.shape import NetworkSpec

TINY = random_model(NetworkSpec(frames=1, features=24, hidden=(), classes=2), 0, MODEL.front_end)


@pytest.mark.parametrize(("flipped", "other_key", "good"), [(0, 0, 1), (1, 0, 0), (0, 1, 0)])
def test_only_a_whole_container_with_the_right_key_is_good(flipped, other_key, good):
    engine = fitting_engine(TINY)
    dut = Loader(key(TINY.front_end.fingerprint + other_key, engine))
    bits = np.unpackbits(np.frombuffer(pack(TINY, engine), np.uint8))
    bits[90] ^= flipped

    async def bench(ctx):
        for bit in bits.tolist():
            await pulse(ctx, dut.i, bit)
        await ctx.tick().repeat(3)
        assert (ctx.get(dut.done), ctx.get(dut.good)) == (1, good)

    simulate(dut, bench)
