"""Commands, and the menus and keys that give them."""
