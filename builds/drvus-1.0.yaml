format: 1
description: x87 with the fixed tolerances of DRVUS 1.0
target: i686
flags: [-m32, -O0]
gradtol: 1.0e-7
steptol: 1.0e-5
proves: {word_bits: 32, macheps: 1.0842021724855044e-19}
