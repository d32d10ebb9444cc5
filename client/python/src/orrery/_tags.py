from collections.abc import Iterable, Mapping

from orrery._short_forms import Fields, names, parse
from orrery.v1.entity_pb2 import TagFilter

#: The tags that an entity must all have, or a filter with `any`, `all` and `none`.
Tags = Iterable[str] | TagFilter | Fields


def tag_filter(tags: Tags) -> TagFilter:
    if isinstance(tags, Iterable) and not isinstance(tags, Mapping):
        return TagFilter(all=names(tags))
    return parse(tags, TagFilter)
