"""Model transit gateway route tables.

`gateways`, `table`, `association`, `attachments` and `defaults` hold state. The other modules
answer actions.
"""
