"""Classifying by discriminative patterns."""

import numpy as np

from gxdb.dataset import Bools, Floats
from gxdb.miners.core.miner import State
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.pattern.base import starts_of
from gxdb.miners.pattern.discriminative import Contrasting
from gxdb.miners.predict.base import NO_CALL, Calls, Predictor


class RuleVote(Contrasting, Predictor):
    """Find each class's best rules as `discriminative` does, and call the class whose rules a sample fits best.

    A rule weighs 1, plus the log of how much smaller its p is than that of its class's weakest rule. A class's vote is
    the weight of its rules that the sample holds, scaled so that the training subjects of that class average 1 and the
    others 0. The score is its lead over the best other class, and a tie is no call.
    """

    name = "rule-vote"
    slow = True

    def fit(self, train: Training) -> State:
        subjects, codes = self.subjects(train), np.arange(len(train.class_names))
        found = self.best_patterns(subjects, codes.tolist())
        counts = np.array([len(each.sizes) for each in found])
        # The weakest rules are the likeliest to be chance, and must not outvote a few strong ones.
        surprise = [-np.log(np.maximum(each.p, np.finfo(float).tiny)) for each in found]
        evidence = np.concatenate([1 + each - each.min(initial=np.inf) for each in surprise])
        state = {
            "limits": subjects.limits,
            "members": np.concatenate([each.members for each in found]),
            "sizes": np.concatenate([each.sizes for each in found]),
            "weights": np.repeat(np.eye(len(codes)), counts, axis=0) * evidence[:, None],
        }
        held, own = _weights_held(state, subjects.holds), subjects.classes[:, None] == codes
        inside, outside = ((held * side).sum(axis=0) / side.sum(axis=0) for side in (own, ~own))
        return state | {"zero": outside, "unit": np.where(inside > outside, inside - outside, np.inf)}

    def predict(self, state: State, samples: Samples) -> Calls:
        votes = (_weights_held(state, self.holds(samples.values, state["limits"])) - state["zero"]) / state["unit"]
        second, first = np.sort(votes, axis=1)[:, -2:].T
        lead = votes - np.where(votes == first[:, None], second[:, None], first[:, None])
        return Calls(np.where(first - second > 1e-9, votes.argmax(axis=1), NO_CALL), lead)


def _weights_held(state: State, holds: Bools) -> Floats:
    """Samples x classes."""
    fired = np.logical_and.reduceat(holds[state["members"]], starts_of(state["sizes"]))
    return fired.T @ state["weights"]
