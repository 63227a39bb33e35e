-- Synthetic recordings and scripted answers, as format 3 stores them. Never edit this.
BEGIN TRANSACTION;
CREATE TABLE accepted_corrections (correction INTEGER PRIMARY KEY REFERENCES corrections ON DELETE CASCADE);
CREATE TABLE annotators (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL DEFAULT 'annotator',
    state TEXT NOT NULL DEFAULT 'active',
    scripted INTEGER NOT NULL DEFAULT 0 -- a program, not a person
);
INSERT INTO "annotators" VALUES('scripted-1','annotator','active',1);
INSERT INTO "annotators" VALUES('scripted-2','annotator','active',1);
INSERT INTO "annotators" VALUES('scripted-3','annotator','active',1);
CREATE TABLE applied_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    row TEXT NOT NULL, -- a digest of the table's revision, and of the row's items and span
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE, -- the item that the row became
    text TEXT NOT NULL, -- digests of the row's cells
    flags TEXT NOT NULL,
    UNIQUE (row, text, flags)
);
INSERT INTO "applied_edits" VALUES(1,'46c69cb74d27008d','i0625485c032a2ca3','d04cba','e58a58');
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
);
INSERT INTO "assignments" VALUES(1,'i0625485c032a2ca3','scripted-2',1,1,'random',396519,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(2,'i9a815b73bffb69ca','scripted-2',1,1,'random',1040056,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(3,'ifc32fab462cfac4e','scripted-1',1,1,'random',2141670,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(4,'i3572add2a26aa32e','scripted-3',1,1,'random',2585389,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(5,'ifc32fab462cfac4e','scripted-2',1,1,'random',2820986,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(6,'icecb5dfc1b5d505f','scripted-2',1,1,'random',3259181,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(7,'ifc32fab462cfac4e','scripted-3',1,1,'random',3630481,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(8,'i3572add2a26aa32e','scripted-1',1,1,'random',4980965,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(9,'i27439f6292a2068e','scripted-2',1,1,'random',5025292,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(10,'icecb5dfc1b5d505f','scripted-3',1,1,'random',5091553,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(11,'i3572add2a26aa32e','scripted-2',1,1,'random',5315863,NULL,0,'2027-01-02T19:17:49.211Z');
INSERT INTO "assignments" VALUES(12,'ibe9835c5f3e2c199','scripted-3',1,1,'random',5521307,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(13,'icecb5dfc1b5d505f','scripted-1',1,1,'random',5542242,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(14,'iebe2ec01e5623eaf','scripted-1',1,1,'random',7457549,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(15,'i19afa4d8a73b944c','scripted-1',1,1,'random',7749867,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(16,'i19afa4d8a73b944c','scripted-3',1,1,'random',8707807,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(17,'i9a815b73bffb69ca','scripted-3',1,1,'random',9075562,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(18,'i27439f6292a2068e','scripted-3',1,1,'random',9090946,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(19,'i0625485c032a2ca3','scripted-3',1,1,'random',9190573,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(20,'ibe9835c5f3e2c199','scripted-1',1,1,'random',9882634,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(21,'i2e52b5cd19d77084','scripted-1',1,1,'random',10296895,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(22,'i19afa4d8a73b944c','scripted-2',1,1,'random',10304225,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(23,'i27439f6292a2068e','scripted-1',1,1,'random',11058940,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(24,'iebe2ec01e5623eaf','scripted-2',1,1,'random',11977177,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(25,'iebe2ec01e5623eaf','scripted-3',1,1,'random',13471216,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(26,'i0625485c032a2ca3','scripted-1',1,1,'random',14871276,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(27,'i2e52b5cd19d77084','scripted-2',1,1,'random',14874264,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(28,'i2e52b5cd19d77084','scripted-3',1,1,'random',15102528,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(29,'i9a815b73bffb69ca','scripted-1',1,1,'random',16101488,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(30,'ibe9835c5f3e2c199','scripted-2',1,1,'random',16323465,NULL,0,'2027-01-02T19:17:49.212Z');
INSERT INTO "assignments" VALUES(31,'i54e75a305ac1697a','scripted-1',2,1,'random',3276090,NULL,0,'2027-01-02T19:17:49.328Z');
INSERT INTO "assignments" VALUES(32,'iec2f4c7466b32946','scripted-2',2,1,'random',6760884,NULL,0,'2027-01-02T19:17:49.328Z');
INSERT INTO "assignments" VALUES(33,'iec2f4c7466b32946','scripted-3',2,1,'random',6841879,NULL,0,'2027-01-02T19:17:49.328Z');
INSERT INTO "assignments" VALUES(34,'iec2f4c7466b32946','scripted-1',2,1,'random',8818310,NULL,0,'2027-01-02T19:17:49.328Z');
INSERT INTO "assignments" VALUES(35,'i54e75a305ac1697a','scripted-2',2,1,'random',10640993,NULL,0,'2027-01-02T19:17:49.328Z');
INSERT INTO "assignments" VALUES(36,'i54e75a305ac1697a','scripted-3',2,1,'random',11228239,NULL,0,'2027-01-02T19:17:49.328Z');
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
INSERT INTO "corrections" VALUES(1,'i0625485c032a2ca3','Topic 0 is football.','Topic 0 is football.',0.0,0.0,'curator','2027-01-02T19:17:47.326Z');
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
- Flag a bad clip when it does not play, has no speech, or is cut so that its meaning is lost.
','2027-01-02T19:17:49.211Z');
CREATE TABLE imported_rows (
    row TEXT PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE
) WITHOUT ROWID;
CREATE TABLE imported_tables (key TEXT PRIMARY KEY, split TEXT, corpus TEXT, rows INTEGER NOT NULL);
INSERT INTO "imported_tables" VALUES('2f9f6ca4f06adc59','train',NULL,1);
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
) WITHOUT ROWID;
INSERT INTO "item_states" VALUES('i0625485c032a2ca3','labelled',NULL);
INSERT INTO "item_states" VALUES('i19afa4d8a73b944c','labelled',NULL);
INSERT INTO "item_states" VALUES('i27439f6292a2068e','labelled',NULL);
INSERT INTO "item_states" VALUES('i2e52b5cd19d77084','labelled',NULL);
INSERT INTO "item_states" VALUES('i3572add2a26aa32e','labelled',NULL);
INSERT INTO "item_states" VALUES('i9a815b73bffb69ca','labelled',NULL);
INSERT INTO "item_states" VALUES('ibe9835c5f3e2c199','labelled',NULL);
INSERT INTO "item_states" VALUES('icecb5dfc1b5d505f','labelled',NULL);
INSERT INTO "item_states" VALUES('iebe2ec01e5623eaf','labelled',NULL);
INSERT INTO "item_states" VALUES('ifc32fab462cfac4e','labelled',NULL);
INSERT INTO "item_states" VALUES('i54e75a305ac1697a','open',NULL);
INSERT INTO "item_states" VALUES('iec2f4c7466b32946','open',NULL);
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
INSERT INTO "judgments" VALUES(1,26,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.219Z');
INSERT INTO "judgments" VALUES(2,1,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.222Z');
INSERT INTO "judgments" VALUES(3,19,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.223Z');
INSERT INTO "judgments" VALUES(4,15,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.227Z');
INSERT INTO "judgments" VALUES(5,22,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.231Z');
INSERT INTO "judgments" VALUES(6,16,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.235Z');
INSERT INTO "judgments" VALUES(7,23,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.239Z');
INSERT INTO "judgments" VALUES(8,9,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.242Z');
INSERT INTO "judgments" VALUES(9,18,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.247Z');
INSERT INTO "judgments" VALUES(10,21,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.251Z');
INSERT INTO "judgments" VALUES(11,27,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.255Z');
INSERT INTO "judgments" VALUES(12,28,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.259Z');
INSERT INTO "judgments" VALUES(13,8,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.263Z');
INSERT INTO "judgments" VALUES(14,11,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.267Z');
INSERT INTO "judgments" VALUES(15,4,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.271Z');
INSERT INTO "judgments" VALUES(16,29,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.275Z');
INSERT INTO "judgments" VALUES(17,2,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.278Z');
INSERT INTO "judgments" VALUES(18,17,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.280Z');
INSERT INTO "judgments" VALUES(19,20,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.283Z');
INSERT INTO "judgments" VALUES(20,30,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.287Z');
INSERT INTO "judgments" VALUES(21,12,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.291Z');
INSERT INTO "judgments" VALUES(22,13,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.295Z');
INSERT INTO "judgments" VALUES(23,6,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.297Z');
INSERT INTO "judgments" VALUES(24,10,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.298Z');
INSERT INTO "judgments" VALUES(25,14,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.301Z');
INSERT INTO "judgments" VALUES(26,24,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.307Z');
INSERT INTO "judgments" VALUES(27,25,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.309Z');
INSERT INTO "judgments" VALUES(28,3,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.313Z');
INSERT INTO "judgments" VALUES(29,5,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.315Z');
INSERT INTO "judgments" VALUES(30,7,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,NULL,NULL,'2027-01-02T19:17:49.319Z');
CREATE TABLE labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL, -- JSON: a class per task, a value per feature
    votes TEXT NOT NULL DEFAULT '{}', -- JSON: task -> class -> count
    method TEXT NOT NULL -- majority, dawid-skene, expert, gold, imported, ...
);
INSERT INTO "labels" VALUES('i1ac10e84ca83d474','{"severity": "0", "sentiment": "neutral", "toxicity": "non-toxic"}','{}','imported');
INSERT INTO "labels" VALUES('i0625485c032a2ca3','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 2, "2": 1}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i19afa4d8a73b944c','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i27439f6292a2068e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 2, "toxic": 1}, "severity": {"0": 2, "1": 1}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i2e52b5cd19d77084','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i3572add2a26aa32e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i9a815b73bffb69ca','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('ibe9835c5f3e2c199','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 2, "2": 1}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('icecb5dfc1b5d505f','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('iebe2ec01e5623eaf','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('ifc32fab462cfac4e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"toxic": 1, "non-toxic": 2}, "severity": {"1": 1, "0": 2}, "sentiment": {"neutral": 3}}','majority');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('transcribe_overrides','{"caeb3aa971b634bd": ["--subtitles"]}');
INSERT INTO "meta" VALUES('checkpoint resolve','[12, 36, 30, "6e915e4af698d647", "7f13502d24a1409a"]');
INSERT INTO "meta" VALUES('checkpoint plan','[12, 36, 30, "6e915e4af698d647", "7f13502d24a1409a"]');
INSERT INTO "meta" VALUES('split_group_by','video');
INSERT INTO "meta" VALUES('checkpoint export','[12, 36, 30, "6e915e4af698d647", "7f13502d24a1409a"]');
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
CREATE TABLE phase_scores (
    annotator TEXT NOT NULL COLLATE NOCASE REFERENCES annotators,
    phase INTEGER NOT NULL,
    items INTEGER NOT NULL,
    accuracy REAL NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (annotator, phase)
);
CREATE TABLE placements (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    plan INTEGER NOT NULL REFERENCES split_plans,
    split TEXT NOT NULL,
    PRIMARY KEY (item, plan)
) WITHOUT ROWID;
INSERT INTO "placements" VALUES('i0625485c032a2ca3',1,'test');
INSERT INTO "placements" VALUES('i19afa4d8a73b944c',1,'train');
INSERT INTO "placements" VALUES('i1ac10e84ca83d474',1,'validation');
INSERT INTO "placements" VALUES('i27439f6292a2068e',1,'train');
INSERT INTO "placements" VALUES('i2e52b5cd19d77084',1,'train');
INSERT INTO "placements" VALUES('i3572add2a26aa32e',1,'train');
INSERT INTO "placements" VALUES('i9a815b73bffb69ca',1,'train');
INSERT INTO "placements" VALUES('ibe9835c5f3e2c199',1,'train');
INSERT INTO "placements" VALUES('icecb5dfc1b5d505f',1,'train');
INSERT INTO "placements" VALUES('iebe2ec01e5623eaf',1,'train');
INSERT INTO "placements" VALUES('ifc32fab462cfac4e',1,'train');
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
CREATE TABLE short_panels (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE source_aliases (alias TEXT PRIMARY KEY, source TEXT NOT NULL) WITHOUT ROWID;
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
INSERT INTO "sources" VALUES('file-1ad5e27f94b12b18','media','ready',NULL,'It has no picture.',NULL,'talk0.wav',NULL,NULL,NULL,NULL,NULL,'en','1ad5e27f94b12b18c275c0fe3b9df4a19b3ffc9b10435e8db5ab1f56a158ade5','r1:4.50:89m+6w950ax/uqWbhZiNlWx6vFGwXrSBx1A3XM7R2eRpu2Wt15XzLFV7K2BSJJ2CfstJj68mvEEaykia/mBaXJChGJa53GcfviKMbCZ4QngjY+yd3g1x4TSlToh/mvctuNawWApqrQgvFFJxV7whguaJ3kMFfC6RB1LYiO1Won2deNioa3QjsGKjsHY5a9RSRDp293yswwVNbaZUGMm+Did9Dk4gnm+EQjG2e7iLptIgZQCTqbJUbOtRbCKW4e5bAJMC3DZjEJ3zm4iIHE2MetCPpirv8hiXV6KUX5FaNIeBPtlhzzvXSiCwmLA1pCFpO5qZbmlwNvm4Y5Gm9yvr9K0hEuJnUL9YxfTBYJMYtFn4qr1Tu9QfuQGYiKjEpUmf+EZqwdoaTbLhUCo7DiL9VXJCVNAcRJosdO5tGOIzb7dfpIV+jxZML82F+z9YxRWNtEoOll2U9JvRYsGpGxkHhQmxpqWOzUsRKHAweVCzDQDcupi6hxgJAuDB6WLqK7sCcGP7EgMKp+XwAo9V0Bjn/t8pOqb5SycxqUYnENdc2N+4UgdgUf+DJE9nmxB/1ZduyfAR1N91Ij15ay9KlfFPId23br41fCW/Ap5DWW3G5nyK7CjJmwuRcnDQhI6ns1bH5t8oyiAd3rMrlGkk/b/KxQ7AUyPltFfMdrIilxPP2a25Jca44XfZB2ZmkrpATa5tsOpy6vZ0CjTmbsBdGTm4bAhl2f/Tl1FswYhi55lzjEeH3aleosGVjTccYg1H/oAjvfPVXpa1T/9MCN68uH/ljibE2s3bkW84Y1iwGrc/XdcPn/9Gi9frzUdOhoWlEkZJRyIFbo5QUIlkkKJFkb56e+pMhfWNzVeA10h0OZ+HSbS34+eOydiQ+/rKOMJkyAUPbzy5PU0WdAAwIMkvtUiwWxE3lQwpAFk+dYmEuV8GK8YJt6cNhjCkru8U',4.5,0,1,'media/sources/file-1ad5e27f94b12b18/media.wav','media/sources/file-1ad5e27f94b12b18/subtitles.vtt',0.2,20.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-31c494b25f197bdb','media','ready',NULL,'It has no picture.',NULL,'talk1.wav',NULL,NULL,NULL,NULL,NULL,'en','31c494b25f197bdb0c74320faeb69c3c4c411ad1c23ccf008bc9ae5311c05ba1','r1:4.50:YJHAbPEZ1P5xrB0TjEPZm8EW7amFykZJSxtsnGRh28I5GVTCN0T3hnqnvl8sJ4G7dSFvuhHK2QGpCvrKVN5UHXtgxxCQhThoMgYlQ0E6vLtHgC9Kmer6QsGpUChKu45QGfSGHukACcU95DEIEWvMaXkPlw29tuPLyly3JYlBwxrZ/b+kPBqUxwisvoKLJVCzNcAV95i6+Xr5TASi4+LtOjKgx5D6RuU9ahNebkoMTPDOgtoa8rtqOyFpoqalHfQjd5Uq4zwrSmMpsIQyRBEr9OZC3zik0WFX5zx/qKley8mYyPFlHRZYtWQV7N7Qfqwcx9taoB8YEXaWe/9GY5MqF/fAr9TODGKjZYKPRfGsnklcbTm09r+6FKilWbp9FmCeaXZmJI8JAqO3u9cQ9LVn1utRyL8zwzNZGEcy5VnRCG3XPq+5NmMVSEcC0O487meycvwnMULSYG1Anrc/01ezg547DiCYT0OLmEjksYuSE9dRwtOZFJqvZiK1DEQ0NGq81AeFF7LDMjzSaBtVhN2O+GNcQOBBI6tjMIBFd98pYguiqCcx3rqd/W84JqaMWQIFVgWqRaQDV0tK9ewKz5gdIkxdMYJRLpRkPNvk3aSWb3qD8M9D0/U1XxhL/OwkgesFDwRY5zMNHJFZYnsUiK5CjsMb25R8uk6uI7kDqbPIjaQUjvzP6/178xWNfquhPF2UQeotA6WbI38abc4+mVM2C2t10qn5QrN89XN+w/uD+a4QcJ+HqGYbkeeOevjS6RZGWPLSMF5N8hQ6z65tOvv9KIY3tvHfPQ95amIMUleAiyY2fsrHGBYFcVO9aJP6fZvEYKTcfpduYjBOuHpbvJSwkg0obtc5RFUv5Oku1p02margcIiIaS1rodCPpSrAKoBvKqM9PMh2PbtIShB+vPiLZliF9nnVgH9qYwrShsdxPdmfdpUdz61h990keSgvIyUs',4.5,0,1,'media/sources/file-31c494b25f197bdb/media.wav','media/sources/file-31c494b25f197bdb/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-f44c29cf19b48b3b','media','ready',NULL,'It has no picture.',NULL,'talk2.wav',NULL,NULL,NULL,NULL,NULL,'en','f44c29cf19b48b3b1cf5abebe8d68b8323d342df14b8c214371adae6c8cec60f','r1:4.50:h8WTXXqnR0gJLZGm9m3eHbC+Ii+1lailqvvjETKgObwHCeqYWonFnplzURwml+F6Gvap26KRZfrdttioF3FTECCwZqjerWi30BOETFFs+xdeAGt1KX1k5nkPe7OVSD13lh/2eryafRb0kwSiyt6f4PGslyVoJzm0zqxOaD58vF2BdYTFgOay7b+kX5DZdAisQKk/SVCzm/CIMIc809pVUc9DRU1luoG7p47hZMnCzcSnUBHKWlBV1YLAn0C/BsrHewlJyfNqiaVLp5RkLgZTUGQVFCFU9rSB/vHBBblEWdjN+ZAOwYlbb23GxwVSSatj1W185gYU1S76JOJ/2gZJd3VMeBrre+5buJ4RXBqcL9hjp87RQ5IbxYV+QShrEc2FrF9n2hWN8kGLIl2UZ/pq3YaDzVlZC8+KLadB1FJxl8QeVZp4tFMfsBuhmkAa7dOZf5ESsawcemjbCfQjz56VMjwrCAtkKpx9UTVYXpduPRmonHUAYvXe/k6uXMKAaZa1FH4esN68LtSvTUgH2sXJwDEIhGCIgJ2CtNhN6eaJ2WQTzMARhOyxLAgZg37E8aoXaZLEl3DQW4/TDFR2lkDlbW84SkYkAEcCRZLQkI8JWAfsDX+2ZN04rMe9cnSibhPPliM9mraG2A/iaf6NGoxJgNdc6q9C38zMEsIgQ7XNz3OAZDevk4wlM74M9OUHXybERepSJuZC5Rfnt71TTvo87gVbUW99Qk1iCsjDdJZp27TffE9nfZFXSGKjatP7Eqqq/6iRT/Kx/ibcqzq5tFrEcnA9WdD1wRkEPbyo3mELCpMDOE4bwTlf25ci04tcAN8pG4GVwScxdlYbdhhLxG2ImY5QfaoLj9ZX5k3ySx5fa/7fkskvUGPFXRE3LLmhfFk+eBTzeFY0EZjP12Ua+jRTga0h5yVL0aZUtBWIqPYo4lYWVXYFJCvFoaVPjjw8We1Wfhti934eQoi0tcYlE5XJMQ4tc9RbkYQyrfa8gMw5If/aeBRB4hJ73l1I',4.5,0,1,'media/sources/file-f44c29cf19b48b3b/media.wav','media/sources/file-f44c29cf19b48b3b/subtitles.vtt',0.2,20.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-ee4b72b2507b74f4','media','ready',NULL,'It has no picture.',NULL,'talk3.wav',NULL,NULL,NULL,NULL,NULL,'en','ee4b72b2507b74f4ada99ec0781545109836c20eb61b26867e56a2c7833e67e8','r1:4.50:JS9pkusFBVui0XRHavCOB+F6dS3Vp+wKtBZnR9OZ08Gjjz584T9Xz4aDMyN/tqQDexHsuV1IT0IYLYuSqgxiQriLsC2VhZ2C4/WJM0REI8FY35Gmw3hMMtqt4uh2HiZ43wPEW3ST4wJn+YJ0ebv+YtxrolIiKCRzfI+CoPNqHED59a5tQ70D+4qNtP/WsuaJqeswti6RGroCgHaYlEO0Kb6fX6hloZa1KeLU9A95UwGzmm5/3mMokLaGWjVA36egiZZoCu+nJWZ7uzevcMcxj12U8LbkLtIBu2mhehoJMHEWBb4M5/l2r3+2MadGase9GgmcKIlB8qUHvUaVtJdOEo6cLsHIpWlwDMZdHKWbDwh0yt684e3B1WZmC9G/CIG7r364tOZCl+BxKFJxHgjpAUdOKbasc3VMTnYM8DZjAj08o9ULL06TirC+EqR1IhlQDE7rXGFX4wQmI6le8uiOagSiFw5p3kypLDmScZWwADu5nQ7AWywAD6kSPtrKKfEZJrIGn923RPgHWmIQOOKkg6oXrsSB6vIeuZ0/KgYUTL+84dRSIpLRABxaATUxJWRh9dgO161o1p4P/DSl0iZ6LnysuLY1S8SzqSHQGMRntKZ9jcrHQTc0wGKj8msRTqqqJGgaC/KxQMn8szq51FC58Mw5d7U6yK0hHeJJqYfPAd0B+aZUO2/ftu5bw/HRM5i6vLiM357On3l1CG3Gt0H3ALXNVy9DdIiIFXURJtCPDPOu3BiXdit2TWCek/Ywui9KGTdNoYBv4TemMMh2GQ+NoMMbCaEG5QsjHwUmhybEJV8KeG7L',4.5,0,1,'media/sources/file-ee4b72b2507b74f4/media.wav','media/sources/file-ee4b72b2507b74f4/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-5d03cd38b2ef9a0a','media','ready',NULL,'It has no picture.',NULL,'talk4.wav',NULL,NULL,NULL,NULL,NULL,'en','5d03cd38b2ef9a0a538a8f2b8ee10a2663dbb6775296df90c64a556238d812c0','r1:4.50:K06CVpcikhEI4RoJG32sXFMqRTPmRtcQUWu9yILAVRn7Jm7LFLYVfkdOUMW+YIXKCVX2z36x6Hgqfca4zLZXN+4PPBJ39KVPuB/XrX+2PeZ+RMe9R6geDARW53Av5NIBmZwNQkREO7jwfYxL7xY8Wayv6HV3wtCPyjInMoiIR47fTJvEalkP/KQDGmcKw+wKLc3SdzQS8+r5hqKRKma97liFg378lqGMevuMpHST9mr9r7yaPxyzE1Ilxkm8n5+HqCgY5ueOmltGdUGGN3BHZYqNDQk61u1WICxxfRRBjZtuTF1ILqinrkmfD6JsspGmDS4Vd8EWUskhHgkeGVflFXmiiTuG6MGp4N1YSMs0Qm5MoBM8dXTN2RZGVr10WV5N6kI6HY0EejTKudULCJJi52UasWQYmk6uN2UoxEZJvi2+MZosmB8eAJ02tNTFPeU9WKRPs3aYORp/DI2XP2gmDtQGXVz5fBwOs5oSNmQVoCoH1awcGZtgx8nC92pw5F+ZWaE5j6egUEjt6u+nPB+lApsxG+qDP+M4boMHBGx6/O8V/LSBFjvYbv1B13FKSs7R7Rmfa3DQ5aBiL7PIqSy0ZPQjoyy/UjwrLtGZTIQygdC8Rsw5fWExxG3GVUiMZbXNC/j2boEoc++PTskvqWq5tAxvDfP0SFR2A+IYYpx9j/O7er+keM1R6Qis6DPQuFCzCBOpe5i6F/jmXvW7ImZb9UlTkoy2yetRcfj4ejNZf8ge6ntgwSZrNMRnvLKioR5f47/tuGZmMcejk1V7kRPSqJ2CpzecSOaJ',4.5,0,1,'media/sources/file-5d03cd38b2ef9a0a/media.wav','media/sources/file-5d03cd38b2ef9a0a/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('file-d0aeb6bafc73962d','media','ready',NULL,'It has no picture.',NULL,'talk5.wav',NULL,NULL,NULL,NULL,NULL,'en','d0aeb6bafc73962da3270b99076d0bfd8ec03a5156268f163ce3bc83fffab845','r1:4.50:pp2lFvo3ETgCzcw5yF12BkREQ5V/rHJC41CBaupMB9lSkzJUrHF9J3pbhh4d+xE3xL0unFk+G9yLrqJFXOaleBRBTlT2Y20zPFmt6EI/W4wXU01ii3r+V7iLfy66cQCTIiEncEiasyUacCUsZD19IWBSvxDO46hZg9ha9RhLUHnjhODBfhGGAyjJyqrNWlY0uc9wuJ47NXWjNfzPmSHTzrSBd+0ZvTZjy84xV90keimiISrOSKF5LxPPQBexGz3DVhknd4XKUG6a0W3GMo/4UX9qvnyZj9dcLCw8IHtgBea1XxkEYPnlLWELlYmDnULSN/7KhnGJKj7zEbmQnTckK8RnD5CY0A10+A2E8VV7ECu62n4echpeiMYl8DFTD4tGl9xmt9NNcvoXgpUd2c7NcgGYR7I+2kmfJXnGi/6Nz/Vwt0aVbImEno6chnX6wGFXXPgcJalew8e21dFI+yc5ZRlQ7trUrLaG4q+wuVJxtMNLdpp4/4A7FuJ/zmoJBbByjc0dyfh5omDEGjQSrlqV4a5tV2H3u/Z0cqSbrXmiR1M9+sGp6ifxzT58XsWVQ5Chp6AU236xGasp8ca4A3dl3lnRnVZ8MR0TmniUIwMKwPv1tUsRAoqjYT818lfzg4c8rbc9698pDq7vVCcxp2QGMkcCecO/HSW/zpY+wJWw/DRjWd23QpMqxS9K+xNY47F3kvixfPl+LYuIedoaoA3wriIiKbeS2AhlW9z0d1Fs4XaZo4Bv3F6cM8h2xW/T8xB+URUgV1iFuxlhiMMbLHKHyAsjnuxMV6oXDmuELNQGGtRYNhwO58oO+2QVCSo/1Kwcb7bC8usFVoj03zMNYESF1nsUGZR+njSlAupLDnysWN3SycSzPhwLAwy77Mjm8GKjfLLWasEWB2iLq3qne4fgbMOul8w2ugu2BHHaI1O9',4.5,0,1,'media/sources/file-d0aeb6bafc73962d/media.wav','media/sources/file-d0aeb6bafc73962d/subtitles.vtt',0.0,0.0,'["no_video"]','subtitles',NULL,'subtitles');
INSERT INTO "sources" VALUES('import-af80fc58d909868b','imported','ready',NULL,NULL,NULL,'train.csv',NULL,NULL,NULL,NULL,NULL,'en',NULL,NULL,NULL,0,0,NULL,NULL,NULL,NULL,'[]',NULL,NULL,NULL);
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
CREATE TABLE split_plans (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);
INSERT INTO "split_plans" VALUES(1,'{"seed": 0, "ratios": [0.8, 0.1, 0.1], "group_by": "video"}');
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
INSERT INTO "stage_runs" VALUES('file-1ad5e27f94b12b18','cut','d26e0f7413cca150:fd358de5f6f7d041','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-1ad5e27f94b12b18','transcribe','caeb3aa971b634bd:fd358de5f6f7d041','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-31c494b25f197bdb','cut','d26e0f7413cca150:50cab3970ca02324','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-31c494b25f197bdb','transcribe','caeb3aa971b634bd:50cab3970ca02324','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-5d03cd38b2ef9a0a','cut','d26e0f7413cca150:79393624b3bedda6','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-5d03cd38b2ef9a0a','transcribe','caeb3aa971b634bd:79393624b3bedda6','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-d0aeb6bafc73962d','cut','d26e0f7413cca150:6ed25567b175286d','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-d0aeb6bafc73962d','transcribe','caeb3aa971b634bd:6ed25567b175286d','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-ee4b72b2507b74f4','cut','d26e0f7413cca150:3e39626fc7463ff4','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-ee4b72b2507b74f4','transcribe','caeb3aa971b634bd:3e39626fc7463ff4','done',NULL,NULL,'{"words": 6, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-f44c29cf19b48b3b','cut','d26e0f7413cca150:7d3fdef2a7316690','done','no-video','it has no picture, so its clips are sound only','{"items": 2}');
INSERT INTO "stage_runs" VALUES('file-f44c29cf19b48b3b','transcribe','caeb3aa971b634bd:7d3fdef2a7316690','done',NULL,NULL,'{"words": 6, "doubts": 0}');
CREATE TABLE stuck_items (item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE) WITHOUT ROWID;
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
);
CREATE TABLE successions (
    predecessor TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    successor TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    PRIMARY KEY (predecessor, successor)
) WITHOUT ROWID;
CREATE TABLE tombstones (
    source TEXT PRIMARY KEY,
    content_hash TEXT,
    reason TEXT,
    forgotten_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE words (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    position INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    text TEXT NOT NULL,
    confidence REAL,
    flags TEXT NOT NULL DEFAULT '[]', sounds_like TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (source, position)
) WITHOUT ROWID;
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',0,1.0,1.3,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',1,1.3,1.4,'0',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',2,1.4,1.55,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',3,1.55,2.0,'cricket.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',4,3.0,3.533,'cricket',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-1ad5e27f94b12b18',5,3.533,4.0,'again.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',0,1.0,1.3,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',1,1.3,1.4,'1',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',2,1.4,1.55,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',3,1.55,2.0,'weather.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',4,3.0,3.533,'weather',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-31c494b25f197bdb',5,3.533,4.0,'again.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',0,1.0,1.273,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',1,1.273,1.364,'4',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',2,1.364,1.5,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',3,1.5,2.0,'breakfast.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',4,3.0,3.588,'breakfast',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-5d03cd38b2ef9a0a',5,3.588,4.0,'again.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',0,1.0,1.273,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',1,1.273,1.364,'5',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',2,1.364,1.5,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',3,1.5,2.0,'gardening.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',4,3.0,3.588,'gardening',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-d0aeb6bafc73962d',5,3.588,4.0,'again.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',0,1.0,1.3,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',1,1.3,1.4,'3',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',2,1.4,1.55,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',3,1.55,2.0,'traffic.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',4,3.0,3.533,'traffic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-ee4b72b2507b74f4',5,3.533,4.0,'again.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',0,1.0,1.316,'Topic',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',1,1.316,1.421,'2',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',2,1.421,1.579,'is',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',3,1.579,2.0,'cinema.',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',4,3.0,3.5,'cinema',NULL,'[]','[]');
INSERT INTO "words" VALUES('file-f44c29cf19b48b3b',5,3.5,4.0,'again.',NULL,'[]','[]');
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
CREATE TRIGGER sent_items_never_change BEFORE UPDATE OF source, start, end, text ON items
WHEN (new.source, new.start, new.end, new.text) IS NOT (old.source, old.start, old.end, old.text)
    AND EXISTS (SELECT 1 FROM assignments WHERE item = old.id)
BEGIN SELECT RAISE(ABORT, 'an item that has been sent out cannot change'); END;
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
CREATE INDEX applied_edits_by_item ON applied_edits (item);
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
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM corrections WHERE item = items.id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('item_changes',12);
INSERT INTO "sqlite_sequence" VALUES('applied_edits',1);
INSERT INTO "sqlite_sequence" VALUES('assignments',36);
INSERT INTO "sqlite_sequence" VALUES('judgments',30);
COMMIT;
PRAGMA user_version = 3;
