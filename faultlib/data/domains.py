"""Source domains to learn from and target domains to test on, kept apart by their types."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from faultlib.data.overlap import refuse_overlap
from faultlib.data.windows import Preprocessing, Windows
from faultlib.errors import InputError
from faultlib.signals import Origin, Recording

TRAINING_HOP = 8


@dataclass(frozen=True)
class Domain:
    """Labelled recordings of one operating condition, all measured or all simulated."""

    name: str
    recordings: Sequence[Recording] = field(repr=False)

    def __post_init__(self) -> None:
        if len({recording.origin for recording in self.recordings}) != 1:
            raise InputError(
                f"domain '{self.name}' is empty, or mixes measured and simulated recordings. "
                "Give each kind a domain of its own."
            )
        for recording in self.recordings:
            if not recording.label:
                raise InputError(f"{recording.name} in domain '{self.name}' needs a label.")

    @property
    def origin(self) -> Origin:
        """Whether the recordings are measured or simulated."""
        return self.recordings[0].origin


@dataclass(frozen=True)
class Sources:
    """All that training and model selection may see."""

    training: Windows
    validation: Windows
    classes: tuple[str, ...]
    names: tuple[str, ...]
    origins: tuple[Origin, ...]
    preprocessing: Preprocessing


@dataclass(frozen=True)
class Target:
    """Test windows. Only scoring takes them."""

    windows: Windows
    classes: tuple[str, ...]
    names: tuple[str, ...]
    origin: Origin


def build_domains(
    sources: Sequence[Domain],
    targets: Sequence[Domain],
    preprocessing: Preprocessing,
    validation_share: float = 0.2,
) -> tuple[Sources, Target]:
    """Windows for domain generalization. A target that shares data with a source is refused."""
    if not targets or len({domain.origin for domain in targets}) != 1:
        raise InputError("give at least one target domain, and all of one origin.")
    if both := {domain.name for domain in sources} & {domain.name for domain in targets}:
        raise InputError(f"domain '{min(both)}' is both a source and a target. Remove one.")
    refuse_overlap(*([each for d in side for each in d.recordings] for side in (sources, targets)))
    known = build_sources(sources, preprocessing, validation_share)
    parts = [[preprocessing.apply(each) for each in domain.recordings] for domain in targets]
    windows = _cut(parts, known.classes, preprocessing.window, preprocessing.window)
    return known, Target(windows, known.classes, tuple(d.name for d in targets), targets[0].origin)


def build_sources(
    domains: Sequence[Domain], preprocessing: Preprocessing, validation_share: float = 0.2
) -> Sources:
    """Training and validation windows. The end of each recording validates.

    Recordings are split before they are filtered or windowed, so no sample reaches both sides.
    """
    classes = tuple(dict.fromkeys(each.label for d in domains for each in d.recordings))
    if len(classes) < 2:
        raise InputError("the source domains hold fewer than two classes. Add recordings.")
    halves = [[each.split(1 - validation_share) for each in d.recordings] for d in domains]
    early, late = (
        [[preprocessing.apply(pair[side]) for pair in domain] for domain in halves]
        for side in (0, 1)
    )
    return Sources(
        _cut(early, classes, preprocessing.window, TRAINING_HOP),
        _cut(late, classes, preprocessing.window, preprocessing.window),
        classes,
        tuple(domain.name for domain in domains),
        tuple(domain.origin for domain in domains),
        preprocessing,
    )


def _cut(parts: list[list[Recording]], classes: tuple[str, ...], length: int, hop: int) -> Windows:
    recordings = [recording for domain in parts for recording in domain]
    for recording in recordings:
        if recording.label not in classes:
            raise InputError(f"no source domain has the class '{recording.label}'. Add it to one.")
    return Windows.cut(
        [recording.samples for recording in recordings],
        [classes.index(recording.label) for recording in recordings],
        [index for index, domain in enumerate(parts) for _ in domain],
        length,
        hop,
    )


def window_counts(sources: Sources, target: Target) -> pd.DataFrame:
    """Windows by class (rows), and by use and domain (columns)."""
    uses = [
        ("training", sources.training, sources.names),
        ("validation", sources.validation, sources.names),
        ("test", target.windows, target.names),
    ]
    counts = {
        (use, name): np.bincount(
            windows.labels[windows.domains == index], minlength=len(sources.classes)
        )
        for use, windows, names in uses
        for index, name in enumerate(names)
    }
    return pd.DataFrame(counts, index=sources.classes)
