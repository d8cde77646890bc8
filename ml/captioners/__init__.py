"""Trained models: captioning with them, and saving and loading them as folders."""
