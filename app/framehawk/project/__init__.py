"""All that a user asks for, as frozen values. Imports nothing heavy, so that `--help` is quick."""
