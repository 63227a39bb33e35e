"""Finding what ties rows together, and counting the ties that cross from one split to another."""

from toxcurate.datasets.audit.counts import Audit, audit_frame, audit_rows

__all__ = ["Audit", "audit_frame", "audit_rows"]
