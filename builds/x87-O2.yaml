format: 1
description: 32-bit x87, optimised, which loses the wide macheps
target: i686
flags: [-m32, -O2]
proves: {word_bits: 32, macheps: 2.220446049250313e-16}
