// Runs a program of `probe.py` on the compiled probe, and records its taps.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>

#include "design.cc"

// In both kinds of Probe, `clock` makes one rising edge and gives whether the input was taken. If
// a tapped stream transferred, it writes `fired` and the taps to `event`, and otherwise only a 0.
#ifdef CXXRTL
#ifdef WAVEFORM
#include <cxxrtl/cxxrtl_vcd.h>
#include <fstream>
#endif

struct Probe {
    cxxrtl_design::p_top top;
#ifdef WAVEFORM
    cxxrtl::vcd_writer vcd;
    std::ofstream file;
    uint64_t time = 0;

    Probe(const char *waveform) : file(waveform) {
        cxxrtl::debug_items items;
        top.debug_info(&items, nullptr, "");
        vcd.timescale(1, "ns");
        vcd.add_without_memories(items);
    }

    void sample(uint32_t clk) {
        top.p_clk.data[0] = clk;
        top.step();
        vcd.sample(time);
        file << vcd.buffer;
        vcd.buffer.clear();
        time += 5;
    }
#else
    Probe(const char *) {}
    void sample(uint32_t) {}
#endif

    bool clock(uint32_t offer, uint32_t payload, bool take, uint32_t *event, uint32_t words) {
        top.p_offer.data[0] = offer, top.p_payload.data[0] = payload, top.p_take.data[0] = take;
        sample(0);
        // This costs half as much as toggling the clock. Outputs then hold what the edge sampled.
        top.prev_p_clk = cxxrtl::value<1>{0u};
        top.p_clk = cxxrtl::value<1>{1u};
        top.eval();
        top.commit();
        bool taken = top.p_taken.data[0];
        if ((event[0] = top.p_fired.data[0])) std::copy_n(top.p_taps.data, words, event + 1);
        sample(1);
        return taken;
    }
};
#else
struct Probe {
    Design top;

    Probe(const char *) {}

    bool clock(uint32_t offer, uint32_t payload, bool take, uint32_t *event, uint32_t words) {
        top.in_offer = offer, top.in_payload = payload, top.in_take = take;
        bool taken = offer && top.out_taken();
        if ((event[0] = top.out_fired()))
            for (uint32_t n = 0; n < words; n++) event[n + 1] = top.out_taps(n / 2) >> n % 2 * 32;
        top.tick();
        return taken;
    }
};
#endif

enum { SEND, LOAD, RESET, WAIT };

// Writes up to `room` events of `words` words, and gives their number, or -1 if an input was never
// taken. `events` has space for one more.
extern "C" int64_t run(const uint32_t *program, int64_t length, uint32_t *events, int64_t room,
                       uint32_t words, uint32_t stalls, uint32_t seed, uint32_t patience,
                       const char *waveform) {
    auto probe = std::make_unique<Probe>(waveform);
    std::minstd_rand random(seed + 1);
    uint32_t cycle = 0;
    int64_t count = 0;
    auto stalled = [&] { return stalls && random() % 100 < stalls; };
    auto clock = [&](uint32_t offer, uint32_t payload) {
        uint32_t *event = events + count * words;
        event[0] = cycle++;
        bool taken = probe->clock(offer, payload, !stalled(), event + 1, words - 2);
        count += event[1] && count < room;
        return taken;
    };
    for (int64_t i = 0; i < length; i++) {
        uint32_t kind = program[i] >> 30, payload = program[i] & 0x3fffffff;
        if (kind == WAIT) {
            while (payload--) clock(0, 0);
            continue;
        }
        while (stalled()) clock(0, random() & 0x3fffffff);
        for (uint32_t waited = 0; !clock(1 << kind, payload); waited++)
            if (waited == patience) return -1;
    }
    return count;
}
