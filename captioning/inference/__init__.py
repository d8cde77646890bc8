"""Captioning recordings that people bring, with a model of the project."""
