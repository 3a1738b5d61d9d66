"""Obsidian Tasks: list, query, add and edit checkbox tasks."""
