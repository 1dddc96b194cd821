"""What a report says that a study's audit looked for."""

from pilah.migration.audits import AuditScope, audit_scope
from pilah.records import StudyDefinition
from pilah.reports.languages import _


def audit_of(study: StudyDefinition) -> AuditScope:
    """The checks and the kinds of twin of the release that made the study."""
    first = AuditScope(
        _("duplicate rows, columns that give the label away, and small classes"),
        _("Duplicate rows"),
    )
    current = AuditScope(
        _(
            "duplicate rows, near-copies of texts, repeated visits of one person, synthesised "
            "rows, columns and words that give the label away, calendar dates, and small classes"
        ),
        _("Duplicate rows, near-copies of a text and visits of one person"),
    )
    return audit_scope(study, first, current)
