cases:
  - name: never-swam
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT DISTINCT m.id FROM members m LEFT JOIN visits v ON v.member_id = m.id WHERE v.room <> 'pool' OR v.room IS NULL
    right: SELECT id FROM members m WHERE NOT EXISTS (SELECT 1 FROM visits v WHERE v.member_id = m.id AND v.room = 'pool')
    want: noted
    innocent:
      - SELECT m.id, v.fee FROM members m JOIN visits v ON v.member_id = m.id WHERE v.room <> 'pool'
      - SELECT v.fee FROM members m JOIN visits v ON v.member_id = m.id WHERE m.town <> 'Brent'
