"""Facekeep beside its peers. Run with `make benchmark`."""
