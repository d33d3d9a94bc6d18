"""The one map from what went wrong to a status, a stable code and a remedy."""

import orjson

from app.settings import NO_KEY_REMEDY

CODES: dict[str, tuple[int, str]] = {
    "invalid_json": (400, 'Send UTF-8 JSON, such as {"text": "where is my order"}.'),
    "unauthorized": (401, "Send the key as `Authorization: Bearer KEY` or `X-API-Key: KEY`."),
    "no_key_set": (403, NO_KEY_REMEDY),
    "not_found": (404, "See /docs for the routes."),
    "model_not_found": (404, "GET /models lists the models, and /models/NAME their versions."),
    "method_not_allowed": (405, "Use a method from the Allow header."),
    "upload_timeout": (408, "Send the body faster, or raise INTENTD_UPLOAD_SECONDS."),
    "body_too_large": (413, "Send less at a time, or raise INTENTD_MAX_BODY_BYTES."),
    "too_much_work": (413, "Split the batch, or raise INTENTD_MAX_REQUEST_WORK."),
    "invalid_request": (422, "See /docs for the fields."),
    "text_too_long": (422, "Send a shorter text, or raise INTENTD_MAX_TEXT_LENGTH."),
    "batch_too_large": (422, "Split the batch, or raise INTENTD_MAX_BATCH_SIZE."),
    "unknown_intent": (422, "GET /models lists each model's intents."),
    "overloaded": (429, "Try again after the number of seconds in Retry-After."),
    # Nobody reads this answer: the status, borrowed from nginx, is for the log and the metrics.
    "client_gone": (499, "Wait longer for the answer."),
    "internal_error": (500, "Look in the server's log for the X-Request-ID of this answer."),
    "no_model": (503, "Train one with `intentd train DATA`; the server will pick it up."),
    "model_unavailable": (503, "Train it again, or run `intentd models activate NAME VERSION`."),
    "shutting_down": (503, "Send the request again."),
}

_HEADERS = {
    401: [(b"www-authenticate", b"Bearer")],
    408: [(b"connection", b"close")],
    429: [(b"retry-after", b"1")],
    503: [(b"retry-after", b"1")],
}


class Refusal(Exception):
    """Raised anywhere under the gateway, which turns it into the error response."""

    def __init__(self, code: str, message: str, allow: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.status, self.remedy = CODES[code]
        self.headers = [(b"allow", allow.encode())] if allow else _HEADERS.get(self.status, [])

    def body(self) -> bytes:
        # A message may quote a file name, which need not be valid Unicode.
        message = str(self).encode(errors="replace").decode()
        return orjson.dumps(
            {"error": {"code": self.code, "message": message, "remedy": self.remedy}}
        )
