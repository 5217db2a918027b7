format: 1
hessian: bfgs
