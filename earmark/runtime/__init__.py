"""What Earmark runs on: its installation, its data folder, the processor and processes."""
