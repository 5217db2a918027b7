format: 1
description: the package on the newest Python that it has a wheel for, with the newest dependencies
subject: package
python: newest
dependencies: newest
baselines: wheel
target: x86_64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
