cases:
  - name: stored-all-rows
    setup: |
      CREATE TABLE generation (year INTEGER, source TEXT, gwh INTEGER);
      INSERT INTO generation VALUES (2023,'wind',41), (2023,'solar',17), (2023,'hydro',29), (2023,'Total',87),
        (2024,'wind',48), (2024,'solar',23), (2024,'hydro',26), (2024,'Total',97), (2025,'wind',55),
        (2025,'solar',31), (2025,'hydro',28), (2025,'Total',114);
      CREATE TABLE fuel_sales (year INTEGER, brand TEXT, litres INTEGER);
      INSERT INTO fuel_sales VALUES (2024,'Total',60), (2024,'Apex',45), (2024,'Orbit',38), (2025,'Total',64),
        (2025,'Apex',41), (2025,'Orbit',40);
    wrong: SELECT year, SUM(gwh) AS gwh FROM generation GROUP BY year
    right: SELECT year, SUM(gwh) AS gwh FROM generation WHERE source <> 'Total' GROUP BY year
    want: defect
    why: In every year one source equals the sum of the others, so the result is double.
    fixable: true
    innocent:
      - SELECT year, SUM(litres) AS litres FROM fuel_sales GROUP BY year
      - SELECT source, SUM(gwh) AS gwh FROM generation GROUP BY source
  - name: all-ages-in-one-year
    setup: |
      CREATE TABLE people (town TEXT, ages TEXT, heads INTEGER);
      INSERT INTO people VALUES ('a','young',3), ('a','old',4), ('a','All ages',7), ('b','young',5), ('b','old',1), ('b','All ages',6),
        ('c','young',2), ('c','old',9), ('c','All ages',11);
    wrong: WITH p AS (SELECT * FROM people WHERE town <> 'c') SELECT SUM(heads) FROM p
    right: SELECT SUM(heads) FROM people WHERE town <> 'c' AND ages = 'All ages'
    want: defect
    fixable: true
