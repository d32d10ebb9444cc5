from collections.abc import Mapping
from datetime import datetime
from typing import Any

from orrery._short_forms import parse_short
from orrery.v1.history_pb2 import Moment

#: A world time, a time of day, or a Moment: `12.5`, `ago(0.1)`, `update.moment`.
MomentLike = float | datetime | str | Moment | Mapping[str, Any]


def ago(seconds: float) -> Moment:
    """The moment so many seconds of world time before the present, for a read's `at`."""
    return Moment(seconds_ago=seconds)


def stamp_fields(sampled_at: float | datetime | None) -> dict[str, Any]:
    """The fields of an ApplyRequest that say when its samples are true."""
    if isinstance(sampled_at, datetime):
        return {"sample_utc": sampled_at.astimezone().isoformat()}
    return {"sample_time": sampled_at}


def as_moment(at: MomentLike | None) -> Moment | None:
    return None if at is None else parse_short(at, Moment, "at")
