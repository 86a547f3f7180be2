"""Optimises the encoder on a sliding pool of shards, on a CPU or a GPU, with checkpoints."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ....common.progress import Report, quiet
from .dataset import write_arrays
from .loss import compute_loss
from .network import Parameters, initialise_parameters
from .recipe import Recipe
from .scenes import Scenes

WARM_UP_BATCHES = 200
ADAM_RATES = {"biases": 0.5, "rows": 2.0, "output": 0.3}  # as multiples of `learning_rate`
MUON_UPDATE_RMS = 0.2  # that of a typical Adam update


class TrainingState(NamedTuple):
    """`loss` is the mean in the last of `round_count` rounds."""

    round_count: Any
    parameters: Parameters
    optimiser_state: Any
    loss: Any


def _make_optimiser(recipe: Recipe) -> optax.GradientTransformation:
    """Return Muon for the weights and Adam for the rest, at a rate that falls linearly to 0."""
    dimensions = optax.contrib.MuonDimensionNumbers(1, 2)
    muon = optax.chain(
        optax.contrib.scale_by_muon(
            beta=0.92, weight_dimension_numbers=lambda x: jax.tree.map(lambda _: dimensions, x)
        ),
        optax.stateless_with_tree_map(
            lambda x, _: x * MUON_UPDATE_RMS * max(np.shape(x)[1:]) ** 0.5
        ),
        optax.add_decayed_weights(recipe.weight_decay),
    )
    transforms: dict[Any, Any] = {"weights": muon} | {
        name: optax.chain(optax.scale_by_adam(b2=0.99), optax.scale(rate))
        for name, rate in ADAM_RATES.items()
    }
    batch_count = recipe.rounds * recipe.round_batches

    def get_rate(batch: Any) -> Any:
        ramp = jnp.minimum((batch + 1) / WARM_UP_BATCHES, 1 - batch / batch_count)
        return recipe.learning_rate * ramp

    partitioned = optax.partition(transforms, {name: name for name in transforms})
    return optax.chain(partitioned, optax.scale_by_learning_rate(get_rate))


@partial(jax.jit, donate_argnums=0)
def _insert_shard(pool: Scenes, shard: Scenes, slot: int) -> Scenes:
    return jax.tree.map(lambda x, y: x.at[slot].set(y), pool, shard)


@partial(jax.jit, static_argnums=0)
def _fit_round(recipe: Recipe, state: TrainingState, pool: Scenes) -> TrainingState:
    """Run `round_batches` updates. Batches are drawn on the device, which never waits for one."""
    optimiser, limits = _make_optimiser(recipe), jnp.array(pool.rows.shape[:2])[:, None]

    def update(carry: Any, key: Any) -> Any:
        (parameters, optimiser_state), (batch_key, loss_key) = carry, jax.random.split(key)
        slots, scenes = jax.random.randint(batch_key, (2, recipe.batch_scenes), 0, limits)
        batch = jax.tree.map(lambda x: x[slots, scenes].swapaxes(0, 1), pool)
        loss, gradients = jax.value_and_grad(compute_loss, 1)(recipe, parameters, batch, loss_key)
        gradients = jax.lax.optimization_barrier(gradients)
        updates, optimiser_state = optimiser.update(gradients, optimiser_state, parameters)
        return (optax.apply_updates(parameters, updates), optimiser_state), loss

    keys = jax.random.split(jax.random.key(state.round_count), recipe.round_batches)
    carry, losses = jax.lax.scan(update, (state.parameters, state.optimiser_state), keys)
    return TrainingState(state.round_count + 1, *carry, losses.mean())


def load_state(recipe: Recipe, band_count: int, checkpoint: Path) -> TrainingState:
    """Return the state in `checkpoint`, or the initial state if that file does not exist."""
    parameters = initialise_parameters(recipe, band_count)
    optimiser_state = _make_optimiser(recipe).init(parameters)
    state = TrainingState(np.int32(0), parameters, optimiser_state, np.float32(0))
    if not checkpoint.exists():
        return state
    with np.load(checkpoint) as arrays:
        return jax.tree.unflatten(jax.tree.structure(state), list(arrays.values()))


def fit_encoder(
    recipe: Recipe,
    iter_shards: Callable[[range], Iterator[Scenes]],
    band_count: int,
    checkpoint: Path,
    report: Report = quiet,
) -> TrainingState:
    """Train from `checkpoint`, which is written after each round. `iter_shards` takes indices.

    A batch depends only on its round's index, so a resumed run ends as an unbroken one does.
    """
    state, pool = load_state(recipe, band_count, checkpoint), None
    first, slot_count = int(state.round_count), recipe.pool_shards
    indices = range(first, recipe.rounds + slot_count - 1 if first < recipe.rounds else 0)
    for index, shard in zip(indices, iter_shards(indices), strict=True):
        if pool is None:
            pool = jax.tree.map(lambda x: jnp.zeros((slot_count, *x.shape), x.dtype), shard)
        pool = _insert_shard(pool, shard, index % slot_count)
        if (filled := index + 1 - first) < slot_count:
            report("Mixing scenes", filled, slot_count - 1)
        else:
            state = jax.device_get(_fit_round(recipe, state, pool))
            write_arrays(checkpoint, *jax.tree.leaves(state))
            report("Fitting the encoder", int(state.round_count), recipe.rounds)
    return state
