format: 1
description: 64-bit SSE2, compiled by clang
compiler: clang
target: x86_64
flags: [-O2]
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
