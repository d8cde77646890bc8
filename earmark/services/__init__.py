"""Clients of outside services and programs: chat, captioners and translators."""
