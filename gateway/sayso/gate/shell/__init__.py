"""Classifies a bash command: syntax, then each program by the table, then the paths that it names."""
