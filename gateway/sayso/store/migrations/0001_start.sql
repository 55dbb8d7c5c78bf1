-- Times are Unix times. A column marked JSON holds the pydantic form of the type that reads it.

CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE chats (
    id INTEGER PRIMARY KEY,
    platform TEXT NOT NULL,
    native_id TEXT NOT NULL,
    thread TEXT NOT NULL,
    is_group INTEGER NOT NULL,
    held INTEGER NOT NULL DEFAULT 0, -- nothing is sent until somebody writes there
    UNIQUE (platform, native_id, thread)
);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY,
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    name TEXT NOT NULL, -- empty for the foreground
    sender TEXT NOT NULL, -- JSON
    language TEXT NOT NULL,
    mode TEXT NOT NULL DEFAULT 'write',
    yolo_until REAL NOT NULL DEFAULT 0,
    project TEXT,
    agent TEXT NOT NULL DEFAULT 'null', -- JSON
    parent INTEGER, -- where its mission was started
    epoch INTEGER NOT NULL DEFAULT 0, -- how often it has started afresh
    first_entry INTEGER NOT NULL DEFAULT 0, -- the context starts here
    digest TEXT NOT NULL DEFAULT '', -- of what came before
    loaded TEXT NOT NULL DEFAULT '[]', -- JSON: tools that are offered with their schemas
    active_at REAL NOT NULL,
    UNIQUE (chat, person, name)
);
CREATE INDEX conversations_of_person ON conversations (person);
CREATE INDEX conversations_of_parent ON conversations (parent) WHERE parent IS NOT NULL;

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    platform TEXT NOT NULL, -- empty for the tasks of jobs and missions
    uid TEXT NOT NULL,
    conversation INTEGER NOT NULL REFERENCES conversations,
    message_id TEXT NOT NULL,
    body TEXT NOT NULL, -- JSON
    lane TEXT, -- 'ordered' or 'at_once' while it waits
    crashes INTEGER NOT NULL DEFAULT 0,
    received_at REAL NOT NULL,
    UNIQUE (platform, uid)
);
CREATE INDEX inbox_waiting ON inbox (conversation, id) WHERE lane IS NOT NULL;
CREATE INDEX inbox_quoted ON inbox (conversation, message_id);
CREATE INDEX inbox_age ON inbox (received_at);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    state TEXT NOT NULL DEFAULT 'open',
    reply_to TEXT NOT NULL DEFAULT '',
    errand TEXT, -- the uid of the task that it carries out
    direct INTEGER NOT NULL DEFAULT 0, -- one call, no model
    quiet INTEGER NOT NULL DEFAULT 0, -- its answer goes to a mission
    stopping INTEGER NOT NULL DEFAULT 0,
    cleared INTEGER NOT NULL DEFAULT 0, -- "Allow for this task"
    crashes INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    budget INTEGER, -- of tokens
    answer TEXT NOT NULL DEFAULT '',
    received_at REAL NOT NULL,
    ended_at REAL
);
CREATE UNIQUE INDEX turns_open ON turns (conversation) WHERE state = 'open';
CREATE INDEX turns_of_conversation ON turns (conversation);
CREATE INDEX turns_of_errand ON turns (errand) WHERE errand IS NOT NULL;
CREATE INDEX turns_age ON turns (received_at);

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    role TEXT NOT NULL,
    content TEXT NOT NULL,
    taint INTEGER NOT NULL DEFAULT 0 -- its own, or that of its calls' results
);
CREATE INDEX entries_of_conversation ON entries (conversation, id);
CREATE INDEX entries_of_turn ON entries (turn);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    entry INTEGER, -- NULL for a call that another program makes
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL, -- JSON
    state TEXT NOT NULL DEFAULT 'new',
    ruling TEXT NOT NULL DEFAULT 'null', -- JSON
    request TEXT,
    checkpoint TEXT,
    outcome TEXT,
    result TEXT NOT NULL DEFAULT '',
    changed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX calls_of_turn ON calls (turn);
CREATE INDEX calls_of_entry ON calls (entry);
CREATE INDEX calls_interrupted ON calls (tool) WHERE outcome = 'interrupted';

CREATE TABLE links (
    conversation INTEGER NOT NULL REFERENCES conversations,
    url TEXT NOT NULL,
    PRIMARY KEY (conversation, url)
) WITHOUT ROWID;

