"""The `parasure` command."""
