cases:
  - name: letter-t
    engine: sqlite
    setup: |
      CREATE TABLE jobs (job_id INTEGER, ran_at TEXT, queued_at TEXT);
      INSERT INTO jobs VALUES (1,'2026-03-10T08:00:00','2026-03-10 07:00:00'),
        (2,'2026-03-31T09:00:00','2026-03-31 08:00:00'), (3,'2026-04-01T09:00:00','2026-04-01 08:00:00');
    wrong: SELECT COUNT(*) AS jobs FROM jobs WHERE ran_at BETWEEN '2026-03-01 00:00:00' AND '2026-03-31 23:59:59'
    right: |
      SELECT COUNT(*) AS jobs FROM jobs WHERE datetime(ran_at) BETWEEN '2026-03-01 00:00:00' AND '2026-03-31 23:59:59'
    want: defect
    why: The stored T sorts after the space in the bound, so all of 31 March is lost.
    fixable: true
    innocent:
      - |
        SELECT COUNT(*) AS jobs FROM jobs WHERE queued_at BETWEEN '2026-03-01 00:00:00' AND '2026-03-31 23:59:59'
  - name: t-in-the-bound
    engine: sqlite
    setup: CREATE TABLE pings (seen TEXT); INSERT INTO pings VALUES ('2026-03-10 15:00:00'), ('2026-03-11 08:00:00');
    wrong: WITH p AS (SELECT seen AS t FROM pings) SELECT COUNT(*) FROM p WHERE t >= '2026-03-10T12:00:00'
    right: SELECT COUNT(*) FROM pings WHERE seen >= '2026-03-10 12:00:00'
    want: defect
    fixable: true
