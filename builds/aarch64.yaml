format: 1
description: 64-bit Arm, under qemu on other machines
target: aarch64
flags: [-O2]
proves: {word_bits: 64, macheps: 2.220446049250313e-16, fused: true}
