"""The subcommands of `facekeep`. Each imports what it needs late, so that --help is quick."""
