"""Enrolling faces and known strangers, and managing people."""