CREATE TABLE attachments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    name TEXT NOT NULL,
    file TEXT NOT NULL, -- in the media folder; empty for a call's long output
    text TEXT NOT NULL,
    taint INTEGER NOT NULL,
    received_at REAL NOT NULL
);
CREATE INDEX attachments_of_conversation ON attachments (conversation);

CREATE TABLE requests (
    code TEXT PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    kind TEXT NOT NULL,
    card TEXT NOT NULL, -- JSON
    lifetime REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'open',
    choice TEXT NOT NULL DEFAULT '',
    created_at REAL NOT NULL,
    shown_at REAL -- when it was first delivered whole
);
CREATE UNIQUE INDEX requests_open ON requests (conversation) WHERE state = 'open';

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT UNIQUE,
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    language TEXT NOT NULL,
    kind TEXT NOT NULL,
    part TEXT NOT NULL, -- JSON: the whole message, before it is split
    subject TEXT, -- a request's code, or what a live message is about
    laid_out INTEGER NOT NULL DEFAULT 0,
    created_at REAL NOT NULL
);
CREATE INDEX outbox_new ON outbox (chat, id) WHERE NOT laid_out;
CREATE INDEX outbox_of_subject ON outbox (subject) WHERE subject IS NOT NULL;
CREATE INDEX outbox_age ON outbox (created_at);

CREATE TABLE parts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES outbox ON DELETE CASCADE,
    chat INTEGER NOT NULL REFERENCES chats,
    part TEXT NOT NULL, -- JSON
    replaces TEXT, -- the sent_id that it edits
    state TEXT NOT NULL DEFAULT 'waiting',
    not_before REAL NOT NULL DEFAULT 0,
    late_failures INTEGER NOT NULL DEFAULT 0, -- reported after the platform had accepted it
    sent_id TEXT,
    sent_at REAL
);
CREATE INDEX parts_waiting ON parts (chat, id) WHERE state = 'waiting';
CREATE INDEX parts_failed ON parts (chat) WHERE state = 'failed';
CREATE INDEX parts_said ON parts (chat, sent_at) WHERE sent_id IS NOT NULL;
CREATE INDEX parts_quoted ON parts (sent_id, chat) WHERE sent_id IS NOT NULL;
CREATE INDEX parts_of_message ON parts (message);

CREATE TABLE grants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    subject TEXT NOT NULL,
    expires_at REAL,
    UNIQUE (conversation, subject)
);

CREATE TABLE consents (
    chat INTEGER NOT NULL REFERENCES chats,
    person TEXT NOT NULL,
    tool TEXT NOT NULL,
    PRIMARY KEY (chat, person, tool)
) WITHOUT ROWID;

CREATE TABLE judgements (command TEXT PRIMARY KEY, level INTEGER NOT NULL, reason TEXT NOT NULL);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    path TEXT NOT NULL, -- or, where `final` is set, whatever cannot be taken back
    before TEXT NOT NULL, -- JSON
    after TEXT NOT NULL, -- JSON
    final INTEGER NOT NULL,
    made_at REAL NOT NULL
);
CREATE INDEX changes_of_conversation ON changes (conversation, turn);
CREATE INDEX changes_of_turn ON changes (turn);

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    person TEXT NOT NULL,
    platform TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments TEXT NOT NULL,
    level INTEGER NOT NULL,
    reason TEXT NOT NULL,
    source TEXT NOT NULL,
    decision TEXT NOT NULL,
    decider TEXT NOT NULL,
    outcome TEXT NOT NULL,
    hash TEXT NOT NULL
);

CREATE TABLE aliases (account TEXT PRIMARY KEY, aliases TEXT NOT NULL) WITHOUT ROWID; -- JSON
CREATE TABLE members (account TEXT PRIMARY KEY, role TEXT NOT NULL, name TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE invitations (code TEXT PRIMARY KEY, role TEXT NOT NULL, expires_at REAL NOT NULL, account TEXT);

CREATE TABLE missions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER REFERENCES conversations, -- its own, for its requests
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    taint INTEGER NOT NULL,
    progress TEXT NOT NULL, -- JSON: decisions, counters and the open question
    created_at REAL NOT NULL
);
CREATE INDEX missions_of_conversation ON missions (conversation);
CREATE INDEX missions_by_state ON missions (state);

CREATE TABLE steps (
    mission INTEGER NOT NULL REFERENCES missions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    step TEXT NOT NULL, -- JSON
    PRIMARY KEY (mission, position)
) WITHOUT ROWID;
