-- Every checkbox line. A `_key` column is case-folded, and NULL where LIKE needs no such copy.
CREATE TABLE task_lines (
    file_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    status INTEGER NOT NULL,        -- 0 to 5, in sort order; 0 to 2 are not done
    priority INTEGER NOT NULL,      -- 0 highest to 5 lowest; 3 is none
    counted INTEGER NOT NULL,       -- passes the global filter
    real_dates INTEGER NOT NULL,    -- a bit for each date below that is present and possible
    planned INTEGER NOT NULL,       -- the first two of those bits
    due_day INTEGER NOT NULL,       -- days from the year 1; 9999999 without a real due date
    scheduled TEXT, start TEXT, due TEXT, created TEXT, done TEXT, cancelled TEXT,  -- as written
    description TEXT NOT NULL,
    description_key TEXT,           -- also without the global filter
    tags TEXT NOT NULL,             -- one a line
    tags_key TEXT,
    symbol TEXT NOT NULL,
    status_name TEXT NOT NULL,
    recurrence TEXT,
    task_id TEXT,
    depends_on TEXT,                -- a JSON list
    heading TEXT,
    parent_line INTEGER,
    is_sub_item INTEGER NOT NULL,
    frame TEXT NOT NULL,            -- the line, with a newline in place of its description
    markdown TEXT GENERATED ALWAYS AS (replace(frame, char(10), description))
);
CREATE UNIQUE INDEX tasks_by_file ON task_lines (file_id, line);
-- Read through urgency_bands. It covers the common filters, so that a miss never reads the table.
CREATE INDEX tasks_by_urgency ON task_lines (
    status, priority, planned, due_day, counted, description_key, description, tags_key, tags,
    real_dates, scheduled, start, due, created, done, cancelled, file_id, line
);
CREATE INDEX tasks_by_scheduled ON task_lines (scheduled) WHERE scheduled NOT NULL;
CREATE INDEX tasks_by_start ON task_lines (start) WHERE start NOT NULL;
CREATE INDEX tasks_by_due ON task_lines (due) WHERE due NOT NULL;
CREATE INDEX tasks_by_created ON task_lines (created) WHERE created NOT NULL;
CREATE INDEX tasks_by_done ON task_lines (done) WHERE done NOT NULL;
CREATE INDEX tasks_by_cancelled ON task_lines (cancelled) WHERE cancelled NOT NULL;
CREATE INDEX tasks_by_id ON task_lines (task_id) WHERE task_id NOT NULL;
CREATE INDEX tasks_by_depends_on ON task_lines (depends_on) WHERE depends_on NOT NULL;

-- The notes that have tasks. `path_order` sorts as the plugin sorts paths.
CREATE TABLE task_notes (file_id INTEGER PRIMARY KEY, path TEXT NOT NULL, path_order TEXT NOT NULL);
CREATE UNIQUE INDEX task_notes_by_path ON task_notes (path);

-- Urgency changes every day, so no index holds it. But it follows from status, priority and the
-- distance of three dates from today. Each row here is a range of tasks_by_urgency, with due dates
-- as offsets from today, whose tasks all fall in one band of urgency. A query in the default order
-- reads the bands from the top, sorts each alone, and stops when its page is full.
CREATE TABLE urgency_bands (
    status INTEGER, band INTEGER, priority INTEGER, planned INTEGER,
    is_scheduled INTEGER, starts_later INTEGER, first_due INTEGER, last_due INTEGER,
    PRIMARY KEY (status, band, priority, planned, is_scheduled, starts_later)
) WITHOUT ROWID;

WITH RECURSIVE
    statuses (status) AS (VALUES (0), (1), (2), (3), (4), (5)),
    priorities (priority, score) AS (VALUES (0, 9), (1, 6), (2, 3.9), (3, 1.95), (4, 0), (5, -1.8)),
    plans (planned, is_scheduled, starts_later) AS (VALUES
        (0, 0, 0), (1, 0, 0), (1, 1, 0), (2, 0, 0), (2, 0, 1),
        (3, 0, 0), (3, 0, 1), (3, 1, 0), (3, 1, 1)
    ),
    near (day) AS (VALUES (-6) UNION ALL SELECT day + 1 FROM near WHERE day < 13),
    dues (first_due, last_due, score) AS (
        VALUES (-4000000, -7, 12), (14, 4000000, 2.4), (4000001, 9999999, 0)
        UNION ALL SELECT day, day, 12 * ((14 - day) * 0.8 / 21 + 0.2) FROM near
    )
INSERT INTO urgency_bands
-- No urgency comes near the edge of a band, so rounding cannot put a task in the wrong one.
SELECT status,
       CAST((28.001 - dues.score - priorities.score - 5 * is_scheduled + 3 * starts_later) / 4
            AS INTEGER) AS band,
       priority, planned, is_scheduled, starts_later, min(first_due), max(last_due)
FROM statuses, priorities, plans, dues
GROUP BY status, band, priority, planned, is_scheduled, starts_later;

-- Pairs of unfinished tasks, by rowid, of which the first waits for the second.
CREATE VIEW task_waits AS
SELECT waiting.rowid AS blocked, needed.rowid AS blocking
FROM task_lines AS waiting INDEXED BY tasks_by_depends_on
CROSS JOIN json_each(waiting.depends_on)
CROSS JOIN task_lines AS needed INDEXED BY tasks_by_id ON needed.task_id = value
WHERE waiting.depends_on NOT NULL AND waiting.status <= 2 AND waiting.counted
  AND needed.status <= 2 AND needed.counted;

CREATE VIEW tasks AS
SELECT path, line, description,
       CASE status WHEN 0 THEN 'IN_PROGRESS' WHEN 1 THEN 'TODO' WHEN 2 THEN 'ON_HOLD'
                   WHEN 3 THEN 'DONE' WHEN 4 THEN 'CANCELLED' ELSE 'NON_TASK' END AS status_type,
       CASE priority WHEN 0 THEN 'highest' WHEN 1 THEN 'high' WHEN 2 THEN 'medium'
                     WHEN 4 THEN 'low' WHEN 5 THEN 'lowest' END AS priority,
       due, scheduled, start, created, done, cancelled, recurrence, heading,
       nullif(replace(tags, char(10), ' '), '') AS tags, status_name, task_id, depends_on
FROM task_lines JOIN task_notes USING (file_id)
WHERE counted;
