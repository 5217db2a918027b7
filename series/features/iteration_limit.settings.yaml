format: 1
max_iterations: 3
