cases:
  - name: late-deliveries
    setup: |
      CREATE TABLE deliveries (id INTEGER PRIMARY KEY, days INTEGER, signed BOOLEAN);
      INSERT INTO deliveries VALUES (1,2,true), (2,9,false), (3,3,NULL), (4,12,true);
    wrong: SELECT COUNT(days > 7) AS late FROM deliveries
    right: SELECT COUNT(*) FILTER (WHERE days > 7) AS late FROM deliveries
    want: defect
    why: Two deliveries are late, and four are counted.
    fixable: true
    innocent:
      - SELECT COUNT(days > 7 OR NULL) AS late FROM deliveries
      - SELECT COUNT(signed) AS answered FROM deliveries
  - name: if-one-else-zero
    family: aggregation
    setup: |
      CREATE TABLE tests (test_id INTEGER, suite TEXT, outcome TEXT);
      INSERT INTO tests VALUES (1,'api','pass'), (2,'api','fail'), (3,'ui','pass'), (4,'ui','pass');
    wrong: SELECT suite, COUNT(IF(outcome = 'fail', 1, 0)) AS failures FROM tests GROUP BY suite
    right: SELECT suite, COUNT(IF(outcome = 'fail', 1, NULL)) AS failures FROM tests GROUP BY suite
    want: defect
    why: A suite with no failure shows two.
    fixable: true
    innocent:
      - SELECT suite, COUNT(DISTINCT IF(outcome = 'fail', 1, 0)) AS kinds FROM tests GROUP BY suite
  - name: a-flag-made-in-a-cte
    setup: &marks CREATE TABLE marks (pupil INTEGER, form TEXT, mark INTEGER); INSERT INTO marks VALUES (1,'a',30), (2,'a',70), (3,'b',80);
    wrong: WITH m AS (SELECT form, mark >= 50 AS passed FROM marks) SELECT form FROM m GROUP BY form HAVING COUNT(passed) = 1
    right: SELECT form FROM marks WHERE mark >= 50 GROUP BY form HAVING COUNT(*) = 1
    want: defect
    fixable: true
    innocent:
      - WITH m AS (SELECT mark >= 50 AS passed FROM marks) SELECT 1.0 * SUM(CASE WHEN passed THEN 1 END) / COUNT(passed) FROM m
  - name: an-id-or-zero
    setup: *marks
    wrong: SELECT COUNT(CASE WHEN mark >= 50 THEN pupil ELSE 0 END) FROM marks
    right: SELECT COUNT(CASE WHEN mark >= 50 THEN pupil END) FROM marks
    want: defect
    fixable: true
