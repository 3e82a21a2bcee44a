"""Build the errors with which the sandbox refuses a call."""

from botocore.exceptions import ClientError


def refusal(code: str, message: str) -> ClientError:
    """Return the error that botocore raises when EC2 answers with this code."""
    return ClientError({"Error": {"Code": code, "Message": message}}, "sandbox")


def not_found(code: str, identifier: str) -> ClientError:
    return refusal(code, f"The ID '{identifier}' does not exist")
