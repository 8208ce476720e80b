"""Cross-origin headers for browsers that export directly."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from . import Cors


def cors_headers(cors: Cors, request: Mapping[str, str], is_preflight: bool) -> dict[str, str]:
    """Empty unless the request's origin is allowed."""
    origin = request.get("Origin", "")
    if not origin or not any(
        fnmatchcase(origin.lower(), allowed.lower()) for allowed in cors.allowed_origins
    ):
        return {}
    headers = {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Credentials": "true",
        "Vary": "Origin",
    }
    if not is_preflight:
        return headers | {"Access-Control-Expose-Headers": ", ".join(["Retry-After", *cors.exposed_headers])}
    allowed = ", ".join(["Content-Type", "Content-Encoding", "Authorization", *cors.allowed_headers])
    if "*" in cors.allowed_headers:
        allowed = request.get("Access-Control-Request-Headers", allowed)
    headers |= {"Access-Control-Allow-Methods": "POST", "Access-Control-Allow-Headers": allowed}
    return headers | {"Access-Control-Max-Age": str(cors.max_age)} if cors.max_age else headers
