"""Fields to encode, and the verdicts of the component and of the decoder in `specified`."""

import numpy as np
from specified.notation import Damaged, TooNew
from specified.stream import decode

import linquant


def field(*shape, noise=0.01):
    """Waves that run askew to the axes, which fitted weights predict best. About -1 to 1."""
    rng = np.random.default_rng(shape)
    axes = np.indices(shape)
    waves = [np.sin(np.tensordot(rng.uniform(0.1, 0.7, len(shape)), axes, 1) + i) for i in range(2)]
    return sum(waves) / 2 + rng.normal(0, noise, shape)


def with_holes(array, value=np.nan):
    array = array.copy()
    array[field(*array.shape[::-1]).T > 0.6] = value
    return array


def by_the_pages(stream, met=None):
    """The numbers' bytes, or the kind of the refusal."""
    try:
        return decode(stream, met)[1].tobytes()
    except Damaged:
        return "corrupt-stream"
    except TooNew:
        return "unsupported"


def by_the_component(stream):
    try:
        return linquant.decode(stream).tobytes()
    except linquant.Error as error:
        return error.kind


def assert_all_decode_alike(streams):
    """Returns the features that they hold."""
    met = set()
    for name, stream in streams.items():
        assert decode(stream, met)[1].tobytes() == linquant.decode(stream).tobytes(), name
    return met
