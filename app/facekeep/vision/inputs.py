"""What a caller may send as a photo or a clip. The command reads this without NumPy."""

from facekeep.errors import TooLargeError

MAX_BYTES, MAX_CLIP_BYTES = 64 * 2**20, 128 * 2**20
SELECTOR = r"^(largest|center|\d{1,6}(\.\d{1,20})?, ?\d{1,6}(\.\d{1,20})?)$"


def check_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise TooLargeError(f"The photo is over {MAX_BYTES // 2**20} MiB. Send a smaller copy.")
