"""The two ways in which a job fails. Each carries one message, fit to show to the user."""


class BadInput(ValueError):
    """The input or the usage is wrong. The message names the file, the place and the cause."""


class JobFailed(RuntimeError):
    """The input was fine, but the job could not be done."""
