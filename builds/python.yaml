format: 1
description: the package with its extension withheld, so that its Python engine runs
subject: package
python: "3.11"
extension: false
target: x86_64
flags: []
proves: {word_bits: 64, macheps: 2.220446049250313e-16}
# The reader is the same as in `wheel`, and the preserved runs are slow.
cases: [box_jenkins/*, features/*, package/*]
