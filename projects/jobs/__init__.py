"""Slow work: started by a page, run by a worker or a command, and never lost."""
