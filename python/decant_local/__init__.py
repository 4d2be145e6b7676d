"""Runs converted projects on the local engine, for `decant run` and `decant check`. It is no part of a project."""
