"""Fitting a network to isolated words. `training.recipe` puts these steps together."""
