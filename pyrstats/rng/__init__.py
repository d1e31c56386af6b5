"""R's random number generators, which reproduce R's draws for the same seed."""

from pyrstats.rng.binomial import rbinom
from pyrstats.rng.distributions import rnorm, runif
from pyrstats.rng.poisson import rexp, rpois
from pyrstats.rng.sampling import sample, sample_int, sample_ints
from pyrstats.rng.stream import set_seed, use_separate_stream

__all__ = [
    "rbinom",
    "rexp",
    "rnorm",
    "rpois",
    "runif",
    "sample",
    "sample_int",
    "sample_ints",
    "set_seed",
    "use_separate_stream",
]
