"""Files as users write them, to values and back."""
