"""EC2's calls, with a function in place of EC2 and a virtual clock."""

from random import Random

from botocore.exceptions import ClientError

from routekeeper.ec2.client import Ec2
from routekeeper.ec2.kinds import KINDS
from routekeeper.ec2.tables import Tables
from routekeeper.model.terms import EngineTerms
from routekeeper.sandbox import VirtualClock
from routekeeper.timing.operation import Operation

TIMEOUT_SECONDS = 300


def accepted(**reply):
    return {"ResponseMetadata": {"RequestId": "1"}, **reply}


def refusal(code, message="No.", **metadata):
    response = {"Error": {"Code": code, "Message": message}, "ResponseMetadata": metadata}
    return ClientError(response, "Action")


class Stub:
    """One run. Each request goes to `answer`, whose result is returned or raised."""

    def __init__(self, seed=0):
        self.clock, self.random = VirtualClock(), Random(seed)
        self.said, self.waits = [], {}
        self.answer = lambda action, params: accepted()
        self.connect("eu-west-1")

    def connect(self, region):
        self.ec2 = Ec2(self._send, region, "the stub")
        self.tables = Tables(self.ec2, self.random)
        self.kinds = {kind.signature.kind: kind(self.ec2, self.tables) for kind in KINDS}

    def op(self, seconds=TIMEOUT_SECONDS):
        say = self.said.append
        return Operation(seconds, self.clock, self.random, say, EngineTerms(), self.waits)

    def create(self, slot, target):
        return self.kinds[slot.kind].create(slot, target, self.op()).raise_unless()

    def refuse_for(self, seconds, code, message="No."):
        until = self.clock.now() + seconds
        self.answer = lambda *_: refusal(code, message) if self.clock.now() < until else accepted()

    def _send(self, action, params):
        answer = self.answer(action, params)
        if isinstance(answer, Exception):
            raise answer
        return answer
