"""What the window asks and does in dialogs."""
