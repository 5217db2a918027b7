format: 1
sequence: 1
