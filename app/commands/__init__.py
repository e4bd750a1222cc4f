"""The subcommands of `facekeep`. They import vision code late, since most need none."""
