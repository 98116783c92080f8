"""MRH as a textbook would write it: the oracle for the fast path, and its speed baseline."""

import numpy as np
from scipy.fft import dctn
from sklearn.mixture import GaussianMixture


class TextbookMrh:
    def __init__(self, dictionary):
        self.words = GaussianMixture(len(dictionary.weights), covariance_type="diag")
        self.words.weights_ = dictionary.weights.astype(float)
        self.words.means_ = dictionary.means.astype(float)
        self.words.covariances_ = dictionary.variances.astype(float)
        self.words.precisions_cholesky_ = self.words.covariances_**-0.5

    def describe(self, face):
        """(9, words): each region's mean posterior."""
        blocks = np.lib.stride_tricks.sliding_window_view(face.astype(float), (8, 8))[::2, ::2]
        blocks = blocks.reshape(-1, 8, 8)
        blocks = blocks - blocks.mean(axis=(1, 2), keepdims=True)
        blocks /= blocks.std(axis=(1, 2), keepdims=True) + 1
        features = dctn(blocks, axes=(1, 2), norm="ortho")[:, :4, :4].reshape(-1, 16)[:, 1:]
        posteriors = self.words.predict_proba(features).reshape(29, 29, -1)
        band = (np.arange(29) * 2 + 4) * 3 // 64
        return np.array(
            [
                posteriors[np.ix_(band == row, band == column)].mean(axis=(0, 1))
                for row in range(3)
                for column in range(3)
            ]
        )
