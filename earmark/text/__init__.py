"""Tokens, stems, tags, sentence embeddings and the cleaning of replies."""
