format: 1
steptol: 0.01
