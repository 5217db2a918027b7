format: 1
gradtol: 1.319e-05
