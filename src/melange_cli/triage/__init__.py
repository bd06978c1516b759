"""Going through an inbox at a terminal."""
