-- Task files are recognised anywhere in the vault; the tools keep to one folder.

CREATE TABLE agent_task_files (
    file_id INTEGER PRIMARY KEY,
    folder TEXT NOT NULL,
    id INTEGER NOT NULL,
    status TEXT,                -- NULL for a note that is only named like a task: its id is taken
    startable INTEGER NOT NULL, -- pending, and read whole
    blocked INTEGER NOT NULL,   -- has an unfinished blocker; set by the triggers below
    ready INTEGER GENERATED ALWAYS AS (startable AND NOT blocked),
    owner TEXT NOT NULL,        -- '' for nobody
    subject TEXT,
    tags TEXT,                  -- JSON
    details TEXT                -- JSON: all that the file says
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

-- Without `blocked`, finding a ready task would test every blocked one. These keep it true in
-- whatever order rows come and go. Inserting a file's id into the view works it out anew.
CREATE VIEW agent_task_recheck (file_id) AS SELECT NULL WHERE 0;
CREATE TRIGGER agent_task_rechecked INSTEAD OF INSERT ON agent_task_recheck BEGIN
    UPDATE agent_task_files
    SET blocked = EXISTS (SELECT 1 FROM open_agent_task_blockers WHERE file_id = NEW.file_id)
    WHERE file_id = NEW.file_id;
END;
CREATE TRIGGER agent_task_added AFTER INSERT ON agent_task_files BEGIN
    INSERT INTO agent_task_recheck
    SELECT NEW.file_id UNION ALL
    SELECT file_id FROM agent_task_blockers WHERE folder = NEW.folder AND blocker = NEW.id;
END;
CREATE TRIGGER agent_task_removed AFTER DELETE ON agent_task_files BEGIN
    INSERT INTO agent_task_recheck
    SELECT file_id FROM agent_task_blockers WHERE folder = OLD.folder AND blocker = OLD.id;
END;
CREATE TRIGGER agent_task_blocker_added AFTER INSERT ON agent_task_blockers BEGIN
    INSERT INTO agent_task_recheck VALUES (NEW.file_id);
END;
CREATE TRIGGER agent_task_blocker_removed AFTER DELETE ON agent_task_blockers BEGIN
    INSERT INTO agent_task_recheck VALUES (OLD.file_id);
END;

CREATE VIEW agent_tasks AS
SELECT task.id, subject, status, nullif(owner, '') AS owner, path, ready, tags
FROM agent_task_files AS task JOIN files ON files.id = file_id
WHERE status IS NOT NULL;
