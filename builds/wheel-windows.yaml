format: 1
description: the published Windows wheel, under Wine, with Microsoft's C runtime
subject: package
prebuilt: true
system: windows
python: "3.11"
baselines: wheel
target: x86_64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
