// A board's FPGA and what is wired to it: a flash, a microphone and a USB serial bridge.
#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

struct Pins {
    bool rx = true, sd = false, cipo = true, button = false;
    bool tx = true, sck = false, ws = false, select = false, clock = false, copi = false;
    bool flash_driven = true;  // a netlist's own pads release the pins instead
    uint8_t actions = 0, leds = 0;
};

#ifdef NETLIST
#include "Vchip.h"

struct Chip {
    VerilatedContext context;
    Vchip top{&context};

    void step(Pins &pins) {
        top.rx = pins.rx, top.sd = pins.sd, top.cipo = pins.cipo, top.button = pins.button;
        top.clk = 0, top.eval();
        top.clk = 1, top.eval();
        pins.tx = top.tx, pins.sck = top.sck, pins.ws = top.ws;
        pins.select = top.select, pins.clock = top.clock, pins.copi = top.copi;
        pins.actions = top.actions, pins.leds = top.leds;
    }
};
#else
#include "design.cc"

struct Chip {
    Design top;

    void step(Pins &pins) {
        top.in_run = 1, top.in_rx = pins.rx, top.in_sd = pins.sd;
        top.in_flash__cipo = pins.cipo, top.in_button = pins.button;
        top.tick();
        pins.tx = top.out_tx(), pins.sck = top.out_sck(), pins.ws = top.out_ws();
        pins.flash_driven = top.out_flash__enable();
        pins.select = pins.flash_driven && top.out_flash__select(), pins.clock = top.out_flash__clock();
        pins.copi = top.out_flash__copi();
        pins.actions = top.out_actions(), pins.leds = top.out_leds();
    }
};
#endif

// A flash that starts asleep, as an iCE40 leaves it, and is slow to wake. SPI mode 0.
struct Flash {
    std::vector<uint8_t> data;
    uint64_t address = 0, wake_cycles = 0, awake_at = UINT64_MAX, bits = 0;
    uint32_t command = 0;
    bool was_high = false, reading = false;

    void step(Pins &pins, uint64_t cycle) {
        if (!pins.select) {
            if (bits == 8 && (command & 0xFF) == 0xAB) awake_at = cycle + wake_cycles;
            bits = 0, reading = false, pins.cipo = true;
        } else if (pins.clock && !was_high) {
            if (bits < 32) command = command << 1 | pins.copi;
            if (bits++ == 0) reading = cycle >= awake_at;
        } else if (!pins.clock && was_high && bits >= 32 && reading && command >> 24 == 0x03) {
            uint64_t at = (command & 0xFFFFFF) + (bits - 32) / 8 - address;
            pins.cipo = at >= data.size() || (data[at] >> (7 - bits % 8) & 1);
        }
        was_high = pins.clock;
    }
};

// It drives its pin only in its own slot, and each bit comes `delay` cycles after its edge.
struct Microphone {
    enum Kind { NONE, INMP441, SPH0645, PDM };
    int kind = NONE, delay = 0, place = 0, due = -1;
    bool right = false, was_high = false, slot = false, next = false;
    std::deque<int32_t> sound;
    int32_t word = 0;

    void launch(bool bit) { next = bit, due = delay; }

    // When the sound runs out, I2S holds its last word, and PDM alternates.
    void take() {
        if (!sound.empty()) word = sound.front(), sound.pop_front();
        else if (kind == PDM) word = !word;
    }

    bool i2s_bit() const { return slot == right && place >= 1 && place <= 24 && word >> (24 - place) & 1; }

    void step(Pins &pins) {
        bool rose = pins.sck && !was_high, fell = !pins.sck && was_high;
        was_high = pins.sck;
        if (kind == PDM) {
            if (right ? rose : fell) take(), launch(word);
            else if (rose || fell) launch(false);
        } else if (rose) {
            place = pins.ws == slot ? place + 1 : 1;
            slot = pins.ws;
            if (place == 1 && slot == right) take();
            if (kind == SPH0645) launch(i2s_bit());
        } else if (fell && kind == INMP441) {
            launch(i2s_bit());
        }
        if (due >= 0 && due-- == 0) pins.sd = next;
    }
};

