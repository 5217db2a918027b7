format: 1
description: the published wheel for Linux on 64-bit Arm, under qemu on other machines
subject: package
prebuilt: true
python: "3.11"
baselines: wheel
cpu: neoverse-n1  # a common server; qemu's default has SVE, which it emulates slowly
target: aarch64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16, fused: true}
