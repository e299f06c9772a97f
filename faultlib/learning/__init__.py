"""Networks, losses, methods, the trainer, metrics and model files."""

from faultlib.learning.estimator import FaultClassifier
from faultlib.learning.methods import METHODS, Batch, Method
from faultlib.learning.metrics import SCORES, score
from faultlib.learning.model import Model, ModelCard
from faultlib.learning.recipes import RECIPES, Recipe, get_recipe
from faultlib.learning.trainer import Trained, train

__all__ = [
    "METHODS",
    "RECIPES",
    "SCORES",
    "Batch",
    "FaultClassifier",
    "Method",
    "Model",
    "ModelCard",
    "Recipe",
    "Trained",
    "get_recipe",
    "score",
    "train",
]
