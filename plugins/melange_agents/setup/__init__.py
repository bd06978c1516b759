"""What `melange init --agents` leaves in a project, and what `doctor` says of it."""
