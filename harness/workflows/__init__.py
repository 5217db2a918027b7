"""What the everyday commands do: run, accept, fit, add, pin and close."""
