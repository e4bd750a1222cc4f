"""Parameters of long tests."""

import pytest


def first_in_ci(first, *further):
    """The further ones are marked `slow`."""
    return [first, *(pytest.param(one, marks=pytest.mark.slow) for one in further)]
