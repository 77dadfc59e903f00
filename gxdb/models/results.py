"""What runs found."""

from sqlalchemy import BigInteger, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from gxdb.models.base import CLUSTERED, Base, BigKey, part_of, refers_to


class Ranking(Base):
    __tablename__ = "gxdb_rankings"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = part_of("runs", index=True)
    experiment_id: Mapped[int] = refers_to("experiments")
    """The run's, repeated to spare the view a join."""
    step: Mapped[int]
    case_class: Mapped[str | None]
    control_class: Mapped[str | None]
    cases: Mapped[int | None]
    controls: Mapped[int | None]
    describes_genes: Mapped[bool]
    """It sets a case against a control, on this experiment's own genes, so a summary by gene may draw on it."""


class RankingStatistic(Base):
    __tablename__ = "gxdb_ranking_statistics"

    ranking_id: Mapped[int] = part_of("rankings", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float | None]


class RankedFeature(Base):
    """The largest table, so it has no second index.

    Without one, a foreign key on `feature_id` would scan the table once for every feature of a deleted
    experiment. The key to the ranking guards it instead: a feature goes only after every run that could rank it.
    """

    __tablename__ = "gxdb_ranked_features"
    __table_args__ = (CLUSTERED,)

    ranking_id: Mapped[int] = part_of("rankings", primary_key=True)
    feature_id: Mapped[int] = mapped_column(BigKey, primary_key=True)
    rank: Mapped[int]
    score: Mapped[float | None]
    p_value: Mapped[float | None]
    q_value: Mapped[float | None]
    log2_fc: Mapped[float | None]
    std_error: Mapped[float | None]
    maxt_p: Mapped[float | None]
    feature_group: Mapped[int | None]


class RankingDetail(Base):
    """A further number that a ranker gives a feature. Keyed like RankedFeature, for the same reason."""

    __tablename__ = "gxdb_ranking_details"
    __table_args__ = (CLUSTERED,)

    ranking_id: Mapped[int] = part_of("rankings", primary_key=True)
    feature_id: Mapped[int] = mapped_column(BigKey, primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float | None]


class SolutionFeature(Base):
    """A feature of one of the sets that a ranker's search found. Keyed like RankedFeature, for the same reason."""

    __tablename__ = "gxdb_solution_features"
    __table_args__ = (CLUSTERED,)

    ranking_id: Mapped[int] = part_of("rankings", primary_key=True)
    solution: Mapped[int] = mapped_column(primary_key=True)
    feature_id: Mapped[int] = mapped_column(BigKey, primary_key=True)
    fitness: Mapped[float]


class LoadingBlock(Base):
    """A derived feature's weights on a run of BLOCK_SIZE features, packed as the matrix is.

    An SVD has as many loadings as the matrix has values, which as single rows would take longer than its folds.
    """

    __tablename__ = "gxdb_loading_blocks"

    component_id: Mapped[int] = part_of("features", primary_key=True)
    first_feature_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    last_feature_id: Mapped[int] = mapped_column(BigInteger)
    data: Mapped[bytes]


class SelectedFeature(Base):
    """A feature that the final fit selected (it has a position), or that only some fold did."""

    __tablename__ = "gxdb_selected_features"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    feature_id: Mapped[int] = refers_to("features", primary_key=True)
    position: Mapped[int | None]
    fold_share: Mapped[float | None]


class HeldOutSample(Base):
    __tablename__ = "gxdb_held_out_samples"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    repeat: Mapped[int] = mapped_column(primary_key=True)
    fold: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[int] = refers_to("samples", primary_key=True)
    train_share: Mapped[float | None]


class Prediction(Base):
    __tablename__ = "gxdb_predictions"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    stage: Mapped[str]
    repeat: Mapped[int | None]
    fold: Mapped[int | None]
    sample_id: Mapped[int] = refers_to("samples")
    actual: Mapped[str | None]
    predicted: Mapped[str | None]
    score: Mapped[float | None]


class SizePrediction(Base):
    """A prediction as it comes out on the top so many genes."""

    __tablename__ = "gxdb_size_predictions"
    __table_args__ = (
        ForeignKeyConstraint(
            ["run_id", "position"], ["gxdb_predictions.run_id", "gxdb_predictions.position"], ondelete="CASCADE"
        ),
        CLUSTERED,
    )

    run_id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    genes: Mapped[int] = mapped_column(primary_key=True)
    predicted: Mapped[str | None]


class Metric(Base):
    __tablename__ = "gxdb_metrics"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    stage: Mapped[str]
    metric: Mapped[str]
    class_name: Mapped[str | None]
    value: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]
    optimistic: Mapped[bool]


class CurvePoint(Base):
    __tablename__ = "gxdb_curve_points"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    step: Mapped[int | None]
    stage: Mapped[str | None]
    curve: Mapped[str]
    class_name: Mapped[str | None]
    x: Mapped[float | None]
    y: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]


class ClusterMember(Base):
    """A sample or a feature. Members are the tree's nodes from 0, and merges are numbered after them."""

    __tablename__ = "gxdb_cluster_members"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    node: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[int | None] = refers_to("samples")
    feature_id: Mapped[int | None] = refers_to("features")
    cluster: Mapped[int]
    influence: Mapped[float | None]


class Merge(Base):
    __tablename__ = "gxdb_merges"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    node: Mapped[int] = mapped_column(primary_key=True)
    left_node: Mapped[int]
    right_node: Mapped[int]
    height: Mapped[float | None]
    size: Mapped[int]
    left_length: Mapped[float | None]
    right_length: Mapped[float | None]
    support: Mapped[float | None]


class Rule(Base):
    __tablename__ = "gxdb_rules"
    __table_args__ = (CLUSTERED,)

    run_id: Mapped[int] = part_of("runs", primary_key=True)
    rule_id: Mapped[int] = mapped_column(primary_key=True)
    antecedent: Mapped[str]
    consequent: Mapped[str | None]
    support: Mapped[float]
    confidence: Mapped[float | None]
    lift: Mapped[float | None]
    p_value: Mapped[float | None]
    adjusted_p: Mapped[float | None]


def _part_of_rule() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["run_id", "rule_id"], ["gxdb_rules.run_id", "gxdb_rules.rule_id"], ondelete="CASCADE")


class RuleItem(Base):
    __tablename__ = "gxdb_rule_items"
    __table_args__ = (_part_of_rule(), CLUSTERED)

    run_id: Mapped[int] = mapped_column(primary_key=True)
    rule_id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    side: Mapped[str]
    feature_id: Mapped[int | None] = refers_to("features")
    level: Mapped[str]


class RuleSample(Base):
    __tablename__ = "gxdb_rule_samples"
    __table_args__ = (_part_of_rule(), CLUSTERED)

    run_id: Mapped[int] = mapped_column(primary_key=True)
    rule_id: Mapped[int] = mapped_column(primary_key=True)
    sample_id: Mapped[int] = refers_to("samples", primary_key=True)
