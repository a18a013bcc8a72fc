"""Errors whose message is meant for the user: it names the cause and, if any, the remedy."""


class FramehawkError(Exception):
    """Base of every error that Framehawk reports in plain words."""


class UsageError(FramehawkError, ValueError):
    """An option or argument is out of range, or options contradict each other."""


class ProjectError(UsageError):
    """A project file cannot be used."""


class ModelError(FramehawkError):
    """A cascade, SVM or network file cannot be used."""


class ModelUnavailableError(ModelError):
    """A model is not on this machine, and cannot be downloaded."""


class SourceError(FramehawkError):
    """A video, image, camera or stream cannot be read."""


class OutputError(FramehawkError):
    """A result cannot be written."""


class DeviceError(FramehawkError):
    """A device is missing, failed in mid-run, or cannot do what was asked."""


class ClusterError(FramehawkError):
    """A cluster cannot be reached, or has no worker that can do the work."""
