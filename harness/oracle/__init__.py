"""An exact Gaussian likelihood that shares no code or algorithm with the engine."""
