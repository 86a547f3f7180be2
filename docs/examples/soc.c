/* Loads a model, feeds it a recording, and prints the words. soc.py builds and runs this. */
#include <generated/csr.h>
#include <generated/mem.h>
#include <generated/soc.h>

#include "scalynet_model.h"

static const int16_t recording[] = {
#include "recording.inc"
};

static void put(char letter)
{
    volatile uint32_t *uart = (volatile uint32_t *)CSR_UART_BASE; /* data, then "full" */
    while (uart[1]) {}
    uart[0] = letter;
}

static void print(const char *line)
{
    while (*line)
        put(*line++);
    put('\n');
}

static void listen(volatile uint32_t *core)
{
    const uint32_t count = sizeof recording / sizeof *recording;
    struct scalynet_result result;

    if (!scalynet_load(core, &scalynet_model)) {
        print("The core refused the model.");
        return;
    }
    for (uint32_t fed = 0; fed < count || scalynet_pending(core);) {
        fed += scalynet_feed(core, recording + fed, count - fed);
        if (scalynet_take(core, &result) && result.accepted)
            print(scalynet_model.labels[result.label]);
    }
    if (scalynet_errors(core))
        print("Something was lost.");
}

void run(void)
{
    listen((volatile uint32_t *)SCALYNET_BASE);
    put(0); /* ends the simulation */
    for (;;) {}
}

__attribute__((naked, section(".init"))) void _start(void)
{
    __asm__("li sp, %0; j run" : : "i"(SRAM_BASE + SRAM_SIZE));
}
