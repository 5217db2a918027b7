format: 1
description: the C core under AddressSanitizer and UBSan
sanitize: true
target: x86_64
flags: [-O1]
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
