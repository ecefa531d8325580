cases:
  - name: final-status
    not_on: [snowflake]  # its frame is the whole partition
    skip_on: [sqlite, postgres, mariadb]
    setup: |
      CREATE TABLE events (id INTEGER PRIMARY KEY, ticket_id INTEGER, seen_at TIMESTAMP, status TEXT,
        owner_team TEXT);
      INSERT INTO events VALUES (1,1,'2026-03-01 09:00','new','amber'), (2,1,'2026-03-01 10:00','open',NULL),
        (3,1,'2026-03-02 09:00','done',NULL), (4,2,'2026-03-01 11:00','new','teal');
    wrong: SELECT id, LAST_VALUE(status) OVER (PARTITION BY ticket_id ORDER BY seen_at) AS final_status FROM events
    right: |
      SELECT id, LAST_VALUE(status) OVER (PARTITION BY ticket_id ORDER BY seen_at
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS final_status FROM events
    want: defect
    why: The window gives every row its own status, and it is not the ticket's last.
    fixable: true
    innocent:
      - |
        SELECT id, LAST_VALUE(owner_team IGNORE NULLS) OVER (PARTITION BY ticket_id ORDER BY seen_at) AS team
          FROM events
      - |
        SELECT ticket_id, LAST_VALUE(status) OVER (PARTITION BY ticket_id ORDER BY seen_at) AS final_status FROM events
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ticket_id ORDER BY seen_at DESC) = 1
  - name: open-and-close
    not_on: [snowflake]  # its frame is the whole partition
    skip_on: [mariadb]
    setup: |
      CREATE TABLE ticks (symbol TEXT, minute INTEGER, price INTEGER);
      INSERT INTO ticks VALUES ('AA',1,10), ('AA',2,12), ('AA',3,11), ('BB',1,50), ('BB',2,47);
    wrong: |
      SELECT DISTINCT symbol, FIRST_VALUE(price) OVER w AS opening, LAST_VALUE(price) OVER w AS closing
      FROM ticks WINDOW w AS (PARTITION BY symbol ORDER BY minute)
    right: |
      SELECT DISTINCT symbol, FIRST_VALUE(price) OVER w AS opening, LAST_VALUE(price) OVER w AS closing
      FROM ticks WINDOW w AS (PARTITION BY symbol ORDER BY minute ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
    want: defect
    why: Every price comes out as a closing price.
    fixable: true
    innocent:
      - |
        SELECT DISTINCT symbol, FIRST_VALUE(price) OVER (PARTITION BY symbol ORDER BY minute DESC) AS closing FROM ticks
  - name: over-groups-in-a-cte
    not_on: [snowflake]  # its frame is the whole partition
    setup: &steps |
      CREATE TABLE steps (walker TEXT, day INTEGER, n INTEGER);
      INSERT INTO steps VALUES ('a',1,5), ('a',1,6), ('a',2,9), ('b',1,4);
    wrong: |
      WITH d AS (SELECT walker, last_value(SUM(n)) OVER (PARTITION BY walker ORDER BY day) AS l FROM steps GROUP BY walker, day)
      SELECT walker, MAX(l) FROM d GROUP BY walker
    right: SELECT walker, SUM(n) FROM steps s WHERE day = (SELECT MAX(day) FROM steps WHERE walker = s.walker) GROUP BY walker
    want: defect
    fixable: true
  - name: with-ties
    not_on: [snowflake]  # its frame is the whole partition
    setup: *steps
    wrong: SELECT n, LAST_VALUE(n) OVER (PARTITION BY walker ORDER BY day) AS l FROM steps
    right: SELECT n, FIRST_VALUE(n) OVER (PARTITION BY walker ORDER BY day DESC) AS l FROM steps
    want: noted
