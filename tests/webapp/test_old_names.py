"""Every name in the table of old ones works, and says what to use now."""

import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import pytest
import torch

from ml import compat
from ml.metrics.rouge import rouge_l
from ml.metrics.sentences import Sentence
from ml.networks.base import Network
from ml.networks.gru import GruNetwork
from tests.shared import shared
from tests.sites import ROOT

RELEASE = "6df7399d44493d47eae87e161c5d3b9ddf2267c1"


@pytest.mark.parametrize("module", compat.NAMES)
def test_a_renamed_name_is_the_new_one(module):
    for old, new in compat.NAMES[module].items():
        with pytest.deprecated_call(match=f"{old} is now .*{new.rpartition(':')[2]}"):
            found = getattr(import_module(module), old)
        assert found is resolve_name(new if ":" in new else f"{module}:{new}")


def test_a_moved_package_takes_its_modules_along():
    with pytest.deprecated_call(match="is now annotation.dataset.merges"):
        from annotation.description.merges import merge_tags
    assert merge_tags is resolve_name("annotation.dataset.merges:merge_tags")
    with pytest.raises(ImportError):
        import_module("annotation.description.nothing")


def test_old_methods_and_keywords_give_the_same_results():
    network, clips = GruNetwork(features=4, words=9, hidden=8).eval(), [torch.ones(3, 4)]
    with pytest.deprecated_call(match="describe is now generate"):
        assert network.describe(clips) == network.generate(clips)
    rain = Sentence.of("rain falls", "word")
    with pytest.deprecated_call(match="caption is now hypothesis"):
        assert rouge_l(caption=rain, references=[rain]) == 1


def test_a_subclass_may_still_override_the_old_method():
    with pytest.deprecated_call(match="describe is now generate"):

        class Silent(Network):
            def forward(self, batch): ...

            def describe(self, clips):
                return [[] for _ in clips]

    assert Silent(features=1, words=3).generate(["a clip"]) == [[]]


@pytest.mark.slow
def test_no_released_name_is_gone():
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT).returncode:
        pytest.skip("needs the release's commit")
    command = [sys.executable, shared("released_names.py", "tools"), RELEASE]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
