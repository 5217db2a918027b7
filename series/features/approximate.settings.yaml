format: 1
likelihood: approximate
