"""The package's one exception, and its one warning."""


class Error(ValueError):
    """A config, array or stream that linquant refuses. The message names the cause.

    Attributes:
        kind: The broad class, for programs: `"invalid-config"`, `"invalid-input"`,
            `"corrupt-stream"`, `"unsupported"`, `"limit-exceeded"` or `"component-fault"`.
            Later releases may add kinds.
    """

    __module__ = "linquant"

    def __init__(self, message: str, kind: str = "invalid-input") -> None:
        super().__init__(message)
        self.kind = kind


class SettingWarning(UserWarning):
    """A setting that is allowed, but is probably a mistake for this array."""

    __module__ = "linquant"
