"""What makes the core a whole device: boot, the host link, actions and LEDs."""