// It keeps its own time, so the board's error in baud rate shows. Bytes leave back to back.
struct Bridge {
    double bit_cycles = 1, send_at = 0, read_at = 0;
    std::deque<uint8_t> to_board, from_board;
    uint32_t sending = 0, received = 0;
    int place = -1;

    void step(Pins &pins, uint64_t cycle) {
        if (cycle >= send_at) {
            if (!sending && !to_board.empty()) sending = (0x100 | to_board.front()) << 1, to_board.pop_front();
            pins.rx = !sending || (sending & 1);
            send_at = sending ? send_at + bit_cycles : cycle + 1;
            sending >>= 1;
        }
        if (place < 0) {
            if (!pins.tx) place = 0, read_at = cycle + 1.5 * bit_cycles - 0.5;
        } else if (cycle >= read_at) {
            read_at += bit_cycles;
            if (place++ < 8) received = received >> 1 | pins.tx << 7;
            else if (place = -1, pins.tx) from_board.push_back(received);
        }
    }
};

struct Bench {
    Chip chip;
    Pins pins;
    Flash flash;
    Microphone microphone;
    Bridge bridge;
    uint64_t cycle = 0, flash_driven_cycles = 0;
    std::deque<uint64_t> changes;  // of the action pins: the cycle, above 8 bits of levels
};

template <class T> static uint64_t drain(std::deque<T> &from, T *to, uint64_t room) {
    uint64_t count = std::min<uint64_t>(room, from.size());
    std::copy_n(from.begin(), count, to);
    from.erase(from.begin(), from.begin() + count);
    return count;
}

extern "C" {
Bench *create(double clock, double baud, uint64_t kind, uint64_t right, uint64_t address, const uint8_t *flash, uint64_t size) {
    auto *bench = new Bench();
    bench->flash.data.assign(flash, flash + size);
    bench->flash.address = address;
    bench->flash.wake_cycles = 30e-6 * clock;
    bench->microphone.kind = kind;
    bench->microphone.right = right;
    bench->microphone.delay = 70e-9 * clock;
    bench->bridge.bit_cycles = clock / baud;
    return bench;
}

void destroy(Bench *bench) { delete bench; }

void run(Bench *bench, uint64_t cycles, uint64_t button) {
    Pins &pins = bench->pins;
    pins.button = button;
    for (uint64_t end = bench->cycle + cycles; bench->cycle < end; bench->cycle++) {
        uint8_t before = pins.actions;
        bench->chip.step(pins);
        bench->flash.step(pins, bench->cycle);
        bench->flash_driven_cycles += pins.flash_driven;
        bench->microphone.step(pins);
        bench->bridge.step(pins, bench->cycle);
        if (pins.actions != before) bench->changes.push_back(bench->cycle << 8 | pins.actions);
    }
}

void send(Bench *bench, const uint8_t *data, uint64_t size) {
    bench->bridge.to_board.insert(bench->bridge.to_board.end(), data, data + size);
}

void play(Bench *bench, const int32_t *sound, uint64_t size) {
    bench->microphone.sound.insert(bench->microphone.sound.end(), sound, sound + size);
}

void write_flash(Bench *bench, const uint8_t *data, uint64_t size) { bench->flash.data.assign(data, data + size); }

void hush(Bench *bench) { bench->microphone.sound.clear(); }

uint64_t receive(Bench *bench, uint8_t *to, uint64_t room) { return drain(bench->bridge.from_board, to, room); }
uint64_t changes(Bench *bench, uint64_t *to, uint64_t room) { return drain(bench->changes, to, room); }
uint64_t unsent(Bench *bench) { return bench->bridge.to_board.size(); }
uint64_t unread(Bench *bench) { return bench->bridge.from_board.size(); }
uint64_t unplayed(Bench *bench) { return bench->microphone.sound.size(); }
uint64_t get_flash_driven_cycles(Bench *bench) { return bench->flash_driven_cycles; }
uint64_t leds(Bench *bench) { return bench->pins.leds; }
}
