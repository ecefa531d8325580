cases:
  - name: counts-its-own-key
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT member_id FROM visits GROUP BY member_id HAVING COUNT(DISTINCT member_id) > 1
    right: SELECT member_id FROM visits GROUP BY member_id HAVING COUNT(DISTINCT room) > 1
    want: defect
    innocent:
      - SELECT id FROM members GROUP BY id HAVING COUNT(*) > 1
      - SELECT member_id, COUNT(DISTINCT room) FROM visits WHERE room = 'gym' GROUP BY member_id ORDER BY 1 LIMIT 1
  - name: forgot-the-join
    engine: sqlite
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT name FROM members GROUP BY id HAVING COUNT(*) >= 3
    right: SELECT m.name FROM members m JOIN visits v ON v.member_id = m.id GROUP BY m.id HAVING COUNT(*) >= 3
    want: defect
  - name: grouped-too-finely
    engine: sqlite
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT town, COUNT(*) FROM members GROUP BY id, town
    right: SELECT town, COUNT(*) FROM members GROUP BY town
    want: noted
