"""Stops an install that cannot work, and finds the packages. The rest is in pyproject.toml."""

import runpy

from setuptools import find_packages, setup

runpy.run_path("app/facekeep/platforms.py")["check"]()
setup(packages=[*find_packages("app"), "facekeep.migrations", "facekeep.migrations.versions"])
