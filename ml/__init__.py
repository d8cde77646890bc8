"""The models that Earmark trains: features, networks and training. Never imports Django."""
