"""Protocols and reports, on the service's own vision and matching code."""
