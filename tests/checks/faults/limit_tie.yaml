cases:
  - name: busiest-store
    setup: |
      CREATE TABLE sales (id INTEGER PRIMARY KEY, store VARCHAR);
      INSERT INTO sales VALUES (1, 'east'), (2, 'east'), (3, 'west'), (4, 'west'), (5, 'north');
    wrong: SELECT store FROM sales GROUP BY store ORDER BY COUNT(*) DESC LIMIT 1
    right: SELECT store FROM sales GROUP BY store QUALIFY RANK() OVER (ORDER BY COUNT(*) DESC) = 1
    want: noted
    innocent:
      - SELECT store FROM sales GROUP BY store ORDER BY COUNT(*) DESC, store LIMIT 1
      - SELECT COUNT(*) AS most_sales FROM sales GROUP BY store ORDER BY COUNT(*) DESC LIMIT 1
  - name: second-page
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT id FROM loans ORDER BY days DESC LIMIT 5 OFFSET 2
    right: SELECT id FROM loans ORDER BY days DESC, id LIMIT 5 OFFSET 2
    want: noted
    innocent:
      - SELECT days FROM loans ORDER BY days DESC LIMIT 2
      - SELECT id FROM loans ORDER BY days DESC LIMIT 2 OFFSET 1
      - WITH top AS (SELECT id, days FROM loans ORDER BY days DESC LIMIT 2) SELECT SUM(days) FROM top
  - name: across-a-union
    setup: |
      CREATE TABLE loans (id INTEGER, branch VARCHAR, kind VARCHAR, days INTEGER, fine DECIMAL(6, 2));
      INSERT INTO loans VALUES (1, 'east', 'book', 7, 0.50), (2, 'east', 'film', 21, 9.50), (3, 'west', 'book', 21, 12.00), (4, 'west', 'map', 40, 4.25), (5, 'north', NULL, 3, NULL), (6, 'east', 'book', 14, 2.00);
    wrong: SELECT branch, days FROM loans WHERE kind = 'film' UNION ALL SELECT branch, days FROM loans WHERE kind = 'book' ORDER BY days DESC LIMIT 1
    right: SELECT branch, days FROM loans WHERE kind = 'film' UNION ALL SELECT branch, days FROM loans WHERE kind = 'book' ORDER BY days DESC, branch LIMIT 1
    want: noted
  - name: unordered-lookup
    setup: |
      CREATE TABLE members (id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR, active INTEGER);
      INSERT INTO members VALUES (1, 'Ann', 'Ashby', 1), (2, 'Bo', 'Brent', 0), (3, 'Cy', 'Corby', 1), (4, 'Ann', 'Brent', 1), (5, 'Di', 'Ashby', 1);
      CREATE TABLE visits (visit_id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES members (id), room VARCHAR, fee INTEGER, locker INTEGER);
      INSERT INTO visits VALUES (11, 1, 'gym', 5, 3), (12, 1, 'pool', 4, NULL), (13, 2, 'gym', 6, NULL), (14, 4, 'pool', 3, 8), (15, NULL, 'gym', 9, 2);
    wrong: SELECT m.id, (SELECT v.room FROM visits v WHERE v.member_id = m.id LIMIT 1) AS room FROM members m
    right: SELECT m.id, (SELECT v.room FROM visits v WHERE v.member_id = m.id ORDER BY v.visit_id LIMIT 1) AS room FROM members m
    want: noted
    innocent:
      - SELECT * FROM visits LIMIT 2
      - SELECT COUNT(*) FROM (SELECT fee FROM visits LIMIT 2) t
