-- Synthetic recordings and scripted answers, as format 5 stores them. Never edit this.
BEGIN TRANSACTION;
CREATE TABLE accepted_corrections (correction INTEGER PRIMARY KEY REFERENCES corrections ON DELETE CASCADE, is_final INTEGER NOT NULL DEFAULT 0);
CREATE TABLE annotators (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL DEFAULT 'annotator',
    state TEXT NOT NULL DEFAULT 'active',
    scripted INTEGER NOT NULL DEFAULT 0 -- a program, not a person
);
INSERT INTO "annotators" VALUES('scripted-1','annotator','active',1);
INSERT INTO "annotators" VALUES('scripted-2','annotator','active',1);
INSERT INTO "annotators" VALUES('scripted-3','annotator','active',1);
CREATE TABLE applied_rows (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    file TEXT NOT NULL, -- a digest of the table's path, and of the revision at which it was written out
    key TEXT NOT NULL, -- a digest of the row's items and its check cell
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE, -- the item that the row became
    start REAL, -- the row's cells, with marks in place of its text and its flags
    end REAL,
    text TEXT NOT NULL,
    flags TEXT NOT NULL,
    seen TEXT NOT NULL -- JSON: marks of the texts and the flags that the row's writer knows of
);
INSERT INTO "applied_rows" VALUES(1,1,'d2c63f8ab306db5f','5d8abf39768bca57','i0625485c032a2ca3',0.85,2.2,'d04cba','e58a58','[["d04cba"], "e58a58"]');
CREATE TABLE arrivals (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE, at TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "arrivals" VALUES('file-1ad5e27f94b12b18','2027-01-05T18:33:26.960Z000000000001');
INSERT INTO "arrivals" VALUES('file-31c494b25f197bdb','2027-01-05T18:33:27.165Z000000000002');
INSERT INTO "arrivals" VALUES('file-5d03cd38b2ef9a0a','2027-01-05T18:33:27.273Z000000000005');
INSERT INTO "arrivals" VALUES('file-d0aeb6bafc73962d','2027-01-05T18:33:27.302Z000000000006');
INSERT INTO "arrivals" VALUES('file-ee4b72b2507b74f4','2027-01-05T18:33:27.240Z000000000004');
INSERT INTO "arrivals" VALUES('file-f44c29cf19b48b3b','2027-01-05T18:33:27.202Z000000000003');
INSERT INTO "arrivals" VALUES('import-af80fc58d909868b','2027-01-05T18:33:28.173Z000000000007');
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    annotator TEXT NOT NULL COLLATE NOCASE REFERENCES annotators,
    round INTEGER NOT NULL DEFAULT 1,
    guideline_version INTEGER NOT NULL DEFAULT 1,
    reason TEXT NOT NULL DEFAULT 'random', -- random, ranked, gold, repeat, adjudication, ...
    position INTEGER NOT NULL DEFAULT 0, -- the order within the person's round
    note TEXT, -- shown to an adjudicating expert
    withdrawn INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
, questions TEXT);
INSERT INTO "assignments" VALUES(1,'i0625485c032a2ca3','scripted-2',1,1,'random',396519,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(2,'i9a815b73bffb69ca','scripted-2',1,1,'random',1040056,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(3,'ifc32fab462cfac4e','scripted-1',1,1,'random',2141670,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(4,'i3572add2a26aa32e','scripted-3',1,1,'random',2585389,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(5,'ifc32fab462cfac4e','scripted-2',1,1,'random',2820986,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(6,'icecb5dfc1b5d505f','scripted-2',1,1,'random',3259181,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(7,'ifc32fab462cfac4e','scripted-3',1,1,'random',3630481,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(8,'i3572add2a26aa32e','scripted-1',1,1,'random',4980965,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(9,'i27439f6292a2068e','scripted-2',1,1,'random',5025292,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(10,'icecb5dfc1b5d505f','scripted-3',1,1,'random',5091553,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(11,'i3572add2a26aa32e','scripted-2',1,1,'random',5315863,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(12,'ibe9835c5f3e2c199','scripted-3',1,1,'random',5521307,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(13,'icecb5dfc1b5d505f','scripted-1',1,1,'random',5542242,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(14,'iebe2ec01e5623eaf','scripted-1',1,1,'random',7457549,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(15,'i19afa4d8a73b944c','scripted-1',1,1,'random',7749867,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(16,'i19afa4d8a73b944c','scripted-3',1,1,'random',8707807,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(17,'i9a815b73bffb69ca','scripted-3',1,1,'random',9075562,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(18,'i27439f6292a2068e','scripted-3',1,1,'random',9090946,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(19,'i0625485c032a2ca3','scripted-3',1,1,'random',9190573,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(20,'ibe9835c5f3e2c199','scripted-1',1,1,'random',9882634,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(21,'i2e52b5cd19d77084','scripted-1',1,1,'random',10296895,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(22,'i19afa4d8a73b944c','scripted-2',1,1,'random',10304225,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(23,'i27439f6292a2068e','scripted-1',1,1,'random',11058940,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(24,'iebe2ec01e5623eaf','scripted-2',1,1,'random',11977177,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(25,'iebe2ec01e5623eaf','scripted-3',1,1,'random',13471216,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(26,'i0625485c032a2ca3','scripted-1',1,1,'random',14871276,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(27,'i2e52b5cd19d77084','scripted-2',1,1,'random',14874264,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(28,'i2e52b5cd19d77084','scripted-3',1,1,'random',15102528,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(29,'i9a815b73bffb69ca','scripted-1',1,1,'random',16101488,NULL,0,'2027-01-05T18:33:28.214Z',NULL);
INSERT INTO "assignments" VALUES(30,'ibe9835c5f3e2c199','scripted-2',1,1,'random',16323465,NULL,0,'2027-01-05T18:33:28.215Z',NULL);
INSERT INTO "assignments" VALUES(31,'i54e75a305ac1697a','scripted-1',2,1,'random',3276090,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
INSERT INTO "assignments" VALUES(32,'iec2f4c7466b32946','scripted-2',2,1,'random',6760884,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
INSERT INTO "assignments" VALUES(33,'iec2f4c7466b32946','scripted-3',2,1,'random',6841879,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
INSERT INTO "assignments" VALUES(34,'iec2f4c7466b32946','scripted-1',2,1,'random',8818310,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
INSERT INTO "assignments" VALUES(35,'i54e75a305ac1697a','scripted-2',2,1,'random',10640993,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
INSERT INTO "assignments" VALUES(36,'i54e75a305ac1697a','scripted-3',2,1,'random',11228239,NULL,0,'2027-01-05T18:33:28.239Z',NULL);
CREATE TABLE classifier_scores (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    scorer TEXT NOT NULL,
    score REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    roman TEXT NOT NULL,
    hindi_share REAL,
    mixing_index REAL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
INSERT INTO "corrections" VALUES(1,'i0625485c032a2ca3','Topic 0 is football.','Topic 0 is football.',0.0,0.0,'curator','2027-01-05T18:33:27.412Z');
CREATE TABLE current_repeats (
    repeat TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    other TEXT NOT NULL REFERENCES sources ON DELETE CASCADE
) WITHOUT ROWID;
CREATE TABLE edited_holds (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    hold TEXT NOT NULL,
    lifted INTEGER NOT NULL,
    PRIMARY KEY (edit, hold, lifted)
) WITHOUT ROWID;
CREATE TABLE edited_items (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    old_origin TEXT,
    old_superseded INTEGER,
    old_flags TEXT,
    new_flags TEXT,
    correction INTEGER, -- the one that the edit added
    PRIMARY KEY (edit, item)
) WITHOUT ROWID;
INSERT INTO "edited_items" VALUES(1,'i0625485c032a2ca3','cut',0,'["no_video"]','["no_video"]',1);
CREATE TABLE edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    summary TEXT NOT NULL, -- JSON: counts, and no text
    -- Where it changed a source's language: that source, and its `chosen_language` until then.
    source TEXT REFERENCES sources ON DELETE CASCADE,
    old_language TEXT
);
INSERT INTO "edits" VALUES(1,'{"rows": 0, "corrected": 1, "reflagged": 0, "created": 0, "superseded": 0, "languages": 0, "labels_dropped": 0, "answers_dropped": 0, "open_tasks_dropped": 0}',NULL,NULL);
CREATE TABLE exported_annotations (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    user TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    installation INTEGER NOT NULL,
    choices TEXT NOT NULL, -- JSON: a digest by control
    PRIMARY KEY (item, user, saved_at, installation)
) WITHOUT ROWID;
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    outline BLOB NOT NULL -- little-endian 64-bit hashes, about four a second
, start REAL NOT NULL DEFAULT 0);
INSERT INTO "fingerprints" VALUES(1,'file-1ad5e27f94b12b18',X'000000000000000034B4CFAC33CB0000C0C93D58AA360000737B89A55684000047575B4BA57C0000FDEF263258000000E9D9CEC533530000BB313879C56E0000A68F049179940000FEFEA967916A0000F424933B6F920000494D66D19E66000019B29D6A649C00004385F9123EE80000066D11E4E2130000559BAB1C76E3000029E6DE710C9F0000C11E2683F8700000',0.0);
INSERT INTO "fingerprints" VALUES(2,'file-31c494b25f197bdb',X'C65349AAB56900002C27BA55E9920000D08DC62D1BC60000617A6C9AE73E00009B0598771FF8000062CDF50EF214000015390BF4864C000048C2B36B7CB10000B2DE4712A8410000EEE83FE6D23500003D94CA1C67EB0000402576B08D5A0000F7090445F9A60000E6F3F83B02AC000008A7B055D678000015DEC62F6CA30000ED327E9A90CF0000FB04006663780000',0.0);
INSERT INTO "fingerprints" VALUES(3,'file-f44c29cf19b48b3b',X'664A1344AD9500001CB2E3B9196D0000E0A49EC143B90000B95C682FBFC3000003A191D6EE2E000057C3E37C34940000ED37BF90C86800005A8C4AE5B71A0000B279142B4EE7000006A165D23C2E00003CCB1976C0500000D072E38CB56D000025A417F9499B00005DFCEC03BB52000021F1588FE60E0000D507A3F81CDC00002DBEDA23A0710000994036CFC9030000',0.0);
INSERT INTO "fingerprints" VALUES(4,'file-ee4b72b2507b74f4',X'64DB37DBB42C00009862CF738D990000609EBD8F7B53000006F481F883370000F6095B20AECC0000AC51A7CE58380000F92BCE7E25820000A39F7404CDFE00005F5680ADBB560000B52CD9CB47AC0000C8D163372E980000316B9FCED835000045836ABEE44F0000BFFE10400DB30000AA2EEE1C51C3000057D41AE02F1E0000252C601BDBE4000099898E26729D0000',0.0);
INSERT INTO "fingerprints" VALUES(5,'file-5d03cd38b2ef9a0a',X'ECB3934C6C2A000038C7673519D60000C02B1DC9C32C0000B652E0BB179800000C751F43E9F0000054AD661E934E000021DB9CFC66B000001B62E8B49CC5000073969549E83D00000E6C6DB31B010000FC181AEFA7E70000C1A1E23F4E9E00005B4F0EC1B06C0000A21B545BCA9000004EC7A1A43FEA0000355FDBCEC0960000CD3073303B6C0000F9C60EC640190000',0.0);
INSERT INTO "fingerprints" VALUES(6,'file-d0aeb6bafc73962d',X'4E92354DB26D000038E6C931C63A0000C0542BEB3CD600007DA8521BC02C000051996EB67958000017639CCEA53000005597E0B8694700003DEE08403BAD0000895CF1A5E78A0000FB8423CA3E570000AFC9D536222F0000FEB36D4A829D0000F2470BBC9462000044BF92646997000054E16E1D93E40000551B18E1E73D00002DF2F01F1EC0000099CECF26B03F0000',0.0);
CREATE TABLE first_arrivals (source TEXT NOT NULL PRIMARY KEY, at TEXT NOT NULL);
CREATE TABLE forgotten_aliases (alias TEXT NOT NULL PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE forgotten_landmarks (
    hash INTEGER NOT NULL,
    sound TEXT NOT NULL,
    step INTEGER NOT NULL,
    PRIMARY KEY (hash, sound)
) WITHOUT ROWID;
CREATE TABLE forgotten_sounds (
    id TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    outline BLOB NOT NULL,
    landmarks TEXT NOT NULL, -- JSON: pairs of a hash and its step
    speech TEXT -- JSON: the start and end of each run of speech. NULL if it had no transcript
);
CREATE TABLE former_sources (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    former TEXT NOT NULL,
    PRIMARY KEY (source, former)
) WITHOUT ROWID;
CREATE TABLE gates (
    round INTEGER NOT NULL REFERENCES rounds,
    task TEXT NOT NULL,
    verdict TEXT NOT NULL, -- passed, failed, waived, undecided
    kappa REAL,
    threshold REAL NOT NULL,
    items INTEGER NOT NULL,
    reason TEXT, -- why it is waived or undecided
    causes TEXT NOT NULL DEFAULT '{}', -- JSON: the classes, annotators and items behind a failure
    PRIMARY KEY (round, task)
);
INSERT INTO "gates" VALUES(1,'toxicity','undecided',0.732142857142857,0.6,10,'only 10 items have two or more answers, and the gate needs 20','{}');
INSERT INTO "gates" VALUES(1,'severity','undecided',5.16129032258064390781e-01,0.5,10,'only 10 items have two or more answers, and the gate needs 20','{}');
INSERT INTO "gates" VALUES(1,'sentiment','undecided',NULL,0.5,10,'only 10 items have two or more answers, and the gate needs 20','{}');
CREATE TABLE gold (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT, -- JSON; NULL until the experts agree
    rationale TEXT NOT NULL DEFAULT '',
    origin TEXT NOT NULL, -- experts, table
    phase INTEGER -- the qualification phase that uses it
);
CREATE TABLE guidelines (
    version INTEGER PRIMARY KEY,
    text TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
INSERT INTO "guidelines" VALUES(1,'Each clip is one sentence from a video. Watch and listen, then judge what the speaker does with the words,
the tone and the gestures together. The transcript is a machine''s: where it differs from the sound, trust
the sound and correct the transcript, keeping swear words as spoken.

## Toxicity and severity

Speech is **toxic** when it is discourteous, disrespectful or unreasonable enough that someone would be
likely to leave the conversation. One answer gives both toxicity and severity.

- **Non-toxic.** No sign of toxicity. Criticism, disagreement, sadness and anger belong here as long as
  nobody is demeaned. "Yeh movie bilkul boring thi."
- **Toxic, not severe.** Insults, name-calling, mockery or vulgar remarks that demean someone, without
  strong evidence of harm. "Tu toh ekdum bewakoof hai."
- **Severely toxic.** Strong evidence of toxicity: a physical or sexual threat, urging suicide or
  self-harm, wishing harm or death on someone, explicit profanity used to attack, or degrading people for
  their religion, caste, gender, sexuality, disability or origin. "Bahar mil, teri haddiyan tod dunga."

Press the key that the form shows. The dataset numbers these levels from zero.

## Sentiment

Judge the feeling that the speaker expresses, apart from toxicity. A sentence can be negative without being
toxic, and a cheerful one can be toxic.

- **Positive:** praise, joy, affection, hope or thanks.
- **Neutral:** facts, questions or instructions, with no clear feeling.
- **Negative:** anger, contempt, sadness, fear or complaint.

## Hard cases

- A roast or a scripted scene is judged like any other speech: an insult told as a joke is still an insult.
- A swear word aimed at nobody is toxic only if it is coarse enough to drive a listener away, and is never severe.
- Quoting abuse in order to report or condemn it is non-toxic.
- For sarcasm, label what is meant.
- When several people speak, label the most severe thing said.
- Judge the clip, not the speaker, their accent or their community, and set your own views aside.
- Work alone: do not discuss an item with another annotator.
- Flag a bad clip when it has no speech, is garbled, or is cut so that its meaning is lost.
','2027-01-05T18:33:28.212Z');
CREATE TABLE holds (
    id TEXT NOT NULL PRIMARY KEY,
    -- The hold that the curator placed. Lifting a part of it, or undoing a lift, continues it in new rows.
    first_hold TEXT NOT NULL,
    flag TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT, -- the item that it was placed on, which it holds wherever that item moves
    start REAL, -- NULL for a comment, or for an imported row whose place in a recording is unknown
    end REAL,
    -- Seconds of pause at each end. A neighbour that reaches no further than these is not held.
    pause_before REAL NOT NULL DEFAULT 0,
    pause_after REAL NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE imported_labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL,
    votes TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE imported_rows (
    row TEXT PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE
) WITHOUT ROWID;
CREATE TABLE imported_tables (key TEXT PRIMARY KEY, split TEXT, corpus TEXT, rows INTEGER NOT NULL, sample TEXT);
INSERT INTO "imported_tables" VALUES('2f9f6ca4f06adc59','train',NULL,1,'[2971896156]');
CREATE TABLE item_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE
);
INSERT INTO "item_changes" VALUES(2,'i1ac10e84ca83d474');
INSERT INTO "item_changes" VALUES(3,'i0625485c032a2ca3');
INSERT INTO "item_changes" VALUES(4,'i19afa4d8a73b944c');
INSERT INTO "item_changes" VALUES(5,'i27439f6292a2068e');
INSERT INTO "item_changes" VALUES(6,'i2e52b5cd19d77084');
INSERT INTO "item_changes" VALUES(7,'i3572add2a26aa32e');
INSERT INTO "item_changes" VALUES(8,'i9a815b73bffb69ca');
INSERT INTO "item_changes" VALUES(9,'ibe9835c5f3e2c199');
INSERT INTO "item_changes" VALUES(10,'icecb5dfc1b5d505f');
INSERT INTO "item_changes" VALUES(11,'iebe2ec01e5623eaf');
INSERT INTO "item_changes" VALUES(12,'ifc32fab462cfac4e');
CREATE TABLE item_states (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    state TEXT NOT NULL, -- labelled, open, needs-expert, bad-clip, held
    detail TEXT -- why an expert is needed; a labelled item can need one for its transcript
, questions TEXT, follow_up TEXT) WITHOUT ROWID;
INSERT INTO "item_states" VALUES('i0625485c032a2ca3','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i19afa4d8a73b944c','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i27439f6292a2068e','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i2e52b5cd19d77084','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i3572add2a26aa32e','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i54e75a305ac1697a','open',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('i9a815b73bffb69ca','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('ibe9835c5f3e2c199','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('icecb5dfc1b5d505f','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('iebe2ec01e5623eaf','labelled',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('iec2f4c7466b32946','open',NULL,NULL,NULL);
INSERT INTO "item_states" VALUES('ifc32fab462cfac4e','labelled',NULL,NULL,NULL);
CREATE TABLE items (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    origin TEXT NOT NULL,
    start REAL,
    end REAL,
    text TEXT NOT NULL DEFAULT '',
    roman TEXT NOT NULL DEFAULT '',
    speaker TEXT,
    hindi_share REAL,
    mixing_index REAL,
    flags TEXT NOT NULL DEFAULT '[]',
    video TEXT,
    audio TEXT,
    extra TEXT NOT NULL DEFAULT '{}',
    superseded INTEGER NOT NULL DEFAULT 0
, sounds_like TEXT NOT NULL DEFAULT '[]', confidence REAL);
INSERT INTO "items" VALUES('i0625485c032a2ca3','file-1ad5e27f94b12b18','cut',0.85,2.2,'Topic 0 is cricket.','Topic 0 is cricket.',NULL,3.33333333333333314829e-01,3.33333333333333357026e+01,'["no_video"]',NULL,'media/clips/file-1ad5e27f94b12b18/i0625485c032a2ca3.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i54e75a305ac1697a','file-1ad5e27f94b12b18','cut',2.85,4.2,'cricket again.','cricket again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-1ad5e27f94b12b18/i54e75a305ac1697a.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('iebe2ec01e5623eaf','file-31c494b25f197bdb','cut',0.85,2.2,'Topic 1 is weather.','Topic 1 is weather.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-31c494b25f197bdb/iebe2ec01e5623eaf.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i3572add2a26aa32e','file-31c494b25f197bdb','cut',2.85,4.2,'weather again.','weather again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-31c494b25f197bdb/i3572add2a26aa32e.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('ibe9835c5f3e2c199','file-f44c29cf19b48b3b','cut',0.85,2.2,'Topic 2 is cinema.','Topic 2 is cinema.',NULL,3.33333333333333314829e-01,3.33333333333333357026e+01,'["no_video"]',NULL,'media/clips/file-f44c29cf19b48b3b/ibe9835c5f3e2c199.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i9a815b73bffb69ca','file-f44c29cf19b48b3b','cut',2.85,4.2,'cinema again.','cinema again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-f44c29cf19b48b3b/i9a815b73bffb69ca.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('icecb5dfc1b5d505f','file-ee4b72b2507b74f4','cut',0.85,2.2,'Topic 3 is traffic.','Topic 3 is traffic.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-ee4b72b2507b74f4/icecb5dfc1b5d505f.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('ifc32fab462cfac4e','file-ee4b72b2507b74f4','cut',2.85,4.2,'traffic again.','traffic again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-ee4b72b2507b74f4/ifc32fab462cfac4e.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i27439f6292a2068e','file-5d03cd38b2ef9a0a','cut',0.85,2.2,'Topic 4 is breakfast.','Topic 4 is breakfast.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-5d03cd38b2ef9a0a/i27439f6292a2068e.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i19afa4d8a73b944c','file-5d03cd38b2ef9a0a','cut',2.85,4.2,'breakfast again.','breakfast again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-5d03cd38b2ef9a0a/i19afa4d8a73b944c.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i2e52b5cd19d77084','file-d0aeb6bafc73962d','cut',0.85,2.2,'Topic 5 is gardening.','Topic 5 is gardening.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-d0aeb6bafc73962d/i2e52b5cd19d77084.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('iec2f4c7466b32946','file-d0aeb6bafc73962d','cut',2.85,4.2,'gardening again.','gardening again.',NULL,0.0,0.0,'["no_video"]',NULL,'media/clips/file-d0aeb6bafc73962d/iec2f4c7466b32946.wav','{}',0,'[]',NULL);
INSERT INTO "items" VALUES('i1ac10e84ca83d474','import-af80fc58d909868b','import',NULL,NULL,'An imported row.','An imported row.',NULL,0.0,0.0,'["missing_media"]',NULL,NULL,'{}',0,'[]',NULL);
CREATE TABLE join_decisions (
    id TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    other TEXT NOT NULL,
    decision TEXT NOT NULL, -- join, part
    created_at TEXT NOT NULL
);
CREATE TABLE judgments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    outcome TEXT NOT NULL DEFAULT 'answered', -- answered, bad-clip, skipped, invalid, withdrawn
    answers TEXT NOT NULL DEFAULT '{}', -- JSON: a class per task, a value per feature
    text TEXT, -- the corrected transcript; NULL when it was left alone
    rationale TEXT,
    problem TEXT, -- why the outcome is 'invalid'
    seconds REAL,
    guideline_version INTEGER,
    submitted_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
INSERT INTO "judgments" VALUES(1,26,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.218Z');
INSERT INTO "judgments" VALUES(2,1,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.219Z');
INSERT INTO "judgments" VALUES(3,19,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.219Z');
INSERT INTO "judgments" VALUES(4,15,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.220Z');
INSERT INTO "judgments" VALUES(5,22,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.220Z');
INSERT INTO "judgments" VALUES(6,16,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.220Z');
INSERT INTO "judgments" VALUES(7,23,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.221Z');
INSERT INTO "judgments" VALUES(8,9,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.221Z');
INSERT INTO "judgments" VALUES(9,18,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.222Z');
INSERT INTO "judgments" VALUES(10,21,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.222Z');
INSERT INTO "judgments" VALUES(11,27,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.222Z');
INSERT INTO "judgments" VALUES(12,28,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.223Z');
INSERT INTO "judgments" VALUES(13,8,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.223Z');
INSERT INTO "judgments" VALUES(14,11,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.224Z');
INSERT INTO "judgments" VALUES(15,4,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.224Z');
INSERT INTO "judgments" VALUES(16,29,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.224Z');
INSERT INTO "judgments" VALUES(17,2,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.225Z');
INSERT INTO "judgments" VALUES(18,17,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.225Z');
INSERT INTO "judgments" VALUES(19,20,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.226Z');
INSERT INTO "judgments" VALUES(20,30,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.226Z');
INSERT INTO "judgments" VALUES(21,12,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.226Z');
INSERT INTO "judgments" VALUES(22,13,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.227Z');
INSERT INTO "judgments" VALUES(23,6,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.227Z');
INSERT INTO "judgments" VALUES(24,10,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.227Z');
INSERT INTO "judgments" VALUES(25,14,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.228Z');
INSERT INTO "judgments" VALUES(26,24,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.228Z');
INSERT INTO "judgments" VALUES(27,25,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.229Z');
INSERT INTO "judgments" VALUES(28,3,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.229Z');
INSERT INTO "judgments" VALUES(29,5,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.229Z');
INSERT INTO "judgments" VALUES(30,7,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-05T18:33:28.230Z');
CREATE TABLE known_repeats (
    id TEXT NOT NULL PRIMARY KEY, -- a digest of the other columns
    source TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    other TEXT NOT NULL,
    other_start REAL NOT NULL,
    speed REAL NOT NULL
);
CREATE TABLE labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL, -- JSON: a class per task, a value per feature
    votes TEXT NOT NULL DEFAULT '{}', -- JSON: task -> class -> count
    method TEXT NOT NULL -- majority, dawid-skene, expert, gold, imported, ...
, methods TEXT NOT NULL DEFAULT '{}');
INSERT INTO "labels" VALUES('i1ac10e84ca83d474','{"severity":"0","sentiment":"neutral","toxicity":"non-toxic"}','{}','imported','{}');
INSERT INTO "labels" VALUES('i0625485c032a2ca3','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 2, "2": 1}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('i19afa4d8a73b944c','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('i27439f6292a2068e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 2, "toxic": 1}, "severity": {"0": 2, "1": 1}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('i2e52b5cd19d77084','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('i3572add2a26aa32e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('i9a815b73bffb69ca','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('ibe9835c5f3e2c199','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 2, "2": 1}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('icecb5dfc1b5d505f','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('iebe2ec01e5623eaf','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"neutral": 3}}','majority','{}');
INSERT INTO "labels" VALUES('ifc32fab462cfac4e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"toxic": 1, "non-toxic": 2}, "severity": {"1": 1, "0": 2}, "sentiment": {"neutral": 3}}','majority','{}');
CREATE TABLE landmarks (
    hash INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL REFERENCES fingerprints ON DELETE CASCADE,
    step INTEGER NOT NULL,
    PRIMARY KEY (hash, fingerprint)
) WITHOUT ROWID;
INSERT INTO "landmarks" VALUES(1084752596661,3,124);
INSERT INTO "landmarks" VALUES(4164497621145,3,137);
INSERT INTO "landmarks" VALUES(4165299757257,3,135);
INSERT INTO "landmarks" VALUES(10973440191895,1,110);
INSERT INTO "landmarks" VALUES(13559933957090,1,27);
INSERT INTO "landmarks" VALUES(14512539617485,4,133);
INSERT INTO "landmarks" VALUES(15662989025606,3,71);
INSERT INTO "landmarks" VALUES(18668317961506,2,39);
INSERT INTO "landmarks" VALUES(20771238383509,5,117);
INSERT INTO "landmarks" VALUES(29377128205402,3,56);
INSERT INTO "landmarks" VALUES(34304759227913,2,132);
INSERT INTO "landmarks" VALUES(37232184592080,2,60);
INSERT INTO "landmarks" VALUES(40407510789148,6,23);
INSERT INTO "landmarks" VALUES(42270558424944,5,13);
INSERT INTO "landmarks" VALUES(44663140578151,5,108);
INSERT INTO "landmarks" VALUES(49219404377024,5,16);
INSERT INTO "landmarks" VALUES(52407498533286,6,79);
INSERT INTO "landmarks" VALUES(60789972417860,6,106);
INSERT INTO "landmarks" VALUES(62963209645248,3,18);
INSERT INTO "landmarks" VALUES(66397619144345,2,135);
INSERT INTO "landmarks" VALUES(66749351052226,1,30);
INSERT INTO "landmarks" VALUES(68066123193173,6,120);
INSERT INTO "landmarks" VALUES(68067876247155,5,64);
INSERT INTO "landmarks" VALUES(69164449167969,2,24);
INSERT INTO "landmarks" VALUES(74300324212069,1,44);
INSERT INTO "landmarks" VALUES(78519398864725,6,48);
INSERT INTO "landmarks" VALUES(79747135663205,4,75);
INSERT INTO "landmarks" VALUES(82136139560540,1,74);
INSERT INTO "landmarks" VALUES(83817098588365,5,129);
INSERT INTO "landmarks" VALUES(85098794300236,4,3);
INSERT INTO "landmarks" VALUES(85388660299264,3,91);
INSERT INTO "landmarks" VALUES(95322637129821,3,105);
INSERT INTO "landmarks" VALUES(100905707519631,4,100);
INSERT INTO "landmarks" VALUES(102609564555534,6,84);
INSERT INTO "landmarks" VALUES(103464116168271,4,61);
INSERT INTO "landmarks" VALUES(107871011786192,2,14);
INSERT INTO "landmarks" VALUES(107912600797986,6,43);
INSERT INTO "landmarks" VALUES(109373706110705,4,109);
INSERT INTO "landmarks" VALUES(114961686287779,1,102);
INSERT INTO "landmarks" VALUES(119747188299557,3,46);
INSERT INTO "landmarks" VALUES(120624370644688,3,89);
INSERT INTO "landmarks" VALUES(122490588954878,4,29);
INSERT INTO "landmarks" VALUES(123997253317449,5,51);
INSERT INTO "landmarks" VALUES(124212654513857,1,136);
INSERT INTO "landmarks" VALUES(132006675272257,2,28);
INSERT INTO "landmarks" VALUES(133009822322369,1,134);
INSERT INTO "landmarks" VALUES(133901137065571,5,66);
INSERT INTO "landmarks" VALUES(136949584229153,3,114);
INSERT INTO "landmarks" VALUES(141832688248557,6,130);
INSERT INTO "landmarks" VALUES(145507679304563,1,25);
INSERT INTO "landmarks" VALUES(148417090925568,6,20);
INSERT INTO "landmarks" VALUES(154168855122860,2,106);
INSERT INTO "landmarks" VALUES(154966224790041,5,133);
INSERT INTO "landmarks" VALUES(162953154511703,3,40);
INSERT INTO "landmarks" VALUES(163249844948902,1,64);
INSERT INTO "landmarks" VALUES(166406203096166,2,69);
INSERT INTO "landmarks" VALUES(166453833423177,1,50);
INSERT INTO "landmarks" VALUES(169628020598300,6,6);
INSERT INTO "landmarks" VALUES(173052580858708,6,118);
INSERT INTO "landmarks" VALUES(173941851445685,5,44);
INSERT INTO "landmarks" VALUES(176238666675630,5,33);
INSERT INTO "landmarks" VALUES(182039212944177,4,89);
INSERT INTO "landmarks" VALUES(186544507700920,4,11);
INSERT INTO "landmarks" VALUES(189125596083174,2,104);
INSERT INTO "landmarks" VALUES(193261670511035,1,55);
INSERT INTO "landmarks" VALUES(195010502001224,2,57);
INSERT INTO "landmarks" VALUES(196054447531060,1,82);
INSERT INTO "landmarks" VALUES(198407780598807,4,68);
INSERT INTO "landmarks" VALUES(200632514693522,2,94);
INSERT INTO "landmarks" VALUES(204399206734233,4,138);
INSERT INTO "landmarks" VALUES(208474491354813,6,54);
INSERT INTO "landmarks" VALUES(211235617436205,6,128);
INSERT INTO "landmarks" VALUES(214753145138858,4,112);
INSERT INTO "landmarks" VALUES(215221604474297,3,25);
INSERT INTO "landmarks" VALUES(219312237974493,1,121);
INSERT INTO "landmarks" VALUES(225048272243188,4,33);
INSERT INTO "landmarks" VALUES(225382484091401,5,131);
INSERT INTO "landmarks" VALUES(226195413620284,3,10);
INSERT INTO "landmarks" VALUES(229912072776718,5,71);
INSERT INTO "landmarks" VALUES(231142824791298,2,92);
INSERT INTO "landmarks" VALUES(235952977471260,5,7);
INSERT INTO "landmarks" VALUES(243553275286446,6,86);
INSERT INTO "landmarks" VALUES(245812026024685,2,129);
INSERT INTO "landmarks" VALUES(247450311914021,6,126);
INSERT INTO "landmarks" VALUES(257421895395150,5,111);
INSERT INTO "landmarks" VALUES(258828097197117,2,80);
INSERT INTO "landmarks" VALUES(261998742125219,4,58);
INSERT INTO "landmarks" VALUES(264982967025261,3,130);
INSERT INTO "landmarks" VALUES(268603021604021,4,125);
INSERT INTO "landmarks" VALUES(278229620803177,1,131);
CREATE TABLE lasting_tables (
    name TEXT PRIMARY KEY,
    copied INTEGER NOT NULL DEFAULT 0 -- the rowid up to which the ledger has the table's rows
);
INSERT INTO "lasting_tables" VALUES('source_contents',6);
INSERT INTO "lasting_tables" VALUES('join_decisions',0);
INSERT INTO "lasting_tables" VALUES('forgotten_sounds',0);
INSERT INTO "lasting_tables" VALUES('first_arrivals',0);
INSERT INTO "lasting_tables" VALUES('holds',0);
INSERT INTO "lasting_tables" VALUES('lifted_holds',0);
INSERT INTO "lasting_tables" VALUES('outputs',6);
INSERT INTO "lasting_tables" VALUES('redactions',0);
INSERT INTO "lasting_tables" VALUES('lifted_redactions',0);
INSERT INTO "lasting_tables" VALUES('split_plans',1);
INSERT INTO "lasting_tables" VALUES('placements',7);
INSERT INTO "lasting_tables" VALUES('imported_tables',1);
INSERT INTO "lasting_tables" VALUES('tombstones',0);
INSERT INTO "lasting_tables" VALUES('forgotten_aliases',0);
INSERT INTO "lasting_tables" VALUES('known_repeats',0);
CREATE TABLE ledger_files (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "ledger_files" VALUES('000000001-6f7fba3108594560.jsonl',366);
INSERT INTO "ledger_files" VALUES('000000002-6110db3db26c12c7.jsonl',284);
INSERT INTO "ledger_files" VALUES('000000003-b1987960d0ceb6a3.jsonl',150);
INSERT INTO "ledger_files" VALUES('000000004-ea8e3f7939335645.jsonl',1349);
INSERT INTO "ledger_files" VALUES('000000005-a7690d19310ebc45.jsonl',218);
CREATE TABLE lifted_holds (
    hold TEXT NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE lifted_redactions (
    redaction TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    PRIMARY KEY (redaction, source, item)
);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('transcribe_overrides','{"caeb3aa971b634bd": {"model": null, "subtitles": true}}');
INSERT INTO "meta" VALUES('imported:5c3e45fa7de87209','yes');
INSERT INTO "meta" VALUES('checkpoint resolve','[12, 36, 30, "89e59ff468cf1867", "7f13502d24a1409a"]');
INSERT INTO "meta" VALUES('checkpoint plan','[12, 36, 30, "89e59ff468cf1867", "7f13502d24a1409a"]');
INSERT INTO "meta" VALUES('split_group_by','video');
INSERT INTO "meta" VALUES('checkpoint export','[12, 36, 30, "89e59ff468cf1867", "7f13502d24a1409a"]');
INSERT INTO "meta" VALUES('export_settings','a96fa6966cbeca6a');
CREATE TABLE misjudged_answers (judgment INTEGER PRIMARY KEY REFERENCES judgments ON DELETE CASCADE);
CREATE TABLE open_assignments (
    id INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    annotator TEXT NOT NULL COLLATE NOCASE
);
INSERT INTO "open_assignments" VALUES(31,'scripted-1');
INSERT INTO "open_assignments" VALUES(32,'scripted-2');
INSERT INTO "open_assignments" VALUES(33,'scripted-3');
INSERT INTO "open_assignments" VALUES(34,'scripted-1');
INSERT INTO "open_assignments" VALUES(35,'scripted-2');
INSERT INTO "open_assignments" VALUES(36,'scripted-3');
CREATE TABLE outputs (
    kind TEXT NOT NULL,
    path BLOB NOT NULL, -- as the file system spells it, which need not be UTF-8
    -- The other columns are for the kinds that cannot be asked what they hold.
    started_at TEXT NOT NULL DEFAULT '',
    finished INTEGER NOT NULL DEFAULT 0, -- A second row tells that this writing has replaced the earlier ones.
    sources BLOB, -- four bytes of a hash of each source's id
    PRIMARY KEY (kind, path, started_at, finished)
);
INSERT INTO "outputs" VALUES('table',X'2F746D702F746D70756E697A796B78782F6974656D732E637376','2027-01-05T18:33:27.384175+00:00',0,X'190FFD6C2B09F24057EA87165F994736680F69098EF704A2');
INSERT INTO "outputs" VALUES('table',X'2E2E2F6974656D732E637376','2027-01-05T18:33:27.384175+00:00',0,X'190FFD6C2B09F24057EA87165F994736680F69098EF704A2');
INSERT INTO "outputs" VALUES('table',X'2F746D702F746D70756E697A796B78782F6974656D732E637376','2027-01-05T18:33:27.384175+00:00',1,NULL);
INSERT INTO "outputs" VALUES('table',X'2E2E2F6974656D732E637376','2027-01-05T18:33:27.384175+00:00',1,NULL);
INSERT INTO "outputs" VALUES('export',X'2F746D702F746D70756E697A796B78782F64617461736574','',0,NULL);
INSERT INTO "outputs" VALUES('export',X'2E2E2F64617461736574','',0,NULL);
CREATE TABLE phase_scores (
    annotator TEXT NOT NULL COLLATE NOCASE REFERENCES annotators,
    phase INTEGER NOT NULL,
    items INTEGER NOT NULL,
    accuracy REAL NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (annotator, phase)
);
CREATE TABLE phrases (
    hash INTEGER NOT NULL,
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    PRIMARY KEY (hash, source)
) WITHOUT ROWID;
INSERT INTO "phrases" VALUES(152448662,'file-1ad5e27f94b12b18',1);
INSERT INTO "phrases" VALUES(684693442,'file-1ad5e27f94b12b18',3);
INSERT INTO "phrases" VALUES(708043950,'file-d0aeb6bafc73962d',2);
INSERT INTO "phrases" VALUES(1416994720,'file-f44c29cf19b48b3b',1);
INSERT INTO "phrases" VALUES(2392677972,'file-5d03cd38b2ef9a0a',1);
INSERT INTO "phrases" VALUES(2416695318,'file-31c494b25f197bdb',3);
INSERT INTO "phrases" VALUES(3113763942,'file-31c494b25f197bdb',0);
INSERT INTO "phrases" VALUES(3122434056,'file-ee4b72b2507b74f4',0);
INSERT INTO "phrases" VALUES(3197234362,'file-d0aeb6bafc73962d',0);
INSERT INTO "phrases" VALUES(4265627032,'file-d0aeb6bafc73962d',3);
CREATE TABLE placements (
    source TEXT NOT NULL,
    plan TEXT NOT NULL,
    split TEXT NOT NULL, -- a split's name, or 'withheld'
    items_digest TEXT NOT NULL DEFAULT '',
    items TEXT, -- a JSON array of ids, since a row for each of a million comments would be slow to keep
    PRIMARY KEY (source, plan, split, items_digest)
);
INSERT INTO "placements" VALUES('file-1ad5e27f94b12b18','bd8ed2063d22c50e','test','',NULL);
INSERT INTO "placements" VALUES('file-5d03cd38b2ef9a0a','bd8ed2063d22c50e','train','',NULL);
INSERT INTO "placements" VALUES('import-af80fc58d909868b','bd8ed2063d22c50e','validation','',NULL);
INSERT INTO "placements" VALUES('file-d0aeb6bafc73962d','bd8ed2063d22c50e','train','',NULL);
INSERT INTO "placements" VALUES('file-31c494b25f197bdb','bd8ed2063d22c50e','train','',NULL);
INSERT INTO "placements" VALUES('file-f44c29cf19b48b3b','bd8ed2063d22c50e','train','',NULL);
INSERT INTO "placements" VALUES('file-ee4b72b2507b74f4','bd8ed2063d22c50e','train','',NULL);
CREATE TABLE redactions (
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    item TEXT NOT NULL, -- the one in which the words were pointed out or found
    start REAL, -- the stretch to silence; NULL for a row that has no times
    end REAL,
    measured INTEGER NOT NULL, -- whether the stretch rests on word times that were measured in the sound
    phrases TEXT NOT NULL, -- JSON: for each wording, its length and a digest too short to give it back
    contact TEXT, -- the mask of a contact that the rule found; NULL for a curator's redaction
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    PRIMARY KEY (id, source, item)
);
CREATE TABLE referrals (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    task TEXT NOT NULL,
    PRIMARY KEY (item, task)
) WITHOUT ROWID;
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    size INTEGER NOT NULL, -- as planned; it may hold fewer
    seats INTEGER NOT NULL, -- judgments per item
    -- Of the items up to this rowid, all whose lot is below the cutoff have been sent: a random sample.
    newest_item INTEGER NOT NULL DEFAULT 0,
    seed INTEGER NOT NULL DEFAULT 0,
    lot_cutoff REAL NOT NULL DEFAULT 0,
    checked TEXT, -- digests what the gate was last judged on; NULL until the round has ended once
    frozen_at INTEGER, -- the newest judgment when the gate failed: later changes are not independent
    released_at TEXT,
    release_note TEXT,
    adjudicate_all INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "rounds" VALUES(1,10,3,13,0,9.14361036473263055768e-01,'ended',NULL,NULL,NULL,0);
INSERT INTO "rounds" VALUES(2,125,3,13,0,1.0,NULL,NULL,NULL,NULL,0);
CREATE TABLE shared_stretches (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    original TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    original_start REAL NOT NULL
, speed REAL NOT NULL DEFAULT 1, evidence TEXT NOT NULL DEFAULT 'sound');
CREATE TABLE short_panels (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE sound_matches (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    original TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    original_start REAL NOT NULL
);
CREATE TABLE source_aliases (alias TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE source_contents (content_hash TEXT NOT NULL PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "source_contents" VALUES('1ad5e27f94b12b18c275c0fe3b9df4a19b3ffc9b10435e8db5ab1f56a158ade5','file-1ad5e27f94b12b18');
INSERT INTO "source_contents" VALUES('31c494b25f197bdb0c74320faeb69c3c4c411ad1c23ccf008bc9ae5311c05ba1','file-31c494b25f197bdb');
INSERT INTO "source_contents" VALUES('5d03cd38b2ef9a0a538a8f2b8ee10a2663dbb6775296df90c64a556238d812c0','file-5d03cd38b2ef9a0a');
INSERT INTO "source_contents" VALUES('d0aeb6bafc73962da3270b99076d0bfd8ec03a5156268f163ce3bc83fffab845','file-d0aeb6bafc73962d');
INSERT INTO "source_contents" VALUES('ee4b72b2507b74f4ada99ec0781545109836c20eb61b26867e56a2c7833e67e8','file-ee4b72b2507b74f4');
INSERT INTO "source_contents" VALUES('f44c29cf19b48b3b1cf5abebe8d68b8323d342df14b8c214371adae6c8cec60f','file-f44c29cf19b48b3b');
CREATE TABLE source_paths (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (source, path)
) WITHOUT ROWID;
INSERT INTO "source_paths" VALUES('file-1ad5e27f94b12b18','tmp/tmpunizykxx/talk0.wav');
INSERT INTO "source_paths" VALUES('file-31c494b25f197bdb','tmp/tmpunizykxx/talk1.wav');
INSERT INTO "source_paths" VALUES('file-5d03cd38b2ef9a0a','tmp/tmpunizykxx/talk4.wav');
INSERT INTO "source_paths" VALUES('file-d0aeb6bafc73962d','tmp/tmpunizykxx/talk5.wav');
INSERT INTO "source_paths" VALUES('file-ee4b72b2507b74f4','tmp/tmpunizykxx/talk3.wav');
INSERT INTO "source_paths" VALUES('file-f44c29cf19b48b3b','tmp/tmpunizykxx/talk2.wav');
CREATE TABLE sources (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL DEFAULT 'media',
    state TEXT NOT NULL DEFAULT 'ready',
    reason TEXT,
    detail TEXT,
    url TEXT,
    title TEXT,
    channel TEXT,
    channel_id TEXT,
    published TEXT,
    licence TEXT,
    corpus TEXT,
    language TEXT,
    content_hash TEXT,
    fingerprint TEXT,
    duration REAL,
    has_video INTEGER NOT NULL DEFAULT 0,
    has_audio INTEGER NOT NULL DEFAULT 0,
    media TEXT,
    subtitles TEXT,
    hindi_share REAL,
    mixing_index REAL,
    flags TEXT NOT NULL DEFAULT '[]'
, transcribed_from TEXT, chosen_language TEXT, recogniser TEXT);
INSERT INTO "sources" VALUES('file-1ad5e27f94b12b18','media','ready',NULL,'It has no picture.',NULL,'talk0.wav',NULL,NULL,NULL,NULL,NULL,'en','1ad5e27f94b12b18c275c0fe3b9df4a19b3ffc9b10435e8db5ab1f56a158ade5',NULL,4.5,0,1,'media/sources/file-1ad5e27f94b12b18/media.wav','media/sources/file-1ad5e27f94b12b18/subtitles.vtt',0.2,20.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-31c494b25f197bdb','media','ready',NULL,'It has no picture.',NULL,'talk1.wav',NULL,NULL,NULL,NULL,NULL,'en','31c494b25f197bdb0c74320faeb69c3c4c411ad1c23ccf008bc9ae5311c05ba1',NULL,4.5,0,1,'media/sources/file-31c494b25f197bdb/media.wav','media/sources/file-31c494b25f197bdb/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-f44c29cf19b48b3b','media','ready',NULL,'It has no picture.',NULL,'talk2.wav',NULL,NULL,NULL,NULL,NULL,'en','f44c29cf19b48b3b1cf5abebe8d68b8323d342df14b8c214371adae6c8cec60f',NULL,4.5,0,1,'media/sources/file-f44c29cf19b48b3b/media.wav','media/sources/file-f44c29cf19b48b3b/subtitles.vtt',0.2,20.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-ee4b72b2507b74f4','media','ready',NULL,'It has no picture.',NULL,'talk3.wav',NULL,NULL,NULL,NULL,NULL,'en','ee4b72b2507b74f4ada99ec0781545109836c20eb61b26867e56a2c7833e67e8',NULL,4.5,0,1,'media/sources/file-ee4b72b2507b74f4/media.wav','media/sources/file-ee4b72b2507b74f4/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-5d03cd38b2ef9a0a','media','ready',NULL,'It has no picture.',NULL,'talk4.wav',NULL,NULL,NULL,NULL,NULL,'en','5d03cd38b2ef9a0a538a8f2b8ee10a2663dbb6775296df90c64a556238d812c0',NULL,4.5,0,1,'media/sources/file-5d03cd38b2ef9a0a/media.wav','media/sources/file-5d03cd38b2ef9a0a/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-d0aeb6bafc73962d','media','ready',NULL,'It has no picture.',NULL,'talk5.wav',NULL,NULL,NULL,NULL,NULL,'en','d0aeb6bafc73962da3270b99076d0bfd8ec03a5156268f163ce3bc83fffab845',NULL,4.5,0,1,'media/sources/file-d0aeb6bafc73962d/media.wav','media/sources/file-d0aeb6bafc73962d/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('import-af80fc58d909868b','imported','ready',NULL,NULL,NULL,'train.csv',NULL,NULL,NULL,NULL,NULL,'en',NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,'[]',NULL,NULL,NULL);
CREATE TABLE sources_to_compare (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE sources_to_fingerprint (source TEXT PRIMARY KEY REFERENCES sources ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE spans (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    reason TEXT NOT NULL
);
INSERT INTO "spans" VALUES('file-1ad5e27f94b12b18',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-1ad5e27f94b12b18',3.0,4.0,'speech');
INSERT INTO "spans" VALUES('file-31c494b25f197bdb',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-31c494b25f197bdb',3.0,4.0,'speech');
INSERT INTO "spans" VALUES('file-f44c29cf19b48b3b',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-f44c29cf19b48b3b',3.0,4.0,'speech');
INSERT INTO "spans" VALUES('file-ee4b72b2507b74f4',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-ee4b72b2507b74f4',3.0,4.0,'speech');
INSERT INTO "spans" VALUES('file-5d03cd38b2ef9a0a',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-5d03cd38b2ef9a0a',3.0,4.0,'speech');
INSERT INTO "spans" VALUES('file-d0aeb6bafc73962d',1.0,2.0,'speech');
INSERT INTO "spans" VALUES('file-d0aeb6bafc73962d',3.0,4.0,'speech');
CREATE TABLE split_plans (
    id TEXT NOT NULL PRIMARY KEY, -- a digest of `turn` and `settings`
    settings TEXT NOT NULL, -- JSON: the seed, the ratios and the grouping
    turn INTEGER NOT NULL
);
INSERT INTO "split_plans" VALUES('bd8ed2063d22c50e','{"seed": 0, "ratios": [0.8, 0.1, 0.1], "group_by": "video"}',1);
CREATE TABLE splits (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    origin TEXT NOT NULL, -- ours, published
    split TEXT NOT NULL,
    PRIMARY KEY (item, origin)
) WITHOUT ROWID;
INSERT INTO "splits" VALUES('i0625485c032a2ca3','ours','test');
INSERT INTO "splits" VALUES('i19afa4d8a73b944c','ours','train');
INSERT INTO "splits" VALUES('i1ac10e84ca83d474','ours','validation');
INSERT INTO "splits" VALUES('i1ac10e84ca83d474','published','train');
INSERT INTO "splits" VALUES('i27439f6292a2068e','ours','train');
INSERT INTO "splits" VALUES('i2e52b5cd19d77084','ours','train');
INSERT INTO "splits" VALUES('i3572add2a26aa32e','ours','train');
INSERT INTO "splits" VALUES('i9a815b73bffb69ca','ours','train');
INSERT INTO "splits" VALUES('ibe9835c5f3e2c199','ours','train');
INSERT INTO "splits" VALUES('icecb5dfc1b5d505f','ours','train');
INSERT INTO "splits" VALUES('iebe2ec01e5623eaf','ours','train');
INSERT INTO "splits" VALUES('ifc32fab462cfac4e','ours','train');
CREATE TABLE stage_runs (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    stage TEXT NOT NULL,
    key TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    counts TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (source, stage)
) WITHOUT ROWID;
INSERT INTO "stage_runs" VALUES('file-1ad5e27f94b12b18','cut','d26e0f7413cca150:c99f608091033549','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-1ad5e27f94b12b18','transcribe','caeb3aa971b634bd:c99f608091033549','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-31c494b25f197bdb','cut','d26e0f7413cca150:295f509aa27b125e','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-31c494b25f197bdb','transcribe','caeb3aa971b634bd:295f509aa27b125e','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-5d03cd38b2ef9a0a','cut','d26e0f7413cca150:7ac60c38f839fa45','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-5d03cd38b2ef9a0a','transcribe','caeb3aa971b634bd:7ac60c38f839fa45','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-d0aeb6bafc73962d','cut','d26e0f7413cca150:fe13cbaab8f16587','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-d0aeb6bafc73962d','transcribe','caeb3aa971b634bd:fe13cbaab8f16587','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-ee4b72b2507b74f4','cut','d26e0f7413cca150:b8dc4a4e1d7d6c72','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-ee4b72b2507b74f4','transcribe','caeb3aa971b634bd:b8dc4a4e1d7d6c72','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-f44c29cf19b48b3b','cut','d26e0f7413cca150:679ca612d8b7dacf','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-f44c29cf19b48b3b','transcribe','caeb3aa971b634bd:679ca612d8b7dacf','done',NULL,NULL,'{"words": 6, "doubts": 0}');
CREATE TABLE stuck_items (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE studio_forms (
    stamp TEXT PRIMARY KEY, -- empty for the last form of a release that stamped none
    definition TEXT NOT NULL -- JSON: the recipe's questions and guidelines
);
CREATE TABLE studio_projects (
    annotator TEXT PRIMARY KEY COLLATE NOCASE REFERENCES annotators ON DELETE CASCADE,
    project INTEGER NOT NULL,
    created_at TEXT NOT NULL, -- by the server's clock; tells this project from another server's of the same id
    owner INTEGER NOT NULL, -- the annotator's user id
    admitted INTEGER, -- whether the server lets that user in; NULL until it has been told
    task_count INTEGER, -- NULL while tasks are being added or removed, so that a kill leads to a recount
    form TEXT, -- a digest of the settings last sent
    guideline_version INTEGER, -- the version that the project shows
    cursor TEXT -- where the next pull starts
);
CREATE TABLE studio_tasks (
    assignment INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    key TEXT NOT NULL, -- stands for the assignment in the task's data; its id would hint at gold and repeats
    task INTEGER, -- NULL when the server does not hold it
    text TEXT NOT NULL, -- as shown, to tell a correction from an untouched box
    answered_at TEXT -- the server's time of the newest annotation pulled
, content TEXT);
CREATE TABLE successions (
    predecessor TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    successor TEXT NOT NULL REFERENCES items ON DELETE CASCADE, edit INTEGER REFERENCES edits ON DELETE CASCADE,
    PRIMARY KEY (predecessor, successor)
) WITHOUT ROWID;
CREATE TABLE tombstones (
    source TEXT PRIMARY KEY,
    content_hash TEXT,
    reason TEXT,
    forgotten_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE undone_corrections (correction INTEGER PRIMARY KEY REFERENCES corrections ON DELETE CASCADE);
CREATE TABLE waiting_transcripts (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    roman TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE words (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    text TEXT NOT NULL,
    confidence REAL,
    flags TEXT NOT NULL DEFAULT '[]', sounds_like TEXT NOT NULL DEFAULT '[]', speaker TEXT, turn INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (source, position)
) WITHOUT ROWID;
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',0,1.0,1.3,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',1,1.3,1.4,'0',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',2,1.4,1.55,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',3,1.55,2.0,'cricket.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',4,3.0,3.533,'cricket',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',5,3.533,4.0,'again.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',0,1.0,1.3,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',1,1.3,1.4,'1',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',2,1.4,1.55,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',3,1.55,2.0,'weather.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',4,3.0,3.533,'weather',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-31c494b25f197bdb',5,3.533,4.0,'again.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',0,1.0,1.273,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',1,1.273,1.364,'4',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',2,1.364,1.5,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',3,1.5,2.0,'breakfast.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',4,3.0,3.588,'breakfast',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',5,3.588,4.0,'again.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',0,1.0,1.273,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',1,1.273,1.364,'5',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',2,1.364,1.5,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',3,1.5,2.0,'gardening.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',4,3.0,3.588,'gardening',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',5,3.588,4.0,'again.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',0,1.0,1.3,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',1,1.3,1.4,'3',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',2,1.4,1.55,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',3,1.55,2.0,'traffic.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',4,3.0,3.533,'traffic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',5,3.533,4.0,'again.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',0,1.0,1.316,'Topic',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',1,1.316,1.421,'2',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',2,1.421,1.579,'is',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',3,1.579,2.0,'cinema.',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',4,3.0,3.5,'cinema',NULL,'[]','[]',NULL,0);
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',5,3.5,4.0,'again.',NULL,'[]','[]',NULL,0);
CREATE INDEX sources_by_content ON sources (content_hash);
CREATE INDEX spans_by_source ON spans (source, start);
CREATE INDEX items_by_source ON items (source, start);
CREATE INDEX successions_by_successor ON successions (successor);
CREATE INDEX corrections_by_item ON corrections (item);
CREATE VIEW current_items AS SELECT * FROM corrected_items WHERE NOT superseded;
CREATE INDEX assignments_by_annotator ON assignments (annotator, round, position);
CREATE INDEX judgments_by_assignment ON judgments (assignment);
CREATE TRIGGER judgments_never_change BEFORE UPDATE ON judgments
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;
CREATE TRIGGER judgments_stay BEFORE DELETE ON judgments
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'judgments are append-only'); END;
CREATE TRIGGER corrections_never_change BEFORE UPDATE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections are append-only'); END;
CREATE TRIGGER corrections_stay BEFORE DELETE ON corrections
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'corrections are append-only'); END;
CREATE TRIGGER sent_items_stay BEFORE DELETE ON items
WHEN EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
    AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'forgetting')
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot be deleted'); END;
CREATE INDEX item_states_by_state ON item_states (state, detail);
CREATE TRIGGER assignment_opens AFTER INSERT ON assignments WHEN NOT new.withdrawn
BEGIN INSERT INTO open_assignments VALUES (new.id, new.annotator); END;
CREATE TRIGGER withdrawal_closes AFTER UPDATE OF withdrawn ON assignments WHEN new.withdrawn
BEGIN DELETE FROM open_assignments WHERE id = new.id; END;
CREATE TRIGGER judgment_closes AFTER INSERT ON judgments WHEN new.outcome != 'withdrawn'
BEGIN DELETE FROM open_assignments WHERE id = new.assignment; END;
CREATE TRIGGER deleted_answer_reopens AFTER INSERT ON judgments WHEN new.outcome = 'withdrawn'
BEGIN
    INSERT OR IGNORE INTO open_assignments
    SELECT id, annotator FROM assignments WHERE id = new.assignment AND NOT withdrawn;
END;
CREATE TRIGGER found_media_is_not_missing AFTER UPDATE OF video, audio ON items
WHEN coalesce(new.video, new.audio) IS NOT NULL AND instr(new.flags, '"missing_media"')
BEGIN
    UPDATE items
    SET flags = (SELECT json_group_array(value) FROM json_each(new.flags) WHERE value != 'missing_media')
    WHERE id = new.id;
END;
CREATE INDEX tombstones_by_content ON tombstones (content_hash);
CREATE VIEW note_change (item) AS SELECT NULL WHERE false;
CREATE TRIGGER note_withdrawal AFTER UPDATE OF withdrawn ON assignments
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_correction AFTER INSERT ON corrections
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_new_gold AFTER INSERT ON gold
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_changed_gold AFTER UPDATE ON gold
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_former_gold AFTER DELETE ON gold
BEGIN INSERT INTO note_change VALUES (old.item); END;
CREATE TRIGGER note_stuck AFTER INSERT ON stuck_items
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_unstuck AFTER DELETE ON stuck_items
BEGIN INSERT INTO note_change VALUES (old.item); END;
CREATE INDEX assignments_besides_votes ON assignments (reason) WHERE reason NOT IN ('random', 'ranked', 'imported');
CREATE INDEX withdrawn_assignments ON assignments (annotator) WHERE withdrawn;
CREATE INDEX studio_tasks_by_key ON studio_tasks (key);
CREATE INDEX judgments_by_time ON judgments (submitted_at);
CREATE INDEX imported_rows_by_item ON imported_rows (item);
CREATE INDEX precut_items ON items (source) WHERE origin IN ('table', 'import');
CREATE INDEX superseded_items ON items (id) WHERE superseded;
CREATE INDEX failed_sources ON sources (state) WHERE state IN ('failed', 'unavailable');
CREATE INDEX failed_runs ON stage_runs (source) WHERE status = 'failed';
CREATE TRIGGER noting_change INSTEAD OF INSERT ON note_change
BEGIN
    DELETE FROM item_changes WHERE item = new.item;
    INSERT INTO item_changes (item) SELECT id FROM items WHERE id = new.item;
END;
CREATE TRIGGER note_edit AFTER UPDATE OF text, flags, superseded ON items
WHEN (new.text, new.flags, new.superseded) IS NOT (old.text, old.flags, old.superseded)
BEGIN INSERT INTO note_change VALUES (new.id); END;
CREATE TRIGGER note_new_label AFTER INSERT ON labels
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_changed_label AFTER UPDATE ON labels
WHEN (new.classes, new.votes, new.method) IS NOT (old.classes, old.votes, old.method)
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE TRIGGER note_former_label AFTER DELETE ON labels
BEGIN INSERT INTO note_change VALUES (old.item); END;
CREATE VIEW latest_judgments AS
SELECT judgments.id, assignments.id AS assignment, item, annotator, round, reason, withdrawn, outcome, answers,
    text, rationale, problem, seconds, submitted_at,
    coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version
FROM assignments
CROSS JOIN judgments ON judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id);
CREATE INDEX assignments_by_item ON assignments (item, annotator);
CREATE INDEX sources_in_brief ON sources (id, state, kind, media, has_audio, duration, flags);
CREATE INDEX fingerprints_by_source ON fingerprints (source);
CREATE INDEX landmarks_by_fingerprint ON landmarks (fingerprint);
CREATE INDEX shared_stretches_by_source ON shared_stretches (source, start);
CREATE INDEX shared_stretches_by_original ON shared_stretches (original);
CREATE VIEW repeated_items AS
SELECT items.id AS item
FROM items
JOIN shared_stretches AS shared ON shared.source = items.source
    AND min(items.end, shared.end) - max(items.start, shared.start) > (items.end - items.start) / 2
JOIN sources AS original ON original.id = shared.original
WHERE NOT EXISTS (SELECT 1 FROM json_each(original.flags) WHERE value NOT IN ('no_video', 'unheard_track'));
CREATE TRIGGER new_repeat_is_held AFTER INSERT ON items
WHEN new.origin IN ('cut', 'table') AND EXISTS (SELECT 1 FROM shared_stretches WHERE source = new.source)
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', 'duplicate_recording')
    WHERE id = new.id AND NOT instr(flags, '"duplicate_recording"')
        AND EXISTS (SELECT 1 FROM repeated_items WHERE item = new.id);
END;
CREATE TRIGGER waiting_repeats_are_held AFTER INSERT ON shared_stretches
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', 'duplicate_recording')
    WHERE source = new.source AND start < new.end AND end > new.start AND origin != 'import'
        AND NOT superseded AND NOT instr(flags, '"duplicate_recording"')
        AND EXISTS (SELECT 1 FROM repeated_items WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM assignments WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM labels WHERE item = items.id)
        AND NOT EXISTS (SELECT 1 FROM gold WHERE item = items.id);
END;
CREATE TRIGGER former_repeats_are_freed AFTER DELETE ON shared_stretches
BEGIN
    UPDATE items
    SET flags = (SELECT json_group_array(value) FROM json_each(items.flags) WHERE value != 'duplicate_recording')
    WHERE source = old.source AND instr(flags, '"duplicate_recording"')
        AND NOT EXISTS (SELECT 1 FROM repeated_items WHERE item = items.id);
END;
CREATE INDEX edited_items_by_item ON edited_items (item);
CREATE INDEX successions_by_edit ON successions (edit);
CREATE VIEW standing_corrections AS
SELECT * FROM corrections WHERE id NOT IN (SELECT correction FROM undone_corrections);
CREATE TRIGGER note_undone_correction AFTER INSERT ON undone_corrections
BEGIN INSERT INTO note_change SELECT item FROM corrections WHERE id = new.correction; END;
CREATE VIEW corrected_items AS
SELECT items.id, source, origin, start, end,
    coalesce(fix.text, items.text) AS text,
    coalesce(fix.roman, items.roman) AS roman,
    speaker,
    iif(fix.id IS NULL, items.hindi_share, fix.hindi_share) AS hindi_share,
    iif(fix.id IS NULL, items.mixing_index, fix.mixing_index) AS mixing_index,
    iif(fix.id IS NULL, sounds_like, '[]') AS sounds_like,
    confidence, flags, video, audio, extra, superseded,
    items.text AS raw_text, fix.id IS NOT NULL AS corrected, items.rowid AS position
FROM items
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM standing_corrections WHERE item = items.id);
CREATE TRIGGER matched_rows_stay_one_item BEFORE INSERT ON items
WHEN EXISTS (SELECT 1 FROM imported_rows WHERE row = new.id)
BEGIN SELECT RAISE(IGNORE); END;
CREATE INDEX item_states_by_follow_up ON item_states (follow_up) WHERE follow_up IS NOT NULL;
CREATE TRIGGER note_referral AFTER INSERT ON referrals
BEGIN INSERT INTO note_change VALUES (new.item); END;
CREATE INDEX assignments_for_labels ON assignments (item) WHERE questions IS NOT '[]';
CREATE INDEX judgments_with_text ON judgments (assignment) WHERE text IS NOT NULL;
CREATE TRIGGER correction_outdates_score AFTER INSERT ON corrections
BEGIN DELETE FROM classifier_scores WHERE item = new.item; END;
CREATE TRIGGER new_text_outdates_score AFTER UPDATE OF text ON items WHEN new.text != old.text
BEGIN DELETE FROM classifier_scores WHERE item = new.id; END;
CREATE INDEX sound_matches_by_source ON sound_matches (source);
CREATE INDEX sound_matches_by_original ON sound_matches (original);
CREATE INDEX phrases_by_source ON phrases (source);
CREATE TRIGGER new_transcript_is_compared AFTER UPDATE OF transcribed_from ON sources
BEGIN INSERT OR IGNORE INTO sources_to_compare VALUES (new.id); END;
CREATE TRIGGER new_sound_match_is_compared AFTER INSERT ON sound_matches
BEGIN INSERT OR IGNORE INTO sources_to_compare VALUES (new.source); END;
CREATE INDEX join_decisions_by_source ON join_decisions (source, other);
CREATE INDEX join_decisions_by_other ON join_decisions (other);
CREATE VIEW latest_join_decisions AS
SELECT source, other, decision FROM join_decisions AS own
WHERE NOT EXISTS (
    SELECT 1 FROM join_decisions AS later
    WHERE (later.source, later.other) = (own.source, own.other)
        AND (later.created_at, later.id) > (own.created_at, own.id)
);
CREATE TRIGGER join_decision_takes_effect AFTER INSERT ON join_decisions
BEGIN
    DELETE FROM shared_stretches
    WHERE source IN (new.source, new.other) AND original IN (new.source, new.other)
        AND (SELECT decision FROM latest_join_decisions WHERE source = new.source AND other = new.other) = 'part';
    INSERT OR IGNORE INTO sources_to_compare
    SELECT id FROM sources WHERE id IN (new.source, new.other) AND new.decision = 'join';
END;
CREATE TRIGGER forgotten_sound_is_indexed AFTER INSERT ON forgotten_sounds
BEGIN
    INSERT OR IGNORE INTO forgotten_landmarks
    SELECT json_extract(value, '$[0]'), new.id, json_extract(value, '$[1]') FROM json_each(new.landmarks);
END;
CREATE TRIGGER source_arrives AFTER INSERT ON sources
BEGIN INSERT INTO arrivals VALUES (new.id, strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid)); END;
CREATE TRIGGER media_arrives AFTER UPDATE OF media ON sources
WHEN old.media IS NULL AND new.media IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items WHERE source = new.id)
BEGIN UPDATE arrivals SET at = strftime('%Y-%m-%dT%H:%M:%fZ') || printf('%012d', new.rowid) WHERE source = new.id; END;
CREATE TRIGGER stretch_fixes_arrivals AFTER INSERT ON shared_stretches
BEGIN
    INSERT INTO first_arrivals SELECT * FROM arrivals WHERE source IN (new.source, new.original) ON CONFLICT DO NOTHING;
END;
CREATE INDEX applied_rows_by_file ON applied_rows (file, key, edit);
CREATE INDEX applied_rows_by_edit ON applied_rows (edit);
CREATE INDEX applied_rows_by_item ON applied_rows (item);
CREATE TRIGGER sent_items_never_change BEFORE UPDATE OF source, start, end, text ON items
WHEN (new.source, new.start, new.end, new.text) IS NOT (old.source, old.start, old.end, old.text)
    AND NOT (old.origin = 'import' AND new.text = old.text AND coalesce(old.video, old.audio) IS NULL)
    AND EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot change'); END;
CREATE INDEX holds_by_source ON holds (source, start);
CREATE INDEX holds_by_item ON holds (item);
CREATE VIEW standing_holds AS SELECT * FROM holds WHERE id NOT IN (SELECT hold FROM lifted_holds);
CREATE VIEW covered_items AS
SELECT items.id AS item, holds.id AS hold, first_hold, flag, holds.id IN (SELECT hold FROM lifted_holds) AS lifted
FROM items JOIN holds ON holds.item = items.id OR (
    holds.source = items.source
    AND items.start < holds.end - pause_after - 0.002 AND items.end > holds.start + pause_before + 0.002
);
CREATE VIEW add_flag (item, flag) AS SELECT NULL, NULL WHERE false;
CREATE TRIGGER adding_flag INSTEAD OF INSERT ON add_flag
BEGIN
    UPDATE items SET flags = json_insert(flags, '$[#]', new.flag)
    WHERE id = new.item AND new.flag NOT IN (SELECT value FROM json_each(items.flags));
END;
CREATE TRIGGER new_hold_flags_items AFTER INSERT ON holds
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE hold = new.id AND NOT lifted; END;
CREATE TRIGGER lifted_hold_frees_items AFTER INSERT ON lifted_holds
BEGIN
    UPDATE items SET flags = (
        SELECT json_group_array(value) FROM json_each(items.flags)
        WHERE value != (SELECT flag FROM holds WHERE id = new.hold)
    )
    WHERE id IN (
        SELECT item FROM covered_items AS freed WHERE hold = new.hold AND NOT EXISTS (
            SELECT 1 FROM covered_items WHERE item = freed.item AND flag = freed.flag AND NOT lifted
        )
    );
END;
CREATE TRIGGER new_item_is_held AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM holds WHERE source = new.source OR item = new.id)
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE item = new.id AND NOT lifted; END;
CREATE TRIGGER changed_item_stays_held AFTER UPDATE OF flags, source, start, end ON items
WHEN EXISTS (SELECT 1 FROM holds WHERE source = new.source OR item = new.id)
BEGIN INSERT INTO add_flag SELECT item, flag FROM covered_items WHERE item = new.id AND NOT lifted; END;
CREATE TRIGGER holds_follow_moved_row AFTER UPDATE OF source ON items WHEN new.start < new.end
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, item, start, end)
    SELECT id || ' ' || new.source, first_hold, flag, new.source, new.id, new.start, new.end FROM standing_holds
    WHERE item = new.id AND source != new.source AND id || ' ' || new.source NOT IN (SELECT id FROM holds);
END;
CREATE INDEX redactions_by_source ON redactions (source);
CREATE TRIGGER note_redaction AFTER INSERT ON redactions BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE id = new.item OR (source = new.source AND start >= 0);
END;
CREATE TRIGGER note_lifted_redaction AFTER INSERT ON lifted_redactions BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE id = new.item OR (source = new.source AND start >= 0);
END;
CREATE VIEW placed_items AS
SELECT value AS item, split FROM placements, json_each(placements.items) WHERE plan != 'published'
UNION ALL SELECT items.id, split FROM placements JOIN items USING (source) WHERE placements.items IS NULL;
CREATE VIEW tested_items AS
SELECT item FROM placed_items WHERE split = 'test'
UNION ALL SELECT value FROM placements, json_each(placements.items) WHERE plan = 'published';
CREATE TRIGGER placement_follows_items AFTER UPDATE OF source ON items WHEN new.source != old.source
BEGIN
    INSERT INTO former_sources VALUES (new.source, old.source) ON CONFLICT DO NOTHING;
    INSERT INTO placements (source, plan, split)
    SELECT new.source, plan, split FROM placements WHERE source = old.source AND items IS NULL
    ON CONFLICT DO NOTHING;
END;
CREATE INDEX outdated_studio_tasks ON studio_tasks (assignment) WHERE content IS NULL;
CREATE TRIGGER note_lead_ins_of_hold AFTER INSERT ON holds BEGIN
    INSERT INTO note_change SELECT id FROM items WHERE source = new.source AND start BETWEEN new.start AND new.end + 3;
END;
CREATE TRIGGER note_lead_ins_of_lifted_hold AFTER INSERT ON lifted_holds BEGIN
    INSERT INTO note_change SELECT items.id FROM holds JOIN items USING (source)
    WHERE holds.id = new.hold AND items.start BETWEEN holds.start AND holds.end + 3;
END;
CREATE TRIGGER forgotten_alias_stays_out AFTER INSERT ON forgotten_aliases
BEGIN
    INSERT INTO source_aliases VALUES (new.alias, new.source) ON CONFLICT DO UPDATE SET source = excluded.source;
END;
CREATE TRIGGER note_waiting_transcript AFTER INSERT ON waiting_transcripts BEGIN
    INSERT INTO note_change VALUES (NEW.item);
END;
CREATE TRIGGER note_settled_transcript AFTER DELETE ON waiting_transcripts BEGIN
    INSERT INTO note_change VALUES (OLD.item);
END;
CREATE INDEX known_repeats_by_source ON known_repeats (source);
CREATE INDEX current_repeats_by_source ON current_repeats (source);
CREATE INDEX current_repeats_by_other ON current_repeats (other);
CREATE TRIGGER parting_ends_repeats AFTER INSERT ON join_decisions
BEGIN
    DELETE FROM current_repeats
    WHERE source IN (new.source, new.other) AND other IN (new.source, new.other)
        AND (SELECT decision FROM latest_join_decisions WHERE source = new.source AND other = new.other) = 'part';
END;
CREATE VIEW standing_redactions AS SELECT * FROM redactions
WHERE NOT EXISTS (SELECT 1 FROM lifted_redactions WHERE redaction = id AND source = redactions.source);
CREATE VIEW withheld_stretches AS
SELECT id, flag, source, CAST(coalesce(start + pause_before, 0) AS REAL) AS start,
    CAST(coalesce(end - pause_after, 1e9) AS REAL) AS end, CAST(NULL AS TEXT) AS phrases, CAST(NULL AS TEXT) AS contact
FROM standing_holds
UNION ALL
SELECT id, CAST('redacted_elsewhere' AS TEXT), source, CAST(coalesce(start, 0) AS REAL),
    CAST(coalesce(end, 1e9) AS REAL), phrases, contact
FROM standing_redactions;
CREATE VIEW withheld_repeats AS
SELECT * FROM (
    SELECT known.id AS repeat, withheld.id, flag, phrases, contact, other, known.source,
        round(max(known.start, known.start + (withheld.start - other_start) / speed), 3) AS start,
        round(min(known.end, known.start + (withheld.end - other_start) / speed), 3) AS end
    FROM known_repeats AS known CROSS JOIN withheld_stretches AS withheld ON withheld.source = other
) AS placed
WHERE start < end AND NOT EXISTS (
    SELECT 1 FROM standing_redactions AS own
    WHERE own.source = placed.source AND coalesce(own.start < placed.end AND own.end > placed.start, true)
        AND (own.contact = placed.contact OR own.phrases -> 0 = placed.phrases -> 0)
);
CREATE VIEW items_held_elsewhere AS
SELECT items.id AS item FROM items JOIN withheld_repeats AS withheld USING (source)
WHERE coalesce(items.start < withheld.end - 0.002 AND items.end > withheld.start + 0.002, true)
    AND repeat IN (SELECT repeat FROM current_repeats);
CREATE VIEW check_item (item) AS SELECT NULL WHERE false;
CREATE TRIGGER checking_item INSTEAD OF INSERT ON check_item
BEGIN
    UPDATE items SET flags = iif(
        instr(flags, '"held_elsewhere"'),
        (SELECT json_group_array(value) FROM json_each(items.flags) WHERE value != 'held_elsewhere'),
        json_insert(flags, '$[#]', 'held_elsewhere')
    )
    WHERE id = new.item
        AND (instr(flags, '"held_elsewhere"') > 0) != EXISTS (SELECT 1 FROM items_held_elsewhere WHERE item = new.item);
END;
CREATE VIEW items_in_repeats AS
SELECT items.id AS item, repeat, current_repeats.source, current_repeats.other
FROM current_repeats CROSS JOIN known_repeats AS known ON known.id = repeat CROSS JOIN items ON items.source = known.source
WHERE coalesce(items.start < known.end AND items.end > known.start, true);
CREATE TRIGGER hold_reaches_repeats AFTER INSERT ON holds
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source; END;
CREATE TRIGGER lifted_hold_reaches_repeats AFTER INSERT ON lifted_holds
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source; END;
CREATE TRIGGER redaction_reaches_repeats AFTER INSERT ON redactions
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source OR source = new.source; END;
CREATE TRIGGER lifted_redaction_reaches_repeats AFTER INSERT ON lifted_redactions
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE other = new.source OR source = new.source; END;
CREATE TRIGGER found_repeat_is_checked AFTER INSERT ON current_repeats
BEGIN INSERT INTO check_item SELECT item FROM items_in_repeats WHERE repeat = new.repeat; END;
CREATE TRIGGER former_repeat_is_checked AFTER DELETE ON current_repeats
BEGIN INSERT INTO check_item SELECT id FROM items WHERE source = old.source AND instr(flags, '"held_elsewhere"'); END;
CREATE TRIGGER new_item_is_checked AFTER INSERT ON items
WHEN EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_item VALUES (new.id); END;
CREATE TRIGGER changed_item_is_checked AFTER UPDATE OF flags, source, start, end ON items
WHEN instr(new.flags, '"held_elsewhere"') OR EXISTS (SELECT 1 FROM current_repeats WHERE source = new.source)
BEGIN INSERT INTO check_item VALUES (new.id); END;
CREATE VIEW inherited_holds AS
SELECT id || ' in ' || source || ' at ' || start AS id, id AS first_hold, flag, source, start, end, repeat, other
FROM withheld_repeats;
CREATE TRIGGER holds_outlive_their_source BEFORE DELETE ON sources
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds
    WHERE repeat IN (SELECT repeat FROM current_repeats WHERE other = old.id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER returning_source_inherits_holds AFTER INSERT ON sources
WHEN EXISTS (SELECT 1 FROM known_repeats WHERE source = new.id)
BEGIN
    INSERT INTO holds (id, first_hold, flag, source, start, end)
    SELECT id, first_hold, flag, source, start, end FROM inherited_holds AS inherited
    WHERE source = new.id AND other NOT IN (SELECT id FROM sources) AND NOT EXISTS (
        SELECT 1 FROM latest_join_decisions AS decided WHERE decision = 'part'
            AND (decided.source, decided.other) = (min(new.id, inherited.other), max(new.id, inherited.other))
    )
    ON CONFLICT DO NOTHING;
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('item_changes',12);
INSERT INTO "sqlite_sequence" VALUES('edits',1);
INSERT INTO "sqlite_sequence" VALUES('applied_rows',1);
INSERT INTO "sqlite_sequence" VALUES('assignments',36);
INSERT INTO "sqlite_sequence" VALUES('judgments',30);
COMMIT;
PRAGMA user_version = 5;
