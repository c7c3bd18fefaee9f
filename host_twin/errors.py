"""The errors that a user can act on. The command line prints each as one line."""


class InputError(ValueError):
    """A file, stream or device cannot be used. The message names it and the cause."""


class SettingError(ValueError):
    """A setting is unknown or out of range. The message names it and what is allowed."""


class RecordingWarning(UserWarning):
    """A recording was skipped, or read only in part. The message names it and the cause."""
