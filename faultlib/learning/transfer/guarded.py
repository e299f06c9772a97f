"""Adaptation with its guard: alignment forces every class on the unlabelled windows."""

from dataclasses import replace

from faultlib.data import Transfer
from faultlib.learning.adjustable import Structure
from faultlib.learning.model import Model
from faultlib.learning.transfer.adaptation import Adaptation, Adapted, check_pretrained
from faultlib.learning.transfer.parts import JUDGED_WINDOWS
from faultlib.learning.transfer.recipes import TransferRecipe
from faultlib.progress import announce

# A class is absent under this much of an even share of the predicted probability. A few may be:
# an unadapted judge misses some, and that is where alignment helps.
_LEAST_SHARE, _MOST_ABSENT = 0.1, 0.25


def adapt(
    transfer: Transfer,
    pretrained: Model | None,
    recipe: TransferRecipe,
    method: str = "proposed",
    *,
    structure: Structure | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Adapted:
    """One adaptation with the recipe's hyperparameters, in the pretrained or a grown structure.

    Without `pretrained` the network starts from random weights. `cnn` aligns nothing.
    """
    note = ""
    if method != "cnn":
        transfer, note = screen(transfer, pretrained, recipe, seed, device)
    adaptation = Adaptation(transfer, pretrained, recipe, method, seed, device)
    return adaptation.checked(adaptation.run(recipe, structure), note)


def screen(
    transfer: Transfer, pretrained: Model | None, recipe: TransferRecipe, seed: int, device: str
) -> tuple[Transfer, str]:
    """Set the unlabelled windows aside, with a note, if they seem to lack many classes.

    A model that never trained on them is the judge. Aligned with all classes, the windows of a
    machine that is only ever healthy would be turned into faults.
    """
    if transfer.unlabelled is None or recipe.assume_all_classes:
        return transfer, ""
    if transfer.labelled:
        quick = recipe.changed({"epochs": max(1, recipe.epochs // 2), "frozen": 0})
        judge = Adaptation(transfer, pretrained, quick, "cnn", seed, device).run(quick).model
    elif pretrained:
        check_pretrained(judge := pretrained, transfer)
    else:
        return transfer, ""
    # What is left of a few-label recording holds every class, and must not vouch for the others.
    windows = transfer.unlabelled
    windows = windows.subset(windows.domains == windows.domains.min()).thinned(JUDGED_WINDOWS)
    shares = judge.probabilities(windows.array()).mean(0) * len(transfer.classes)
    absent = [c for c, share in zip(transfer.classes, shares, strict=True) if share < _LEAST_SHARE]
    if len(absent) <= _MOST_ABSENT * len(shares):
        return transfer, ""
    note = (
        f"The unlabelled windows seem to hold no {', '.join(absent)}, so they were not aligned. "
        "If they do hold every class, set assume_all_classes=true."
    )
    announce(note)
    return (replace(transfer, unlabelled=None) if transfer.labelled else transfer), note
