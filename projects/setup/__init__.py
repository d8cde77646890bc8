"""Creating a project, changing its settings and deleting it."""
