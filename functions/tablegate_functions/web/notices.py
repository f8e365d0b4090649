"""What a page says of the change that led to it, carried in its address."""

import hmac
from urllib.parse import urlencode

from tablegate_functions.web.visit import Visit


def telling(visit: Visit, path: str, section: str, sentence: str) -> str:
    """An address that opens at the section, with the sentence there."""
    return f"{path}?{urlencode({'in': section, 'done': sentence, 'seal': _seal(visit, sentence)})}#{section}"


def told(visit: Visit) -> tuple[str, str]:
    """The section and the sentence. Only this sign-in can seal one, so no link from elsewhere puts words on a page."""
    sentence = visit.query["done"]
    is_ours = hmac.compare_digest(visit.query["seal"].encode(errors="replace"), _seal(visit, sentence).encode())
    return (visit.query["in"], sentence) if is_ours else ("", "")


def _seal(visit: Visit, sentence: str) -> str:
    return hmac.new(visit.session.csrf_token.encode(), sentence.encode(errors="replace"), "sha256").hexdigest()[:16]
