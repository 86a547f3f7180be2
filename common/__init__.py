"""What every program needs: safe writing, the cache, progress and label rules."""
