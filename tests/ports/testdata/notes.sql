PRAGMA journal_mode = WAL;
CREATE TABLE note(id INTEGER PRIMARY KEY, body TEXT, weight REAL);
CREATE INDEX by_body ON note(body);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
INSERT INTO note SELECT i, printf('note %05d', i * 7919 % 10007), i / 8.0 FROM n;
BEGIN;
DELETE FROM note WHERE id % 2;
ROLLBACK;
SELECT count(*), min(body), max(body), sum(weight), 9223372036854775807 / 3 FROM note;
SELECT id, rank() OVER (ORDER BY body DESC) FROM note LIMIT 3;
SELECT json_group_array(id), date('2040-02-28', '+2 days') FROM note WHERE body LIKE 'note 0001_';
