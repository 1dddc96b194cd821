"""What the audit of a stored study checked, so that its report claims no more than that."""

from typing import NamedTuple

from pilah.records import StudyDefinition


class AuditScope(NamedTuple):
    """In the words of a report: all that an audit looked for, and the rows it took for twins."""

    checks: str
    twins: str


def audit_scope(study: StudyDefinition, first: AuditScope, current: AuditScope) -> AuditScope:
    """`first` for a study of format 1, whose audit looked for less, and otherwise `current`."""
    return current if study.format > 1 else first
