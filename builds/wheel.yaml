format: 1
description: the package as users install it
subject: package
python: "3.11"
target: x86_64
flags: []  # its own script decides
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
