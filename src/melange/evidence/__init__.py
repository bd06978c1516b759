"""Files as a thread's evidence."""
