cases:
  - name: against-a-cte
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: WITH v AS (SELECT * FROM visits) SELECT m.id FROM members m LEFT JOIN v ON m.id = v.member_id WHERE v.locker IS NULL
    right: WITH v AS (SELECT * FROM visits) SELECT m.id FROM members m LEFT JOIN v ON m.id = v.member_id WHERE v.member_id IS NULL
    want: noted
    innocent:
      - SELECT m.id FROM members m LEFT JOIN visits v ON m.id = v.member_id WHERE v.room IS NULL
