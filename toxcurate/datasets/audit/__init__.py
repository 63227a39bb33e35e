"""Finding what links rows, and counting the links that cross from one split to another."""

from toxcurate.datasets.audit.counts import Audit, audit_frame, audit_rows

__all__ = ["Audit", "audit_frame", "audit_rows"]
