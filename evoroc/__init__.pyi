from .api.comparison import compare as compare
from .errors import InputError as InputError
from .errors import InputWarning as InputWarning
from .estimator import EvoROCClassifier as EvoROCClassifier
from .genetic.genomes.bits import Bits as Bits
from .genetic.genomes.genome import Genome as Genome
from .genetic.genomes.mixed import Mixed as Mixed
from .genetic.genomes.numbers import Integers as Integers
from .genetic.genomes.numbers import Reals as Reals
from .genetic.genomes.permutation import Permutation as Permutation
from .model import load as load
from .plots import plot_lift as plot_lift
from .plots import plot_roc as plot_roc
from .plots import plot_score_line as plot_score_line
from .plots import plot_trajectory as plot_trajectory
from .point import operating_point as operating_point
from .run import fit as fit
from .scorers import scorer as scorer
from .target import Target as Target
from .toolkit import evolve as evolve
from .weights.fitness import Fitness as Fitness

__version__: str
