"""Stops an install that cannot work before pip starts to compile things. See pyproject.toml."""

import runpy

from setuptools import setup

runpy.run_path("app/facekeep/platforms.py")["check"]()
setup()
