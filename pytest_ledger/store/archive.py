"""The two archives, in a folder or on S3. An object is written once and never changed."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from pytest_ledger.errors import LedgerError
from pytest_ledger.extras import needs_extra
from pytest_ledger.sources.inventory import Checksum, safe_name, safe_path

with needs_extra("store", "an archive"):
    import obstore
    from obstore.exceptions import AlreadyExistsError, BaseError, PermissionDeniedError
    from obstore.store import LocalStore, S3Store

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8
_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


@dataclass(frozen=True)
class Archive:
    """One archive. Its keys all start with `prefix`."""

    store: LocalStore | S3Store
    provider: str
    bucket: str
    root_uri: str
    prefix: str

    def key(self, *segments: str) -> str:
        return safe_path("/".join((self.prefix, *segments)))

    def uri(self, key: str) -> str:
        return f"{self.root_uri}/{key}"

    def put(self, key: str, data: bytes) -> bool:
        """Create an object. Returns False if these bytes are there already."""
        for pause in (1, 2, 4):
            with self._explained(key):
                try:
                    obstore.put(self.store, key, data, mode="create", use_multipart=False)
                    return True
                except AlreadyExistsError:
                    found = self.read(key)
            if found == data:
                return False
            if found is not None:
                raise LedgerError(f"{self.uri(key)} holds other bytes, and is never overwritten")
            time.sleep(pause)  # S3 also refuses while another writer's upload is under way
        raise LedgerError(f"{self.uri(key)} is being written by another publisher: try again")

    def read(self, key: str) -> bytes | None:
        with self._explained(key):
            try:
                return bytes(obstore.get(self.store, key).bytes())
            except FileNotFoundError:
                return None

    def size(self, key: str) -> int | None:
        """None if no object can be seen. S3 answers 403, not 404, to keys that may not list."""
        with self._explained(key):
            try:
                return obstore.head(self.store, key)["size"]
            except (FileNotFoundError, PermissionDeniedError):
                return None

    def download(self, key: str, path: Path, expected: Checksum) -> None:
        """Write an object to `path`. The caller discards `path` if this raises."""
        path.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with path.open("wb") as file, self._explained(key):
            try:
                result = obstore.get(self.store, key)
            except FileNotFoundError:
                raise LedgerError(f"{self.uri(key)} is missing") from None
            size = result.meta["size"]
            for chunk in result.stream() if size == expected.size_bytes else ():
                digest.update(chunk)
                file.write(chunk)
        if Checksum(digest.hexdigest(), size) != expected:
            raise LedgerError(f"{self.uri(key)} does not match its checksum, {expected.sha256}")

    def keys(self, *segments: str) -> list[str]:
        prefix = self.key(*segments)
        with self._explained(prefix):
            return [meta["path"] for page in obstore.list(self.store, prefix) for meta in page]

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, FileNotFoundError, ValueError) as error:
            raise LedgerError(f"{self.uri(key)}: {_cause(str(error))}") from None


def open_archive(store: str, bucket: str, prefix: str, *, create: bool = True) -> Archive:
    """`store` is a folder or `s3://BUCKET/PATH`, which holds `bucket` as a folder, or `s3://`."""
    bucket, prefix = safe_name(bucket, "bucket"), safe_path(prefix.strip("/"))
    scheme, is_url, rest = store.partition("://")
    if not is_url or scheme == "file":
        folder = Path(unquote(rest) if is_url else store).expanduser().resolve() / bucket
        if not create and not folder.is_dir():
            raise LedgerError(f"there is no archive at {folder}: set --store or LEDGER_STORE")
        folder.mkdir(parents=True, exist_ok=True)
        return Archive(LocalStore(folder), "local", bucket, folder.as_uri(), prefix)
    if scheme not in ("s3", "r2") or "@" in rest or "?" in rest:
        raise LedgerError(
            "a store is a folder, s3://BUCKET/PATH, or s3:// for two buckets; its server and keys"
            " go in AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    bucket, *path = safe_path(f"{rest.strip('/')}/{bucket}".lstrip("/")).split("/")
    remote = _s3(bucket, is_r2=scheme == "r2")
    return Archive(remote, scheme, bucket, f"{scheme}://{bucket}", "/".join((*path, prefix)))


def concurrently(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Requests mostly wait, so several run at once. The first failure cancels the rest."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def _s3(bucket: str, *, is_r2: bool) -> S3Store:
    env = os.environ
    # Without keys the client would ask the cloud metadata address for some.
    if not (env.get("AWS_ACCESS_KEY_ID") and env.get("AWS_SECRET_ACCESS_KEY")):
        raise LedgerError("an S3 or R2 store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    endpoint = env.get("AWS_ENDPOINT_URL_S3") or env.get("AWS_ENDPOINT_URL")
    endpoint = endpoint or env.get("AWS_ENDPOINT") or ""
    if (endpoint or is_r2) and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", endpoint):
        raise LedgerError(
            "set AWS_ENDPOINT_URL to the server's address, with no keys in it"
            " (for R2, https://ACCOUNT.r2.cloudflarestorage.com)"
        )
    if not all(re.fullmatch("[!-~]*", env.get(name, "")) for name in _SECRETS):
        raise LedgerError("an AWS key in the environment holds a space or a line break")
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
    try:
        return S3Store(
            bucket,
            region=region or ("auto" if is_r2 else "us-east-1"),
            access_key_id=env["AWS_ACCESS_KEY_ID"],
            secret_access_key=env["AWS_SECRET_ACCESS_KEY"],
            conditional_put="etag",
            client_options={
                "allow_http": endpoint.startswith("http://"),
                "timeout": timedelta(minutes=15),
            },
            retry_config={"max_retries": 4},
        )
    except (BaseError, ValueError) as error:
        raise LedgerError(f"the S3 settings are not usable: {_cause(str(error))}") from None


def _cause(message: str) -> str:
    """The client's first line. A server's reply can quote the keys, so only its code is kept."""
    if code := re.search(r"<Code>(\w+)</Code>", message):
        return f"the server answered {code[1]}"
    cause = message.partition("\n")[0]
    for secret in filter(None, map(os.environ.get, _SECRETS)):
        cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
    return cause
