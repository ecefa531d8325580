cases:
  - name: daily-visitors
    setup: |
      CREATE TABLE visits (id INTEGER PRIMARY KEY, day DATE, visitor_id INTEGER, session_id INTEGER);
      INSERT INTO visits VALUES (1,'2026-03-01',1,11), (2,'2026-03-01',2,12), (3,'2026-03-02',1,13),
        (4,'2026-03-02',1,13), (5,'2026-03-03',1,14);
    wrong: SELECT SUM(n) AS visitors FROM (SELECT day, COUNT(DISTINCT visitor_id) AS n FROM visits GROUP BY day) d
    right: SELECT COUNT(DISTINCT visitor_id) AS visitors FROM visits
    want: noted
    why: Two visitors are reported as four; visitor-days may be meant.
    innocent:
      - SELECT SUM(n) AS sessions FROM (SELECT day, COUNT(DISTINCT session_id) AS n FROM visits GROUP BY day) d
      - |
        SELECT AVG(n) AS visitors_a_day FROM (SELECT day, COUNT(DISTINCT visitor_id) AS n FROM visits GROUP BY day) d
  - name: share-of-buyers
    setup: |
      CREATE TABLE purchases (buyer_id INTEGER, category TEXT, country TEXT);
      INSERT INTO purchases VALUES (1,'books','PT'), (1,'games','PT'), (2,'books','FR'), (3,'games','FR'),
        (3,'books','FR');
    wrong: |
      SELECT category, 1.0 * COUNT(DISTINCT buyer_id) / SUM(COUNT(DISTINCT buyer_id)) OVER () AS share_of_buyers
        FROM purchases GROUP BY category
    right: |
      SELECT category, 1.0 * COUNT(DISTINCT buyer_id) / (SELECT COUNT(DISTINCT buyer_id)
        FROM purchases) AS share_of_buyers FROM purchases GROUP BY category
    want: noted
    why: All buyers bought books, and the share shown is 60%.
    innocent:
      - |
        SELECT country, 1.0 * COUNT(DISTINCT buyer_id) / SUM(COUNT(DISTINCT buyer_id)) OVER () AS share_of_buyers
          FROM purchases GROUP BY country
  - name: rolled-up-within-each-club
    setup: CREATE TABLE swims (club TEXT, week INTEGER, swimmer INTEGER); INSERT INTO swims VALUES ('a',1,1), ('a',2,1), ('b',1,1), ('b',2,2);
    wrong: WITH w AS (SELECT club, week, COUNT(DISTINCT swimmer) AS n FROM swims GROUP BY club, week) SELECT club, SUM(n) FROM w GROUP BY club
    right: WITH w AS (SELECT club, week, COUNT(DISTINCT swimmer) AS n FROM swims GROUP BY club, week) SELECT club, week, SUM(n) FROM w GROUP BY club, week
    want: noted
