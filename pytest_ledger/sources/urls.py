"""Publishers' addresses."""

import re

_SECRET_PARAMETER = re.compile(
    r"(.*[-_])?((api|access)?key|token|secret|passw(or)?d|sig(nature)?|credential)=", re.IGNORECASE
)


def without_secrets(url: str) -> str:
    """The address as it may be shown and recorded: no user, password, key or signature."""
    url = re.sub(r"^(\w+://)[^/]*@", r"\1", url)
    address, mark, query = url.partition("?")
    if not mark or not is_web(url):
        return url
    kept = "&".join(part for part in query.split("&") if not _SECRET_PARAMETER.match(part))
    return f"{address}?{kept}" if kept else address


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
