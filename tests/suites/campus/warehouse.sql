-- A small university with HR and finance. All of it is invented. No constraints: some data is flawed on purpose.
-- Department 6 is new: it has no staff, courses or postings.
CREATE TABLE departments AS FROM (VALUES (1,'MATH','Mathematics','Science',2),(2,'PHYS','Physics','Science',3),(3,'HIST','History','Humanities',4),
  (4,'ECON','Economics','Social Science',5),(5,'LING','Linguistics','Humanities',1),(6,'DATA','Data Science','Science',NULL)) t(id,code,name,faculty,head_id);
CREATE TABLE terms AS FROM (VALUES (1,'2023FA',DATE '2023-09-01',DATE '2023-12-20'),(2,'2024SP',DATE '2024-01-10',DATE '2024-05-15'),
  (3,'2024FA',DATE '2024-09-01',DATE '2024-12-20'),(4,'2025SP',DATE '2025-01-10',DATE '2025-05-15')) t(id,code,starts_on,ends_on);
CREATE TABLE courses AS SELECT i::INT id, d.code||'-'||(100+i*17) code, d.id dept_id, (2+i%3)::INT credits, (100+(i-1)//4*100)::INT course_level
  FROM range(1,13) t(i) JOIN departments d ON d.id=1+i%5 ORDER BY 1;
CREATE TABLE prerequisites AS FROM (VALUES (5,1),(5,2),(6,1),(7,3),(9,5),(9,6),(10,5),(11,7),(11,2)) t(course_id,prereq_id);
-- SCI was loaded twice.
CREATE TABLE buildings AS FROM (VALUES ('SCI','Science Block','North'),('SCI','Science Block','North'),('LIB','Library','North'),('OLD','Old Hall','City')) t(code,name,site);
CREATE TABLE staff AS SELECT i::INT id, 'E'||lpad(i::VARCHAR,4,'0') staff_no, (1+i%5)::INT dept_id, CASE WHEN i>1 THEN 1+(i-2)//4 END::INT manager_id,
  ['academic','professional','academic','technical'][1+i%4] job_family, (40000+i*7%9*4000)::INT salary, DATE '2018-01-15'+(i*53)::INT hired_on FROM range(1,25) t(i);
-- valid_to is exclusive, and 9999-12-31 on the current position.
CREATE TABLE position_history AS SELECT s::INT staff_id, (k+1)::INT seq, 'G'||(5+k+s%2) pay_grade, (1-(s+k)%3*0.25)::DECIMAL(3,2) fte,
  CASE WHEN k=0 THEN DATE '2018-01-15'+(s*53)::INT ELSE make_date(2024,k*4,1) END valid_from,
  CASE WHEN k<s%3 THEN make_date(2024,k*4+4,1) ELSE DATE '9999-12-31' END valid_to FROM range(1,25) a(s), range(3) b(k) WHERE k<=s%3 ORDER BY 1,2;
CREATE TABLE payroll AS SELECT s.id staff_id, make_date(2024,m*2,1) paid_on, (s.salary//6)::DECIMAL(10,2) gross FROM staff s, range(1,7) b(m) ORDER BY 1,2;
CREATE TABLE sections AS SELECT c::INT course_id, t::INT term_id, n::INT section_no, CASE WHEN (c+t+n)%9>0 THEN 1+(c*3+t+n)%16 END::INT instructor_id,
  ['SCI','LIB','OLD'][1+(c+n)%3] building_code, (6+(c+t)%3*2)::INT capacity, ['in_person','online','in_person','hybrid'][1+(c+t*n)%4] delivery
  FROM range(1,12) a(c), range(1,5) b(t), range(1,3) d(n) WHERE (c+t)%4>0 AND (n=1 OR c<6) ORDER BY 1,2,3;
CREATE TABLE students AS SELECT i::INT id, 'S'||(7000+i) student_no, CASE WHEN i%9>0 THEN 1+i%5 END::INT major_dept_id, (1+i*3%11)::INT advisor_id,
  (2021+i%3)::INT cohort_year, ['Home','International','Home','EU'][1+i%4] residency FROM range(1,41) t(i);
CREATE TABLE grade_bands AS FROM (VALUES ('A',80,100,4.0),('B',65,79,3.0),('C',50,64,2.0),('F',0,49,0.0)) t(letter,min_mark,max_mark,grade_points);
CREATE TABLE enrolments AS SELECT s::INT student_id, course_id, term_id, section_no,
  CASE WHEN (s+course_id*2+term_id)%11=0 THEN 'withdrawn' WHEN (s*2+course_id+term_id)%17=0 THEN 'audit' ELSE 'completed' END status,
  CASE WHEN status='completed' THEN 38+(s*13+course_id*7+term_id*5)%60 END::INT mark, (400+course_id%3*150)::DECIMAL(8,2) fee,
  t.starts_on-19+((s+course_id)%19)::INT+to_hours(8+s%9) enrolled_at
  FROM sections x JOIN terms t ON t.id=x.term_id, range(1,37) a(s)
  WHERE (s*s+s*course_id*3+course_id*5+term_id*7+s*term_id)%7=0 AND section_no=CASE WHEN course_id<6 THEN 1+s%2 ELSE 1 END ORDER BY 1,2,3;
CREATE TABLE scholarships AS SELECT i::INT id, (1+i*5%19)::INT student_id, (1+i%4)::INT term_id, (250+i%3*250)::DECIMAL(8,2) amount FROM range(1,31) t(i);
CREATE TABLE accounts AS FROM (VALUES (1,'1000','Cash','asset'),(2,'1200','Receivables','asset'),(3,'2000','Payables','liability'),(4,'4000','Tuition','revenue'),
  (5,'5000','Wages','expense'),(6,'5100','Travel','expense'),(7,'5200','Equipment','expense'),(8,'5900','Contingency','expense')) t(id,code,name,account_type);
CREATE TABLE ledger AS SELECT i::INT id, (1+(i+i//6)%5)::INT dept_id, [5,6,7,2,1,3][1+i%6] debit_account_id, [1,3,3,4,2,1][1+i%6] credit_account_id,
  (100+i*7%13*50)::DECIMAL(10,2) amount, TIMESTAMP '2024-01-01 09:00'+to_days((i*2)::INT)+to_hours(i%8) posted_at,
  CASE WHEN i%7>0 THEN 1+i%5 END::INT approved_by FROM range(1,183) t(i);
CREATE TABLE budgets AS SELECT d::INT dept_id, a::INT account_id, 2024 fiscal_year, q::INT fiscal_quarter, (500+(d+a+q)%4*200)::DECIMAL(10,2) amount
  FROM range(1,7) x(d), range(5,8) y(a), range(1,5) z(q) ORDER BY 1,2,4;
CREATE TABLE account_balances AS SELECT a::INT account_id, last_day(make_date(2024,m,1)) as_of, (5000+a*900+m*a*131%700)::DECIMAL(12,2) balance
  FROM range(1,4) x(a), range(1,13) y(m) ORDER BY 1,2;
-- The card system writes staff numbers without the E or the zeros; the grants system uses its own numbers.
CREATE TABLE card_spend AS SELECT i::INT id, (1+i*5%17)::VARCHAR holder_no, (30+i*11%90)::DECIMAL(8,2) amount FROM range(1,26) t(i);
CREATE TABLE grants AS SELECT i::INT id, (9000+i%4)::INT lead_staff_id, ['MATH','PHYS','HIST'][1+i%3] dept_code, (10000*i)::INT award FROM range(1,8) t(i);
