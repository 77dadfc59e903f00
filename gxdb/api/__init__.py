"""Database, Experiment and Run: the one way in, for Python and for the command line alike."""

from gxdb.api.database import Database, connect
from gxdb.api.experiment import Experiment
from gxdb.api.ga_knn import run_ga_knn
from gxdb.api.run import Run
from gxdb.runner.conformance import check_miner

__all__ = ["Database", "Experiment", "Run", "check_miner", "connect", "run_ga_knn"]
