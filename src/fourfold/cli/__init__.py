"""The `fourfold` command, one module a subcommand."""
