format: 1
description: 64-bit x86 with fused multiply-add
target: x86_64
flags: [-O2, -mfma]
proves: {word_bits: 64, macheps: 2.220446049250313e-16, fused: true}
