"""What the studies share: their data, baselines, counts, charts and output files."""
