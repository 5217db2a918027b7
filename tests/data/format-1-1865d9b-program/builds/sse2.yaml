format: 1
description: 64-bit SSE2, the arithmetic of the preserved runs
target: x86_64
flags: [-O2]
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
