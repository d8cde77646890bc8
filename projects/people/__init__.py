"""Who is in a project, and how they get in."""
