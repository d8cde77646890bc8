"""The subcommands, by subject. `webapp/cli.py` lists them."""
