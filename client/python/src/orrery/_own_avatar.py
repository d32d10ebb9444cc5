import math
import threading
import time

import numpy as np

from orrery._connection import Connection
from orrery._errors import Error
from orrery._predictor import AvatarPredictor, Vector
from orrery._retries import is_outage
from orrery._short_forms import build
from orrery.v1.command_pb2 import Command
from orrery.v1.navigation_pb2 import Steer
from orrery.v1.session_pb2 import SessionUpdate
from orrery.v1.world_pb2 import ApplyRequest, ApplyResponse

_RETRY_SECONDS = 0.1
_CALL_SECONDS = 30
_TEMPORARY_CODES = ("DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")


class OwnAvatar:
    """Predicts where a session's avatar is, and sends its steers so that no loop waits for them.

    A thread sends one at a time. Of those that come meanwhile, only the newest is sent.
    """

    def __init__(self, connection: Connection, world: str) -> None:
        self._connection = connection
        self._world = world
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._predictor = AvatarPredictor()
        self._secret = self._name = ""
        #: Of the latest steer, while that is meant to hold.
        self._velocity: Vector | None = None
        #: Its number, until it is sent.
        self._unsent = 0
        self._sending = False
        self._refusal: Error | None = None

    def steer(self, velocity: Vector) -> None:
        with self._lock:
            refusal, self._refusal = self._refusal, None
            if refusal:
                raise refusal
            if self._velocity is None or not np.array_equal(self._velocity, velocity):
                self._steer(velocity)

    def forget_steer(self) -> None:
        """For when another command moves the avatar, so that no steer follows and undoes that."""
        with self._lock:
            self._predictor.reject(self._unsent)
            self._velocity, self._unsent = None, 0

    def start_stream(self, first: SessionUpdate) -> None:
        with self._lock:
            self._secret, self._name = first.session, first.avatar
            self._predictor.tick_hz = first.tick_hz
            self._predictor.max_speed = first.max_speed if first.HasField("max_speed") else math.inf
            # The server stops an avatar whose stream breaks.
            if self._velocity is not None:
                self._steer(self._velocity)

    def observe(self, message: SessionUpdate, position: Vector | None) -> None:
        with self._lock:
            if message.HasField("pace"):
                self._predictor.pace = message.pace
            if position is not None:
                self._predictor.observe(position, message.time, time.monotonic())

    def position(self) -> Vector | None:
        with self._lock:
            return self._predictor.position_at(time.monotonic())

    def close(self) -> None:
        self._closed.set()

    def _steer(self, velocity: Vector) -> None:
        self._velocity = velocity
        self._unsent = self._predictor.steer(velocity, time.monotonic())
        if not self._sending:
            self._sending = True
            threading.Thread(target=self._keep_sending, daemon=True).start()

    def _keep_sending(self) -> None:
        while True:
            with self._lock:
                number, self._unsent = self._unsent, 0
                if not number or self._closed.is_set():
                    self._sending = False
                    return
                steer = build(Steer, entity=self._name, velocity=self._velocity)
                request = ApplyRequest(
                    world=self._world, session=self._secret, commands=[Command(steer=steer)]
                )
            self._send(number, request)

    def _send(self, number: int, request: ApplyRequest) -> None:
        try:
            answer = self._connection.call_once("Apply", request, ApplyResponse, _CALL_SECONDS)
        except Error as error:
            temporary = is_outage(error) or error.code in _TEMPORARY_CODES
            with self._lock:
                if temporary and self._velocity is not None:
                    self._unsent = self._unsent or number  # A lost stop would leave it walking.
                else:
                    self._predictor.reject(number)
                    self._refusal = None if temporary else error
            self._closed.wait(_RETRY_SECONDS)
        else:
            with self._lock:
                self._predictor.confirm(number, answer.time, time.monotonic())
