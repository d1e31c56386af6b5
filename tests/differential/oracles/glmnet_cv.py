"""`cv_glmnet` as one verified refit per fold, with the losses computed in NumPy."""

import itertools

import numpy as np

from tests.differential.oracles.glmnet_path import (
    ElasticNetProblem,
    VerifiedPath,
    remove_cv_arguments,
)
from tests.differential.rule import Tokens, split_tokens

_GAMMAS = (0.0, 0.25, 0.5, 0.75, 1.0)
_TIE_TOLERANCE = 1e-12


class CrossValidation:
    """`means` and `errors` are gammas x lambdas. Without `relax`, the only gamma is 1."""

    def __init__(self, arguments, fold_labels):
        self.problem = ElasticNetProblem(remove_cv_arguments(arguments))
        self.path, self.measure = VerifiedPath(self.problem), arguments["type_measure"]
        self.gammas = _GAMMAS if arguments.get("relax") else (1.0,)
        self.is_aligned_by_index = arguments.get("alignment") == "fraction"
        self.is_grouped = arguments.get("grouped", True)
        self.is_concordance = self.measure in ("auc", "C")
        self.folds = []
        for label in np.unique(fold_labels):
            training = self.problem.select_rows(fold_labels != label)
            self.folds.append(
                (VerifiedPath(training), self.problem.select_rows(fold_labels == label))
            )
        self._average_folds([self._score_fold(*fold) for fold in self.folds])

    def _average_folds(self, folds):
        losses, weights = (np.concatenate(arrays) for arrays in zip(*folds, strict=True))
        self.means = np.average(losses, axis=0, weights=weights)
        variances = np.average((losses - self.means) ** 2, axis=0, weights=weights)
        self.errors = np.sqrt(variances / (len(losses) - 1))

    def enumerate_class_ties(self, r_text):
        """Return the fields for each way to break the ties between classes in each fold."""
        class_count = self.path.coefficients.shape[2]
        biases = _TIE_TOLERANCE * np.vstack([np.eye(class_count), -np.eye(class_count)])
        alternatives, results = [], []
        for fold in self.folds:
            scores = [self._score_fold(*fold, bias) for bias in [0, *biases]]
            alternatives.append({score[0].tobytes(): score for score in scores}.values())
        for folds in itertools.product(*alternatives):
            self._average_folds(folds)
            results.append(self.compute_fields(r_text))
        return results

    def _score_fold(self, path, test, bias=0):
        """Return the losses (folds or rows x gammas x lambdas) and their weights.

        `bias` is added to the linear predictor of each class.
        """
        lambdas = self.path.lambdas
        if self.is_aligned_by_index:
            lambdas = path.lambdas[np.minimum(np.arange(len(lambdas)), len(path.lambdas) - 1)]
        losses = [
            [self._score_point(point, path.problem, test, bias) for point in points]
            for points in (path.interpolate_coefficients(lambdas, gamma) for gamma in self.gammas)
        ]
        losses, weights = np.array(losses), test.likelihood.weights
        if losses.ndim == 3 and not self.is_grouped:
            return np.moveaxis(losses, 2, 0), weights
        losses = np.average(losses, axis=2, weights=weights) if losses.ndim == 3 else losses
        return losses[None], [weights.sum()]

    def _score_point(self, coefficients, training, test, bias):
        eta = test.compute_eta(coefficients) + bias
        if self.is_concordance:
            return test.likelihood.compute_concordance(eta)
        if self.problem.family != "cox":
            return test.likelihood.compute_row_losses(eta, self.measure)
        full, fitted, held_out = (
            sample.likelihood.compute_deviance(sample.compute_eta(coefficients))
            for sample in (self.problem, training, test)
        )
        return (full - fitted if self.is_grouped else held_out) / test.likelihood.weights.sum()

    def select_models(self, gamma_indices):
        """Return (gamma index, lambda index) of the best model, and of the one-SE model."""
        losses = -self.means if self.is_concordance else self.means
        lambda_indices = range(len(self.path.lambdas))
        candidates = [(g, k) for k, g in itertools.product(lambda_indices, gamma_indices[::-1])]

        def find_first_below(limit):
            return next(c for c in candidates if losses[c] <= limit + _TIE_TOLERANCE * abs(limit))

        best = find_first_below(losses[gamma_indices].min())
        return best, find_first_below(losses[best] + self.errors[best])

    def _list_row_tokens(self, label, model):
        gamma_index, lambda_index = model
        nonzero_counts = np.count_nonzero(self.path.coefficients[lambda_index, 1:], axis=0)
        return [
            label,
            *([self.gammas[gamma_index], gamma_index + 1] if len(self.gammas) > 1 else []),
            self.path.lambdas[lambda_index],
            lambda_index + 1,
            self.means[model],
            self.errors[model],
            np.ceil(np.median(nonzero_counts)),
        ]

    def compute_fields(self, r_text):
        """Return the fields of the problem. `r_text` supplies the headings of the printed table."""
        best, one_se_model = self.select_models(list(range(len(self.gammas))))
        eta = self.problem.compute_eta(self.path.blend_coefficients(self.gammas[best[0]])[best[1]])
        tokens = split_tokens(r_text)
        if "min" in tokens:
            tokens = tokens[: tokens.index("min")]
            tokens += self._list_row_tokens("min", best) + self._list_row_tokens(
                "1se", one_se_model
            )
        return {
            "cvm": self.means[-1],
            "cvsd": self.errors[-1],
            "chosen": [self.path.lambdas[index] for _, index in self.select_models([-1])],
            "response": self.problem.likelihood.compute_mean(eta)[:3, -eta.shape[1] :].ravel("F"),
            "text": Tokens(tokens),
        }
