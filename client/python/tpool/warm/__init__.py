"""Forks the Python jobs of a warm pool from one interpreter that has their modules loaded."""
