"""Carries what a plan saw to its apply, in a file of notes.

A plan shows the provider every resource. The apply runs in another process, sees only the
resources that change, and may delete before it creates. The protocol passes nothing between the
two for a whole run. So `recorder.py` writes down what stays declared, `folder.py` stores that, and
`intent.py` answers the rules' questions from it. `changes.py` tells one plan from another, and
`ordering.py` works out what the moves of associations have to wait for.
"""
