"""The methods, one class each, and the base classes that a plug-in builds on.

A miner takes arrays and returns typed results. It writes no SQL, reads no files and prints nothing.
"""

from gxdb.miners.cluster.base import Clusterer, Clustering
from gxdb.miners.core.curve import Curve
from gxdb.miners.core.gene_list import ListMiner
from gxdb.miners.core.miner import Miner, State
from gxdb.miners.core.moments import Moments
from gxdb.miners.core.samples import Samples, Training
from gxdb.miners.filter.base import Filter, MomentFilter, SampleFilter
from gxdb.miners.filter.differences import FoldMeansFilter, FoldSamplesFilter, WilcoxonFilter
from gxdb.miners.filter.listed import ListFilter
from gxdb.miners.filter.unsupervised import MissingFilter, MissingSampleFilter, VarianceFilter
from gxdb.miners.group.base import Grouper
from gxdb.miners.group.maxmin import MaxMin
from gxdb.miners.pattern.base import Item, Pattern, PatternMiner
from gxdb.miners.predict.additive import AdditivePredictor
from gxdb.miners.predict.base import NO_CALL, Calls, Predictor
from gxdb.miners.predict.bayes import NaiveBayes
from gxdb.miners.predict.forest import Forest
from gxdb.miners.predict.kmeans import KMeansVote
from gxdb.miners.predict.knn import KNN
from gxdb.miners.predict.lda import DiagonalLDA, ShrinkageLDA
from gxdb.miners.predict.mlp import MLP
from gxdb.miners.predict.svm import SVM
from gxdb.miners.predict.votes import Discretized, Nom01Vote, Nom1NVote
from gxdb.miners.rank.anova import FTest
from gxdb.miners.rank.base import Ranker, TwoClassRanker
from gxdb.miners.rank.classifiers import ForestImportance, OneGene
from gxdb.miners.rank.entropy import Entropy, InfoGain
from gxdb.miners.rank.means import SignalToNoise, TTest
from gxdb.miners.rank.nominal import Nom01, Nom1N
from gxdb.miners.rank.ranking import Ranking, Scores
from gxdb.miners.rank.rfe import SVMRFE
from gxdb.miners.rank.stored import StoredRanking
from gxdb.miners.rank.wilcoxon import Wilcoxon
from gxdb.miners.select.base import Candidates, Evaluator, FeatureSets, Selection, Selector, WrapperSelector
from gxdb.miners.select.cuts import Threshold, Top
from gxdb.miners.select.groups import AddGroups, BillySelection, EliminateGroups, TopSigned
from gxdb.miners.select.listed import ListSelector
from gxdb.miners.select.stepwise import Backward, Forward
from gxdb.miners.transform.base import Derivation, Transform
from gxdb.miners.transform.discretize import Discretize
from gxdb.miners.transform.impute import Impute
from gxdb.miners.transform.standardise import RankNormal, ZScore
from gxdb.miners.transform.svd import SVD
from gxdb.miners.transform.values import Clip, Log
from gxdb.miners.validate.base import Design, Fold, Validator
from gxdb.miners.validate.resampling import Holdout, KFold, LeaveOneOut
from gxdb.parallel import checkpoint

__all__ = [
    "KNN",
    "MLP",
    "NO_CALL",
    "SVD",
    "SVM",
    "SVMRFE",
    "AddGroups",
    "AdditivePredictor",
    "Backward",
    "BillySelection",
    "Calls",
    "Candidates",
    "Clip",
    "Clusterer",
    "Clustering",
    "Curve",
    "Derivation",
    "Design",
    "DiagonalLDA",
    "Discretize",
    "Discretized",
    "EliminateGroups",
    "Entropy",
    "Evaluator",
    "FTest",
    "FeatureSets",
    "Filter",
    "Fold",
    "FoldMeansFilter",
    "FoldSamplesFilter",
    "Forest",
    "ForestImportance",
    "Forward",
    "Grouper",
    "Holdout",
    "Impute",
    "InfoGain",
    "Item",
    "KFold",
    "KMeansVote",
    "LeaveOneOut",
    "ListFilter",
    "ListMiner",
    "ListSelector",
    "Log",
    "MaxMin",
    "Miner",
    "MissingFilter",
    "MissingSampleFilter",
    "MomentFilter",
    "Moments",
    "NaiveBayes",
    "Nom01",
    "Nom01Vote",
    "Nom1N",
    "Nom1NVote",
    "OneGene",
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
    "StoredRanking",
    "TTest",
    "Threshold",
    "Top",
    "TopSigned",
    "Training",
    "Transform",
    "TwoClassRanker",
    "Validator",
    "VarianceFilter",
    "Wilcoxon",
    "WilcoxonFilter",
    "WrapperSelector",
    "ZScore",
    "checkpoint",
]
