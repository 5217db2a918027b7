format: 1
description: the package on an emulated CPU of 2008, without AVX or FMA
subject: package
python: "3.11"
baselines: wheel
emulate: true
cpu: Nehalem  # the oldest that numpy runs on
target: x86_64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
