"""The site's side of `making`. Its networks are shrunk, so that the repository stays small."""

import contextlib
import sys

from ml.networks.attention import AttentionNetwork
from ml.networks.gru import GruNetwork
from projects.accounts.tokens import issue_api_token
from tests.world import build_world
from webapp.commands.train import command

GruNetwork.__init__.__kwdefaults__.update(hidden=24, embedding=16)
AttentionNetwork.__init__.__kwdefaults__.update(width=32, layers=1)


def fill():
    return issue_api_token(build_world().admin.user)


def train(features, out):
    with contextlib.redirect_stdout(sys.stderr):
        options = ["--features", features, "--epochs", "30", "--out", out]
        command(["ward", *options], standalone_mode=False)
