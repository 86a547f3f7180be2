import pytest
from amaranth import Module
from board_bench import simulate
from scalynet.hdl.device.scratch import SCRATCH, share


@pytest.mark.parametrize("port", ["read", "write"])
def test_a_meeting_of_the_two_users_stops_the_simulation(port):
    m, users = Module(), (SCRATCH.create(), SCRATCH.create())
    share(m, *users, checked=True)

    async def bench(ctx):
        for user in users:
            ctx.set(getattr(user, port), 1)
            await ctx.delay(2e-6)

    with pytest.raises(AssertionError, match=f"both users {port}"):
        simulate(m, bench)
