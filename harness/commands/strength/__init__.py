"""How much of the engine the cases run, and how many mutations of it they catch."""
