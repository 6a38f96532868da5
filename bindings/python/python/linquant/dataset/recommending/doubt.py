"""Why a variable gets no recommended bound."""


class DoubtError(Exception):
    """No entry applies for certain. The message says why, of the variable as "it"."""
