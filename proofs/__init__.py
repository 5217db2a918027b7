"""Evidence about the records: that their fixes are right, and that past bugs would be found."""
