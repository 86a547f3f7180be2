"""Small parts that the blocks are built from."""
