"""Audits: people rate a random sample of one system's file, and a threshold filters the file."""
