"""All that a plugin may import."""

from passerby.core.broker import Broker
from passerby.core.errors import PasserbyError, PasswordError, SourceError, UsageError
from passerby.core.inference.download import Checkpoint
from passerby.core.inference.graph import Graph, Node
from passerby.core.inference.runtime import Network, Runtime
from passerby.core.passwords import Login
from passerby.core.sdk import archives
from passerby.core.sdk.arrays import Box, Floats, Image
from passerby.core.sdk.attributes import (
    Attribute,
    Comparer,
    Describer,
    Part,
    Probe,
    Readings,
    Schema,
    TextEncoder,
    Value,
    View,
)
from passerby.core.sdk.detectors import Detections, Detector, HasSecondOpinion, SlowToLoad
from passerby.core.sdk.folders import files_at, fingerprint_of, stamp_of, walk
from passerby.core.sdk.hooks import InstalledPlugins, Provider, hookimpl
from passerby.core.sdk.overlaps import strongest
from passerby.core.sdk.query import Phrase, Query, Term, count_sharing
from passerby.core.sdk.rankers import BoundedRanker, Candidates, Cost, Ranker, Scores
from passerby.core.sdk.resizing import resized
from passerby.core.sdk.sources import (
    CameraName,
    Feed,
    Idle,
    Item,
    NamesCameras,
    Packet,
    Picture,
    Seekable,
    Source,
    TrackedPerson,
    Waiting,
)
from passerby.core.sdk.video import check_size, open_container

__all__ = [
    "Attribute",
    "BoundedRanker",
    "Box",
    "Broker",
    "CameraName",
    "Candidates",
    "Checkpoint",
    "Comparer",
    "Cost",
    "Describer",
    "Detections",
    "Detector",
    "Feed",
    "Floats",
    "Graph",
    "HasSecondOpinion",
    "Idle",
    "Image",
    "InstalledPlugins",
    "Item",
    "Login",
    "NamesCameras",
    "Network",
    "Node",
    "Packet",
    "Part",
    "PasserbyError",
    "PasswordError",
    "Phrase",
    "Picture",
    "Probe",
    "Provider",
    "Query",
    "Ranker",
    "Readings",
    "Runtime",
    "Schema",
    "Scores",
    "Seekable",
    "SlowToLoad",
    "Source",
    "SourceError",
    "Term",
    "TextEncoder",
    "TrackedPerson",
    "UsageError",
    "Value",
    "View",
    "Waiting",
    "archives",
    "check_size",
    "count_sharing",
    "files_at",
    "fingerprint_of",
    "hookimpl",
    "open_container",
    "resized",
    "stamp_of",
    "strongest",
    "walk",
]
