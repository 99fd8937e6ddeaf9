"""The `distdt` command: one module for each subcommand."""
