"""The splitters of `sklearn.cross_validation`, which were given the data and then iterated."""

import numpy
import sklearn.model_selection


def KFold(n, n_folds=3, shuffle=False, random_state=None):
    """The (train, test) indices of each fold of `n` samples."""
    seed = random_state if shuffle else None
    folds = sklearn.model_selection.KFold(n_folds, shuffle=shuffle, random_state=seed)
    return list(folds.split(numpy.arange(n)))


def ShuffleSplit(n, n_iter=10, test_size=0.1, train_size=None, random_state=None):
    """The (train, test) indices of random splits of `n` samples."""
    splits = sklearn.model_selection.ShuffleSplit(
        n_iter, test_size=test_size, train_size=train_size, random_state=random_state
    )
    return list(splits.split(numpy.arange(n)))
