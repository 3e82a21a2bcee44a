"""Works out what routing means for traffic: losses, traces, audits and adoption.

Nothing here calls EC2.
"""
