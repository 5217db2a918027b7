"""How much of the engine the bank reaches, and how many planted faults it catches."""
