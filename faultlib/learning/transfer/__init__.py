"""Adversarial transfer to another machine, with a search over the network's structure."""

from faultlib.learning.adjustable import Convolution, Structure
from faultlib.learning.transfer.adaptation import Adapted
from faultlib.learning.transfer.growth import adjust
from faultlib.learning.transfer.guarded import adapt
from faultlib.learning.transfer.pretraining import pretrain
from faultlib.learning.transfer.recipes import TransferRecipe, get_transfer_recipe
from faultlib.learning.transfer.search import Search, search
from faultlib.learning.transfer.studies import open_storage

__all__ = [
    "Adapted",
    "Convolution",
    "Search",
    "Structure",
    "TransferRecipe",
    "adapt",
    "adjust",
    "get_transfer_recipe",
    "open_storage",
    "pretrain",
    "search",
]
