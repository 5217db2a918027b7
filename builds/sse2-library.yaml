format: 1
description: 64-bit SSE2 with the library's own constants
target: x86_64
flags: [-O2, -std=c99]
tolerances: library
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
