"""Databases: Delta tables in the lakehouse, and servers that stay outside."""
