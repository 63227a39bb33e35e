-- An address that turned out to hold a source known under another id. Both are ids, not addresses, so a row
-- may outlive its source: it then keeps a forgotten video from coming back through its other address.
CREATE TABLE source_aliases (alias TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;

CREATE INDEX tombstones_by_content ON tombstones (content_hash);
