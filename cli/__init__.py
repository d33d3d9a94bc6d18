"""The `intentd` command."""
