format: 1
description: the package on the oldest Python and dependencies that it declares
subject: package
python: oldest
dependencies: oldest
baselines: wheel
target: x86_64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
