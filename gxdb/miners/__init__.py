"""The methods, one class each, and the base classes that a plug-in builds on.

A miner takes arrays and returns typed results. It writes no SQL, reads no files and prints nothing.
"""

from gxdb.dataset import Features
from gxdb.miners.cluster.base import Clusterer, Clustering
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.miner import Miner, State
from gxdb.miners.core.moments import Moments
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.filter.base import Filter, MomentFilter, SampleFilter
from gxdb.miners.filter.unsupervised import MissingFilter, MissingSampleFilter, VarianceFilter
from gxdb.miners.group.base import Grouper
from gxdb.miners.pattern.base import Item, Pattern, PatternMiner
from gxdb.miners.predict.base import NO_CALL, Calls, Predictor
from gxdb.miners.predict.knn import KNN
from gxdb.miners.predict.lda import DiagonalLDA, ShrinkageLDA
from gxdb.miners.predict.svm import SVM
from gxdb.miners.rank.anova import FTest
from gxdb.miners.rank.base import Ranker, TwoClassRanker
from gxdb.miners.rank.means import SignalToNoise, TTest
from gxdb.miners.rank.ranking import Ranking, Scores
from gxdb.miners.rank.wilcoxon import Wilcoxon
from gxdb.miners.select.base import Candidates, Evaluator, Selection, Selector, WrapperSelector
from gxdb.miners.select.cuts import Threshold, Top
from gxdb.miners.transform.base import Transform
from gxdb.miners.transform.impute import Impute
from gxdb.miners.transform.standardise import RankNormal, ZScore
from gxdb.miners.transform.values import Clip, Log
from gxdb.miners.validate.base import Design, Fold, Validator
from gxdb.miners.validate.resampling import Holdout, KFold, LeaveOneOut
from gxdb.parallel import checkpoint

__all__ = [
    "KNN",
    "NO_CALL",
    "SVM",
    "Calls",
    "Candidates",
    "Clip",
    "Clusterer",
    "Clustering",
    "Curve",
    "Design",
    "DiagonalLDA",
    "Evaluator",
    "FTest",
    "Features",
    "Filter",
    "Fold",
    "Grouper",
    "Holdout",
    "Impute",
    "Item",
    "KFold",
    "LeaveOneOut",
    "Log",
    "Miner",
    "MissingFilter",
    "MissingSampleFilter",
    "MomentFilter",
    "Moments",
    "Pattern",
    "PatternMiner",
    "Predictor",
    "RankNormal",
    "Ranker",
    "Ranking",
    "SampleFilter",
    "Samples",
    "Scores",
    "Selection",
    "Selector",
    "ShrinkageLDA",
    "SignalToNoise",
    "State",
    "TTest",
    "Threshold",
    "Top",
    "Training",
    "Transform",
    "TwoClassRanker",
    "Validator",
    "VarianceFilter",
    "Wilcoxon",
    "WrapperSelector",
    "ZScore",
    "checkpoint",
]
