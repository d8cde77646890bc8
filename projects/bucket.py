import threading
from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    _client: Any = None
    _client_lock = threading.Lock()

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # By default boto3 sends checksums in chunks, which Alibaba OSS and others refuse.
        self.client_config: Config = self.client_config.merge(
            Config(
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            )
        )

    def read_range(self, name: str, start: int, length: int) -> tuple[bytes, int]:
        """Returns the bytes and the file's size, without downloading all of it as `open` would."""
        try:
            part = self._shared_client().get_object(
                Bucket=self.bucket_name, Key=name, Range=f"bytes={start}-{start + length - 1}"
            )
        except ClientError as error:
            if error.response["Error"]["Code"] != "InvalidRange":
                raise
            return b"", self.size(name)
        return part["Body"].read(), int(part["ContentRange"].rpartition("/")[2])

    def replace_folder(self, name: str, replacement: str) -> None:
        """Makes `name` a copy of `replacement`, which the caller removes. Safe to repeat."""
        wanted = set()
        for new in self.bucket.objects.filter(Prefix=f"{replacement}/"):
            wanted.add(key := name + new.key.removeprefix(replacement))
            self.bucket.copy({"Bucket": self.bucket_name, "Key": new.key}, key)
        for stored in self.bucket.objects.filter(Prefix=f"{name}/"):
            if stored.key not in wanted:
                stored.delete()

    def _shared_client(self) -> Any:
        """One client for all threads: `connection` builds one for each, which is slow."""
        with self._client_lock:
            self._client = self._client or self.connection.meta.client
            return self._client
