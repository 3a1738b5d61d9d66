-- Task files are recognised anywhere in the vault; the tools keep to one folder.

CREATE TABLE agent_task_files (
    file_id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    id INTEGER NOT NULL,
    status TEXT,                -- NULL for a note that is only named like a task: its id is taken
    ready INTEGER NOT NULL,     -- pending, with no unfinished blocker; kept true by the triggers
    owner TEXT NOT NULL,        -- '' for nobody
    subject TEXT,
    tags TEXT,                  -- JSON
    details TEXT                -- JSON: the fields that no list shows
);
CREATE INDEX agent_tasks_by_id ON agent_task_files (folder, id, status);
CREATE INDEX agent_tasks_by_status ON agent_task_files (folder, status, id);
CREATE INDEX agent_tasks_by_owner ON agent_task_files (folder, owner, id);
CREATE INDEX agent_tasks_by_owner_and_status ON agent_task_files (folder, owner, status, id);
CREATE INDEX ready_agent_tasks ON agent_task_files (folder, id) WHERE ready;
CREATE INDEX ready_agent_tasks_by_owner ON agent_task_files (folder, owner, id) WHERE ready;

CREATE TABLE agent_task_tags (
    file_id INTEGER, tag_folded TEXT, folder TEXT NOT NULL, id INTEGER NOT NULL, status TEXT NOT NULL,
    PRIMARY KEY (file_id, tag_folded)
) WITHOUT ROWID;
CREATE INDEX agent_tasks_by_tag ON agent_task_tags (folder, tag_folded, id);
CREATE INDEX unfinished_agent_tasks_by_tag ON agent_task_tags (folder, tag_folded, id, status)
WHERE status != 'completed';

-- `blockedBy` as the file has it. `blocks` only mirrors it, and is not indexed.
CREATE TABLE agent_task_blockers (
    file_id INTEGER, blocker INTEGER, folder TEXT NOT NULL, id INTEGER NOT NULL,
    PRIMARY KEY (file_id, blocker)
) WITHOUT ROWID;
CREATE INDEX agent_tasks_by_blocker ON agent_task_blockers (folder, blocker, id);

-- A blocker whose file cannot be read as a task is not known to be finished.
CREATE VIEW open_agent_task_blockers AS
SELECT * FROM agent_task_blockers AS edge
WHERE EXISTS (
    SELECT 1 FROM agent_task_files
    WHERE folder = edge.folder AND id = edge.blocker AND status IS NOT 'completed'
);

-- Without these, finding a ready task would test every blocked one. They hold for any order in
-- which a file's rows arrive.
CREATE TRIGGER agent_task_added AFTER INSERT ON agent_task_files BEGIN
    UPDATE agent_task_files SET ready = 0
    WHERE file_id = NEW.file_id
      AND EXISTS (SELECT 1 FROM open_agent_task_blockers WHERE file_id = NEW.file_id);
    UPDATE agent_task_files SET ready = 0
    WHERE NEW.status IS NOT 'completed' AND file_id IN (
        SELECT file_id FROM agent_task_blockers WHERE folder = NEW.folder AND blocker = NEW.id
    );
END;

CREATE TRIGGER agent_task_blocker_added AFTER INSERT ON agent_task_blockers BEGIN
    UPDATE agent_task_files SET ready = 0
    WHERE file_id = NEW.file_id AND EXISTS (
        SELECT 1 FROM open_agent_task_blockers WHERE file_id = NEW.file_id AND blocker = NEW.blocker
    );
END;

CREATE TRIGGER agent_task_removed AFTER DELETE ON agent_task_files BEGIN
    UPDATE agent_task_files
    SET ready = status = 'pending' AND NOT EXISTS (
        SELECT 1 FROM open_agent_task_blockers WHERE file_id = agent_task_files.file_id
    )
    WHERE file_id IN (
        SELECT file_id FROM agent_task_blockers WHERE folder = OLD.folder AND blocker = OLD.id
    );
END;

CREATE VIEW agent_tasks AS
SELECT task.id, subject, status, nullif(owner, '') AS owner, path, ready, tags
FROM agent_task_files AS task JOIN files ON files.id = file_id
WHERE status IS NOT NULL;
