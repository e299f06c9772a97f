"""Stopping the trials that will not win."""

import optuna
from optuna.trial import FrozenTrial, TrialState

_LEADERS, _MARGIN = 3, 1.25


class LeaderPruner(optuna.pruners.BasePruner):
    """Prunes a trial that is clearly behind where each of the best trials stood at that step.

    Early losses tell hopeless trials from viable ones, but do not rank the viable. Pruning by rank,
    as successive halving does, stops the eventual winners and keeps large, quick starters.
    """

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        complete = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        leaders = sorted(complete, key=lambda each: each.values[0])[:_LEADERS]
        step = trial.last_step
        if step is None or not leaders:
            return False
        marks = [
            min(
                (v for at, v in each.intermediate_values.items() if at <= step),
                default=float("inf"),
            )
            for each in leaders
        ]
        margin = _MARGIN if len(leaders) == _LEADERS else 2 * _MARGIN
        return trial.intermediate_values[step] > margin * max(marks)
