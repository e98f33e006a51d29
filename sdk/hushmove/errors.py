"""Every error that Hushmove raises. No message holds a place, a visit or a secret."""


class HushmoveError(Exception):
    """The base of all the others. The message names the cause and the remedy."""


class InputError(HushmoveError, ValueError):
    """The caller passed something unusable: an argument, a visit, a profile or a file."""


class ModelError(HushmoveError):
    """A model is damaged, or past a limit of the protocol."""


class StateError(HushmoveError):
    """The state folder cannot be read or written. What it held is left as it was."""


class CertificateError(HushmoveError):
    """A daemon's certificate did not verify."""


class ProtocolError(HushmoveError):
    """The peer sent something that the protocol does not allow."""


class UnavailableError(HushmoveError):
    """A daemon cannot be reached or cannot help just now. `predict` answers on the device instead."""


class CallCancelledError(HushmoveError):
    """`cancel` or `close` ended a call before it had an answer."""
