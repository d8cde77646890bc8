import os
import tempfile

os.environ["EARMARK_HOME"] = tempfile.mkdtemp(prefix="earmark-tests-")
SECRET_KEY = "tests"
