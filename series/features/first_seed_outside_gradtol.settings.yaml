format: 1
gradtol: 2.502e-05
