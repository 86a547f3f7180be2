"""Formal properties of a `Peripheral` whose recogniser is replaced by unconstrained inputs."""

from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Signal, Value
from formal import Harness
from scalynet.hdl.bus.registers import RESULT_DEPTH
from scalynet.hdl.lib.parts import fires, register

MAX_LATENCY = 12  # cycles from a request to its response, as the data sheet states


@dataclass(frozen=True)
class BusMonitor:
    """The cycle in which an access takes effect. Addresses count words, and all come from pins."""

    write: Value
    write_index: Value
    write_data: Value
    strobes: Value
    read: Value
    read_index: Value
    read_data: Value  # one cycle after `read`


def delay(harness, value, name):
    return register(harness.m, Value.cast(value), f"previous_{name}", reset=True)


def check_stable(harness, name, valid, ready, *payload):
    """Whether a transfer that was stalled one cycle ago is still offered, unchanged."""
    stalled, data = delay(harness, valid & ~ready, f"{name}_stalled"), Cat(payload)
    return ~stalled | (valid & (data == delay(harness, data, f"{name}_payload")))


def bound_latency(harness, name, waiting):
    """Assert that a response follows `waiting` within MAX_LATENCY cycles."""
    cycle_count = Signal(range(MAX_LATENCY + 1), name=f"{name}_cycle_count")
    harness.m.d.sync += cycle_count.eq(Mux(waiting, cycle_count + 1, 0))
    harness.asserts[f"{name}_latency_is_bounded"] = cycle_count < MAX_LATENCY
    harness.covers[f"{name}_waits_for_the_loader"] = cycle_count == 3


def monitor_wishbone(harness):
    """The master may abort a cycle at any time, but may not change a pending request."""
    top = harness.block
    request = top.wb_cyc_i & top.wb_stb_i
    payload = (top.wb_we_i, top.wb_adr_i, top.wb_sel_i, top.wb_dat_i)
    is_stable = check_stable(harness, "request", request, top.wb_ack_o, *payload)
    harness.assumes["request_is_stable"] = ~request | is_stable
    access = fires(top.bus.access)
    was_access = delay(harness, access, "access")
    harness.asserts |= {
        "access_needs_a_request": ~access | request,
        "ack_follows_exactly_one_access": top.wb_ack_o == (request & was_access),
        "request_is_executed_once": ~(access & was_access),
    }
    harness.covers["request_is_aborted"] = was_access & ~request
    bound_latency(harness, "request", request & ~top.wb_ack_o)
    write, read = access & top.wb_we_i, access & ~top.wb_we_i
    index = top.wb_adr_i
    return BusMonitor(write, index, top.wb_dat_i, top.wb_sel_i, read, index, top.wb_dat_o)


def monitor_axi_lite(harness):
    """The master keeps each request stable, and may stall each response without limit."""
    top, m, asserts = harness.block, harness.m, harness.asserts

    def get_pins(channel, *names):
        return [getattr(top, f"s_axi_{channel}{name}") for name in ("valid", "ready", *names)]

    requests = {"aw": ["addr"], "w": ["data", "strb"], "ar": ["addr"]}
    responses = {"b": ["resp"], "r": ["data", "resp"]}
    transfers = {}
    for channel, names in (requests | responses).items():
        valid, ready, *payload = get_pins(channel, *names)
        rules = harness.assumes if channel in requests else asserts
        rules[f"{channel}_is_stable"] = check_stable(harness, channel, valid, ready, *payload)
        transfers[channel] = valid & ready
    asserts["address_and_data_transfer_together"] = transfers["aw"] == transfers["w"]
    offers = {"aw": top.s_axi_awvalid & top.s_axi_wvalid, "ar": top.s_axi_arvalid}
    for request, response in (("aw", "b"), ("ar", "r")):
        valid, ready = get_pins(response)
        outstanding = Signal(2, name=f"{response}_outstanding")
        m.d.sync += outstanding.eq(outstanding + transfers[request] - transfers[response])
        asserts[f"{request}_gets_exactly_one_response"] = outstanding == valid
        bound_latency(harness, request, offers[request] & ~valid)
        was_stalled = delay(harness, valid & ~ready, f"{response}_was_stalled")
        harness.covers[f"{response}_transfers_after_a_stall"] = was_stalled & ready
    return BusMonitor(
        transfers["aw"],
        top.s_axi_awaddr[2:],
        top.s_axi_wdata,
        top.s_axi_wstrb,
        transfers["ar"],
        top.s_axi_araddr[2:],
        top.s_axi_rdata,
    )


