cases:
  - name: the-wrong-table
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT visit_id FROM visits WHERE fee > 3 AND visit_id NOT IN (SELECT DISTINCT visit_id FROM visits)
    right: SELECT visit_id FROM visits WHERE fee > 3 AND visit_id NOT IN (SELECT visit_id FROM visits WHERE room = 'gym')
    want: defect
    innocent:
      - SELECT visit_id FROM visits WHERE fee NOT IN (SELECT fee FROM visits WHERE room = 'gym')
      - SELECT visit_id FROM visits WHERE fee > (SELECT MIN(fee) FROM visits)
      - SELECT visit_id FROM visits WHERE fee > (SELECT MAX(locker) FROM visits)
