"""Durable tasks for agents, one markdown file each."""
