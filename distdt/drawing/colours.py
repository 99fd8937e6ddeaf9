"""The colours of classes, shared by every picture."""

import colorsys

# Okabe and Ito's palette, which stays distinct under colour blindness.
_FIRST = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#bfb016")
_GOLDEN_TURN = 0.381966


def class_colour(place: int) -> str:
    if place < len(_FIRST):
        return _FIRST[place]
    lightness = (0.42, 0.62, 0.32)[place % 3]
    channels = colorsys.hls_to_rgb((0.09 + place * _GOLDEN_TURN) % 1, lightness, 0.5)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
