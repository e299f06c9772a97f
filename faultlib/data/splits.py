"""Dividing a target machine's recordings into labelled, unlabelled and test parts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from faultlib.data.overlap import refuse_overlap
from faultlib.errors import InputError, suggest
from faultlib.signals import Recording

TEST_SHARE = 0.2
BEARING_FOLDS = 3


@dataclass(frozen=True)
class Split:
    """A target's recordings by use. The test may share no sample with the rest.

    Without `validation`, the end of each labelled recording validates. Each unlabelled recording
    is taken to be in one state throughout; any label on it is dropped.
    """

    labelled: Sequence[Recording] = field(default=(), repr=False)
    unlabelled: Sequence[Recording] = field(default=(), repr=False)
    test: Sequence[Recording] = field(default=(), repr=False)
    validation: Sequence[Recording] = field(default=(), repr=False)
    name: str = "test"

    def __post_init__(self) -> None:
        if not self.labelled and (self.validation or not self.unlabelled):
            raise InputError(
                "the target has nothing to train on. Give labelled or unlabelled data."
            )
        for recording in (*self.labelled, *self.validation, *self.test):
            if not recording.label:
                raise InputError(
                    f"{recording.name} needs a label, or a place among the unlabelled."
                )
        if len({each.origin for each in (*self.seen, *self.test)}) > 1:
            raise InputError("the target mixes measured and simulated recordings. Give one kind.")
        refuse_overlap(self.seen, self.test)
        masked = [replace(each, label="", specimen="") for each in self.unlabelled]
        object.__setattr__(self, "unlabelled", masked)

    @property
    def seen(self) -> list[Recording]:
        """All but the test."""
        return [*self.labelled, *self.validation, *self.unlabelled]

    def without_labels(self) -> Self:
        """The same split, with every label outside the test dropped."""
        return replace(self, labelled=(), validation=(), unlabelled=self.seen)


def split_within(recordings: Sequence[Recording]) -> Split:
    """The last fifth of each recording is the test: the same bearings, at the same conditions."""
    parts = [each.split(1 - TEST_SHARE) for each in recordings]
    return Split([early for early, _ in parts], test=[late for _, late in parts], name="last fifth")


def split_by_condition(recordings: Sequence[Recording], held: Collection[str]) -> Split:
    """No label at the `held` conditions: their first halves train, their second halves test."""
    known = list(dict.fromkeys(each.condition for each in recordings))
    for condition in held:
        if condition not in known:
            raise InputError(
                f"no recording has condition '{condition}'. {suggest(condition, known)}"
            )
    halves = [each.split(0.5) for each in recordings if each.condition in held]
    return Split(
        [each for each in recordings if each.condition not in held],
        [early for early, _ in halves],
        [late for _, late in halves],
        name=" + ".join(held),
    )


def split_by_bearing(recordings: Sequence[Recording]) -> list[Split]:
    """Three folds that test each physical bearing once, and show nothing of it before.

    One further bearing of each class validates, and the rest train.
    """
    bearings: dict[str, list[str]] = {}
    for label, specimen in dict.fromkeys((each.label, each.specimen) for each in recordings):
        bearings.setdefault(label, []).append(specimen)
    for label, specimens in bearings.items():
        if len(specimens) < BEARING_FOLDS:
            raise InputError(
                f"class '{label}' has {len(specimens)} physical bearing(s), and a split by bearing "
                "needs three: to train, to validate and to test. Add bearings, or split otherwise."
            )
    splits = []
    for fold in range(BEARING_FOLDS):
        tested = {code for codes in bearings.values() for code in codes[fold::BEARING_FOLDS]}
        checked = {codes[(fold + 1) % BEARING_FOLDS] for codes in bearings.values()}
        splits.append(
            Split(
                [each for each in recordings if each.specimen not in tested | checked],
                test=[each for each in recordings if each.specimen in tested],
                validation=[each for each in recordings if each.specimen in checked],
                name=f"bearings {fold + 1} of {BEARING_FOLDS}",
            )
        )
    return splits
