"""The `facekeep` command. Subcommands import vision code late, since most need none."""
