format: 1
gradtol: 2.604e-05
