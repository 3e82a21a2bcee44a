"""A history as a Hypothesis state machine, which picks the steps and shrinks a failure."""

import sys
from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.simulation.history import STEPS, History

_STEPS = st.sampled_from([name for name, (weight, _) in STEPS.items() for _ in range(weight)])
_ARGUMENTS = {
    name: st.fixed_dictionaries({key: st.sampled_from(values) for key, values in choices.items()})
    for name, (_, choices) in STEPS.items()
}


class Machine(RuleBasedStateMachine):
    """The history's auditor holds the invariants, as they must be checked within a step too."""

    def __init__(self, counts: Counter, **options):
        super().__init__()
        self._counts, self._options = counts, options
        self._history = None

    @initialize(seed=st.integers(0, 2**32))
    def begin(self, seed):
        self._history = History(seed, **self._options)

    # One rule, because Hypothesis cannot weight several.
    @rule(step=_STEPS.flatmap(lambda name: st.tuples(st.just(name), _ARGUMENTS[name])))
    def take(self, step):
        name, arguments = step
        self._history.step(name, **arguments)

    def teardown(self):
        # Hypothesis also tears down after a failed step, which a second failure would hide.
        if self._history and sys.exception() is None:
            self._history.finish()
            self._counts += self._history.counts
