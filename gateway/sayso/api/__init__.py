"""The contracts between the core and its plugins. `sayso` re-exports the public names."""
