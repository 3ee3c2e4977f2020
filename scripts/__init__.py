"""The `foodhunter` command. Modules import what they run only when run, so `--help` is quick."""
