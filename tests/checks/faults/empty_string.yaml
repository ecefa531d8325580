about: The data marks a missing value with an empty string, and the statement looks only for NULL.
cases:
  - name: missing-websites
    setup: |
      CREATE TABLE contacts (id INTEGER PRIMARY KEY, website VARCHAR, region VARCHAR);
      INSERT INTO contacts VALUES (1, 'shop.example', 'north'), (2, '', NULL), (3, '', 'south');
    wrong: SELECT COUNT(*) AS without_website FROM contacts WHERE website IS NULL
    right: SELECT COUNT(*) AS without_website FROM contacts WHERE NULLIF(website, '') IS NULL
    want: noted
    why: No value is NULL and two are empty.
    innocent:
      - SELECT COUNT(*) AS without_region FROM contacts WHERE region IS NULL
      - SELECT COUNT(*) AS without_website FROM contacts WHERE website IS NULL OR website = ''
  - name: no-fallback
    setup: |
      CREATE TABLE visits (id INTEGER, login VARCHAR, device VARCHAR);
      INSERT INTO visits VALUES (1, 'u1', 'd1'), (2, '', 'd2'), (3, '', 'd3'), (4, NULL, 'd4');
    wrong: SELECT COUNT(DISTINCT COALESCE(login, device)) AS visitors FROM visits
    right: SELECT COUNT(DISTINCT COALESCE(NULLIF(login, ''), device)) AS visitors FROM visits
    want: noted
    why: Two visitors with an empty login do not fall back and count as one.
    innocent:
      - SELECT id, COALESCE(login, '') AS login FROM visits
  - name: counted-in-having
    engine: sqlite
    setup: |
      CREATE TABLE parcels (id INTEGER, depot TEXT, tracking TEXT);
      INSERT INTO parcels VALUES (1, 'n', 'T1'), (2, 'n', ''), (3, 's', 'T2'), (4, 's', 'T3');
    wrong: SELECT depot FROM parcels GROUP BY depot HAVING COUNT(tracking) = COUNT(*)
    right: SELECT depot FROM parcels GROUP BY depot HAVING COUNT(NULLIF(tracking, '')) = COUNT(*)
    want: noted
    innocent:
      - SELECT COUNT(tracking) FROM parcels WHERE depot = 's'
      - SELECT id FROM parcels WHERE tracking IS NOT NULL AND tracking <> ''
