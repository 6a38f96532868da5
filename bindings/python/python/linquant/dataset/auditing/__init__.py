"""Checks a dataset alone: against its manifest, or else as far as it can vouch for itself."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from ..._error import Error, printable
from .. import formats, manifest
from ..compare import policy as policies
from ..formats.remote import files
from ..manifest import record
from ..run import remarks
from . import listed, unlisted
from .findings import Findings

if TYPE_CHECKING:
    from ..formats.protocols import Reader
    from ..manifest.holders import Holder
    from ..plan import Bounds
    from ..report import Report

_NO_MANIFEST = (
    "has no manifest, as it is from linquant 1.1.0, from `expand` or from another tool: these are "
    "not checked: swapped chunks, changed attributes, and changed values that still decode"
)


def audit(reader: Reader, policy: Bounds | None = None) -> Report:
    """The report says whether it passed. With a policy, the recorded loss is held to that too."""
    inputs, found, has_manifest = formats.inputs(reader), Findings(), True
    for each in inputs:
        own = Findings(f"{each.label}: " * (len(inputs) > 1))
        with files.fetched([each]):
            has_manifest &= _audit(each, own)
        found.add(own)
    failures = found.failures()
    if policy is not None and not failures:
        with formats.opened(reader) as groups:
            failures += policies.breaches(groups, policy)
    return {
        "target": reader.label,
        "passed": not failures,
        "failures": failures,
        "has_manifest": has_manifest,
        "variables": found.variables,
        "damaged": found.chunks,
    }


def text(report: Report) -> str:
    target, variables = printable(report["target"]), report["variables"]
    if not report["passed"]:
        return f"{target} fails the check"
    chunks = sum(each["chunks"] for each in variables.values())
    counts = f"{_counted(len(variables), 'variable')} in {_counted(chunks, 'chunk')}"
    if report["has_manifest"]:
        return f"{target} is as it was written: {counts}"
    return f"{target} can be read whole: {counts}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _audit(reader: Reader, found: Findings) -> bool:
    """Returns whether there was a manifest to go by."""
    with contextlib.ExitStack() as stack:
        try:
            with formats.naming(reader):
                holder = stack.enter_context(manifest.held(reader))
                if holder is not None and _by_manifest(holder, found):
                    return True
        except Error as error:
            found.unreadable(error)
            return False
        if not found.failures():
            remarks.add(f"{reader.label} {_NO_MANIFEST}")
        unlisted.check(
            reader.fetched if isinstance(reader, files.Reader) else reader, holder, found
        )
    return False


def _by_manifest(holder: Holder, found: Findings) -> bool:
    claim = holder.claim()
    if claim.is_sealed and holder.is_growing():
        cure = "check again after the next `shrink --append`, which finishes or undoes it"
        found.refuse(f"an append is under way, or was interrupted: {cure}")
        return True
    if (nodes := record.unpacked(claim.text)) is not None:
        listed.check(holder, nodes, found)
    elif claim.is_sealed:
        found.fault("the manifest", "it is lost" if claim.text is None else "it cannot be read")
    return nodes is not None
