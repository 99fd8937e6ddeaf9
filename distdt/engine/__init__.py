"""An ordered map over threads or Ray actors. It knows nothing of trees, and alone imports Ray."""

from distdt.engine.base import Engine, Outcome
from distdt.engine.opening import open_engine
from distdt.engine.refs import RefLost, RemoteRef, put
from distdt.engine.threads import SERIAL

__all__ = ["SERIAL", "Engine", "Outcome", "RefLost", "RemoteRef", "open_engine", "put"]
