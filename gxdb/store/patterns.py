"""Storing patterns, with their items and their samples."""

import numpy as np
from sqlalchemy import Connection

from gxdb import parallel
from gxdb.dataset import Ints
from gxdb.miners import Patterns
from gxdb.models.results import Rule, RuleItem, RuleSample
from gxdb.store.bulk import insert_columns

AT_ONCE = 20_000


def store_patterns(
    connection: Connection,
    run_id: int,
    patterns: Patterns,
    feature_ids: list[int],
    names: list[str],
    label: str,
    sample_ids: Ints,
) -> None:
    items, bounds = patterns.items, np.concatenate([[0], np.cumsum(patterns.sizes)])
    texts = np.array(
        [f"{label if feature is None else names[feature]}={level}" for feature, level in items], dtype=object
    )
    ids = np.array([None if feature is None else feature_ids[feature] for feature, _ in items], dtype=object)
    levels = np.array([level for _, level in items], dtype=object)
    measures = {
        "confidence": patterns.confidence,
        "lift": patterns.lift,
        "p_value": patterns.p,
        "adjusted_p": patterns.adjusted_p,
    }
    for span in parallel.spans(len(patterns.sizes), AT_ONCE):
        places, rule_ids = slice(bounds[span.start], bounds[span.stop]), 1 + np.arange(span.start, span.stop)
        rules, members = np.repeat(rule_ids, patterns.sizes[span]), patterns.members[places]
        sides = (
            np.zeros(len(members), dtype=int) if patterns.is_consequent is None else patterns.is_consequent[places] * 1
        )
        order = np.lexsort((members, sides, rules))
        members, sides = members[order], sides[order]
        spelled: list[tuple[list[str], list[str]]] = [([], []) for _ in rule_ids]
        for rule, side, text in zip(
            (rules - rule_ids[0]).tolist(), sides.tolist(), texts[members].tolist(), strict=True
        ):
            spelled[rule][side].append(text)
        antecedents, consequents = ([" & ".join(each[side]) or None for each in spelled] for side in (0, 1))
        numbers = {name: values[span] for name, values in measures.items() if values is not None}
        insert_columns(
            connection,
            Rule,
            run_id=run_id,
            rule_id=rule_ids,
            antecedent=antecedents,
            consequent=consequents,
            support=patterns.support[span],
            **numbers,
        )
        side_names = np.array(["antecedent", "consequent"], dtype=object)[sides]
        positions = np.arange(places.start, places.stop) - bounds[rules - 1]
        insert_columns(
            connection,
            RuleItem,
            run_id=run_id,
            rule_id=rules,
            position=positions,
            side=side_names,
            feature_id=ids[members],
            level=levels[members],
        )
        rows, samples = np.nonzero(np.logical_and.reduceat(patterns.holds[members], bounds[span] - places.start))
        insert_columns(connection, RuleSample, run_id=run_id, rule_id=rule_ids[rows], sample_id=sample_ids[samples])
