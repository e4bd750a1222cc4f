import pytest

from facekeep.platforms import obstacle


@pytest.mark.parametrize(
    ("platform", "advice"),
    [
        (("Linux", "x86_64", "", (3, 15)), "3.11 to 3.14"),
        (("Windows", "AMD64", "", (3, 12)), "WSL"),
        (("Darwin", "x86_64", "15.1", (3, 12)), "Apple silicon"),
        (("Darwin", "arm64", "13.6", (3, 12)), "macOS 14"),
    ],
)
def test_a_platform_without_wheels_is_told_what_works(platform, advice):
    assert advice in obstacle(*platform)


def test_platforms_with_wheels_pass():
    assert obstacle("Darwin", "arm64", "14.0", (3, 14)) is obstacle("Linux", "aarch64", "", (3, 11))
    assert obstacle("Linux", "x86_64", "", (3, 11)) is None
