"""Words the rules' advice for a user of Pulumi."""

from routekeeper.model.terms import EngineTerms

TERMS = EngineTerms(
    if_ours=(
        "If it is yours under an old name, add that name to aliases (in a component, to "
        "child_aliases), or keep the old target for one run."
    ),
    warning="warning: ",
    take_over='set on_conflict="replace"',
    delete_adopted="delete_adopted=True",
    timeout="routekeeper:timeoutSeconds, or the resource's custom_timeouts",
    refresh="A `pulumi refresh`",
    region="aws:region or the aws.Provider's region",
    placement="Give the resource the aws.Provider and the region that it had.",
)
