"""Times of day, such as 9:15 PM, and durations that are written like them, such as 1:02:10."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distdt.data.reading.arrays import flags_of

DAY = 86_400_000_000  # microseconds

_CLOCK = (
    r"^(?P<first>\d{1,4})(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<part>\d+))?)?"
    r"(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?$"
)


class Clocks(NamedTuple):
    """Each value in microseconds, or -1 where it cannot be read so."""

    times: np.ndarray  # since midnight: 3:45 is a quarter to four
    durations: np.ndarray  # 3:45 is 225 seconds


def parse_clocks(values: pa.Array) -> Clocks:
    values = pc.replace_substring_regex(values, r"^(\d\d?)\.(\d\d ?[AaPp])", r"\1:\2")  # 1.30 pm
    fields = [field.fill_null("") for field in pc.extract_regex(values, _CLOCK).flatten()]
    _, has_second, has_third, has_part, has_half = (flags_of(pc.not_equal(f, "")) for f in fields)
    fields[3] = pc.utf8_slice_codeunits(pc.utf8_rpad(fields[3], 6, "0"), 0, 6)
    first, second, third, part = (
        pc.utf8_lpad(field, 1, "0").cast(pa.int64()).to_numpy() for field in fields[:4]
    )
    is_late = flags_of(pc.equal(pc.ascii_lower(fields[4]), "p"))
    hours = np.where(has_half, first % 12 + 12 * is_late, first)
    times = ((hours * 60 + second) * 60 + third) * 1_000_000 + part
    is_time = np.where(has_half, first <= 12, has_second) & (has_third | ~has_part) & (times <= DAY)
    durations = np.where(has_third, times, (first * 60 + second) * 1_000_000 + part)
    return Clocks(np.where(is_time, times, -1), np.where(has_second & ~has_half, durations, -1))
