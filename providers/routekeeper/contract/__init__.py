"""Check what Routekeeper assumes of EC2, with plain calls that any account can answer.

`assumptions` lists the checks, and `runner` tries them. Each check calls EC2 through a `Checker`,
on a `ScratchNetwork`. `cleanup` then deletes everything that the run created.
"""
