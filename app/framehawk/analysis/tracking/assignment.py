"""The Hungarian method. SciPy's gives up the GIL, which in a fast run costs more than all the matching."""

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.tracking.rows import NO_TRACK, Table
from framehawk.devices.cpu import brief_kernel
from framehawk.devices.stand_in import until_compiled


@until_compiled()
@brief_kernel
def best_rows(gains: Table) -> NDArray[np.int64]:
    """For each column a different row, or `NO_TRACK`, so that the gains add up to the most. None is negative.

    Columns join one by one, each along the cheapest path that moves others on to further rows.
    A path ends at a free row, or by leaving a column without one.
    """
    rows, columns = gains.shape
    row_of, column_of = np.full(columns, NO_TRACK), np.full(rows, NO_TRACK)
    prices, profits = np.zeros(rows), np.zeros(columns)  # for a pair, they add up to its gain
    for joining in range(columns):
        distances, reached_from = np.full(rows, np.inf), np.full(rows, NO_TRACK)
        is_settled = np.zeros(rows, np.bool_)
        column, distance = joining, 0.0
        last, shortest, free_row = joining, 0.0, NO_TRACK  # the best end so far
        while True:
            nearest = NO_TRACK
            for row in range(rows):
                if is_settled[row]:
                    continue
                through = distance + profits[column] + prices[row] - gains[row, column]
                if gains[row, column] > 0 and through < distances[row]:
                    distances[row], reached_from[row] = through, column
                if distances[row] < (shortest if nearest == NO_TRACK else distances[nearest]):
                    nearest = row
            if nearest == NO_TRACK:
                break
            distance, is_settled[nearest] = distances[nearest], True
            if column_of[nearest] == NO_TRACK:
                last, shortest, free_row = reached_from[nearest], distance, nearest
                break
            column = column_of[nearest]
            if distance + profits[column] < shortest:
                last, shortest = column, distance + profits[column]
        for row in range(rows):
            if is_settled[row] and column_of[row] != NO_TRACK:
                prices[row] += shortest - distances[row]
                profits[column_of[row]] -= shortest - distances[row]
        profits[joining] = -shortest
        while True:
            row_of[last], given_up = free_row, row_of[last]
            if free_row != NO_TRACK:
                column_of[free_row] = last
            if last == joining:
                break
            last, free_row = reached_from[given_up], given_up
    return row_of
