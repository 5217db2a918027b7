format: 1
gradtol: 1.373e-05
