"""Machine translation by an outside service or a local model, behind one interface."""
