"""Mistakes that a user can mend. The message says what is wrong and what to do."""


class DriverAtlasError(Exception):
    """The base of every error that driveratlas raises on purpose."""


class InputError(DriverAtlasError):
    """A file, variant, region or option cannot be used as given."""


class AssemblyError(InputError):
    """The input is on another assembly than stated, or its assembly cannot be told."""


class ReleaseError(DriverAtlasError):
    """The release is missing, damaged or too new."""
