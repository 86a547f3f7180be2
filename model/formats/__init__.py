"""All that is stored or sent: the model file, the memory image, the container and the protocol."""
