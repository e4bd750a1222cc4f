"""The ways to match a probe with a gallery, behind one interface."""
