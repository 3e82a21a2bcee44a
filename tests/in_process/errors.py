"""The ways in which a call to the stand-in engine fails."""

import grpc


class NotModelled(Exception):
    """The test uses a feature that only the real engine has."""

    def __init__(self, feature):
        super().__init__(f"Only the real engine has {feature}. Mark the test `real_engine`.")


class CallFailed(grpc.RpcError):
    """A gRPC call failed. `partial` is the state that a provider returned with the error."""

    def __init__(self, message, code=grpc.StatusCode.UNKNOWN, partial=None):
        super().__init__(message)
        self._code, self.partial = code, partial

    def code(self):
        return self._code

    def details(self):
        return str(self)
