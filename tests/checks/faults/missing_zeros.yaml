cases:
  - name: spent-least
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT m.id FROM visits v JOIN members m ON v.member_id = m.id GROUP BY m.id ORDER BY SUM(v.fee), m.id LIMIT 1
    right: SELECT m.id FROM members m LEFT JOIN visits v ON v.member_id = m.id GROUP BY m.id ORDER BY COALESCE(SUM(v.fee), 0), m.id LIMIT 1
    want: noted
    innocent:
      - SELECT m.id FROM visits v JOIN members m ON v.member_id = m.id GROUP BY m.id HAVING COUNT(*) BETWEEN 1 AND 2
      - SELECT m.id FROM visits v JOIN members m ON v.member_id = m.id WHERE m.town = 'Brent' GROUP BY m.id HAVING COUNT(*) < 2
    not_on:
      - mariadb
