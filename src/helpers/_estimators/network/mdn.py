"""The mixture density network, as a scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from helpers._distributions.components.gaussians import Gaussians
from helpers._distributions.components.layout import Layout
from helpers._distributions.observation.intervals import Intervals
from helpers._estimators.matrix import MatrixRegressor
from helpers._estimators.network.backpropagation import Network
from helpers._estimators.network.members import NetworkSettings
from helpers._estimators.network.training import Training
from helpers._estimators.parts.design import Design
from helpers._estimators.parts.head import Head, possible_covariance
from helpers._estimators.parts.intercepts import best_intercepts
from helpers._estimators.parts.relevance import feature_relevance
from helpers._estimators.training_rows.holdout import HeldOut
from helpers._preprocessing.inputs import Inputs
from helpers._storage.state import tagged
from helpers._utils.checks import Array, check_count, check_positive, check_share
from helpers._utils.random import Seed, generator

_CLEAR_GAIN = 0.16


@tagged("MDNRegressor")
class MDNRegressor(MatrixRegressor):
    r"""A mixture density network: a regressor that predicts a whole distribution.

    .. math:: p(t \mid x) = \sum_{i=1}^m \alpha_i(x) \,
        \mathcal N\bigl(t \mid \mu_i(x), \Sigma_i(x)\bigr)

    It trains ``n_members`` networks in NumPy, by back-propagating the δ of
    ``mdn_loss``, and mixes them with equal weights. The predicted ``Mixture``
    therefore has ``n_members × n_components`` components, or three times as many on
    about 60 rows or fewer, for Student's t. The first member is a
    plain network, and some of the others can also resolve fine detail along single
    features. Each feature is learned from as fast as a Gaussian process finds it
    relevant, which counts for less the more rows there are to a feature.

    It learns what a Bayesian linear baseline leaves over. That baseline holds the
    trend, the seasons and each series of a panel, and the whole linear fit where that
    is right. Beyond the range of the training rows, the slope is carried on and the
    distribution widens. For chapter 7's network with none of this, use ``PlainMDN``.

    Features and targets are standardised inside. In a DataFrame, text and
    categories become indicators and a cross-fitted target encoding, and a date becomes
    a trend and its place in the day, the week and the year. A missing number becomes
    the column's typical value, beside an input that marks it as missing. A number that
    acts as a code, such as a store's, gets a target encoding too, and a skewed one
    may be put on a logarithmic scale.

    Parameters
    ----------
    n_components : int or None
        Components in each network, m. Here and below, None follows the table's
        size.
    covariance : {"full", "diagonal", "isotropic"}
        The shape of a component. With one target, all three are the same. "full"
        needs about c²/2 outputs a component, so for dozens of targets choose
        "diagonal". Where a target has a period, or more than 16 have point masses or
        coarse steps, "full" means "diagonal".
    support : Support, str, list or None
        The values that ``y`` can take: a ``Support`` or its name, or None for the whole
        line. "auto" reads limits and a step off each target, on strong evidence. A list
        gives one entry for each target.
    transform : "auto", "log", list or None
        The mixture is fitted to the transformed target, and still answers in the
        target's own units. "auto" chooses one like the logarithm for each skewed
        target, if that clearly helps.
    exposure : column name or position, optional
        The column of X that says for how long, or on how many, each count in ``y`` was
        taken. The mixture is then over the logarithm of the rate, the count is Poisson
        given that rate, and its mean is in proportion to the exposure.
    n_members : int
        Networks in the ensemble. Use 1 to see a single network's components.
    hidden_layer_sizes : sequence of int, or None
        The units in each hidden layer.
    n_steps, batch_size : int or None
        The most steps of training, and the rows in each.
    learning_rate : float or None
        The peak rate of AdamW, after a warm-up and before a cosine decay.
    weight_decay : float
        AdamW's decay.
    min_scale : float
        The floor under σ, as a share of the spread that the baseline leaves.
    early_stopping : bool
        Each member holds out some rows, which other members train on, and keeps its
        last weights that scored about their best on them. Training ends once they have
        gained under 0.005 nats in the last quarter of the steps taken, and in at least
        100 steps and ``n_steps / (2 * n_members)``.
    validation_fraction : float
        The share of rows that each member holds out: at most 4,096 rows, and up to
        twice the share where it would be fewer than 12.
    progress : bool
        Show a progress bar once five seconds have passed.
    random_state : int, Generator or None
        Seeds the first weights, the held-out rows and the batches.

    Attributes
    ----------
    support_, transform_
        Those that were used. ``transform_`` is None if there is none.
    n_components_ : int
        Components in each network.
    learning_curve_ : DataFrame
        Indexed by step: the members' mean ``training`` and ``validation`` loss, in
        nats and in the target's units. Without early stopping, the second is NaN. The
        first is on at least a batch of the training rows. It lies above ``log_score``,
        since the members' mixture beats their average, and since a prediction's widest
        components are narrowed.

    Examples
    --------
    >>> from helpers.datasets import make_inverse_sine
    >>> X, y = make_inverse_sine(1000, random_state=0)
    >>> d = MDNRegressor(random_state=0).fit(X, y).predict_distribution([[0.36]])
    >>> d.hdr(0.95)[0].round(1)  # two separate ranges of answers
    array([[0.1, 0.2],
           [0.5, 0.8]])
    """

    def __init__(
        self,
        n_components: int | None = None,
        covariance: str = "full",
        *,
        support: Any = "auto",
        transform: Any = "auto",
        exposure: Any = None,
        n_members: int = 5,
        hidden_layer_sizes: Sequence[int] | None = None,
        n_steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float = 0.025,
        min_scale: float = 3e-4,
        early_stopping: bool = True,
        validation_fraction: float = 0.1,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.covariance = covariance
        self.n_members = n_members
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.min_scale = min_scale
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.progress = progress
        self.support = support
        self.transform = transform
        self.exposure = exposure
        self.random_state = random_state

    @property
    def _shares_one_scale(self) -> bool:
        return self.covariance == "isotropic"

    def _fit_design(self, design: Design) -> HeldOut | None:
        settings = self._settings(design.targets)
        rng = generator(self.random_state)
        piecewise = bool(settings.piecewise_rates.any())
        self.inputs_ = Inputs.learn(
            design.matrix, design.is_indicator, piecewise=piecewise
        )
        x = self.inputs_.apply(design.matrix)
        # These matrices are too small for threads to pay.
        with threadpool_limits(1, "blas"), np.errstate(over="ignore", invalid="ignore"):
            training = Training(design._replace(matrix=x), settings, rng)
            self.layers_ = training.run(
                self._gains(design._replace(matrix=x)), self.inputs_.n_plain
            )
            self.head_ = settings.head
            if design.is_uneven:
                biases = self.layers_[-1][:, :, -1]
                sample = design._replace(matrix=x).take(design.sample)
                for k, z in enumerate(self._outputs(sample.matrix)):
                    biases[k] += best_intercepts(self.head_, z, sample)
        self.curve_ = np.array(training.curve)
        self.curve_[:, 1:] += design.loss_offset
        self.n_components_ = settings.head.layout.m
        if not training.stops_early:
            return None
        return HeldOut.of_ensemble(
            list(training.held_out), lambda rows: self._ensemble(x[rows])
        )

    def _gains(self, design: Design) -> Array:
        """A factor for each input, which is larger the more its feature matters.

        On few rows a network cannot tell that itself, and fits idle features' noise.
        """
        n_plain = self.inputs_.n_plain
        if n_plain < 3:
            return np.ones(design.matrix.shape[1])
        plain = design._replace(matrix=design.matrix[:, :n_plain])
        gains = feature_relevance(plain)
        # A date gives a dozen inputs, and chance makes some of them seem a little
        # relevant. So there a small gain counts for less.
        kinds = np.array([column.kind for column in self.schema_.columns])
        dated = np.flatnonzero(kinds[self.encoding_.sources] == "date")
        gains[dated] *= np.minimum(gains[dated] / _CLEAR_GAIN, 1) ** 2
        pieces = [j for j, knots in self.inputs_.knots.items() for _ in knots]
        return np.r_[gains, np.sqrt(gains[pieces])]

    @property
    def learning_curve_(self) -> pd.DataFrame:
        """The members' mean training and validation loss, by step."""
        steps = pd.Index(self.curve_[:, 0].astype(int), name="step")
        return pd.DataFrame(self.curve_[:, 1:], steps, ["training", "validation"])

    def _predict_matrix(self, matrix: Array) -> Gaussians:
        return self._ensemble(self.inputs_.apply(matrix))

    def _ensemble(self, inputs: Array) -> Gaussians:
        """All the members' components, for inputs shaped (n, inputs)."""
        return self.head_.ensemble(self._outputs(inputs))

    def _outputs(self, inputs: Array) -> Iterator[Array]:
        """Each member's z, shape (outputs, n). One by one, they stay in the cache."""
        # In float64 a row's answer does not depend on the rows that come with it.
        x = inputs.T.astype(np.float64)
        network = Network([w[:1].astype(np.float64) for w in self.layers_], len(inputs))
        for k in range(len(self.layers_[0])):
            network.layers = [w[k, None].astype(np.float64) for w in self.layers_]
            yield network.forward(x)[0]

    def _settings(self, targets: Intervals) -> NetworkSettings:
        """The checked arguments, with those left at None filled in."""
        n_rows, n_targets = targets.t.shape
        covariance = possible_covariance(self.covariance, targets)
        chosen = self._with_defaults(_defaults(n_rows))
        share = check_share(self.validation_fraction, "validation_fraction")
        return NetworkSettings(
            head=Head(
                Layout.checked(chosen["n_components"], n_targets, covariance),
                check_positive(self.min_scale, "min_scale"),
            ),
            hidden=tuple(
                check_count(size, "An entry of hidden_layer_sizes")
                for size in np.atleast_1d(chosen["hidden_layer_sizes"])
            ),
            n_members=check_count(self.n_members, "n_members"),
            n_steps=check_count(chosen["n_steps"], "n_steps"),
            batch_size=min(check_count(chosen["batch_size"], "batch_size"), n_rows),
            learning_rate=check_positive(chosen["learning_rate"], "learning_rate"),
            weight_decay=check_positive(self.weight_decay, "weight_decay", zero=True),
            validation_fraction=share if self.early_stopping else 0.0,
            progress=self.progress,
        )


def _defaults(n_rows: int) -> dict[str, Any]:
    """The budget by size. The settings were chosen as docs/benchmarks.md describes."""
    sizes = np.log([500, 3000, 10_000, 50_000, 1_000_000])

    def by_size(values: list[float]) -> float:
        return float(np.exp(np.interp(np.log(n_rows), sizes, np.log(values))))

    return {
        "n_components": round(by_size([5, 6, 6, 8, 8])),
        "hidden_layer_sizes": (16 * round(by_size([32, 48, 64, 64, 96]) / 16),) * 3,
        "n_steps": 100 * round(by_size([6000, 4500, 5000, 16_000, 50_000]) / 100),
        "batch_size": 32 * round(by_size([64, 96, 128, 128, 256]) / 32),
        "learning_rate": by_size([0.01, 0.01, 0.01, 0.006, 0.004]),
    }
