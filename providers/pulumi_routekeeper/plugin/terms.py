"""Advice in Pulumi's words."""

from routekeeper.model.terms import EngineTerms

TERMS = EngineTerms(
    if_ours=(
        "If it is yours under an old name, add that name to aliases (in a component, to "
        "child_aliases), or keep the old target for one run. If this run replaces the resource, "
        "the rival may be the resource itself: change the target in a run without --replace, after "
        "`pulumi state untaint` if it is tainted."
    ),
    warning="warning: ",
    take_over='set on_conflict="replace"',
    timeout="routekeeper:timeoutSeconds, or the resource's custom_timeouts",
    refresh="A `pulumi refresh`",
    region="aws:region",
    placement="Give the resource the region= and access= that its aws.Provider had.",
)
