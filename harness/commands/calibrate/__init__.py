"""`calibrate`: simulate the stopping rules."""
