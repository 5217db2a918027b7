format: 1
invertible: false
