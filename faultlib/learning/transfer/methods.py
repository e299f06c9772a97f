"""The default recipe's methods. Unlabelled target windows are a batch's last domain."""

from dataclasses import replace

from torch import Tensor
from torch.nn.functional import layer_norm

from faultlib.learning.methods import Batch, Method, Proposed


def negative_information(batch: Batch) -> Tensor:
    """The mean entropy of the unlabelled predictions, less the entropy of their mean.

    It grows from nothing at half time: any earlier, it fixes the mistakes of unaligned features.
    """
    weights = batch.membership[-1] / batch.membership[-1].sum()
    logs = batch.logits.log_softmax(1)
    chances = logs.exp()
    mean = weights @ chances
    information = weights @ (chances * logs).sum(1) - mean @ mean.clamp_min(1e-8).log()
    lateness = 2 * batch.progress - 1
    return -information * lateness * (lateness > 0)


class Informed(Method):
    """Asks for confident and varied classes on the unlabelled windows."""

    capturable = True

    def penalty(self, batch: Batch) -> Tensor:
        return negative_information(batch)


class SteadyAdversary(Proposed):
    """A discriminator on normalised features, so that their mere size cannot win the game."""

    capturable = True

    def loss(self, batch: Batch) -> Tensor:
        normalised = layer_norm(batch.features, batch.features.shape[1:])
        return super().loss(replace(batch, features=normalised))


class InformedAdversary(SteadyAdversary):
    """Both together."""

    capturable = True

    def loss(self, batch: Batch) -> Tensor:
        return super().loss(batch) + batch.weight * negative_information(batch)
