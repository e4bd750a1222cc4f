"""Enrolling whole folders, zips and tables."""
