"""Methods that align domains. Each is a small class that gives a loss."""

from dataclasses import dataclass
from typing import ClassVar

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from faultlib.learning import losses
from faultlib.learning.networks import head


@dataclass(frozen=True)
class Batch:
    """One step's windows, after the network. Rows are windows of every source domain."""

    features: Tensor
    logits: Tensor
    labels: Tensor
    domains: Tensor
    membership: Tensor
    """(domains, batch): 1 where the window is of the domain."""
    weight: Tensor
    """λ at this step."""
    task_weight: float = 1.0
    progress: Tensor | float = 1.0
    """The share of the steps that are done."""

    @property
    def task_loss(self) -> Tensor:
        """The weighted cross-entropy of the windows that have a label."""
        return self.task_weight * cross_entropy(self.logits, self.labels)


class Method(nn.Module):
    """The plain CNN: cross-entropy over all sources (Eq. 8). Other methods add a `penalty`.

    A method's own parameters are trained too. Set `capturable` if its loss never reads a
    tensor's value in Python: on CUDA the whole step then replays as one graph.
    """

    capturable: ClassVar[bool] = False

    def __init__(self, features: int, classes: int, domains: int) -> None:
        super().__init__()

    def loss(self, batch: Batch) -> Tensor:
        """What the trainer minimises."""
        return batch.task_loss + batch.weight * self.penalty(batch)

    def penalty(self, batch: Batch) -> Tensor:
        """The term that λ weighs."""
        return batch.logits.new_zeros(())


class _BuiltIn(Method):
    def __init_subclass__(cls) -> None:
        # A user's subclass must make the promise for itself.
        cls.capturable = cls.__dict__.get("capturable", cls.__module__ == __name__)


class CNN(_BuiltIn):
    """No alignment of the domains."""


class IRM(_BuiltIn):
    """Invariant risk minimization (Arjovsky et al., 2019)."""

    def penalty(self, batch: Batch) -> Tensor:
        return losses.irm_penalty(batch.logits, batch.labels, batch.membership)


class MMD(_BuiltIn):
    """Aligns the source domains' features by maximum mean discrepancy (Gretton et al., 2012)."""

    def penalty(self, batch: Batch) -> Tensor:
        return losses.mmd(batch.features, batch.membership)


class DAN(_BuiltIn):
    """The same at two layers, the features and the logits (Long et al., 2015)."""

    def penalty(self, batch: Batch) -> Tensor:
        first, second = (losses.mmd(x, batch.membership) for x in (batch.features, batch.logits))
        return first + second


class JAN(_BuiltIn):
    """Aligns features and predictions jointly (Long et al., 2017)."""

    def penalty(self, batch: Batch) -> Tensor:
        return losses.joint_mmd(batch.features, batch.logits.softmax(1), batch.membership)


class CORAL(_BuiltIn):
    """Aligns the features' covariances (Sun and Saenko, 2016)."""

    def penalty(self, batch: Batch) -> Tensor:
        return losses.coral(batch.features, batch.membership)


class Proposed(_BuiltIn):
    """The paper's method (Eq. 9 and 10): a discriminator with one output for each source domain.

    The gradient is reversed once, and scaled by λ, on its way into the extractor.
    """

    def __init__(self, features: int, classes: int, domains: int) -> None:
        super().__init__(features, classes, domains)
        self.discriminator = head(features, domains)

    def domain_labels(self, batch: Batch) -> Tensor:
        """What the discriminator must tell."""
        return batch.domains

    def loss(self, batch: Batch) -> Tensor:
        guesses = self.discriminator(losses.reverse_gradient(batch.features, batch.weight))
        return batch.task_loss + cross_entropy(guesses, self.domain_labels(batch))


class DANN(Proposed):
    """A two-way discriminator: the first source domain against the rest (Ganin et al., 2016)."""

    def __init__(self, features: int, classes: int, domains: int) -> None:
        super().__init__(features, classes, 2)

    def domain_labels(self, batch: Batch) -> Tensor:
        return batch.domains.clamp_max(1)


METHODS: dict[str, type[Method]] = {
    method.__name__.lower(): method for method in (CNN, IRM, DANN, MMD, DAN, JAN, CORAL, Proposed)
}
