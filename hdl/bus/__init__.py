"""The core's interfaces to other designs."""
