"""Sign-in, accounts, tokens and rate limits."""
