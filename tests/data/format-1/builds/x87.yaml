format: 1
description: 32-bit x87 with 80-bit registers, the arithmetic of the 2001 runs
target: i686
# Optimisation or -std=c99 would round the registers to 64 bits.
flags: [-m32, -O0]
proves: {word_bits: 32, macheps: 1.0842021724855044e-19}
