"""Getting a publisher's bytes from an address or a path."""

import re
from base64 import b64encode
from http.client import HTTPException
from pathlib import Path
from string import punctuation
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit, urlunsplit
from urllib.request import Request, url2pathname, urlopen

from pytest_ledger.errors import LedgerError
from pytest_ledger.sources import limits
from pytest_ledger.sources.urls import is_web, without_secrets

TIMEOUT_SECONDS = 60


def download(url: str, folder: Path) -> bytes:
    """Read an http(s) address, a file: address, or a path, which is relative to `folder`."""
    if is_web(url):
        return _get(url)
    path = folder / local_path(url)
    if not path.is_file():
        raise LedgerError(f"{path} is not a file")
    limits.check_size(path, path.stat().st_size)
    return path.read_bytes()


def filename_of(url: str) -> str:
    if is_web(url):
        path = re.split("[?#]", url)[0].partition("://")[2].partition("/")[2]
        return unquote(path.rpartition("/")[2])
    return local_path(url).name


def local_path(url: str) -> Path:
    if url.lower().startswith("file:"):
        return Path(url2pathname(re.sub("^file:(//[^/]*)?", "", url, flags=re.IGNORECASE)))
    if "://" in url or "\0" in url:
        raise LedgerError(f"cannot fetch {without_secrets(url)}: use http, https, file: or a path")
    return Path(url)


def _get(url: str) -> bytes:
    shown = without_secrets(url)
    try:
        with urlopen(_request(url), timeout=TIMEOUT_SECONDS) as response:
            promised = response.length
            limits.check_size(shown, promised or 0)
            data: bytes = response.read(limits.FILE_BYTES + 1)
    except HTTPError as error:
        raise LedgerError(f"cannot fetch {shown}: HTTP {error.code} {error.reason}") from None
    except OSError as error:
        raise LedgerError(f"cannot fetch {shown}: {getattr(error, 'reason', error)}") from None
    except (HTTPException, ValueError) as error:  # their text can quote the whole address
        raise LedgerError(f"cannot fetch {shown}: {type(error).__name__}") from None
    limits.check_size(shown, len(data))
    if promised and len(data) < promised:
        raise LedgerError(f"cannot fetch {shown}: the connection closed early")
    return data


def _request(url: str) -> Request:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    path, query = (quote(part, safe=punctuation) for part in (parts.path, parts.query))
    request = Request(urlunsplit((parts.scheme, host, path, query, "")))
    request.add_header("User-Agent", "pytest-ledger")
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        request.add_unredirected_header("Authorization", f"Basic {b64encode(login).decode()}")
    return request
