"""This package makes every call to AWS.

A preview makes no call, and botocore is slow to load. So only boto_session.py, credentials.py,
faults.py and sign_in.py import botocore at the top, and they are loaded on first use.
"""
