"""A loopback stand-in for GitHub, with the real one's limits and faults."""

from .faults import GATEWAYS, INVALID, OVERRUNS, Fault
from .server import StandIn

__all__ = ["GATEWAYS", "INVALID", "OVERRUNS", "Fault", "StandIn"]
