from captioning.models.runs import Hearing, Run, RunEpoch
from captioning.models.snapshots import Snapshot, SnapshotClip
from captioning.models.systems import System, SystemCaption

__all__ = [
    "Hearing", "Run", "RunEpoch", "Snapshot", "SnapshotClip", "System", "SystemCaption",
]  # fmt: skip
