"""The encoder's contrastive loss: each embedding must pick its own label's from other steps'."""

from typing import Any

import jax
import jax.numpy as jnp

from ..table import look_up
from .network import Parameters, encode_rows
from .recipe import Recipe
from .scenes import Scenes


def compute_loss(recipe: Recipe, parameters: Parameters, batch: Scenes, key: Any) -> Any:
    """Return the loss on a `batch` whose arrays are (steps, scenes, ...).

    A second term holds the softmax's total constant, so that one threshold suits any noise.
    """
    embeddings = encode_rows(recipe, parameters, batch.rows)
    targets = look_up(parameters["rows"], parameters["output"], batch.labels.astype(int))
    embeddings, targets = jax.lax.optimization_barrier((embeddings, targets))  # computes them once
    weights = batch.weights.astype(jnp.float32)
    embeddings = embeddings.reshape(-1, recipe.outputs) * recipe.logit_scale
    targets, weights = targets.reshape(-1, recipe.outputs), weights.ravel() / weights.sum()
    negatives = targets[jax.random.choice(key, len(weights), (recipe.negatives,), p=weights)]
    positive = (embeddings * targets).sum(axis=1)
    total = jnp.log(jnp.exp(embeddings @ negatives.T).sum(axis=1) + jnp.exp(positive))
    return weights @ (total - positive + recipe.evenness_weight * (total - weights @ total) ** 2)
