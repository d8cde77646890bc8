import io
import shutil

import pytest

from projects.bucket import BucketStorage
from projects.files import WholeFileStorage
from tests.services import s3


@pytest.mark.skipif(not shutil.which("weed"), reason="no S3 server is on the PATH")
def test_a_bucket_reads_ranges_and_swaps_folders_as_a_folder_does(tmp_path):
    with s3() as server:
        bucket = BucketStorage(
            bucket_name=server["EARMARK_S3_BUCKET"],
            endpoint_url=server["EARMARK_S3_ENDPOINT"],
            access_key=server["AWS_ACCESS_KEY_ID"],
            secret_key=server["AWS_SECRET_ACCESS_KEY"],
        )
        for storage in (WholeFileStorage(tmp_path), bucket):
            name = storage.save("clips/digits", io.BytesIO(b"0123456789"))
            assert storage.read_range(name, 2, 3) == (b"234", 10)
            assert storage.read_range(name, 8, 100) == (b"89", 10)
            assert storage.read_range(name, 50, 1) == (b"", 10)

            storage.save("new/clips/letters", io.BytesIO(b"abc"))
            for _ in range(2):
                storage.replace_folder("clips", "new/clips")
                assert storage.listdir("clips") == ([], ["letters"])
