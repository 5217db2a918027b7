"""Keep credentials out of tox's logs.

tox copies the environment into each log, and masks a variable only if its name looks secret. But a
password or a token may stand in any URL, such as that of the package index or of a proxy. tox has
no setting for this, so its function is wrapped. A test holds that for the locked version of tox.
"""

from tox.tox_env import api

_redact_by_name = api.redact_value


def _redact_urls_too(name, value):
    if "://" in value or "@" in value:
        return "(a URL, not logged)"
    return _redact_by_name(name=name, value=value)


api.redact_value = _redact_urls_too
