"""The sandbox is a local EC2 with weather, for testing routing. It needs the `sandbox` extra."""

from routekeeper.sandbox.clock import VirtualClock
from routekeeper.sandbox.log import Call, Change
from routekeeper.sandbox.network import Network
from routekeeper.sandbox.sandbox import Sandbox
from routekeeper.sandbox.weather import Weather

__all__ = ["Call", "Change", "Network", "Sandbox", "VirtualClock", "Weather"]
