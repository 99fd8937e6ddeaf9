import re

import numpy as np
import pyarrow as pa

from distdt.data.reading.numbers import has_leading_zero, with_marks_swapped


def test_work_on_bytes_agrees_with_work_on_cells():
    rng = np.random.default_rng(0)
    for _ in range(300):
        cells = ["".join(rng.choice(list("009,.:é"), rng.integers(4))) for _ in range(6)]
        cells = [None if rng.random() < 0.2 else cell for cell in cells]
        whole, cut = pa.array(cells, pa.string()), rng.integers(1, 7)
        column = pa.chunked_array([whole[1:cut], whole[cut:]])
        assert has_leading_zero(column) == any(re.match(r"0\d", cell or "") for cell in cells[1:])
        swapped = [cell and cell.translate(str.maketrans(",.", ".,")) for cell in cells[1:]]
        assert with_marks_swapped(column).to_pylist() == swapped
