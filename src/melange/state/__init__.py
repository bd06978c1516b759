"""What this user's Melange must remember, and the forge cannot tell it again."""
