"""What is tested: the C core, the package or a ready-made program, behind one interface."""
