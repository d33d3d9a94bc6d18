"""Summarise many rows by fewer, never mixing labels."""

import numpy as np
from scipy import sparse

from intentd.arrays import Floats, Ints

ROUNDS = 4
# A larger label is halved first, which keeps the cost linear in the rows.
LARGEST_PART = 2_000


def averaging(clusters: Ints) -> sparse.csr_array:
    """[clusters, rows]: multiplying by it gives each cluster's mean."""
    sizes = np.bincount(clusters)
    shares = (1 / sizes[clusters]).astype(np.float32)
    return sparse.csr_array(
        (shares, (clusters.astype(np.int32), np.arange(len(clusters), dtype=np.int32)))
    )


def k_means(vectors: Floats, count: int) -> Ints:
    """A cluster for each row, numbered without gaps. Far rows seed it, so rare ones stay."""
    if count >= len(vectors):
        return np.arange(len(vectors))
    if count == 1:
        return np.zeros(len(vectors), dtype=np.int64)
    if len(vectors) > LARGEST_PART:
        centred = vectors - vectors.mean(axis=0)
        direction = centred[0]
        for _ in range(ROUNDS):
            direction = np.sign(centred @ direction) @ centred
        low, high = np.array_split(np.argsort(centred @ direction), 2)
        clusters = np.empty(len(vectors), dtype=np.int64)
        clusters[low] = k_means(vectors[low], count // 2)
        clusters[high] = k_means(vectors[high], count - count // 2) + clusters[low].max() + 1
        return clusters
    products = vectors @ vectors.T
    closeness = products - np.diag(products)[:, None] / 2 - np.diag(products) / 2
    seeds, nearest = [0], closeness[0].copy()
    for _ in range(count - 1):
        seeds.append(int(nearest.argmin()))
        np.maximum(nearest, closeness[seeds[-1]], out=nearest)
    chosen = closeness[seeds].argmax(axis=0)
    for _ in range(ROUNDS):
        centres = averaging(np.unique(chosen, return_inverse=True)[1]) @ vectors
        chosen = (vectors @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    return np.unique(chosen, return_inverse=True)[1]


def cluster(vectors: Floats, labels: Ints, count: int) -> Ints:
    """About `count` clusters, shared between labels by the root of their size, and one at least."""
    if len(vectors) <= count:
        return np.arange(len(vectors))
    order = np.argsort(labels, kind="stable")
    sizes = np.unique(labels, return_counts=True)[1]
    low, high = 0.0, float(len(vectors))
    shares = np.ones_like(sizes)
    for _ in range(40):
        rate = (low + high) / 2
        tried = np.clip(np.floor(rate * np.sqrt(sizes)), 1, sizes).astype(int)
        if tried.sum() <= count:
            low, shares = rate, tried
        else:
            high = rate
    clusters, used = np.empty(len(vectors), dtype=np.int64), 0
    for rows, share in zip(np.split(order, np.cumsum(sizes)[:-1]), shares, strict=True):
        clusters[rows] = used + k_means(vectors[rows], share)
        used = clusters[rows].max() + 1
    return clusters
