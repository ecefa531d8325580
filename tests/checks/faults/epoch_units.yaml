cases:
  - name: since-march
    setup: |
      CREATE TABLE events (id INTEGER PRIMARY KEY, created BIGINT, bytes BIGINT);
      INSERT INTO events VALUES (1,1768000000000,1772400000000), (2,1773000000000,52000),
        (3,1774000000000,1900000000);
    wrong: SELECT COUNT(*) AS events FROM events WHERE created >= epoch(TIMESTAMP '2026-03-01')
    right: SELECT COUNT(*) AS events FROM events WHERE created >= epoch_ms(TIMESTAMP '2026-03-01')
    want: defect
    why: The column is a thousand times the bound, so the January event passes too.
    fixable: true
    innocent:
      - SELECT COUNT(*) AS events FROM events WHERE bytes >= 1000000000
      - SELECT COUNT(*) AS events FROM events WHERE created / 1000 >= epoch(TIMESTAMP '2026-03-01')
  - name: all-in-1970
    not_on: [postgres, mariadb, trino]
    setup: |
      CREATE TABLE uploads (upload_id INTEGER, received BIGINT, duration_ms BIGINT);
      INSERT INTO uploads VALUES (1,1772409600,61000), (2,1772413200,125000), (3,1772582400,9000);
    wrong: SELECT CAST(epoch_ms(received) AS DATE) AS day, COUNT(*) AS uploads FROM uploads GROUP BY 1
    right: SELECT CAST(epoch_ms(received * 1000) AS DATE) AS day, COUNT(*) AS uploads FROM uploads GROUP BY 1
    want: defect
    why: Every upload lands on one day of January 1970; read as seconds they are days of 2026.
    fixable: true
    innocent:
      - SELECT upload_id, strftime(epoch_ms(duration_ms), '%M:%S') AS took FROM uploads
  - name: milliseconds-in-sqlite
    engine: sqlite
    setup: &taps CREATE TABLE taps (tapped_at BIGINT, n INTEGER); INSERT INTO taps VALUES (1772409600000,1), (1772582400000,2);
    wrong: SELECT date(tapped_at, 'unixepoch') AS d, SUM(n) FROM taps GROUP BY date(tapped_at, 'unixepoch')
    right: SELECT date(tapped_at / 1000, 'unixepoch') AS d, SUM(n) FROM taps GROUP BY 1
    want: defect
    fixable: true
  - name: a-bound-written-as-a-number
    setup: *taps
    wrong: WITH t AS (SELECT * FROM taps) SELECT SUM(n) FROM t WHERE tapped_at > 1772496000
    right: SELECT SUM(n) FROM taps WHERE tapped_at > 1772496000000
    want: defect
    fixable: true
  - name: both-units
    setup: CREATE TABLE taps (t BIGINT); INSERT INTO taps VALUES (1772409600000), (1772582400);
    wrong: SELECT epoch_ms(t) FROM taps
    right: SELECT CASE WHEN t > 100000000000 THEN epoch_ms(t) ELSE epoch_ms(t * 1000) END FROM taps
    want: noted
    skip_on: [sqlite, postgres, mariadb, trino]
