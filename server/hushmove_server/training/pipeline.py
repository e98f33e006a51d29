"""From a table of check-ins to a model."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from hushmove import InputError
from hushmove.catalogue import Catalogue
from hushmove.core.simulation import Simulation
from hushmove.core.window import SLOTS, UNKNOWN
from hushmove_server.model import Model
from hushmove_server.training.learner import Learner
from hushmove_server.training.lessons import Lesson, lessons_of
from hushmove_server.training.network import PlaintextNetwork
from hushmove_server.training.network_fit import fit_for, fit_until_best
from hushmove_server.training.people import Person, as_strangers, build_catalogue, people_in, split_users
from hushmove_server.training.progress import progress
from hushmove_server.training.ranker_fit import fit_advised, fit_alone
from hushmove_server.training.settings import Settings

VALIDATION_SHARE, MOST_VALIDATION_USERS = 0.2, 1000
ERROR_CASES = 16


def train(frame: pl.DataFrame, settings: Settings) -> Model:
    """`frame` is sorted by user and time, with columns user, place, utc, offset, lat, lon, name, category."""
    # Steps are too small to gain from threads, and decayed weights would otherwise become slow subnormals.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(settings.seed)
    random = np.random.default_rng(settings.seed)
    frame, _ = split_users(frame, settings.holdout)
    catalogue = build_catalogue(frame, settings.min_users, settings.zone)
    people = people_in(frame, catalogue)
    if not people:
        raise InputError("No training user has two check-ins, so there is no next place to learn from.")
    strangers = people_in(as_strangers(frame, settings.min_users), catalogue)

    ranker = fit_alone(strangers, catalogue, random)
    lessons = [lessons_of(person, catalogue, ranker, random) for person in progress(people, "Lessons")]

    def learner_and_lessons(users: Sequence[int]) -> tuple[Learner, list[Lesson]]:
        visitors = _visitors([people[user] for user in users], catalogue)
        learner = Learner(catalogue, visitors, settings.hidden, settings.history_size)
        return learner, [lesson for user in users for lesson in lessons[user]]

    # A trial network, which never sees the validation users, settles the epochs and the mix.
    everyone = random.permutation(len(people)).tolist()
    aside = min(MOST_VALIDATION_USERS, round(VALIDATION_SHARE * len(people)))
    validation = [lesson for user in everyone[:aside] for lesson in lessons[user]]
    trial, epochs = fit_until_best(
        *learner_and_lessons(everyone[aside:]), validation, settings.most_epochs(len(frame)), random
    )
    unseen = [strangers[user] for user in everyone[:aside]]
    ranker = fit_advised(ranker, PlaintextNetwork(trial.export()), unseen, catalogue, random)

    weights = fit_for(*learner_and_lessons(everyone), epochs, random).export()
    error = measure_error(
        Model(weights, catalogue, ranker, 0), [people[user] for user in everyone[:ERROR_CASES]]
    )
    return Model(weights, catalogue, ranker, error, settings.holdout)


def _visitors(people: Sequence[Person], catalogue: Catalogue) -> NDArray[np.int64]:
    rows = np.concatenate([np.unique(person.rows) for person in people])
    return np.bincount(rows[rows != UNKNOWN], minlength=len(catalogue))


def measure_error(model: Model, people: Sequence[Person]) -> float:
    """The largest gap between secure and plaintext logits, over a full request and a step each."""
    simulation, network = Simulation(model.plan, model.layers), PlaintextNetwork(model.weights)
    error = 0.0
    for person in progress(people, "Checking"):
        rows, slots = person.rows[: 2 * SLOTS], person.slots[: 2 * SLOTS]
        full = simulation.full(rows[:-1], slots[:-1])
        step = simulation.step(full, rows[-1], slots[-1])
        expected = network.logits(rows, slots, len(rows) - 2)
        error = max(error, float(np.abs([full.outcome.logits, step.outcome.logits] - expected).max()))
    return error