def check_results(harness, bus):
    """Each result is read in order and unchanged, or is dropped and sets RESULT_LOST.

    The free input `select` picks the one result that is tracked, so the proof covers them all.
    """
    top, m, asserts = harness.block, harness.m, harness.asserts
    indices = {x.name: x.offset // 4 for x in top.registers}
    offsets = {(x.name, field.name): field.low for x in top.registers for field in x.fields}

    def is_set_by_write(name, field):
        bit = offsets[name, field]
        is_selected = bus.write & (bus.write_index == indices[name]) & bus.strobes[bit // 8]
        return is_selected & bus.write_data[bit]

    def was_read(name, condition):
        is_read = bus.read & (bus.read_index == indices[name]) & condition
        return delay(harness, is_read, f"{name.lower()}_read")

    # The specification: a queue whose entries are visible two cycles after they arrive.
    result, count, number = top.core.o, Signal(range(RESULT_DEPTH + 1)), Signal(8)
    is_visible, is_lost = Signal(), Signal()
    push, drop = result.valid & (count < RESULT_DEPTH), result.valid & (count == RESULT_DEPTH)
    pop = is_set_by_write("COMMAND", "NEXT") & is_visible
    m.d.sync += [
        count.eq(count + push - pop),
        number.eq(number + result.valid),
        is_visible.eq(count != pop),
        is_lost.eq(drop | (is_lost & ~is_set_by_write("STATUS", "RESULT_LOST"))),
    ]
    select, is_tracking, position = Signal(), Signal(), Signal(range(RESULT_DEPTH))
    entry = Signal.like(Cat(result.payload, number))
    harness.inputs.append(select)
    with m.If(is_tracking & pop):
        m.d.sync += [position.eq(position - 1), is_tracking.eq(position != 0)]
    with m.If(~is_tracking & push & select):
        m.d.sync += [is_tracking.eq(1), position.eq(count - pop)]
        m.d.sync += entry.eq(Cat(result.payload, number))

    word = result.payload.shape()(entry[:-8])
    fields = {name.upper(): word[name] for name, _ in result.payload.shape()}
    fields |= {"NUMBER": entry[-8:], "VALID": Const(1)}
    expected = sum(value << offsets["RESULT", name] for name, value in fields.items())
    tracked_read = was_read("RESULT", is_tracking & (position == 0) & is_visible)
    status = Cat(bus.read_data[offsets["STATUS", name]] for name in ("RESULT", "RESULT_LOST"))
    status_read = was_read("STATUS", 1)
    asserts |= {
        "recogniser_is_never_stalled": result.ready,
        "result_is_read_unchanged": ~tracked_read
        | (bus.read_data == delay(harness, expected, "expected")),
        "status_shows_results_and_losses": ~status_read
        | (status == delay(harness, Cat(is_visible, is_lost), "status")),
    }
    harness.covers |= {
        "a_queued_result_is_read": tracked_read & (entry[-8:] == 1),
        "a_loss_is_read": status_read & status[1],
    }

    # Invariants that tie the implementation to the specification, and make the proof inductive.
    queue = harness.inside.submodules.results
    queue_module = queue.elaborate(None)
    queue.elaborate = lambda platform: queue_module
    memory = queue_module.submodules.result_queue
    (reader,), (writer,) = memory.read_ports, memory.write_ports
    head, probe = (reader.addr - fires(queue.o))[: len(position)], memory.read_port(domain="comb")
    m.d.comb += probe.addr.eq(head + position)
    collided = delay(harness, writer.en & (writer.addr == reader.addr), "collision")
    asserts |= {
        "queue_counts_its_entries": (count <= RESULT_DEPTH) & (queue.room + count == RESULT_DEPTH),
        "queue_pointers_agree": (head + count)[: len(head)] == writer.addr,
        "queue_offers_visible_entries": (queue.o.valid == is_visible) & (count >= is_visible),
        "queue_holds_the_tracked_entry": ~is_tracking
        | ((position < count) & (probe.data == entry)),
        "queue_ignores_colliding_reads": ~(queue.o.valid & collided),
        "results_are_numbered": queue.i.payload[-8:] == number,
        "flag_is_set_by_a_loss": top.decoder.status[offsets["STATUS", "RESULT_LOST"]] == is_lost,
    }


def make_bus_harness(top):
    """A harness for the `Peripheral` `top`, whose core may give any result in any cycle."""
    core = top.core
    core.elaborate = lambda platform: Module()
    harness = Harness(top)
    harness.inputs += [getattr(top, port.name) for port in top.ports if port.is_input]
    harness.inputs += [core.o.valid, Value.cast(core.o.payload), core.i.ready, core.working]
    monitor = monitor_wishbone if hasattr(top, "wb_cyc_i") else monitor_axi_lite
    check_results(harness, monitor(harness))
    return harness
