"""Distances between profiles that may have missing values. Sums are scaled up from the places that both have."""

import numba
import numpy as np

from gxdb.dataset import Floats

SQUARES, POWERS, LARGEST, CANBERRA, COSINE, PEARSON = range(6)


@numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def fill(rows: Floats, others: Floats, kind: int, power: float, first_row: int, out: Floats) -> None:
    """Write the distances from each row to the others into `out`, one after another.

    If `first_row` is not -1, the rows are the others from that one on, and each is compared with the later ones only.
    """
    width, written = rows.shape[1], 0
    for row in range(len(rows)):
        x = rows[row]
        for other in range(0 if first_row < 0 else first_row + row + 1, len(others)):
            y, total, count = others[other], 0.0, 0.0
            if kind == SQUARES:
                for j in range(width):
                    gap = x[j] - y[j]
                    total, count = total + (gap * gap if gap == gap else 0.0), count + (gap == gap)
                distance = np.sqrt(total * (width / count))
            elif kind == POWERS and power == 1:
                for j in range(width):
                    gap = abs(x[j] - y[j])
                    total, count = total + (gap if gap == gap else 0.0), count + (gap == gap)
                distance = total * (width / count)
            elif kind < COSINE:
                for j in range(width):
                    gap = abs(x[j] - y[j])
                    count += gap == gap
                    if gap > 0:
                        total = (
                            max(total, gap)
                            if kind == LARGEST
                            else total + (gap**power if kind == POWERS else gap / (abs(x[j]) + abs(y[j])))
                        )
                distance = total * (count / count) if kind == LARGEST else (total * (width / count)) ** (1 / power)
            else:
                sx, sy, xx, yy = 0.0, 0.0, 0.0, 0.0
                for j in range(width):
                    both = x[j] - y[j] == x[j] - y[j]
                    a, b = x[j] if both else 0.0, y[j] if both else 0.0
                    total, count, sx, sy, xx, yy = total + a * b, count + both, sx + a, sy + b, xx + a * a, yy + b * b
                centred = (kind == PEARSON) / max(count, 1.0)
                x_spread, y_spread = xx - sx * sx * centred, yy - sy * sy * centred
                varies = x_spread > 1e-14 * xx and y_spread > 1e-14 * yy
                distance = max(1 - (total - sx * sy * centred) / np.sqrt(x_spread * y_spread), 0.0) if varies else 1.0
            out[written] = distance
            written += 1
