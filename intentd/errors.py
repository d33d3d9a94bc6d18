"""Every error that intentd raises on purpose. Each message gives the cause and the way out."""


class IntentdError(Exception):
    """The root: catch this to catch them all."""


class DataError(IntentdError):
    """Training or test data cannot be read or used."""


class OptionError(IntentdError):
    """An option has a value that cannot work."""


class UnknownIntentError(OptionError):
    """`allowed_intents` names an intent that the model lacks."""


class EncoderError(IntentdError):
    """A sentence encoder cannot be fetched, prepared or run."""


class HubUnreachableError(EncoderError):
    """An encoder has to be downloaded, and Hugging Face does not answer."""


class StoreError(IntentdError):
    """The model store cannot be read or written."""


class ModelNotFoundError(StoreError):
    """The store has no such model or version."""


class DamagedModelError(StoreError):
    """A stored file is missing, altered or unsafe to load."""


class NewerFormatError(StoreError):
    """A later release wrote this model."""
