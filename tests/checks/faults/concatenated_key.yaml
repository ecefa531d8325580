cases:
  - name: grouped-one-scope-up
    setup: &seats |
      CREATE TABLE seats (coach TEXT, seat TEXT, deck TEXT, fare INTEGER);
      INSERT INTO seats VALUES ('1','11','up',5), ('11','1',NULL,7), ('2','3','up',9), ('2','3','low',4);
      CREATE TABLE faults (coach TEXT, seat TEXT, fault TEXT);
      INSERT INTO faults VALUES ('1','11','torn'), ('2','3','loose');
    wrong: |
      WITH keyed AS (SELECT CONCAT(coach, seat) AS place, fare FROM seats)
      SELECT SUM(fare) AS fares FROM keyed GROUP BY place
    right: SELECT SUM(fare) AS fares FROM seats GROUP BY coach, seat
    want: defect
    fixable: true
    innocent:
      - SELECT CONCAT(coach, seat) AS label, fare FROM seats
      - SELECT COUNT(DISTINCT CONCAT(coach, '/', seat)) AS places FROM seats
      - SELECT COUNT(DISTINCT CONCAT(coach, seat)) AS places FROM seats WHERE fare <> 7
  - name: joined-on
    setup: *seats
    wrong: SELECT s.fare, f.fault FROM seats s JOIN faults f ON f.coach || f.seat = s.coach || s.seat
    right: SELECT s.fare, f.fault FROM seats s JOIN faults f ON f.coach = s.coach AND f.seat = s.seat
    want: defect
    fixable: true
  - name: partitioned-by
    setup: *seats
    wrong: SELECT fare, SUM(fare) OVER (PARTITION BY coach || seat) AS in_place FROM seats
    right: SELECT fare, SUM(fare) OVER (PARTITION BY coach, seat) AS in_place FROM seats
    want: defect
    fixable: true
