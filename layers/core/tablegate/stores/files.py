"""Uploaded files and finished exports, by a key of our own making: never by a user's file name."""

import os
import shutil
from collections.abc import Callable
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Protocol, TypedDict
from urllib.parse import urlsplit

from tablegate.errors import Refusal, disk_full, is_out_of_room


class UploadForm(TypedDict):
    url: str
    fields: dict[str, str]


class Files(Protocol):
    @property
    def origin(self) -> str | None:
        """Where browsers send and fetch files, unless that is Tablegate itself."""

    def upload_form(self, key: str, most_bytes: int) -> UploadForm | None:
        """What lets a browser store one file of at most that size under this key, for a short while."""

    def put(self, key: str, content: IO[bytes]) -> None: ...

    def open(self, key: str) -> IO[bytes]: ...

    def delete(self, key: str) -> None: ...

    def discard(self, key: str) -> None:
        """Destroy the content, with no more rights than `put` needs."""

    def download_url(self, key: str, disposition: str) -> str | None:
        """A short-lived address on another origin, or None when the file must be sent through `open`."""


class FolderFiles:
    def __init__(self, folder: Path, require_room: Callable[[int], None] = lambda size: None) -> None:
        self._folder, self._require_room, self.origin = folder, require_room, None

    def upload_form(self, key: str, most_bytes: int) -> None:
        return None

    def put(self, key: str, content: IO[bytes]) -> None:
        path, start = self._folder / key, content.tell()
        self._require_room(content.seek(0, os.SEEK_END) - start)
        content.seek(start)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as target:
                shutil.copyfileobj(content, target)
        except BaseException as error:
            self.delete(key)
            if is_out_of_room(error):
                raise disk_full() from error
            raise

    def open(self, key: str) -> IO[bytes]:
        try:
            return (self._folder / key).open("rb")
        except FileNotFoundError:
            raise _gone() from None

    def delete(self, key: str) -> None:
        (self._folder / key).unlink(missing_ok=True)

    discard = delete

    def download_url(self, key: str, disposition: str) -> None:
        return None


class BucketFiles:
    def __init__(self, client: Any, bucket: str) -> None:
        self._client = client
        self._bucket = bucket

    @cached_property
    def origin(self) -> str:
        return "{0.scheme}://{0.netloc}".format(urlsplit(self.upload_form("any", 0)["url"]))

    def upload_form(self, key: str, most_bytes: int) -> UploadForm:
        conditions = [["content-length-range", 0, most_bytes]]
        form: UploadForm = self._client.generate_presigned_post(self._bucket, key, Conditions=conditions, ExpiresIn=900)
        return form

    def put(self, key: str, content: IO[bytes]) -> None:
        self._client.upload_fileobj(content, self._bucket, key)

    def open(self, key: str) -> IO[bytes]:
        try:
            body: IO[bytes] = self._client.get_object(Bucket=self._bucket, Key=key)["Body"]
        except self._client.exceptions.NoSuchKey:
            raise _gone() from None
        return body

    def delete(self, key: str) -> None:
        self._client.delete_object(Bucket=self._bucket, Key=key)

    def discard(self, key: str) -> None:
        # No function may delete from the bucket.
        self.put(key, BytesIO())

    def download_url(self, key: str, disposition: str) -> str:
        request = {
            "Bucket": self._bucket,
            "Key": key,
            "ResponseContentType": "application/octet-stream",
            "ResponseContentDisposition": disposition,
        }
        return str(self._client.generate_presigned_url("get_object", request, ExpiresIn=300))


def _gone() -> Refusal:
    return Refusal("FILE_NOT_FOUND", "The file is no longer stored.", "Upload it again.")
