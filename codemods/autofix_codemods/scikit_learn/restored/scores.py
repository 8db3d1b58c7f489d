"""Functions of scikit-learn whose successors give their results in another form."""

import numpy
import scipy.optimize
import sklearn.metrics


def linear_assignment(X):
    """The cheapest assignment as one (row, column) pair a row, as scikit-learn gave it."""
    return numpy.stack(scipy.optimize.linear_sum_assignment(numpy.atleast_2d(X)), axis=1)


def jaccard_similarity_score(y_true, y_pred, normalize=True, sample_weight=None):
    """The accuracy of single labels, or the mean overlap of sets, as in scikit-learn 0.22."""
    if numpy.ndim(y_true) < 2 or numpy.shape(y_true)[1] == 1:
        return sklearn.metrics.accuracy_score(
            y_true, y_pred, normalize=normalize, sample_weight=sample_weight
        )
    mean = sklearn.metrics.jaccard_score(
        y_true, y_pred, average="samples", sample_weight=sample_weight, zero_division=1
    )
    total = numpy.shape(y_true)[0] if sample_weight is None else numpy.sum(sample_weight)
    return mean if normalize else mean * total


def strict_roc_auc_score(y_true, *args, **kwargs):
    """Raises a ValueError where one class leaves the score undefined, as scikit-learn did."""
    score = sklearn.metrics.roc_auc_score(y_true, *args, **kwargs)
    if numpy.isnan(score).any():
        raise ValueError("the score is not defined, as y_true has only one class")
    return score


def finite_roc_curve(*args, **kwargs):
    """The ROC curve whose first threshold is the highest score plus 1, as in scikit-learn 1.2."""
    false_rates, true_rates, thresholds = sklearn.metrics.roc_curve(*args, **kwargs)
    thresholds[0] = thresholds[1] + 1
    return false_rates, true_rates, thresholds
