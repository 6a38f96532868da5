"""The part of a dataset that a copy takes, and what becomes of its lost and damaged chunks."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .. import formats
from ..formats.protocols import Sizes
from ..model import lazy, names
from . import choosing, cutting, damage

if TYPE_CHECKING:
    from ..formats.protocols import Reader
    from ..model.names import Groups
    from ..request import Part


@contextlib.contextmanager
def opened(reader: Reader, part: Part) -> Iterator[tuple[Groups, list[dict[str, Any]]]]:
    """The part's groups, and each region of them that was salvaged as missing.

    A chunk that fails to decode within this is refused by its coordinates.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.nullcontext() if _is_whole(part) else lazy.unread():
            whole = stack.enter_context(formats.opened(reader))
        found = damage.Damage.of(reader, whole)
        stack.enter_context(found.located())
        needed = choosing.needed(whole, part.variables, found.gone)
        if not part.salvage:
            found.require_variables(needed)
        groups = whole if part.variables is None else choosing.chosen(whole, part.variables)
        cuts = cutting.Cuts.of(whole, part.select, found.require)
        holes, salvaged = {}, found.left_out(needed)
        for name, variable in names.variables(groups).items():
            spans = cuts.spans(name, variable)
            if not part.salvage:
                found.require(name, spans)
            elif lost := found.holes(name, spans):
                holes[name] = lost
                salvaged += found.listed(name, lost)
        yield (cuts.applied(groups, holes) if part.select or holes else groups), salvaged


def sizes(reader: Reader, part: Part, groups: Groups) -> Sizes:
    """What the part takes in the source, which is known only where it has whole variables."""
    stored = reader.sizes()
    if _is_whole(part):
        return stored
    taken = {
        name: stored.variables[name]
        for name, variable in names.variables(groups).items()
        if name in stored.variables and not variable.encoding.get(cutting.IS_CUT)
    }
    return Sizes(stored.total, taken)


def _is_whole(part: Part) -> bool:
    return part.variables is None and not part.select
