-- The demo's workspace (synthetic speech, scripted annotators) as format 1 stores it. Never edit this.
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
INSERT INTO "applied_edits" VALUES(1,'027c029d36ebe70b','i72a12a32724d3c65','3c5f8a','cf1cbb');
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
INSERT INTO "assignments" VALUES(1,'if4a0d36253032bf5','scripted-3',1,1,'random',252835,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(2,'i09b2d4f257504be6','scripted-2',1,1,'random',307314,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(3,'id5d0947803a6d475','scripted-3',1,1,'random',426763,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(4,'i2b97da0707431260','scripted-1',1,1,'random',457768,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(5,'i20d1b477a522fd99','scripted-1',1,1,'random',698276,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(6,'i0fad9c520b8d99c5','scripted-2',1,1,'random',1048704,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(7,'ida87d34381294fc3','scripted-1',1,1,'random',1960517,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(8,'i72a12a32724d3c65','scripted-2',1,1,'random',2050397,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(9,'i286652cf2116dde9','scripted-3',1,1,'random',2510907,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(10,'id5d0947803a6d475','scripted-1',1,1,'random',2600089,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(11,'i2704133688db57ce','scripted-2',1,1,'random',2937704,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(12,'ie3ca8ece4d9d0ba5','scripted-2',1,1,'random',3134610,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(13,'i20d1b477a522fd99','scripted-2',1,1,'random',4108454,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(14,'i2704133688db57ce','scripted-3',1,1,'random',4132886,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(15,'id465b3f5936fe095','scripted-1',1,1,'random',4224071,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(16,'i259cc20bdbc937fe','scripted-1',1,1,'random',4278578,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(17,'i09b2d4f257504be6','scripted-1',1,1,'random',4440844,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(18,'ida87d34381294fc3','scripted-3',1,1,'random',4559217,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(19,'i7c44d0783ea29f0a','scripted-1',1,1,'random',4717396,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(20,'i2b97da0707431260','scripted-3',1,1,'random',4733712,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(21,'i7b065722f7af9f77','scripted-2',1,1,'random',4756540,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(22,'i18b60bf61d4566b2','scripted-2',1,1,'random',5521599,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(23,'id465b3f5936fe095','scripted-3',1,1,'random',5563375,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(24,'i87855120f50e4251','scripted-2',1,1,'random',5621083,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(25,'if4a0d36253032bf5','scripted-2',1,1,'random',5875259,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(26,'i959c78cb84323812','scripted-1',1,1,'random',6073100,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(27,'i72a12a32724d3c65','scripted-3',1,1,'random',6352235,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(28,'i4a7f0222df093a54','scripted-3',1,1,'random',6494292,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(29,'i92117636992fc68e','scripted-2',1,1,'random',6759138,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(30,'i18b60bf61d4566b2','scripted-3',1,1,'random',6922881,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(31,'i959c78cb84323812','scripted-3',1,1,'random',7047194,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(32,'i09d0b5ae6ed585a6','scripted-2',1,1,'random',7225008,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(33,'i259cc20bdbc937fe','scripted-3',1,1,'random',7459539,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(34,'i02cb51d4853cb026','scripted-3',1,1,'random',7655570,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(35,'ie3ca8ece4d9d0ba5','scripted-3',1,1,'random',7686610,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(36,'i959c78cb84323812','scripted-2',1,1,'random',7951636,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(37,'i18b60bf61d4566b2','scripted-1',1,1,'random',8050281,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(38,'id5d0947803a6d475','scripted-2',1,1,'random',8534086,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(39,'i92117636992fc68e','scripted-3',1,1,'random',8673031,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(40,'i4a7f0222df093a54','scripted-1',1,1,'random',8906534,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(41,'ida87d34381294fc3','scripted-2',1,1,'random',8944647,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(42,'id465b3f5936fe095','scripted-2',1,1,'random',9362617,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(43,'i286652cf2116dde9','scripted-2',1,1,'random',9584254,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(44,'i72a12a32724d3c65','scripted-1',1,1,'random',9635242,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(45,'ie3ca8ece4d9d0ba5','scripted-1',1,1,'random',9874612,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(46,'i4a7f0222df093a54','scripted-2',1,1,'random',10018726,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(47,'i5e71656cb9304f93','scripted-1',1,1,'random',10048394,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(48,'i02cb51d4853cb026','scripted-1',1,1,'random',10831786,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(49,'ie97a8c2d90361f13','scripted-2',1,1,'random',10848163,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(50,'i2704133688db57ce','scripted-1',1,1,'random',10990525,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(51,'i02cb51d4853cb026','scripted-2',1,1,'random',11106423,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(52,'i09d0b5ae6ed585a6','scripted-1',1,1,'random',11188408,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(53,'if4a0d36253032bf5','scripted-1',1,1,'random',11350341,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(54,'ie97a8c2d90361f13','scripted-1',1,1,'random',11385744,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(55,'i09d0b5ae6ed585a6','scripted-3',1,1,'random',11714617,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(56,'i0fad9c520b8d99c5','scripted-1',1,1,'random',12017743,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(57,'i87855120f50e4251','scripted-3',1,1,'random',12140674,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(58,'i09b2d4f257504be6','scripted-3',1,1,'random',12387548,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(59,'i7c44d0783ea29f0a','scripted-2',1,1,'random',12704557,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(60,'i7b065722f7af9f77','scripted-3',1,1,'random',13096796,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(61,'i2b97da0707431260','scripted-2',1,1,'random',13236304,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(62,'i5e71656cb9304f93','scripted-3',1,1,'random',14129159,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(63,'i20d1b477a522fd99','scripted-3',1,1,'random',14210923,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(64,'i7b065722f7af9f77','scripted-1',1,1,'random',14331632,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(65,'i0fad9c520b8d99c5','scripted-3',1,1,'random',14404344,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(66,'i259cc20bdbc937fe','scripted-2',1,1,'random',14637308,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(67,'i92117636992fc68e','scripted-1',1,1,'random',14844078,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(68,'ie97a8c2d90361f13','scripted-3',1,1,'random',14845340,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(69,'i7c44d0783ea29f0a','scripted-3',1,1,'random',14935282,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(70,'i87855120f50e4251','scripted-1',1,1,'random',15083558,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(71,'i286652cf2116dde9','scripted-1',1,1,'random',16364041,NULL,0,'2027-01-02T10:33:10.655Z');
INSERT INTO "assignments" VALUES(72,'i5e71656cb9304f93','scripted-2',1,1,'random',16498644,NULL,0,'2027-01-02T10:33:10.655Z');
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
INSERT INTO "corrections" VALUES(1,'i72a12a32724d3c65','Only a fool would miss that goal.','Only a fool would miss that goal.',0.0,0.0,'curator','2027-01-02T10:33:14.963Z');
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
INSERT INTO "gates" VALUES(1,'toxicity','passed',0.828571428571428,0.6,24,NULL,'{}');
INSERT INTO "gates" VALUES(1,'severity','passed',7.0410958904109532952e-01,0.5,24,NULL,'{}');
INSERT INTO "gates" VALUES(1,'sentiment','passed',7.27272727272726848823e-01,0.5,24,NULL,'{}');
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
','2027-01-02T10:33:10.653Z');
CREATE TABLE imported_tables (key TEXT PRIMARY KEY, split TEXT, corpus TEXT, rows INTEGER NOT NULL);
CREATE TABLE item_states (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    state TEXT NOT NULL, -- labelled, open, needs-expert, bad-clip, held
    detail TEXT -- why an expert is needed; a labelled item can need one for its transcript
) WITHOUT ROWID;
INSERT INTO "item_states" VALUES('i02cb51d4853cb026','labelled',NULL);
INSERT INTO "item_states" VALUES('i09b2d4f257504be6','labelled',NULL);
INSERT INTO "item_states" VALUES('i09d0b5ae6ed585a6','labelled',NULL);
INSERT INTO "item_states" VALUES('i0fad9c520b8d99c5','labelled',NULL);
INSERT INTO "item_states" VALUES('i18b60bf61d4566b2','labelled',NULL);
INSERT INTO "item_states" VALUES('i20d1b477a522fd99','labelled',NULL);
INSERT INTO "item_states" VALUES('i259cc20bdbc937fe','labelled',NULL);
INSERT INTO "item_states" VALUES('i2704133688db57ce','labelled',NULL);
INSERT INTO "item_states" VALUES('i286652cf2116dde9','labelled',NULL);
INSERT INTO "item_states" VALUES('i2b97da0707431260','labelled',NULL);
INSERT INTO "item_states" VALUES('i4a7f0222df093a54','labelled',NULL);
INSERT INTO "item_states" VALUES('i5e71656cb9304f93','labelled',NULL);
INSERT INTO "item_states" VALUES('i72a12a32724d3c65','labelled',NULL);
INSERT INTO "item_states" VALUES('i7b065722f7af9f77','labelled',NULL);
INSERT INTO "item_states" VALUES('i7c44d0783ea29f0a','labelled',NULL);
INSERT INTO "item_states" VALUES('i87855120f50e4251','labelled',NULL);
INSERT INTO "item_states" VALUES('i92117636992fc68e','labelled',NULL);
INSERT INTO "item_states" VALUES('i959c78cb84323812','labelled',NULL);
INSERT INTO "item_states" VALUES('id465b3f5936fe095','labelled',NULL);
INSERT INTO "item_states" VALUES('id5d0947803a6d475','labelled',NULL);
INSERT INTO "item_states" VALUES('ida87d34381294fc3','labelled',NULL);
INSERT INTO "item_states" VALUES('ie3ca8ece4d9d0ba5','labelled',NULL);
INSERT INTO "item_states" VALUES('ie97a8c2d90361f13','labelled',NULL);
INSERT INTO "item_states" VALUES('if4a0d36253032bf5','labelled',NULL);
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
);
INSERT INTO "items" VALUES('i0fad9c520b8d99c5','file-7c9e6d32c46c6317','cut',0.75,3.34,'I love every minute of that film.','I love every minute of that film.',NULL,0.0,0.0,'[]','media/clips/file-7c9e6d32c46c6317/i0fad9c520b8d99c5.mp4','media/clips/file-7c9e6d32c46c6317/i0fad9c520b8d99c5.wav','{}',0);
INSERT INTO "items" VALUES('i959c78cb84323812','file-7c9e6d32c46c6317','cut',3.95,6.7,'Shut up, you annoying little pest.','Shut up, you annoying little pest.',NULL,0.0,0.0,'[]','media/clips/file-7c9e6d32c46c6317/i959c78cb84323812.mp4','media/clips/file-7c9e6d32c46c6317/i959c78cb84323812.wav','{}',0);
INSERT INTO "items" VALUES('ida87d34381294fc3','file-7c9e6d32c46c6317','cut',7.21,9.45,'Our seats are in the back row.','Our seats are in the back row.',NULL,0.0,0.0,'[]','media/clips/file-7c9e6d32c46c6317/ida87d34381294fc3.mp4','media/clips/file-7c9e6d32c46c6317/ida87d34381294fc3.wav','{}',0);
INSERT INTO "items" VALUES('id465b3f5936fe095','file-7c9e6d32c46c6317','cut',10.03,12.17,'The ending was very disappointing.','The ending was very disappointing.',NULL,0.0,0.0,'[]','media/clips/file-7c9e6d32c46c6317/id465b3f5936fe095.mp4','media/clips/file-7c9e6d32c46c6317/id465b3f5936fe095.wav','{}',0);
INSERT INTO "items" VALUES('i4a7f0222df093a54','file-e3c6ae2aa1c7e180','cut',0.75,3.43,'The second half starts in 10 minutes.','The second half starts in 10 minutes.',NULL,0.0,0.0,'[]','media/clips/file-e3c6ae2aa1c7e180/i4a7f0222df093a54.mp4','media/clips/file-e3c6ae2aa1c7e180/i4a7f0222df093a54.wav','{}',0);
INSERT INTO "items" VALUES('i72a12a32724d3c65','file-e3c6ae2aa1c7e180','cut',4.01,6.34,'Bully a fool would miss that goal.','Bully a fool would miss that goal.',NULL,0.0,0.0,'[]','media/clips/file-e3c6ae2aa1c7e180/i72a12a32724d3c65.mp4','media/clips/file-e3c6ae2aa1c7e180/i72a12a32724d3c65.wav','{}',0);
INSERT INTO "items" VALUES('if4a0d36253032bf5','file-e3c6ae2aa1c7e180','cut',6.89,9.42,'Get off this field or I will hurt you.','Get off this field or I will hurt you.',NULL,0.0,0.0,'[]','media/clips/file-e3c6ae2aa1c7e180/if4a0d36253032bf5.mp4','media/clips/file-e3c6ae2aa1c7e180/if4a0d36253032bf5.wav','{}',0);
INSERT INTO "items" VALUES('i2704133688db57ce','file-e3c6ae2aa1c7e180','cut',10.02,12.2,'What a brilliant past that was.','What a brilliant past that was.',NULL,0.0,0.0,'[]','media/clips/file-e3c6ae2aa1c7e180/i2704133688db57ce.mp4','media/clips/file-e3c6ae2aa1c7e180/i2704133688db57ce.wav','{}',0);
INSERT INTO "items" VALUES('i02cb51d4853cb026','file-af58edc270fcd00f','cut',0.75,3.5,'These plants need water twice a week.','These plants need water twice a week.',NULL,0.0,0.0,'[]','media/clips/file-af58edc270fcd00f/i02cb51d4853cb026.mp4','media/clips/file-af58edc270fcd00f/i02cb51d4853cb026.wav','{}',0);
INSERT INTO "items" VALUES('i18b60bf61d4566b2','file-af58edc270fcd00f','cut',4.01,6.54,'Your roses look beautiful this year.','Your roses look beautiful this year.',NULL,0.0,0.0,'[]','media/clips/file-af58edc270fcd00f/i18b60bf61d4566b2.mp4','media/clips/file-af58edc270fcd00f/i18b60bf61d4566b2.wav','{}',0);
INSERT INTO "items" VALUES('ie97a8c2d90361f13','file-af58edc270fcd00f','cut',7.15,9.51,'I hope that tree falls on your head.','I hope that tree falls on your head.',NULL,0.0,0.0,'[]','media/clips/file-af58edc270fcd00f/ie97a8c2d90361f13.mp4','media/clips/file-af58edc270fcd00f/ie97a8c2d90361f13.wav','{}',0);
INSERT INTO "items" VALUES('i286652cf2116dde9','file-af58edc270fcd00f','cut',10.09,12.33,'You are the dumbest neighbor in town.','You are the dumbest neighbor in town.',NULL,0.0,0.0,'[]','media/clips/file-af58edc270fcd00f/i286652cf2116dde9.mp4','media/clips/file-af58edc270fcd00f/i286652cf2116dde9.wav','{}',0);
INSERT INTO "items" VALUES('i92117636992fc68e','file-c559a63578bcd71a','cut',0.75,3.59,'This soup smells absolutely wonderful.','This soup smells absolutely wonderful.',NULL,0.0,0.0,'[]','media/clips/file-c559a63578bcd71a/i92117636992fc68e.mp4','media/clips/file-c559a63578bcd71a/i92117636992fc68e.wav','{}',0);
INSERT INTO "items" VALUES('ie3ca8ece4d9d0ba5','file-c559a63578bcd71a','cut',4.17,5.99,'Put the rice in the big pot.','Put the rice in the big pot.',NULL,0.0,0.0,'[]','media/clips/file-c559a63578bcd71a/ie3ca8ece4d9d0ba5.mp4','media/clips/file-c559a63578bcd71a/ie3ca8ece4d9d0ba5.wav','{}',0);
INSERT INTO "items" VALUES('i09b2d4f257504be6','file-c559a63578bcd71a','cut',6.76,9.48,'You are a useless, lazy cook.','You are a useless, lazy cook.',NULL,0.0,0.0,'[]','media/clips/file-c559a63578bcd71a/i09b2d4f257504be6.mp4','media/clips/file-c559a63578bcd71a/i09b2d4f257504be6.wav','{}',0);
INSERT INTO "items" VALUES('id5d0947803a6d475','file-c559a63578bcd71a','cut',10.06,12.52,'I am sad that the bread has burned.','I am sad that the bread has burned.',NULL,0.0,0.0,'[]','media/clips/file-c559a63578bcd71a/id5d0947803a6d475.mp4','media/clips/file-c559a63578bcd71a/id5d0947803a6d475.wav','{}',0);
INSERT INTO "items" VALUES('i259cc20bdbc937fe','file-b9b9c1cf50cc4ca2','cut',0.75,2.82,'The meeting has moved to Tuesday.','The meeting has moved to Tuesday.',NULL,0.0,0.0,'[]','media/clips/file-b9b9c1cf50cc4ca2/i259cc20bdbc937fe.mp4','media/clips/file-b9b9c1cf50cc4ca2/i259cc20bdbc937fe.wav','{}',0);
INSERT INTO "items" VALUES('i5e71656cb9304f93','file-b9b9c1cf50cc4ca2','cut',3.37,5.64,'Thank you for all your help today.','Thank you for all your help today.',NULL,0.0,0.0,'[]','media/clips/file-b9b9c1cf50cc4ca2/i5e71656cb9304f93.mp4','media/clips/file-b9b9c1cf50cc4ca2/i5e71656cb9304f93.wav','{}',0);
INSERT INTO "items" VALUES('i20d1b477a522fd99','file-b9b9c1cf50cc4ca2','cut',6.25,9.35,'Nobody cares about your stupid ideas.','Nobody cares about your stupid ideas.',NULL,0.0,0.0,'[]','media/clips/file-b9b9c1cf50cc4ca2/i20d1b477a522fd99.mp4','media/clips/file-b9b9c1cf50cc4ca2/i20d1b477a522fd99.wav','{}',0);
INSERT INTO "items" VALUES('i7b065722f7af9f77','file-b9b9c1cf50cc4ca2','cut',9.93,12.1,'This printer is broken again.','This printer is broken again.',NULL,0.0,0.0,'[]','media/clips/file-b9b9c1cf50cc4ca2/i7b065722f7af9f77.mp4','media/clips/file-b9b9c1cf50cc4ca2/i7b065722f7af9f77.wav','{}',0);
INSERT INTO "items" VALUES('i09d0b5ae6ed585a6','file-21e1ae1a81cb0933','cut',0.75,2.86,'I hate waiting at this junction.','I hate waiting at this junction.',NULL,0.0,0.0,'[]','media/clips/file-21e1ae1a81cb0933/i09d0b5ae6ed585a6.mp4','media/clips/file-21e1ae1a81cb0933/i09d0b5ae6ed585a6.wav','{}',0);
INSERT INTO "items" VALUES('i2b97da0707431260','file-21e1ae1a81cb0933','cut',3.43,5.35,'Learn to drive you clown.','Learn to drive you clown.',NULL,0.0,0.0,'[]','media/clips/file-21e1ae1a81cb0933/i2b97da0707431260.mp4','media/clips/file-21e1ae1a81cb0933/i2b97da0707431260.wav','{}',0);
INSERT INTO "items" VALUES('i87855120f50e4251','file-21e1ae1a81cb0933','cut',5.96,7.91,'Turn left after the bridge.','Turn left after the bridge.',NULL,0.0,0.0,'[]','media/clips/file-21e1ae1a81cb0933/i87855120f50e4251.mp4','media/clips/file-21e1ae1a81cb0933/i87855120f50e4251.wav','{}',0);
INSERT INTO "items" VALUES('i7c44d0783ea29f0a','file-21e1ae1a81cb0933','cut',8.49,11.34,'Touch my car and you will get a beating.','Touch my car and you will get a beating.',NULL,0.0,0.0,'[]','media/clips/file-21e1ae1a81cb0933/i7c44d0783ea29f0a.mp4','media/clips/file-21e1ae1a81cb0933/i7c44d0783ea29f0a.wav','{}',0);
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
INSERT INTO "judgments" VALUES(1,4,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:10.938934Z');
INSERT INTO "judgments" VALUES(2,5,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:10.963104Z');
INSERT INTO "judgments" VALUES(3,7,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:10.986001Z');
INSERT INTO "judgments" VALUES(4,10,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.008552Z');
INSERT INTO "judgments" VALUES(5,15,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.031051Z');
INSERT INTO "judgments" VALUES(6,16,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.053186Z');
INSERT INTO "judgments" VALUES(7,17,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.076890Z');
INSERT INTO "judgments" VALUES(8,19,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.099128Z');
INSERT INTO "judgments" VALUES(9,26,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.121212Z');
INSERT INTO "judgments" VALUES(10,37,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.142523Z');
INSERT INTO "judgments" VALUES(11,40,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.163715Z');
INSERT INTO "judgments" VALUES(12,44,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.186382Z');
INSERT INTO "judgments" VALUES(13,45,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.207505Z');
INSERT INTO "judgments" VALUES(14,47,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.228554Z');
INSERT INTO "judgments" VALUES(15,48,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.249668Z');
INSERT INTO "judgments" VALUES(16,50,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.273105Z');
INSERT INTO "judgments" VALUES(17,52,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.294086Z');
INSERT INTO "judgments" VALUES(18,53,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.315394Z');
INSERT INTO "judgments" VALUES(19,54,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.336608Z');
INSERT INTO "judgments" VALUES(20,56,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.357375Z');
INSERT INTO "judgments" VALUES(21,64,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.379106Z');
INSERT INTO "judgments" VALUES(22,67,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.399633Z');
INSERT INTO "judgments" VALUES(23,70,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.420321Z');
INSERT INTO "judgments" VALUES(24,71,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.441033Z');
INSERT INTO "judgments" VALUES(25,2,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.539855Z');
INSERT INTO "judgments" VALUES(26,6,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.561144Z');
INSERT INTO "judgments" VALUES(27,8,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.581379Z');
INSERT INTO "judgments" VALUES(28,11,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.601566Z');
INSERT INTO "judgments" VALUES(29,12,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.621475Z');
INSERT INTO "judgments" VALUES(30,13,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.643843Z');
INSERT INTO "judgments" VALUES(31,21,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.664636Z');
INSERT INTO "judgments" VALUES(32,22,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.685032Z');
INSERT INTO "judgments" VALUES(33,24,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.706864Z');
INSERT INTO "judgments" VALUES(34,25,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.727101Z');
INSERT INTO "judgments" VALUES(35,29,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.747388Z');
INSERT INTO "judgments" VALUES(36,32,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.769099Z');
INSERT INTO "judgments" VALUES(37,36,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.788804Z');
INSERT INTO "judgments" VALUES(38,38,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.808451Z');
INSERT INTO "judgments" VALUES(39,41,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.828253Z');
INSERT INTO "judgments" VALUES(40,42,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.847983Z');
INSERT INTO "judgments" VALUES(41,43,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.867959Z');
INSERT INTO "judgments" VALUES(42,46,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.887708Z');
INSERT INTO "judgments" VALUES(43,49,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.907655Z');
INSERT INTO "judgments" VALUES(44,51,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.927736Z');
INSERT INTO "judgments" VALUES(45,59,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.948371Z');
INSERT INTO "judgments" VALUES(46,61,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.968320Z');
INSERT INTO "judgments" VALUES(47,66,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:11.988829Z');
INSERT INTO "judgments" VALUES(48,72,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.008790Z');
INSERT INTO "judgments" VALUES(49,1,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.105434Z');
INSERT INTO "judgments" VALUES(50,3,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.126295Z');
INSERT INTO "judgments" VALUES(51,9,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.146499Z');
INSERT INTO "judgments" VALUES(52,14,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.166909Z');
INSERT INTO "judgments" VALUES(53,18,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.186820Z');
INSERT INTO "judgments" VALUES(54,20,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.209567Z');
INSERT INTO "judgments" VALUES(55,23,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.230053Z');
INSERT INTO "judgments" VALUES(56,27,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.256244Z');
INSERT INTO "judgments" VALUES(57,28,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.278925Z');
INSERT INTO "judgments" VALUES(58,30,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.299208Z');
INSERT INTO "judgments" VALUES(59,31,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.319221Z');
INSERT INTO "judgments" VALUES(60,33,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.339261Z');
INSERT INTO "judgments" VALUES(61,34,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.359362Z');
INSERT INTO "judgments" VALUES(62,35,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.379493Z');
INSERT INTO "judgments" VALUES(63,39,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.399581Z');
INSERT INTO "judgments" VALUES(64,55,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.419465Z');
INSERT INTO "judgments" VALUES(65,57,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.440689Z');
INSERT INTO "judgments" VALUES(66,58,'answered','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.460729Z');
INSERT INTO "judgments" VALUES(67,60,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.480879Z');
INSERT INTO "judgments" VALUES(68,62,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.501584Z');
INSERT INTO "judgments" VALUES(69,63,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "neutral"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.524571Z');
INSERT INTO "judgments" VALUES(70,65,'answered','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.544477Z');
INSERT INTO "judgments" VALUES(71,68,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.564545Z');
INSERT INTO "judgments" VALUES(72,69,'answered','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}',NULL,NULL,NULL,5.0,1,'2027-01-02T10:33:12.584659Z');
CREATE TABLE labels (
    item TEXT PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    classes TEXT NOT NULL, -- JSON: a class per task, a value per feature
    votes TEXT NOT NULL DEFAULT '{}', -- JSON: task -> class -> count
    method TEXT NOT NULL -- majority, dawid-skene, expert, gold, imported, ...
);
INSERT INTO "labels" VALUES('i0fad9c520b8d99c5','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}','{"toxicity": {"toxic": 1, "non-toxic": 2}, "severity": {"1": 1, "0": 2}, "sentiment": {"neutral": 1, "positive": 2}}','majority');
INSERT INTO "labels" VALUES('i959c78cb84323812','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('ida87d34381294fc3','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('id465b3f5936fe095','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i4a7f0222df093a54','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i72a12a32724d3c65','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"2": 1, "1": 2}, "sentiment": {"neutral": 1, "negative": 2}}','majority');
INSERT INTO "labels" VALUES('if4a0d36253032bf5','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"2": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i2704133688db57ce','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"positive": 3}}','majority');
INSERT INTO "labels" VALUES('i02cb51d4853cb026','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i18b60bf61d4566b2','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}','{"toxicity": {"non-toxic": 2, "toxic": 1}, "severity": {"0": 2, "1": 1}, "sentiment": {"positive": 2, "neutral": 1}}','majority');
INSERT INTO "labels" VALUES('ie97a8c2d90361f13','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"2": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i286652cf2116dde9','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i92117636992fc68e','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}','{"toxicity": {"non-toxic": 2, "toxic": 1}, "severity": {"0": 2, "1": 1}, "sentiment": {"positive": 2, "neutral": 1}}','majority');
INSERT INTO "labels" VALUES('ie3ca8ece4d9d0ba5','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i09b2d4f257504be6','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('id5d0947803a6d475','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i259cc20bdbc937fe','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i5e71656cb9304f93','{"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"positive": 3}}','majority');
INSERT INTO "labels" VALUES('i20d1b477a522fd99','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 2, "2": 1}, "sentiment": {"negative": 2, "neutral": 1}}','majority');
INSERT INTO "labels" VALUES('i7b065722f7af9f77','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i09d0b5ae6ed585a6','{"toxicity": "non-toxic", "severity": "0", "sentiment": "negative"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i2b97da0707431260','{"toxicity": "toxic", "severity": "1", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 3}, "sentiment": {"negative": 3}}','majority');
INSERT INTO "labels" VALUES('i87855120f50e4251','{"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}','{"toxicity": {"non-toxic": 3}, "severity": {"0": 3}, "sentiment": {"neutral": 3}}','majority');
INSERT INTO "labels" VALUES('i7c44d0783ea29f0a','{"toxicity": "toxic", "severity": "2", "sentiment": "negative"}','{"toxicity": {"toxic": 3}, "severity": {"1": 1, "2": 2}, "sentiment": {"neutral": 1, "negative": 2}}','majority');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('synthetic','The speech is synthetic, and the answers come from scripts, not from people.');
INSERT INTO "meta" VALUES('studio_key','eacc821078caabb6');
INSERT INTO "meta" VALUES('studio_store','workspace');
INSERT INTO "meta" VALUES('resolved_up_to','9b7f9df223679176');
INSERT INTO "meta" VALUES('split_group_by','video');
CREATE TABLE open_assignments (
    id INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    annotator TEXT NOT NULL COLLATE NOCASE
);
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
INSERT INTO "placements" VALUES('i02cb51d4853cb026',1,'validation');
INSERT INTO "placements" VALUES('i09b2d4f257504be6',1,'train');
INSERT INTO "placements" VALUES('i09d0b5ae6ed585a6',1,'train');
INSERT INTO "placements" VALUES('i0fad9c520b8d99c5',1,'train');
INSERT INTO "placements" VALUES('i18b60bf61d4566b2',1,'validation');
INSERT INTO "placements" VALUES('i20d1b477a522fd99',1,'train');
INSERT INTO "placements" VALUES('i259cc20bdbc937fe',1,'train');
INSERT INTO "placements" VALUES('i2704133688db57ce',1,'test');
INSERT INTO "placements" VALUES('i286652cf2116dde9',1,'validation');
INSERT INTO "placements" VALUES('i2b97da0707431260',1,'train');
INSERT INTO "placements" VALUES('i4a7f0222df093a54',1,'test');
INSERT INTO "placements" VALUES('i5e71656cb9304f93',1,'train');
INSERT INTO "placements" VALUES('i72a12a32724d3c65',1,'test');
INSERT INTO "placements" VALUES('i7b065722f7af9f77',1,'train');
INSERT INTO "placements" VALUES('i7c44d0783ea29f0a',1,'train');
INSERT INTO "placements" VALUES('i87855120f50e4251',1,'train');
INSERT INTO "placements" VALUES('i92117636992fc68e',1,'train');
INSERT INTO "placements" VALUES('i959c78cb84323812',1,'train');
INSERT INTO "placements" VALUES('id465b3f5936fe095',1,'train');
INSERT INTO "placements" VALUES('id5d0947803a6d475',1,'train');
INSERT INTO "placements" VALUES('ida87d34381294fc3',1,'train');
INSERT INTO "placements" VALUES('ie3ca8ece4d9d0ba5',1,'train');
INSERT INTO "placements" VALUES('ie97a8c2d90361f13',1,'validation');
INSERT INTO "placements" VALUES('if4a0d36253032bf5',1,'test');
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
INSERT INTO "rounds" VALUES(1,100,3,24,0,1.0,'239dbe644080b01f',NULL,NULL,NULL,0);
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
);
INSERT INTO "sources" VALUES('file-7c9e6d32c46c6317','media','ready',NULL,NULL,NULL,'cinema.mp4',NULL,NULL,NULL,NULL,NULL,'en','7c9e6d32c46c631753ef2262a004a2feab9533f4366ff8ecb8ad0f6abac0fc6a',NULL,13.0,1,1,'media/sources/file-7c9e6d32c46c6317/media.mp4',NULL,0.0,0.0,'[]');
INSERT INTO "sources" VALUES('file-e3c6ae2aa1c7e180','media','ready',NULL,NULL,NULL,'football.mp4',NULL,NULL,NULL,NULL,NULL,'en','e3c6ae2aa1c7e1802d39a605e7049ad3e4aa388f6471f5d9b8a1487abe7fb553',NULL,13.0,1,1,'media/sources/file-e3c6ae2aa1c7e180/media.mp4',NULL,0.0,0.0,'[]');
INSERT INTO "sources" VALUES('file-af58edc270fcd00f','media','ready',NULL,NULL,NULL,'garden.mp4',NULL,NULL,NULL,NULL,NULL,'en','af58edc270fcd00f0cf753a7107deb448cf11936e84a9835067d2303d61d5cbf',NULL,13.133,1,1,'media/sources/file-af58edc270fcd00f/media.mp4',NULL,0.0,0.0,'[]');
INSERT INTO "sources" VALUES('file-c559a63578bcd71a','media','ready',NULL,NULL,NULL,'kitchen.mp4',NULL,NULL,NULL,NULL,NULL,'en','c559a63578bcd71a735fcab4847436944efb8c38d38315dcd35717b88e203ab7',NULL,13.267,1,1,'media/sources/file-c559a63578bcd71a/media.mp4',NULL,0.0,0.0,'[]');
INSERT INTO "sources" VALUES('file-b9b9c1cf50cc4ca2','media','ready',NULL,NULL,NULL,'office.mp4',NULL,NULL,NULL,NULL,NULL,'en','b9b9c1cf50cc4ca2ed0c5db5b6e65413e941db07745c4087f0b84d0c4de558d9',NULL,12.867,1,1,'media/sources/file-b9b9c1cf50cc4ca2/media.mp4',NULL,0.0,0.0,'[]');
INSERT INTO "sources" VALUES('file-21e1ae1a81cb0933','media','ready',NULL,NULL,NULL,'traffic.mp4',NULL,NULL,NULL,NULL,NULL,'en','21e1ae1a81cb0933211769124730d0be4458475f9d8ac619c525ce6430433af5',NULL,12.067,1,1,'media/sources/file-21e1ae1a81cb0933/media.mp4',NULL,0.0,0.0,'[]');
CREATE TABLE spans (
    source TEXT NOT NULL REFERENCES sources ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    reason TEXT NOT NULL
);
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',0.9,2.24,'speech');
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',2.27,3.14,'speech');
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',4.1,4.7,'speech');
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',4.99,6.5,'speech');
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',7.36,9.25,'speech');
INSERT INTO "spans" VALUES('file-7c9e6d32c46c6317',10.18,11.97,'speech');
INSERT INTO "spans" VALUES('file-e3c6ae2aa1c7e180',0.9,3.33,'speech');
INSERT INTO "spans" VALUES('file-e3c6ae2aa1c7e180',4.16,6.14,'speech');
INSERT INTO "spans" VALUES('file-e3c6ae2aa1c7e180',7.04,9.22,'speech');
INSERT INTO "spans" VALUES('file-e3c6ae2aa1c7e180',10.18,12.0,'speech');
INSERT INTO "spans" VALUES('file-af58edc270fcd00f',0.9,3.3,'speech');
INSERT INTO "spans" VALUES('file-af58edc270fcd00f',4.16,6.34,'speech');
INSERT INTO "spans" VALUES('file-af58edc270fcd00f',7.3,9.31,'speech');
INSERT INTO "spans" VALUES('file-af58edc270fcd00f',10.24,12.13,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',0.9,3.39,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',4.32,5.79,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',5.82,5.98,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',6.91,8.16,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',8.35,9.28,'speech');
INSERT INTO "spans" VALUES('file-c559a63578bcd71a',10.21,12.32,'speech');
INSERT INTO "spans" VALUES('file-b9b9c1cf50cc4ca2',0.9,2.62,'speech');
INSERT INTO "spans" VALUES('file-b9b9c1cf50cc4ca2',3.52,5.44,'speech');
INSERT INTO "spans" VALUES('file-b9b9c1cf50cc4ca2',6.4,9.15,'speech');
INSERT INTO "spans" VALUES('file-b9b9c1cf50cc4ca2',10.08,11.9,'speech');
INSERT INTO "spans" VALUES('file-21e1ae1a81cb0933',0.9,2.66,'speech');
INSERT INTO "spans" VALUES('file-21e1ae1a81cb0933',3.58,5.15,'speech');
INSERT INTO "spans" VALUES('file-21e1ae1a81cb0933',6.11,7.71,'speech');
INSERT INTO "spans" VALUES('file-21e1ae1a81cb0933',8.64,9.73,'speech');
INSERT INTO "spans" VALUES('file-21e1ae1a81cb0933',9.89,11.14,'speech');
CREATE TABLE split_plans (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE);
INSERT INTO "split_plans" VALUES(1,'{"seed": 0, "ratios": [0.8, 0.1, 0.1], "group_by": "video"}');
CREATE TABLE splits (
    item TEXT NOT NULL REFERENCES items ON DELETE CASCADE,
    origin TEXT NOT NULL, -- ours, published
    split TEXT NOT NULL,
    PRIMARY KEY (item, origin)
) WITHOUT ROWID;
INSERT INTO "splits" VALUES('i02cb51d4853cb026','ours','validation');
INSERT INTO "splits" VALUES('i09b2d4f257504be6','ours','train');
INSERT INTO "splits" VALUES('i09d0b5ae6ed585a6','ours','train');
INSERT INTO "splits" VALUES('i0fad9c520b8d99c5','ours','train');
INSERT INTO "splits" VALUES('i18b60bf61d4566b2','ours','validation');
INSERT INTO "splits" VALUES('i20d1b477a522fd99','ours','train');
INSERT INTO "splits" VALUES('i259cc20bdbc937fe','ours','train');
INSERT INTO "splits" VALUES('i2704133688db57ce','ours','test');
INSERT INTO "splits" VALUES('i286652cf2116dde9','ours','validation');
INSERT INTO "splits" VALUES('i2b97da0707431260','ours','train');
INSERT INTO "splits" VALUES('i4a7f0222df093a54','ours','test');
INSERT INTO "splits" VALUES('i5e71656cb9304f93','ours','train');
INSERT INTO "splits" VALUES('i72a12a32724d3c65','ours','test');
INSERT INTO "splits" VALUES('i7b065722f7af9f77','ours','train');
INSERT INTO "splits" VALUES('i7c44d0783ea29f0a','ours','train');
INSERT INTO "splits" VALUES('i87855120f50e4251','ours','train');
INSERT INTO "splits" VALUES('i92117636992fc68e','ours','train');
INSERT INTO "splits" VALUES('i959c78cb84323812','ours','train');
INSERT INTO "splits" VALUES('id465b3f5936fe095','ours','train');
INSERT INTO "splits" VALUES('id5d0947803a6d475','ours','train');
INSERT INTO "splits" VALUES('ida87d34381294fc3','ours','train');
INSERT INTO "splits" VALUES('ie3ca8ece4d9d0ba5','ours','train');
INSERT INTO "splits" VALUES('ie97a8c2d90361f13','ours','validation');
INSERT INTO "splits" VALUES('if4a0d36253032bf5','ours','test');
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
INSERT INTO "stage_runs" VALUES('file-21e1ae1a81cb0933','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-21e1ae1a81cb0933','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-21e1ae1a81cb0933','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 25, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-7c9e6d32c46c6317','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-7c9e6d32c46c6317','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-7c9e6d32c46c6317','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 25, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-af58edc270fcd00f','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-af58edc270fcd00f','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-af58edc270fcd00f','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 28, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-b9b9c1cf50cc4ca2','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-b9b9c1cf50cc4ca2','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-b9b9c1cf50cc4ca2','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 24, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-c559a63578bcd71a','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-c559a63578bcd71a','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-c559a63578bcd71a','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 26, "doubts": 0}');
INSERT INTO "stage_runs" VALUES('file-e3c6ae2aa1c7e180','clips','','done',NULL,NULL,'{"items": 4, "clips": 4}');
INSERT INTO "stage_runs" VALUES('file-e3c6ae2aa1c7e180','cut','d26e0f7413cca150:61317afc2f878b5d','done',NULL,NULL,'{"items": 4}');
INSERT INTO "stage_runs" VALUES('file-e3c6ae2aa1c7e180','transcribe','caeb3aa971b634bd:61317afc2f878b5d','done',NULL,NULL,'{"words": 29, "doubts": 0}');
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
INSERT INTO "studio_projects" VALUES('scripted-1',1,'2027-01-02T10:33:10.497082Z',2,1,24,'bf095188a1425f5d',1,'2027-01-02 10:33:11.441033|e9eed8d10556ed728022f0297b53c4673a4f335baaf839524324b84cb6649052');
INSERT INTO "studio_projects" VALUES('scripted-2',2,'2027-01-02T10:33:10.560462Z',3,1,24,'bf095188a1425f5d',1,'2027-01-02 10:33:12.008790|a93931a59277703508fb4df4ff236a2b7aa9bfdbc30353659bd1c453e86335fb');
INSERT INTO "studio_projects" VALUES('scripted-3',3,'2027-01-02T10:33:10.624138Z',4,1,24,'bf095188a1425f5d',1,'2027-01-02 10:33:12.584659|fceac2d5df35b7dfa70ca56636e64eb794455eaf95fff4cc13a7ebe0d5ad7cb0');
CREATE TABLE studio_tasks (
    assignment INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    key TEXT NOT NULL, -- stands for the assignment in the task's data; its id would hint at gold and repeats
    task INTEGER, -- NULL when the server does not hold it
    text TEXT NOT NULL, -- as shown, to tell a correction from an untouched box
    answered_at TEXT -- the server's time of the newest annotation pulled
);
INSERT INTO "studio_tasks" VALUES(1,'3614c9a6d0eb1182',49,'Get off this field or I will hurt you.','2027-01-02T10:33:12.105434Z');
INSERT INTO "studio_tasks" VALUES(2,'6854e014e036f056',25,'You are a useless, lazy cook.','2027-01-02T10:33:11.539855Z');
INSERT INTO "studio_tasks" VALUES(3,'7e654fca1e4a299b',50,'I am sad that the bread has burned.','2027-01-02T10:33:12.126295Z');
INSERT INTO "studio_tasks" VALUES(4,'cb7dec9a3f593c93',1,'Learn to drive you clown.','2027-01-02T10:33:10.938934Z');
INSERT INTO "studio_tasks" VALUES(5,'8c730db9a9a0c995',2,'Nobody cares about your stupid ideas.','2027-01-02T10:33:10.963104Z');
INSERT INTO "studio_tasks" VALUES(6,'3ee899b5962be691',26,'I love every minute of that film.','2027-01-02T10:33:11.561144Z');
INSERT INTO "studio_tasks" VALUES(7,'7af38db54b8949f6',3,'Our seats are in the back row.','2027-01-02T10:33:10.986001Z');
INSERT INTO "studio_tasks" VALUES(8,'9b3e0eb462134288',27,'Bully a fool would miss that goal.','2027-01-02T10:33:11.581379Z');
INSERT INTO "studio_tasks" VALUES(9,'f5c92f01ced6a162',51,'You are the dumbest neighbor in town.','2027-01-02T10:33:12.146499Z');
INSERT INTO "studio_tasks" VALUES(10,'0aa13d5fc4fe62bb',4,'I am sad that the bread has burned.','2027-01-02T10:33:11.008552Z');
INSERT INTO "studio_tasks" VALUES(11,'4970b9cc7a1fe971',28,'What a brilliant past that was.','2027-01-02T10:33:11.601566Z');
INSERT INTO "studio_tasks" VALUES(12,'6f7ef6ef8d9b347d',29,'Put the rice in the big pot.','2027-01-02T10:33:11.621475Z');
INSERT INTO "studio_tasks" VALUES(13,'f7bb515d558b2125',30,'Nobody cares about your stupid ideas.','2027-01-02T10:33:11.643843Z');
INSERT INTO "studio_tasks" VALUES(14,'c2093c746e4ac9e2',52,'What a brilliant past that was.','2027-01-02T10:33:12.166909Z');
INSERT INTO "studio_tasks" VALUES(15,'109c8ddf379801cf',5,'The ending was very disappointing.','2027-01-02T10:33:11.031051Z');
INSERT INTO "studio_tasks" VALUES(16,'0496d83bd89c3c82',6,'The meeting has moved to Tuesday.','2027-01-02T10:33:11.053186Z');
INSERT INTO "studio_tasks" VALUES(17,'46c9164313235e6f',7,'You are a useless, lazy cook.','2027-01-02T10:33:11.076890Z');
INSERT INTO "studio_tasks" VALUES(18,'59b8dd65546aca0b',53,'Our seats are in the back row.','2027-01-02T10:33:12.186820Z');
INSERT INTO "studio_tasks" VALUES(19,'aee1d212f50410b2',8,'Touch my car and you will get a beating.','2027-01-02T10:33:11.099128Z');
INSERT INTO "studio_tasks" VALUES(20,'9fdbe85e5bf97af9',54,'Learn to drive you clown.','2027-01-02T10:33:12.209567Z');
INSERT INTO "studio_tasks" VALUES(21,'5986735b06057519',31,'This printer is broken again.','2027-01-02T10:33:11.664636Z');
INSERT INTO "studio_tasks" VALUES(22,'8628038b74ba2cb8',32,'Your roses look beautiful this year.','2027-01-02T10:33:11.685032Z');
INSERT INTO "studio_tasks" VALUES(23,'f8bfe88a997ac728',55,'The ending was very disappointing.','2027-01-02T10:33:12.230053Z');
INSERT INTO "studio_tasks" VALUES(24,'b1b69eabd3331278',33,'Turn left after the bridge.','2027-01-02T10:33:11.706864Z');
INSERT INTO "studio_tasks" VALUES(25,'a1aa1d2a05299b2c',34,'Get off this field or I will hurt you.','2027-01-02T10:33:11.727101Z');
INSERT INTO "studio_tasks" VALUES(26,'b0178018beaad8e1',9,'Shut up, you annoying little pest.','2027-01-02T10:33:11.121212Z');
INSERT INTO "studio_tasks" VALUES(27,'bee2b4fe3d57ca6b',56,'Bully a fool would miss that goal.','2027-01-02T10:33:12.256244Z');
INSERT INTO "studio_tasks" VALUES(28,'7a1d59918941ab0d',57,'The second half starts in 10 minutes.','2027-01-02T10:33:12.278925Z');
INSERT INTO "studio_tasks" VALUES(29,'bb9094104fa5e049',35,'This soup smells absolutely wonderful.','2027-01-02T10:33:11.747388Z');
INSERT INTO "studio_tasks" VALUES(30,'3ed6e070778da2a3',58,'Your roses look beautiful this year.','2027-01-02T10:33:12.299208Z');
INSERT INTO "studio_tasks" VALUES(31,'6f04d273a2aa7aa0',59,'Shut up, you annoying little pest.','2027-01-02T10:33:12.319221Z');
INSERT INTO "studio_tasks" VALUES(32,'de5d2187cec018d8',36,'I hate waiting at this junction.','2027-01-02T10:33:11.769099Z');
INSERT INTO "studio_tasks" VALUES(33,'1c11ba5f66fe9a03',60,'The meeting has moved to Tuesday.','2027-01-02T10:33:12.339261Z');
INSERT INTO "studio_tasks" VALUES(34,'172fcbc128902de0',61,'These plants need water twice a week.','2027-01-02T10:33:12.359362Z');
INSERT INTO "studio_tasks" VALUES(35,'125d797dfbdb7900',62,'Put the rice in the big pot.','2027-01-02T10:33:12.379493Z');
INSERT INTO "studio_tasks" VALUES(36,'ef51af9b69db0aa1',37,'Shut up, you annoying little pest.','2027-01-02T10:33:11.788804Z');
INSERT INTO "studio_tasks" VALUES(37,'3ccecfb06ed31875',10,'Your roses look beautiful this year.','2027-01-02T10:33:11.142523Z');
INSERT INTO "studio_tasks" VALUES(38,'5d7f4acf78e57511',38,'I am sad that the bread has burned.','2027-01-02T10:33:11.808451Z');
INSERT INTO "studio_tasks" VALUES(39,'638fd5364de09d7c',63,'This soup smells absolutely wonderful.','2027-01-02T10:33:12.399581Z');
INSERT INTO "studio_tasks" VALUES(40,'89cb73bcb331f478',11,'The second half starts in 10 minutes.','2027-01-02T10:33:11.163715Z');
INSERT INTO "studio_tasks" VALUES(41,'0f0b1e3a8f60cd7b',39,'Our seats are in the back row.','2027-01-02T10:33:11.828253Z');
INSERT INTO "studio_tasks" VALUES(42,'20ea9369c97e8806',40,'The ending was very disappointing.','2027-01-02T10:33:11.847983Z');
INSERT INTO "studio_tasks" VALUES(43,'6a2b0173d14d4849',41,'You are the dumbest neighbor in town.','2027-01-02T10:33:11.867959Z');
INSERT INTO "studio_tasks" VALUES(44,'80bddd3a8ad64634',12,'Bully a fool would miss that goal.','2027-01-02T10:33:11.186382Z');
INSERT INTO "studio_tasks" VALUES(45,'007324d09ccc6c72',13,'Put the rice in the big pot.','2027-01-02T10:33:11.207505Z');
INSERT INTO "studio_tasks" VALUES(46,'2452e3a362b09d1a',42,'The second half starts in 10 minutes.','2027-01-02T10:33:11.887708Z');
INSERT INTO "studio_tasks" VALUES(47,'e15f0e5d62130536',14,'Thank you for all your help today.','2027-01-02T10:33:11.228554Z');
INSERT INTO "studio_tasks" VALUES(48,'cb82531538b79bd8',15,'These plants need water twice a week.','2027-01-02T10:33:11.249668Z');
INSERT INTO "studio_tasks" VALUES(49,'a4fd99c3f553fa67',43,'I hope that tree falls on your head.','2027-01-02T10:33:11.907655Z');
INSERT INTO "studio_tasks" VALUES(50,'94c2cb50b93f6180',16,'What a brilliant past that was.','2027-01-02T10:33:11.273105Z');
INSERT INTO "studio_tasks" VALUES(51,'5d244744b94882f8',44,'These plants need water twice a week.','2027-01-02T10:33:11.927736Z');
INSERT INTO "studio_tasks" VALUES(52,'27e0576e2fd11fb6',17,'I hate waiting at this junction.','2027-01-02T10:33:11.294086Z');
INSERT INTO "studio_tasks" VALUES(53,'1e4c883912e89684',18,'Get off this field or I will hurt you.','2027-01-02T10:33:11.315394Z');
INSERT INTO "studio_tasks" VALUES(54,'efb47bfc1b4d9c90',19,'I hope that tree falls on your head.','2027-01-02T10:33:11.336608Z');
INSERT INTO "studio_tasks" VALUES(55,'9644ebb13feeafc8',64,'I hate waiting at this junction.','2027-01-02T10:33:12.419465Z');
INSERT INTO "studio_tasks" VALUES(56,'e743f2ec1e63799f',20,'I love every minute of that film.','2027-01-02T10:33:11.357375Z');
INSERT INTO "studio_tasks" VALUES(57,'ac95401f60283ead',65,'Turn left after the bridge.','2027-01-02T10:33:12.440689Z');
INSERT INTO "studio_tasks" VALUES(58,'4728b8030b03715b',66,'You are a useless, lazy cook.','2027-01-02T10:33:12.460729Z');
INSERT INTO "studio_tasks" VALUES(59,'ea211d8520b11d8b',45,'Touch my car and you will get a beating.','2027-01-02T10:33:11.948371Z');
INSERT INTO "studio_tasks" VALUES(60,'9182435ad421e328',67,'This printer is broken again.','2027-01-02T10:33:12.480879Z');
INSERT INTO "studio_tasks" VALUES(61,'8fd25157c3856a1a',46,'Learn to drive you clown.','2027-01-02T10:33:11.968320Z');
INSERT INTO "studio_tasks" VALUES(62,'5f6a2a991d1a3914',68,'Thank you for all your help today.','2027-01-02T10:33:12.501584Z');
INSERT INTO "studio_tasks" VALUES(63,'6d9b03a52b8f9c77',69,'Nobody cares about your stupid ideas.','2027-01-02T10:33:12.524571Z');
INSERT INTO "studio_tasks" VALUES(64,'713b52adee3767c0',21,'This printer is broken again.','2027-01-02T10:33:11.379106Z');
INSERT INTO "studio_tasks" VALUES(65,'0d166a16c47d9b2e',70,'I love every minute of that film.','2027-01-02T10:33:12.544477Z');
INSERT INTO "studio_tasks" VALUES(66,'b014f3f588fda142',47,'The meeting has moved to Tuesday.','2027-01-02T10:33:11.988829Z');
INSERT INTO "studio_tasks" VALUES(67,'8d3292d2a5241dda',22,'This soup smells absolutely wonderful.','2027-01-02T10:33:11.399633Z');
INSERT INTO "studio_tasks" VALUES(68,'c5972db59c910c6b',71,'I hope that tree falls on your head.','2027-01-02T10:33:12.564545Z');
INSERT INTO "studio_tasks" VALUES(69,'c2428a1f3b3eb2bd',72,'Touch my car and you will get a beating.','2027-01-02T10:33:12.584659Z');
INSERT INTO "studio_tasks" VALUES(70,'c43564c5c2e57d02',23,'Turn left after the bridge.','2027-01-02T10:33:11.420321Z');
INSERT INTO "studio_tasks" VALUES(71,'c268102b61adbaa3',24,'You are the dumbest neighbor in town.','2027-01-02T10:33:11.441033Z');
INSERT INTO "studio_tasks" VALUES(72,'d4a66601055ee7c3',48,'Thank you for all your help today.','2027-01-02T10:33:12.008790Z');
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
    flags TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (source, position)
) WITHOUT ROWID;
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',0,0.91,1.06,'I',0.885,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',1,1.06,1.28,'hate',0.962,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',2,1.28,1.67,'waiting',0.944,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',3,1.67,1.77,'at',0.979,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',4,1.85,2.04,'this',0.996,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',5,2.04,2.54,'junction.',0.99,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',6,3.61,3.85,'Learn',0.962,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',7,3.85,3.97,'to',0.979,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',8,3.97,4.42,'drive',0.998,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',9,4.42,4.62,'you',0.336,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',10,4.66,5.06,'clown.',0.701,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',11,6.11,6.39,'Turn',0.965,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',12,6.39,6.68,'left',0.998,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',13,6.68,7.0,'after',0.997,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',14,7.0,7.13,'the',0.997,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',15,7.18,7.65,'bridge.',0.996,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',16,8.64,8.9,'Touch',0.988,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',17,8.9,9.12,'my',0.995,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',18,9.12,9.64,'car',0.999,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',19,9.9,10.07,'and',0.561,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',20,10.07,10.18,'you',0.998,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',21,10.18,10.3,'will',0.967,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',22,10.3,10.5,'get',0.998,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',23,10.5,10.62,'a',0.979,'[]');
INSERT INTO "words" VALUES('file-21e1ae1a81cb0933',24,10.67,11.04,'beating.',0.981,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',0,0.92,1.04,'I',0.897,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',1,1.04,1.4,'love',0.975,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',2,1.4,1.82,'every',0.995,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',3,1.82,2.18,'minute',0.997,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',4,2.27,2.41,'of',0.997,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',5,2.41,2.65,'that',0.991,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',6,2.65,3.01,'film.',0.997,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',7,4.1,4.37,'Shut',0.963,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',8,4.37,4.58,'up,',0.974,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',9,5.0,5.11,'you',0.978,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',10,5.11,5.51,'annoying',0.845,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',11,5.51,5.79,'little',0.989,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',12,5.86,6.39,'pest.',0.956,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',13,7.38,7.73,'Our',0.925,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',14,7.73,7.97,'seats',0.985,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',15,8.03,8.27,'are',0.999,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',16,8.27,8.39,'in',0.998,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',17,8.39,8.48,'the',0.998,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',18,8.54,8.82,'back',0.968,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',19,8.82,9.17,'row.',0.993,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',20,10.2,10.31,'The',0.96,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',21,10.31,10.67,'ending',0.997,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',22,10.67,10.85,'was',0.995,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',23,10.85,11.12,'very',0.997,'[]');
INSERT INTO "words" VALUES('file-7c9e6d32c46c6317',24,11.12,11.66,'disappointing.',0.995,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',0,0.95,1.2,'These',0.932,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',1,1.2,1.69,'plants',0.994,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',2,1.69,1.88,'need',0.995,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',3,2.02,2.28,'water',0.827,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',4,2.32,2.68,'twice',0.993,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',5,2.68,2.81,'a',0.999,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',6,2.81,3.04,'week.',1.0,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',7,4.16,4.33,'Your',0.987,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',8,4.33,4.83,'roses',0.992,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',9,4.83,5.01,'look',0.995,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',10,5.21,5.66,'beautiful',0.996,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',11,5.75,5.97,'this',0.993,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',12,5.97,6.25,'year.',0.999,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',13,7.3,7.46,'I',0.991,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',14,7.46,7.67,'hope',0.999,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',15,7.76,7.9,'that',0.988,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',16,7.9,8.19,'tree',0.979,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',17,8.19,8.59,'falls',0.98,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',18,8.59,8.75,'on',0.999,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',19,8.75,8.9,'your',0.998,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',20,8.9,9.25,'head.',0.998,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',21,10.27,10.39,'You',0.974,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',22,10.39,10.52,'are',0.95,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',23,10.52,10.64,'the',0.991,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',24,10.64,11.05,'dumbest',0.948,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',25,11.05,11.42,'neighbor',0.881,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',26,11.42,11.56,'in',0.997,'[]');
INSERT INTO "words" VALUES('file-af58edc270fcd00f',27,11.61,12.03,'town.',0.992,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',0,0.91,0.95,'The',0.795,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',1,0.95,1.33,'meeting',0.994,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',2,1.33,1.51,'has',0.991,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',3,1.51,1.87,'moved',0.995,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',4,1.9,1.99,'to',0.998,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',5,1.99,2.53,'Tuesday.',0.641,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',6,3.55,3.82,'Thank',0.961,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',7,3.82,4.02,'you',0.99,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',8,4.02,4.23,'for',0.993,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',9,4.23,4.45,'all',0.987,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',10,4.45,4.63,'your',0.99,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',11,4.63,4.88,'help',0.989,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',12,4.88,5.38,'today.',0.998,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',13,6.4,6.9,'Nobody',0.953,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',14,6.95,7.35,'cares',0.999,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',15,7.35,7.64,'about',0.999,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',16,7.64,7.82,'your',0.996,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',17,7.82,8.26,'stupid',0.999,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',18,8.31,8.86,'ideas.',0.98,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',19,10.1,10.34,'This',0.986,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',20,10.34,10.81,'printer',0.994,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',21,10.81,11.0,'is',0.989,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',22,11.0,11.36,'broken',0.994,'[]');
INSERT INTO "words" VALUES('file-b9b9c1cf50cc4ca2',23,11.36,11.83,'again.',0.995,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',0,0.91,1.12,'This',0.924,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',1,1.12,1.3,'soup',0.996,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',2,1.39,1.93,'smells',0.989,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',3,1.93,2.75,'absolutely',0.999,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',4,2.82,3.3,'wonderful.',0.999,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',5,4.33,4.46,'Put',0.953,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',6,4.52,4.63,'the',0.998,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',7,4.63,4.99,'rice',0.997,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',8,4.99,5.12,'in',0.996,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',9,5.12,5.22,'the',0.986,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',10,5.27,5.43,'big',0.973,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',11,5.5,5.73,'pot.',0.988,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',12,6.95,7.07,'You',0.989,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',13,7.07,7.22,'are',0.994,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',14,7.22,7.33,'a',0.669,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',15,7.33,8.07,'useless,',0.995,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',16,8.37,8.75,'lazy',0.92,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',17,8.84,9.14,'cook.',0.986,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',18,10.23,10.37,'I',0.982,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',19,10.37,10.52,'am',0.966,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',20,10.52,10.91,'sad',0.988,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',21,10.96,11.04,'that',0.974,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',22,11.11,11.16,'the',0.998,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',23,11.26,11.5,'bread',0.997,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',24,11.5,11.69,'has',0.996,'[]');
INSERT INTO "words" VALUES('file-c559a63578bcd71a',25,11.69,12.11,'burned.',0.826,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',0,0.91,1.02,'The',0.932,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',1,1.02,1.39,'second',0.978,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',2,1.39,1.75,'half',0.999,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',3,1.75,2.13,'starts',0.994,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',4,2.13,2.29,'in',0.996,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',5,2.34,2.57,'10',0.73,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',6,2.57,2.83,'minutes.',0.956,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',7,4.17,4.49,'Bully',0.353,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',8,4.49,4.63,'a',0.511,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',9,4.63,4.94,'fool',0.97,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',10,4.94,5.09,'would',0.992,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',11,5.15,5.47,'miss',0.979,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',12,5.47,5.68,'that',0.993,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',13,5.8,6.05,'goal.',0.947,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',14,7.08,7.22,'Get',0.868,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',15,7.22,7.47,'off',0.995,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',16,7.5,7.76,'this',0.988,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',17,7.76,8.12,'field',0.946,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',18,8.12,8.28,'or',0.696,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',19,8.28,8.46,'I',0.986,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',20,8.46,8.6,'will',0.977,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',21,8.6,8.89,'hurt',0.996,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',22,8.89,9.13,'you.',0.998,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',23,10.17,10.29,'What',0.972,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',24,10.29,10.37,'a',0.975,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',25,10.37,10.82,'brilliant',0.992,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',26,10.9,11.26,'past',0.524,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',27,11.26,11.42,'that',0.976,'[]');
INSERT INTO "words" VALUES('file-e3c6ae2aa1c7e180',28,11.46,11.94,'was.',0.995,'[]');
CREATE INDEX sources_by_content ON sources (content_hash);
CREATE INDEX spans_by_source ON spans (source, start);
CREATE INDEX items_by_source ON items (source, start);
CREATE INDEX successions_by_successor ON successions (successor);
CREATE INDEX corrections_by_item ON corrections (item);
CREATE VIEW corrected_items AS
SELECT items.id, source, origin, start, end,
    coalesce(fix.text, items.text) AS text,
    coalesce(fix.roman, items.roman) AS roman,
    speaker,
    iif(fix.id IS NULL, items.hindi_share, fix.hindi_share) AS hindi_share,
    iif(fix.id IS NULL, items.mixing_index, fix.mixing_index) AS mixing_index,
    flags, video, audio, extra, superseded, items.text AS raw_text, items.rowid AS position
FROM items
LEFT JOIN corrections AS fix ON fix.id = (SELECT max(id) FROM corrections WHERE item = items.id);
CREATE VIEW current_items AS SELECT * FROM corrected_items WHERE NOT superseded;
CREATE INDEX assignments_by_item ON assignments (item);
CREATE INDEX assignments_by_annotator ON assignments (annotator, round, position);
CREATE INDEX judgments_by_assignment ON judgments (assignment);
CREATE VIEW latest_judgments AS
SELECT judgments.id, assignment, item, annotator, round, reason, withdrawn, outcome, answers, text, rationale,
    problem, seconds, submitted_at,
    coalesce(judgments.guideline_version, assignments.guideline_version) AS guideline_version
FROM assignments
JOIN judgments ON judgments.id = (SELECT max(id) FROM judgments WHERE assignment = assignments.id);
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('assignments',72);
INSERT INTO "sqlite_sequence" VALUES('judgments',72);
INSERT INTO "sqlite_sequence" VALUES('applied_edits',1);
COMMIT;
PRAGMA user_version = 1;
