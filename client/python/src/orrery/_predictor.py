"""Where to show a player's own avatar. docs/games.md has the method."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

# An error shrinks to 1/e in this time. A larger one than _SNAP_METRES is a teleport.
_EASING_SECONDS = 0.1
_SNAP_METRES = 5
# A server sends nothing about an avatar that stands, so this many ticks without news mean that.
_SILENT_TICKS = 3
# How far the prediction runs ahead of a server that does not answer.
_MAX_LEAD_SECONDS = 1


@dataclass
class _Input:
    number: int
    velocity: Vector
    given_at: float = -math.inf
    confirmed_at: float | None = None
    #: At which the server applied it.
    world_time: float = -math.inf


@dataclass
class _Sample:
    position: Vector
    world_time: float
    heard_at: float
    #: Since the sample before, in metres a second of world time.
    velocity: Vector = field(default_factory=lambda: np.zeros(3))
    previous_time: float = -math.inf
    previous_speed: float = 0


class AvatarPredictor:
    """Adds the steers that are still on their way to the server's last position.

    It eases out the difference that each new position brings. `now` is in seconds of any steady
    clock.
    """

    def __init__(self) -> None:
        self.pace = 1.0
        self.tick_hz = 30.0
        self.max_speed = math.inf
        #: Those that the sample does not show yet, and the one that it does.
        self._pending: deque[_Input] = deque()
        self._current = _Input(0, np.zeros(3))
        self._last_number = 0
        self._sample: _Sample | None = None
        self._shown: tuple[Vector, float] | None = None

    def steer(self, velocity: Vector, now: float) -> int:
        """Takes effect at once. Gives a number for `confirm` or `reject`."""
        self.position_at(now)  # The time until now is walked at the old velocity.
        self._last_number += 1
        level = _at_most(velocity * (1, 0, 1), self.max_speed)
        self._pending.append(_Input(self._last_number, level, now))
        return self._last_number

    def confirm(self, number: int, world_time: float, now: float) -> None:
        """It also stands for earlier steers that were never sent."""
        for steer in self._pending:
            if steer.number <= number and steer.confirmed_at is None:
                steer.confirmed_at, steer.world_time = now, world_time

    def reject(self, number: int) -> None:
        self._pending = deque(
            steer
            for steer in self._pending
            if steer.number > number or steer.confirmed_at is not None
        )

    def observe(self, position: Vector, world_time: float, now: float) -> None:
        """Where the server has the avatar. A position that repeats the last is ignored."""
        last = self._sample
        if last and np.array_equal(last.position, position):
            return
        sample = self._sample = _Sample(position.copy(), world_time, now)
        if last and world_time > last.world_time:
            sample.velocity = (position - last.position) / (world_time - last.world_time)
            sample.previous_time, sample.previous_speed = last.world_time, _length(last.velocity)

    def position_at(self, now: float) -> Vector | None:
        """None until the first `observe`."""
        sample = self._sample
        if sample is None:
            return None
        self._retire_inputs(sample, now)
        target, velocity = self._predict(sample, now)
        if self._shown is not None:
            shown, shown_at = self._shown
            error = shown + velocity * (now - shown_at) - target
            if _length(error) <= _SNAP_METRES:
                target = target + error * math.exp((shown_at - now) / _EASING_SECONDS)
        self._shown = (target, now)
        return target.copy()

    def _predict(self, sample: _Sample, now: float) -> tuple[Vector, Vector]:
        current, pending = self._current, self._pending
        # The sample shows what the player had asked for one round trip before it arrived.
        round_trip = 0 if current.confirmed_at is None else current.confirmed_at - current.given_at
        time = max(sample.heard_at - min(round_trip, _MAX_LEAD_SECONDS), current.given_at)
        end = min(now, pending[0].given_at + _MAX_LEAD_SECONDS) if pending else now
        target = sample.position.copy()
        velocity = self._server_velocity(sample, now) * self.pace
        for steer in pending:
            target += velocity * max(min(steer.given_at, end) - time, 0)
            time, velocity = max(time, steer.given_at), steer.velocity * self.pace
        target += velocity * max(end - time, 0)
        return target, np.zeros(3) if end < now else velocity

    @property
    def _silence_seconds(self) -> float:
        return max(_SILENT_TICKS / self.tick_hz / self.pace, 0.05) if self.pace > 0 else 0

    def _retire_inputs(self, sample: _Sample, now: float) -> None:
        while self._pending and (confirmed_at := self._pending[0].confirmed_at) is not None:
            shown = self._pending[0].world_time < sample.world_time
            if not shown and now - confirmed_at <= self._silence_seconds:
                return
            self._current = self._pending.popleft()

    def _server_velocity(self, sample: _Sample, now: float) -> Vector:
        """Once the server has shown what it makes of a steer, its own is the better guess."""
        if now - sample.heard_at > self._silence_seconds:
            return np.zeros(3)
        if sample.previous_time <= self._current.world_time:
            return self._current.velocity
        # A single jump is not a speed to go on at.
        speed = max(sample.previous_speed, _length(self._current.velocity))
        return _at_most(sample.velocity, speed)


def _length(vector: Vector) -> float:
    return float(np.linalg.norm(vector))


def _at_most(velocity: Vector, speed: float) -> Vector:
    length = _length(velocity)
    return velocity * (speed / length) if length > speed else velocity
