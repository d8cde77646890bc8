from captioning.models import runs
from captioning.models.snapshots import Snapshot, SnapshotClip
from captioning.models.systems import System, SystemCaption

__all__ = ["Snapshot", "SnapshotClip", "System", "SystemCaption", "runs"]
