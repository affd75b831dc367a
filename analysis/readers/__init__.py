"""Turns tables and studies into trials."""
