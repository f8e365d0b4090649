-- Q: What was our revenue per year, excluding cancelled orders?
SELECT toYear(ordered_at) AS year, sum(total) AS revenue
FROM orders
WHERE status != 'cancelled'
GROUP BY year
ORDER BY year;
----
-- Q: How many active customers do we have?
select count(*) from customers where is_active = true
----
-- Q: What is the average order value by channel?
SELECT channel, ROUND(AVG(total), 2) AS avg_order_value, COUNT(*) AS orders
FROM orders
GROUP BY channel
ORDER BY avg_order_value DESC, channel;
----
-- Q: Show monthly sales for 2024.
SELECT DATE_TRUNC('month', ordered_at) AS month, SUM(total) AS total
FROM orders
WHERE EXTRACT(YEAR FROM ordered_at) = 2024
GROUP BY 1
ORDER BY 1;
----
-- Q: What share of orders is cancelled each quarter?
SELECT
    concat(toString(toYear(ordered_at)), '-Q', toString(toQuarter(ordered_at))) AS quarter,
    countIf(status = 'cancelled') AS cancelled,
    count() AS all_orders,
    round(100 * cancelled / all_orders, 2) AS cancel_pct
FROM orders
GROUP BY quarter
ORDER BY quarter;
----
-- Q: Which email domains are most common among customers?
SELECT splitByChar('@', assumeNotNull(email))[2] AS domain, count() AS customers
FROM customers
WHERE email IS NOT NULL
GROUP BY domain
ORDER BY customers DESC, domain
LIMIT 10;
----
-- Q: Which weekday gets the most orders?
SELECT dateName('weekday', ordered_at) AS weekday, count() AS n
FROM orders
GROUP BY weekday
ORDER BY n DESC, weekday;
----
-- Q: What are the median and 95th percentile days to ship by priority?
SELECT priority,
       quantileExact(0.5)(dateDiff('day', toDate(ordered_at), ship_date)) AS p50,
       quantileExact(0.95)(dateDiff('day', toDate(ordered_at), ship_date)) AS p95
FROM orders
WHERE ship_date IS NOT NULL
GROUP BY priority
ORDER BY priority;
----
-- Q: Which ten products have the best margin percentage?
SELECT product_id, name, list_price, cost,
       ROUND((list_price - cost) / NULLIF(list_price, 0) * 100, 1) AS margin_pct
FROM products
ORDER BY margin_pct DESC, product_id
LIMIT 10;
----
-- Q: How many products carry each tag?
SELECT arrayJoin(tags) AS tag, count() AS products FROM products GROUP BY tag ORDER BY products DESC, tag;
----
-- Q: Which colours do we offer in each category?
SELECT category, arraySort(groupUniqArray(attributes['color'])) AS colors
FROM products
WHERE mapContains(attributes, 'color')
GROUP BY category
ORDER BY category;
----
-- Q: What is the age distribution of our customers at the end of 2024?
WITH age('year', birth_date, toDate32('2024-12-31')) AS years
SELECT multiIf(birth_date IS NULL, 'unknown', years < 25, '<25', years < 40, '25-39', years < 60, '40-59', '60+') AS age_band,
       count() AS customers
FROM customers
GROUP BY age_band
ORDER BY age_band;
----
-- Q: Are there duplicate email addresses, ignoring case and spaces?
SELECT LOWER(TRIM(email)) AS email, COUNT(*) AS cnt
FROM customers
WHERE email IS NOT NULL
GROUP BY email
HAVING COUNT(*) > 1
ORDER BY cnt DESC, email;
----
-- Q: Which orders were shipped before they were placed?
SELECT order_id, ordered_at, ship_date FROM orders WHERE ship_date < CAST(ordered_at AS DATE) ORDER BY order_id;
----
-- Q: What are the most starred projects?
SELECT project, count() AS stars FROM events WHERE event_type = 'star' GROUP BY project ORDER BY stars DESC, project LIMIT 20
----
-- Q: Which browsers do our users use?
SELECT JSONExtractString(payload, 'browser') AS browser, count() AS events, uniqExact(user_login) AS users
FROM events
GROUP BY browser
ORDER BY events DESC, browser;
----
-- Q: How many events come from each country according to the payload?
SELECT JSON_VALUE(payload, '$.geo.country') AS country, COUNT(*) AS event_count
FROM events
GROUP BY country
ORDER BY event_count DESC, country ASC;
----
-- Q: What is the ingestion lag per event type?
SELECT event_type,
       round(avg(dateDiff('millisecond', toDateTime64(created_at, 3), received_at)), 1) AS avg_lag_ms,
       max(dateDiff('millisecond', toDateTime64(created_at, 3), received_at)) AS max_lag_ms
FROM events
GROUP BY event_type
ORDER BY event_type;
----
-- Q: Which file extensions get the most changed lines?
SELECT extract(path, '\\.([A-Za-z0-9]+)$') AS ext, sum(additions + deletions) AS churn
FROM events
WHERE event_type = 'push' AND path != ''
GROUP BY ext
ORDER BY churn DESC, ext
LIMIT 15;
----
-- Q: Which branches are pushed to most?
select replace(ref, 'refs/heads/', '') as branch, count(1) as pushes
from events
where event_type = 'push' and ref like 'refs/heads/%'
group by branch
order by pushes desc, branch
limit 10;
----
-- Q: How much have we refunded for each return reason?
SELECT reason, COUNT(*) AS returns, SUM(refund) AS refund FROM returns GROUP BY reason ORDER BY refund DESC, reason;
----
-- Q: What is the average supplier rating per country?
SELECT country, round(avg(rating), 2) AS rating, count() AS suppliers FROM suppliers GROUP BY country ORDER BY rating DESC, country;
----
-- Q: List supplier phone numbers with digits only.
SELECT supplier_id, name, REGEXP_REPLACE(phone, '[^0-9]', '') AS phone
FROM suppliers
ORDER BY supplier_id;
----
-- Q: Which suppliers have comments that mention complaints or delays?
SELECT supplier_id, name, comment
FROM suppliers
WHERE comment ILIKE '%complain%' OR comment ILIKE '%delay%' OR comment ILIKE '%late%'
ORDER BY supplier_id;
----
-- Q: How does each coupon perform compared with no coupon?
SELECT IFNULL(coupon, '(none)') AS coupon, COUNT(*) AS uses, SUM(total) AS revenue, ROUND(AVG(total), 2) AS aov
FROM orders
GROUP BY 1
ORDER BY revenue DESC, 1;
----
-- Q: How many customers signed up each month?
SELECT DATE_FORMAT(signup_date, '%Y-%m') AS signup_month, COUNT(customer_id) AS new_customers
FROM customers
GROUP BY DATE_FORMAT(signup_date, '%Y-%m')
ORDER BY signup_month;
----
-- Q: Give me a histogram of order totals in buckets of 250.
SELECT floor(toFloat64(total) / 250) * 250 AS bucket, count() AS c, bar(c, 0, 2000, 40) AS chart
FROM orders
GROUP BY bucket
ORDER BY bucket;
----
-- Q: Do the first digits of order totals follow Benford's law?
SELECT toUInt8(substring(toString(total), 1, 1)) AS digit,
       count() AS observed,
       round(log10(1 + 1 / digit), 4) AS expected_share
FROM orders
WHERE total >= 1
GROUP BY digit
ORDER BY digit;
----
-- Q: Which large orders have suspiciously round totals?
SELECT order_id, customer_id, total FROM orders WHERE total >= 500 AND MOD(total, 100) = 0 ORDER BY total DESC, order_id;
----
-- Q: How many daily active users did we have in March 2024, including days with none?
SELECT toDate(created_at) AS day, uniqExact(user_login) AS dau
FROM events
WHERE created_at >= '2024-03-01' AND created_at < '2024-04-01'
GROUP BY day
ORDER BY day WITH FILL FROM toDate('2024-03-01') TO toDate('2024-04-01');
----
-- Q: How long do issues take to close in each project?
SELECT project, ROUND(AVG(TIMESTAMPDIFF(HOUR, created_at, closed_at)), 1) AS avg_hours_to_close
FROM events
WHERE event_type = 'issue' AND closed_at > '1970-01-01 00:00:00'
GROUP BY project
ORDER BY avg_hours_to_close DESC, project;
----
-- Q: Which URL hosts get the most views?
SELECT domainWithoutWWW(url) AS host, count() AS views
FROM events
PREWHERE event_type = 'view'
GROUP BY host
ORDER BY views DESC, host
LIMIT 10;
----
-- Q: Which /24 subnets generate the most traffic?
SELECT concat(toString(IPv4CIDRToRange(ip, 24).1), '/24') AS subnet, count() AS hits, uniq(user_login) AS users
FROM events
GROUP BY subnet
ORDER BY hits DESC, subnet
LIMIT 20;
----
-- Q: What are the most frequent words in issue titles?
SELECT word, count() AS freq
FROM events
ARRAY JOIN splitByNonAlpha(lower(title)) AS word
WHERE event_type = 'issue' AND length(word) > 3
GROUP BY word
ORDER BY freq DESC, word
LIMIT 25;
----
-- Q: Which repository owners have the most projects and contributors?
SELECT SUBSTRING_INDEX(project, '/', 1) AS owner, COUNT(DISTINCT project) AS projects, COUNT(DISTINCT user_login) AS contributors
FROM events
GROUP BY owner
ORDER BY projects DESC, contributors DESC, owner;
----
-- Q: Show the number of orders per channel with one column per status.
SELECT channel,
  SUM(CASE WHEN status = 'open' THEN 1 ELSE 0 END) AS "Open",
  SUM(CASE WHEN status = 'shipped' THEN 1 ELSE 0 END) AS "Shipped",
  SUM(CASE WHEN status = 'cancelled' THEN 1 ELSE 0 END) AS "Cancelled",
  SUM(CASE WHEN status = 'returned' THEN 1 ELSE 0 END) AS "Returned"
FROM orders
GROUP BY channel
ORDER BY channel;
----
-- Q: How complete are the optional customer fields?
SELECT count(*) AS total_rows,
       count(*) FILTER (WHERE email IS NULL) AS missing_email,
       count(*) FILTER (WHERE birth_date IS NULL) AS missing_birth_date,
       count(referred_by) AS has_referrer
FROM customers;
----
-- Q: What are the three most expensive products in each category?
SELECT category, name, list_price FROM products ORDER BY category, list_price DESC, product_id LIMIT 3 BY category;
----
-- Q: What was each customer's most recent order?
SELECT customer_id, argMax(order_id, (ordered_at, order_id)) AS last_order_id, max(ordered_at) AS last_order_at,
       argMax(total, (ordered_at, order_id)) AS last_total
FROM orders
GROUP BY customer_id
ORDER BY customer_id
LIMIT 100;
----
-- Q: How much did we give away in discounts overall?
SELECT SUM(quantity * unit_price) gross, SUM(quantity * unit_price * discount) discounts, SUM(quantity * unit_price * (1 - discount)) net FROM order_items
----
-- Q: Do bigger discounts go with larger quantities?
SELECT round(CORR(toFloat64(discount), quantity), 4) AS correlation, round(COVAR_POP(toFloat64(discount), quantity), 4) AS covariance FROM order_items;
----
-- Q: Which active customers have a birthday in December?
SELECT name, email, DAY(birth_date) AS day
FROM customers
WHERE MONTH(birth_date) = 12 AND is_active
ORDER BY day, name, customer_id;
----
-- Q: Compare weekend and weekday sales.
SELECT if(toDayOfWeek(ordered_at) IN (6, 7), 'weekend', 'weekday') AS day_type,
       count() AS orders, sum(total) AS revenue, round(sum(total) / uniqExact(toDate(ordered_at)), 2) AS revenue_per_day
FROM orders
GROUP BY day_type
ORDER BY day_type;
----
-- Q: At what hour, Tokyo time, are users most active?
SELECT toHour(toTimeZone(created_at, 'Asia/Tokyo')) AS hour_jst, count() AS events FROM events GROUP BY hour_jst ORDER BY hour_jst;
----
-- Q: Export a masked customer contact list.
SELECT customer_id,
       CONCAT(LEFT(name, 1), REPEAT('*', 5)) AS name,
       CONCAT(LEFT(email, 2), '***', SUBSTRING(email, POSITION('@' IN email))) AS email
FROM customers
WHERE email IS NOT NULL
ORDER BY customer_id
LIMIT 50;
----
-- Q: Give me SHA-256 hashed emails for an ad audience upload.
SELECT lower(hex(SHA256(lower(trimBoth(email))))) AS email_sha256, country
FROM customers
WHERE isNotNull(email) AND is_active = 1
ORDER BY email_sha256, country;
----
-- Q: Which products are both eco and premium?
SELECT product_id, name, arrayStringConcat(tags, ', ') AS tag_list FROM products WHERE hasAll(tags, ['eco', 'premium']) ORDER BY product_id;
----
-- Q: What are the latency percentiles for each event type?
SELECT event_type, quantilesExact(0.5, 0.9, 0.99)(duration_ms) AS p, max(duration_ms) AS worst FROM events GROUP BY event_type ORDER BY event_type;
----
-- Q: How many users went from view to star to fork within 30 days?
SELECT level, count() AS users
FROM (
    SELECT user_login, windowFunnel(2592000)(created_at, event_type = 'view', event_type = 'star', event_type = 'fork') AS level
    FROM events
    GROUP BY user_login
)
GROUP BY level
ORDER BY level;
----
-- Q: What is our total credit exposure by country, with a grand total?
SELECT country, sum(credit_limit) AS exposure, formatReadableQuantity(toFloat64(exposure)) AS readable
FROM customers
GROUP BY country WITH TOTALS
ORDER BY country;
----
-- Q: What is revenue by fiscal year, when the fiscal year starts in April?
SELECT 'FY' || toString(toYear(subtractMonths(ordered_at, 3))) AS fiscal_year, sum(total) AS revenue
FROM orders
WHERE status IN ('shipped', 'open')
GROUP BY fiscal_year
ORDER BY fiscal_year;
----
-- Q: How many orders were placed on the last day of a month?
SELECT DATE(ordered_at) AS order_date, COUNT(*) AS num_orders, SUM(total) AS amount
FROM orders
WHERE DATE(ordered_at) = LAST_DAY(ordered_at)
GROUP BY DATE(ordered_at)
ORDER BY order_date;
----
-- Q: Age the open orders as of 31 December 2024.
SELECT CASE
         WHEN DATEDIFF(day, ordered_at, toDateTime('2024-12-31 23:59:59')) <= 30 THEN '0-30'
         WHEN DATEDIFF(day, ordered_at, toDateTime('2024-12-31 23:59:59')) <= 90 THEN '31-90'
         ELSE '90+'
       END AS aging_bucket,
       COUNT(*) AS open_orders,
       SUM(total) AS open_value
FROM orders
WHERE status = 'open'
GROUP BY aging_bucket
ORDER BY aging_bucket;
----
-- Q: What are the five biggest orders ever?
SELECT TOP 5 * FROM orders ORDER BY total DESC, order_id;
----
-- Q: Show page three of the product catalogue, 20 products per page.
SELECT product_id, name, brand, list_price FROM products ORDER BY name, product_id OFFSET 40 ROWS FETCH NEXT 20 ROWS ONLY;
----
-- Q: What was each customer's first order channel?
SELECT DISTINCT ON (customer_id) customer_id, ordered_at::date AS first_order_date, channel
FROM orders
ORDER BY customer_id, ordered_at, order_id;
----
-- Q: Which emails look malformed?
SELECT customer_id, email
FROM customers
WHERE email IS NOT NULL AND NOT match(email, '^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\\.[A-Za-z]{2,}$')
ORDER BY customer_id;
----
-- Q: What are the most common first names?
select initcap(splitByString(' ', name)[1]) first_name, count(*) n from customers group by 1 order by 2 desc, 1 limit 10
----
-- Q: Show weekly orders for 2023 by ISO week.
SELECT toISOWeek(ordered_at) AS iso_week, min(toMonday(ordered_at)) AS week_start, count() AS orders
FROM orders
WHERE toISOYear(ordered_at) = 2023
GROUP BY iso_week
ORDER BY iso_week;
----
-- Q: How variable are prices within each category?
SELECT category, MIN(list_price) AS lo, MAX(list_price) AS hi,
       ROUND(STDDEV_SAMP(CAST(list_price AS DOUBLE)), 2) AS sd, ROUND(VAR_POP(CAST(list_price AS DOUBLE)), 2) AS variance
FROM products
GROUP BY category
ORDER BY category;
----
-- Q: What percentage of events needed a retry, per browser?
SELECT visitParamExtractString(payload, 'browser') AS browser,
       round(avg(visitParamExtractInt(payload, 'retries') > 0) * 100, 2) AS retried_pct
FROM events
GROUP BY browser
ORDER BY browser;
----
-- Q: Are there duplicated event ids?
SELECT count() AS total, uniqExact(event_id) AS distinct_ids, total - distinct_ids AS duplicates FROM events;
----
-- Q: Which label combinations are the most common?
SELECT arraySort(arrayDistinct(labels)) AS combo, count() AS n FROM events WHERE notEmpty(labels) GROUP BY combo ORDER BY n DESC, combo;
----
-- Q: Which UTM sources drive the most visits?
SELECT coalesce(nullIf(extractURLParameter(url, 'utm_source'), ''), 'direct') AS source, count() AS visits
FROM events
WHERE event_type = 'view'
GROUP BY source
ORDER BY visits DESC, source;
----
-- Q: How much traffic comes from private IP ranges?
SELECT countIf(isIPAddressInRange(toString(ip), '10.0.0.0/8') OR isIPAddressInRange(toString(ip), '192.168.0.0/16') OR isIPAddressInRange(toString(ip), '172.16.0.0/12')) AS private_events,
       count() AS all_events
FROM events;
----
-- Q: What is the merge rate of each project?
SELECT project, sum(merged) AS merged, count() AS total, round(merged / total, 3) AS merge_rate
FROM events
WHERE event_type = 'merge'
GROUP BY project
HAVING total >= 5
ORDER BY merge_rate DESC, project;
----
-- Q: Who writes the longest comments?
SELECT user_login, ROUND(AVG(CHAR_LENGTH(body))) AS avg_chars, MAX(LENGTH(body)) AS max_bytes
FROM events
WHERE event_type = 'comment'
GROUP BY user_login
ORDER BY avg_chars DESC, user_login
LIMIT 10;
----
-- Q: Which top-level directories have the most net lines added?
SELECT splitByChar('/', path)[1] AS dir, sum(toInt64(additions) - deletions) AS net_lines
FROM events
WHERE position(path, '/') > 0
GROUP BY dir
ORDER BY net_lines DESC, dir;
----
-- Q: Print order numbers for January 2024 in invoice format.
SELECT CONCAT('INV-', YEAR(ordered_at), '-', LPAD(CAST(order_id AS CHAR), 8, '0')) AS invoice_no, total
FROM orders
WHERE ordered_at BETWEEN '2024-01-01 00:00:00' AND '2024-01-31 23:59:59'
ORDER BY order_id;
----
-- Q: How did 2024 revenue compare with 2023 for each channel?
SELECT channel,
       sumIf(total, toYear(ordered_at) = 2023) AS rev_2023,
       sumIf(total, toYear(ordered_at) = 2024) AS rev_2024,
       round((toFloat64(rev_2024) / nullIf(toFloat64(rev_2023), 0) - 1) * 100, 1) AS growth_pct
FROM orders
GROUP BY channel
ORDER BY channel;
----
-- Q: Which products are sold at or below cost?
SELECT * EXCEPT (tags, attributes) FROM products WHERE list_price <= cost ORDER BY product_id;
----
-- Q: How many products fall in each shipping weight class?
SELECT weight_kg < 1 ? 'light' : (weight_kg < 10 ? 'medium' : 'heavy') AS weight_class, count() AS products, ceil(max(weight_kg)) AS max_kg
FROM products
GROUP BY weight_class
ORDER BY max_kg;
----
-- Q: Show customer counts by sales region.
SELECT transform(country, ['DE', 'FR', 'GB', 'US', 'BR', 'JP'], ['EMEA', 'EMEA', 'EMEA', 'Americas', 'Americas', 'APAC'], 'Other') AS region,
       count() AS customers, countIf(is_active) AS active
FROM customers
GROUP BY region
ORDER BY customers DESC, region;
----
-- Q: Which calendar month sees the most returns?
SELECT monthName(returned_on) AS month, count(*) AS returns FROM returns GROUP BY month ORDER BY returns DESC, month;
----
-- Q: Has the same item on an order been refunded more than once?
SELECT order_id, product_id, count() AS times, arraySort(groupArray(return_id)) AS return_ids, sum(refund) AS refunded
FROM returns
GROUP BY ALL
HAVING times > 1
ORDER BY order_id, product_id;
----
-- Q: Which order lines have invalid quantities, prices or discounts?
select * from order_items where quantity <= 0 or unit_price <= 0 or discount not between 0 and 0.3 order by order_id, line_no
----
-- Q: Which orders have gaps in their line numbers?
SELECT order_id, count() AS lines, max(line_no) AS max_line
FROM order_items
GROUP BY order_id
HAVING max(line_no) - min(line_no) + 1 <> count()
ORDER BY order_id;
----
-- Q: What is the quantity-weighted average price of the 20 best sellers?
SELECT product_id, sum(quantity) AS units, round(avgWeighted(toFloat64(unit_price), quantity), 2) AS weighted_price
FROM order_items
GROUP BY product_id
ORDER BY units DESC, product_id
LIMIT 20;
----
-- Q: What were the busiest 15-minute intervals?
SELECT toStartOfInterval(created_at, INTERVAL 15 MINUTE) AS slot, count() AS events
FROM events
GROUP BY slot
ORDER BY events DESC, slot
LIMIT 10;
----
-- Q: How many orders did we get in the last 90 days?
SELECT COUNT(*) AS orders, COALESCE(SUM(total), 0) AS revenue FROM orders WHERE ordered_at >= NOW() - INTERVAL 90 DAY;
----
-- Q: Which customers have not ordered in the 180 days before the end of 2024?
SELECT customer_id, MAX(ordered_at) AS last_order
FROM orders
GROUP BY customer_id
HAVING MAX(ordered_at) < DATE_SUB(DATE '2024-12-31', INTERVAL 180 DAY)
ORDER BY last_order, customer_id;
----
-- Q: What is the average number of days between orders for frequent buyers?
SELECT customer_id, count() AS orders,
       round(arrayAvg(arrayPopFront(arrayDifference(arraySort(groupArray(toUnixTimestamp(ordered_at)))))) / 86400, 1) AS avg_gap_days
FROM orders
GROUP BY customer_id
HAVING orders >= 5
ORDER BY avg_gap_days, customer_id
LIMIT 30;
----
-- Q: List the cities where we have customers in each country.
SELECT country, arrayStringConcat(arraySort(groupArrayDistinct(city)), ', ') AS cities FROM customers GROUP BY country ORDER BY country;
----
-- Q: Which product attributes are filled in, and with which values?
SELECT k AS attribute, v AS value, count() AS products
FROM products
ARRAY JOIN mapKeys(attributes) AS k, mapValues(attributes) AS v
GROUP BY k, v
ORDER BY k, products DESC, v;
----
-- Q: Generate URL slugs for the products.
SELECT product_id, trim(BOTH '-' FROM replaceRegexpAll(lower(concat(brand, ' ', name)), '[^a-z0-9]+', '-')) AS slug FROM products ORDER BY product_id;
----
-- Q: What would Kitchen prices be after a 7% rise, ending in .99?
SELECT name, list_price, FLOOR(list_price * 1.07) + 0.99 AS new_price FROM products WHERE category = 'Kitchen' ORDER BY name, product_id;
----
-- Q: Which events mention a password, secret or token?
SELECT event_id, project, user_login, substringUTF8(body, 1, 80) AS snippet
FROM events
WHERE multiSearchAnyCaseInsensitive(body, ['password', 'secret', 'token'])
ORDER BY created_at DESC, event_id
LIMIT 50;
----
-- Q: How much of the activity comes from bots?
SELECT (endsWith(user_login, '[bot]') OR user_login LIKE '%-bot' OR startsWith(user_login, 'bot')) AS is_bot, count() AS events
FROM events
GROUP BY is_bot
ORDER BY is_bot;
----
-- Q: Of the users active in January 2024, how many came back in February and March?
SELECT sum(r[1]) AS jan, sum(r[2]) AS feb, sum(r[3]) AS mar
FROM (
    SELECT user_login, retention(toYYYYMM(created_at) = 202401, toYYYYMM(created_at) = 202402, toYYYYMM(created_at) = 202403) AS r
    FROM events
    GROUP BY user_login
);
----
-- Q: What period does the events table cover?
SELECT min(created_at) AS first_event, max(created_at) AS last_event, formatReadableTimeDelta(max(created_at) - min(created_at)) AS span FROM events;
----
-- Q: How many payloads are invalid JSON or lack the geo key?
SELECT countIf(NOT isValidJSON(payload)) AS invalid, countIf(NOT JSONHas(payload, 'geo')) AS no_geo, max(JSONLength(payload)) AS max_keys FROM events;
----
-- Q: What share of shipped orders met a three-day SLA each month?
SELECT toStartOfMonth(ordered_at) AS month,
       ROUND(100.0 * COUNT(CASE WHEN ship_date <= DATE_ADD(toDate(ordered_at), INTERVAL 3 DAY) THEN 1 END) / COUNT(*), 1) AS sla_pct
FROM orders
WHERE status = 'shipped'
GROUP BY month
ORDER BY month;
----
-- Q: Which orders have a status that contradicts their ship date?
SELECT status, isNull(ship_date) AS missing_ship_date, count() AS n
FROM orders
WHERE (status = 'shipped' AND ship_date IS NULL) OR (status IN ('open', 'cancelled') AND ship_date IS NOT NULL)
GROUP BY status, missing_ship_date
ORDER BY status, missing_ship_date;
----
-- Q: Show order counts with readable priority labels.
SELECT priority, CASE priority WHEN 1 THEN 'Urgent' WHEN 2 THEN 'High' WHEN 3 THEN 'Medium' WHEN 4 THEN 'Low' ELSE 'Lowest' END AS label, Count(*) AS `Number of Orders`
FROM `orders`
GROUP BY priority
ORDER BY priority;
----
-- Q: What number is embedded in each coupon code, and how often is it used?
SELECT UPPER(coupon) AS code, toUInt32OrZero(regexpExtract(coupon, '(\\d+)', 1)) AS pct_off, count() AS uses
FROM orders
WHERE coupon IS NOT NULL AND coupon <> ''
GROUP BY code, pct_off
ORDER BY uses DESC, code;
----
-- Q: How did Black Friday week go each year?
SELECT YEAR(ordered_at) AS yr, COUNT(*) AS orders, SUM(total) AS sales
FROM orders
WHERE MONTH(ordered_at) = 11 AND DAYOFMONTH(ordered_at) BETWEEN 23 AND 30
GROUP BY YEAR(ordered_at)
ORDER BY yr;
----
-- Q: Which customers have bought through all three channels?
select customer_id from orders group by customer_id having count(distinct channel) = 3 order by customer_id;
----
-- Q: Give me a checksum of the orders table per year for reconciliation.
SELECT toYear(ordered_at) AS y, count() AS row_count, sum(total) AS amount,
       groupBitXor(cityHash64(order_id, customer_id, toString(total), ifNull(coupon, ''))) AS checksum
FROM orders
GROUP BY y
ORDER BY y;
----
-- Q: Pick a repeatable 1% sample of orders for audit.
SELECT order_id, customer_id, ordered_at, total FROM orders WHERE sipHash64(order_id) % 100 = 0 ORDER BY order_id;
----
-- Q: Which customers were under 18 when they signed up?
SELECT customer_id, name, birth_date, signup_date
FROM customers
WHERE addYears(birth_date, 18) > signup_date
ORDER BY customer_id;
----
-- Q: How many customers were born in each decade?
SELECT concat(toString(intDiv(toYear(birth_date), 10) * 10), 's') AS decade, count() AS customers
FROM customers
GROUP BY decade
ORDER BY decade NULLS LAST;
----
-- Q: Which names have stray whitespace or non-ASCII characters?
SELECT customer_id, name, name != RTRIM(LTRIM(name)) AS has_padding, length(name) != lengthUTF8(name) AS non_ascii
FROM customers
WHERE has_padding OR non_ascii
ORDER BY customer_id;
----
-- Q: Which customer surnames sound alike?
SELECT soundex(arrayElement(splitByWhitespace(name), -1)) AS code, count() AS customers, min(name) AS example
FROM customers
GROUP BY code
HAVING customers > 1
ORDER BY customers DESC, code
LIMIT 20;
----
-- Q: Find the products whose name is closest to "garden hose".
SELECT product_id, name, editDistance(lower(name), 'garden hose') AS distance FROM products ORDER BY distance, product_id LIMIT 5;
----
-- Q: Show the breakdown of event types per project as a map.
SELECT project, sumMap(map(toString(event_type), toUInt64(1))) AS by_type FROM events GROUP BY project ORDER BY project;
----
-- Q: Who are the top three users in each project?
SELECT project, topK(3)(user_login) AS top_users FROM events GROUP BY project ORDER BY project;
----
-- Q: How many issues were opened and closed each week?
SELECT toStartOfWeek(created_at, 1) AS week,
       countIf(action = 'opened') AS opened,
       countIf(action = 'closed') AS closed,
       opened - closed AS net
FROM events
WHERE event_type = 'issue'
GROUP BY week
ORDER BY week;
----
-- Q: What are the oldest bugs that are still open?
SELECT project, number, title, formatDateTime(created_at, '%d/%m/%Y %H:%i') AS opened_on
FROM events
WHERE event_type = 'issue' AND has(labels, 'bug') AND toUnixTimestamp(closed_at) = 0
ORDER BY created_at, event_id
LIMIT 20;
----
-- Q: What are the most visited pages, ignoring query strings?
SELECT cutQueryStringAndFragment(url) AS url, count() AS hits FROM events WHERE event_type = 'view' GROUP BY url ORDER BY hits DESC, url LIMIT 15;
----
-- Q: Is anyone still using plain HTTP?
SELECT protocol(url) AS scheme, topLevelDomain(url) AS tld, count(*) AS requests FROM events WHERE url <> '' GROUP BY scheme, tld ORDER BY scheme, tld;
----
-- Q: Which accounts were used from many IP addresses in one day?
SELECT user_login, toDate(created_at) d, countDistinct(ip) ips
FROM events
GROUP BY user_login, d
HAVING ips >= 3
ORDER BY ips DESC, user_login, d
LIMIT 50
----
-- Q: Does the size of a change predict how long it takes to process?
SELECT round(simpleLinearRegression(toFloat64(additions + deletions), duration_ms).1, 4) AS slope,
       round(simpleLinearRegression(toFloat64(additions + deletions), duration_ms).2, 4) AS intercept
FROM events
WHERE event_type IN ('push', 'merge');
----
-- Q: Show request durations in power-of-two buckets.
SELECT POWER(2, FLOOR(LOG2(GREATEST(duration_ms, 1)))) AS bucket_ms, COUNT(*) AS n FROM events GROUP BY bucket_ms ORDER BY bucket_ms;
----
-- Q: What is the Apdex score per month with a 500 ms threshold?
WITH 500 AS t
SELECT toYYYYMM(created_at) AS ym,
       round((countIf(duration_ms <= t) + countIf(duration_ms > t AND duration_ms <= 4 * t) / 2) / count(), 3) AS apdex
FROM events
GROUP BY ym
ORDER BY ym;
----
-- Q: Who gets mentioned most in comments?
SELECT arrayJoin(extractAll(body, '@([\\w-]+)')) AS mentioned, count() AS mentions
FROM events
WHERE event_type = 'comment'
GROUP BY mentioned
ORDER BY mentions DESC, mentioned
LIMIT 10;
----
-- Q: Which file names are edited by the most people?
SELECT basename(path) AS file, uniqExact(user_login) AS authors FROM events WHERE notEmpty(path) GROUP BY file ORDER BY authors DESC, file LIMIT 10;
----
-- Q: Who pushes outside office hours?
SELECT user_login, COUNT(*) AS late_pushes
FROM events
WHERE event_type = 'push' AND (HOUR(created_at) < 8 OR HOUR(created_at) >= 19 OR DAYOFWEEK(created_at) > 5)
GROUP BY user_login
ORDER BY late_pushes DESC, user_login
LIMIT 0, 15;
----
-- Q: How much text are we storing per event type?
SELECT event_type, formatReadableSize(sum(OCTET_LENGTH(body) + OCTET_LENGTH(title) + OCTET_LENGTH(payload))) AS text_size FROM events GROUP BY event_type ORDER BY event_type;
----
-- Q: What fraction of events is anonymous in each quarter?
SELECT toStartOfQuarter(created_at) AS quarter, round(1 - count(customer_id) / count(), 4) AS anonymous_share FROM events GROUP BY quarter ORDER BY quarter;
----
-- Q: Show suppliers with a star rating display.
SELECT name, rating, repeat('★', toUInt8(round(rating))) AS stars, toString(country) AS country FROM suppliers ORDER BY rating DESC, supplier_id;
----
-- Q: Which dialling prefixes do our suppliers have?
SELECT SUBSTR(phone, 1, INSTR(phone, '-') - 1) AS prefix, COUNT(*) AS suppliers FROM suppliers WHERE INSTR(phone, '-') > 0 GROUP BY prefix ORDER BY prefix;
----
-- Q: Which suppliers outside Germany and France are rated below 3?
Select s.supplier_id, UCASE(s.name) As name, s.country, TRUNCATE(s.rating, 1) As rating From suppliers s Where s.country Not In ('DE', 'FR') And s.rating < 3 Order By 4, 1;
----
-- Q: Show the minimum and maximum of the numeric product columns.
SELECT COLUMNS('list_price|cost|weight_kg') APPLY(min), COLUMNS('list_price|cost|weight_kg') APPLY(max) FROM products;
----
-- Q: Export the first ten Toys as JSON strings.
SELECT toJSONString(map('id', toString(product_id), 'name', name, 'price', toString(list_price), 'size', attributes['size'])) AS json
FROM products
WHERE category = 'Toys'
ORDER BY product_id
LIMIT 10;
----
-- Q: What percentage of each brand's products are on sale or new?
SELECT brand, count() AS products,
       round(100 * avg(hasAny(tags, ['sale', 'new'])), 1) AS promoted_pct,
       countIf(empty(tags)) AS untagged
FROM products
GROUP BY brand
ORDER BY promoted_pct DESC, brand;
----
-- Q: Which products have tags outside the approved list?
SELECT product_id, arrayFilter(t -> t NOT IN ('eco', 'sale', 'new', 'premium'), tags) AS unknown_tags
FROM products
WHERE arrayExists(t -> t NOT IN ('eco', 'sale', 'new', 'premium'), tags)
ORDER BY product_id;
----
-- Q: Write a one-line summary of each of the ten largest refunds.
SELECT format('Return #{} on {}: {} refunded ({})', toString(return_id), toString(returned_on), toString(refund), reason) AS summary
FROM returns
ORDER BY refund DESC, return_id
LIMIT 10;
----
-- Q: Show refunds per year and quarter.
SELECT EXTRACT(YEAR FROM returned_on) AS year, QUARTER(returned_on) AS qtr, SUM(refund)::DECIMAL(14, 2) AS refunds, MEDIAN(refund) AS median_refund
FROM returns
GROUP BY 1, 2
ORDER BY 1, 2;
----
-- Q: What were our ten best sales days, including ties?
SELECT toDate(ordered_at) AS day, count() AS orders FROM orders GROUP BY day ORDER BY orders DESC LIMIT 10 WITH TIES;
----
-- Q: Are there possible duplicate orders with the same customer, day and amount?
SELECT customer_id, toYYYYMMDD(ordered_at) AS day_key, total, COUNT(*) AS dupes, MIN(order_id) AS first_id, MAX(order_id) AS last_id
FROM orders
GROUP BY customer_id, day_key, total
HAVING dupes > 1
ORDER BY customer_id, day_key, total;
----
-- Q: Show the orders placed between 1 and 15 March 2023, from dates typed as text.
SELECT order_id, ordered_at, total
FROM orders
WHERE ordered_at >= parseDateTimeBestEffort('1 March 2023') AND ordered_at < STR_TO_DATE('16/03/2023', '%d/%m/%Y')
ORDER BY ordered_at, order_id;
----
-- Q: How skewed are order values in each channel?
SELECT channel, round(skewPop(toFloat64(total)), 3) AS skewness, round(kurtPop(toFloat64(total)), 3) AS kurtosis, medianExact(total) AS median
FROM orders
GROUP BY channel
ORDER BY channel;
----
-- Q: Is the order value with a coupon significantly different from without?
SELECT welchTTest(toFloat64(total), toUInt8(coupon IS NOT NULL)) AS t_and_p FROM orders WHERE status <> 'cancelled';
----
-- Q: What is the year-to-date revenue as of 30 June in each year?
SELECT toStartOfYear(ordered_at) AS year, sum(total) AS ytd
FROM orders
WHERE toDate(ordered_at) <= makeDate(toYear(ordered_at), 6, 30) AND NOT status = 'cancelled'
GROUP BY year
ORDER BY year;
----
-- Q: What is the average customer tenure in months by segment?
SELECT segment, round(avg(date_diff('month', signup_date, CURRENT_DATE())), 1) AS tenure_months FROM customers GROUP BY segment ORDER BY segment;
----
-- Q: Build mailing labels for German corporate customers.
SELECT CONCAT_WS(', ', name, upperUTF8(city), country) AS label, COALESCE(email, 'no email') AS contact
FROM customers
WHERE (country, segment) = ('DE', 'Corporate')
ORDER BY label, customer_id;
----
-- Q: Split customers into A/B test groups and check the balance.
SELECT ['A', 'B'][1 + xxHash32(customer_id) % 2] AS variant, count() AS customers, round(avg(credit_limit), 2) AS avg_limit FROM customers GROUP BY variant ORDER BY variant;
----
-- Q: Show the last ten events with epoch and ISO timestamps.
SELECT toString(event_id) AS id, toUnixTimestamp64Milli(received_at) AS epoch_ms, formatDateTime(created_at, '%FT%TZ', 'UTC') AS iso_time
FROM events
ORDER BY received_at DESC, id
LIMIT 10;
----
-- Q: Which titles start with fix or feat?
SELECT LCASE(MID(title, 1, 3)) AS kind, COUNT(*) AS n FROM events WHERE title REGEXP '(?i)^(fix|feat)' GROUP BY kind ORDER BY kind;
----
-- Q: Which projects have the most evenly spread contributors?
SELECT project, round(entropy(user_login), 3) AS contributor_entropy, uniqExactIf(user_login, event_type = 'push') AS pushers
FROM events
GROUP BY project
ORDER BY contributor_entropy DESC, project
LIMIT 10;
----
-- Q: Which users opened an issue and later merged something?
SELECT user_login
FROM events
GROUP BY user_login
HAVING sequenceMatch('(?1).*(?2)')(created_at, event_type = 'issue' AND action = 'opened', event_type = 'merge')
ORDER BY user_login;
----
-- Q: Count events per label, keeping the unlabelled ones.
SELECT if(label = '', 'unlabelled', label) AS label_name, count() AS events
FROM events
LEFT ARRAY JOIN labels AS label
GROUP BY label_name
ORDER BY events DESC, label_name;
----
-- Q: What do the retries look like per country and browser?
SELECT JSONExtractString(payload, 'geo', 'country') AS country,
       JSONExtract(payload, 'browser', 'String') AS browser,
       round(avg(JSONExtractUInt(payload, 'retries')), 2) AS avg_retries,
       max(JSONExtractInt(payload, 'retries')) AS max_retries
FROM events
GROUP BY country, browser
ORDER BY country, browser;
----
-- Q: How often does the word "error" show up in issue bodies per project?
SELECT project, sum(countSubstringsCaseInsensitive(body, 'error')) AS occurrences, countIf(hasToken(lower(body), 'error')) AS issues
FROM events
WHERE event_type = 'issue'
GROUP BY project
ORDER BY occurrences DESC, project
LIMIT 10;
----
-- Q: Show sales by month name for 2022.
SELECT formatDateTime(ordered_at, '%b %Y') AS period, toDecimalString(sum(total), 2) AS sales
FROM orders
WHERE toString(ordered_at) LIKE '2022%'
GROUP BY period
ORDER BY min(ordered_at);
----
-- Q: How many business days did each of the slowest orders take to ship?
SELECT order_id,
       arrayCount(i -> toDayOfWeek(toDate(ordered_at) + i) <= 5, range(toUInt32(greatest(assumeNotNull(ship_date) - toDate(ordered_at), 0)))) AS business_days
FROM orders
WHERE ship_date IS NOT NULL
ORDER BY business_days DESC, order_id
LIMIT 20;
----
-- Q: Which distinct event type and action pairs exist?
SELECT DISTINCT CAST(event_type AS String) AS event_type, NULLIF(action, '') AS action FROM events ORDER BY event_type, action NULLS FIRST;
----
-- Q: What is the price per pound of our heavier Tools?
SELECT name, round(weight_kg * 2.20462, 2) AS weight_lb, round(toFloat64(list_price) / (weight_kg * 2.20462), 2) AS price_per_lb
FROM products
WHERE lower(category) = 'tools' AND weight_kg > 2
ORDER BY price_per_lb DESC, product_id
LIMIT 25
SETTINGS max_threads = 4;
----
-- Q: Who are our top ten customers by lifetime spend?
SELECT c.customer_id, c.name, SUM(o.total) AS lifetime_spend
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
WHERE o.status <> 'cancelled'
GROUP BY c.customer_id, c.name
ORDER BY lifetime_spend DESC, c.customer_id
LIMIT 10;
----
-- Q: What is net revenue by product category?
SELECT category, sum(quantity * unit_price * (1 - discount)) AS revenue
FROM order_items
INNER JOIN products USING (product_id)
GROUP BY category
ORDER BY revenue DESC, category;
----
-- Q: What is revenue by customer country and product category in 2024?
select c.country, p.category, sum(oi.quantity * oi.unit_price) as revenue
from customers c, orders o, order_items oi, products p
where c.customer_id = o.customer_id and o.order_id = oi.order_id and oi.product_id = p.product_id
  and year(o.ordered_at) = 2024
group by c.country, p.category
order by c.country, p.category;
----
-- Q: Which customers have never placed an order?
SELECT c.customer_id, c.name
FROM customers AS c
LEFT ANTI JOIN orders AS o ON c.customer_id = o.customer_id
ORDER BY c.customer_id;
----
-- Q: Which products have never been sold?
SELECT p.product_id, p.name
FROM products p
LEFT JOIN order_items oi ON p.product_id = oi.product_id
WHERE oi.order_id IS NULL
ORDER BY p.product_id;
----
-- Q: Which suppliers have no products?
SELECT supplier_id, name FROM suppliers WHERE supplier_id NOT IN (SELECT supplier_id FROM products) ORDER BY supplier_id;
----
-- Q: Which order totals do not match the sum of their lines?
WITH lines AS (
    SELECT order_id, round(sum(quantity * unit_price * (1 - discount)), 2) AS line_total
    FROM order_items
    GROUP BY order_id
)
SELECT o.order_id, o.total, l.line_total, o.total - l.line_total AS diff
FROM orders o
JOIN lines l ON l.order_id = o.order_id
WHERE abs(o.total - l.line_total) > 0.01
ORDER BY abs(diff) DESC, o.order_id
LIMIT 100;
----
-- Q: What is the month-over-month revenue growth?
WITH monthly AS (
    SELECT toStartOfMonth(ordered_at) AS month, toFloat64(sum(total)) AS revenue FROM orders GROUP BY month
)
SELECT month, revenue,
       lagInFrame(revenue) OVER (ORDER BY month ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prev,
       round((revenue - prev) / nullIf(prev, 0) * 100, 2) AS growth_pct
FROM monthly
ORDER BY month;
----
-- Q: Show revenue by country and segment with subtotals.
SELECT c.country, c.segment, sum(o.total) AS revenue
FROM orders o
JOIN customers c ON c.customer_id = o.customer_id
GROUP BY ROLLUP(c.country, c.segment)
ORDER BY c.country, c.segment;
----
-- Q: What are the three best-selling products in each category?
SELECT category, name, units, rn
FROM (
    SELECT p.category AS category, p.name AS name, SUM(oi.quantity) AS units,
           ROW_NUMBER() OVER (PARTITION BY p.category ORDER BY SUM(oi.quantity) DESC, p.product_id) AS rn
    FROM order_items oi
    JOIN products p ON p.product_id = oi.product_id
    GROUP BY p.category, p.product_id, p.name
) ranked
WHERE rn <= 3
ORDER BY category, rn;
----
-- Q: What is the return rate by category?
WITH sold AS (SELECT product_id, count() AS lines FROM order_items GROUP BY product_id),
     ret AS (SELECT product_id, count() AS returned FROM returns GROUP BY product_id)
SELECT p.category, sum(s.lines) AS lines_sold, sum(r.returned) AS lines_returned, round(100 * lines_returned / lines_sold, 2) AS return_rate
FROM products p
LEFT JOIN sold s ON s.product_id = p.product_id
LEFT JOIN ret r ON r.product_id = p.product_id
GROUP BY p.category
ORDER BY return_rate DESC, p.category;
----
-- Q: Who has referred the most customers?
SELECT r.customer_id, r.name AS referrer, COUNT(*) AS referrals
FROM customers c
INNER JOIN customers r ON c.referred_by = r.customer_id
GROUP BY r.customer_id, r.name
ORDER BY referrals DESC, r.customer_id
LIMIT 10;
----
-- Q: Which products are most often bought together?
SELECT pa.name AS product_a, pb.name AS product_b, count() AS together
FROM order_items a
JOIN order_items b ON a.order_id = b.order_id
JOIN products pa ON pa.product_id = a.product_id
JOIN products pb ON pb.product_id = b.product_id
WHERE a.product_id < b.product_id
GROUP BY product_a, product_b
ORDER BY together DESC, product_a, product_b
LIMIT 20;
----
-- Q: Which customers ordered in both 2022 and 2024?
SELECT customer_id FROM (
    SELECT customer_id FROM orders WHERE toYear(ordered_at) = 2022
    INTERSECT DISTINCT
    SELECT customer_id FROM orders WHERE toYear(ordered_at) = 2024
) ORDER BY customer_id;
----
-- Q: Which customers bought in 2023 but not in 2024?
SELECT customer_id, name, email
FROM customers
WHERE customer_id IN (
    SELECT customer_id FROM orders WHERE YEAR(ordered_at) = 2023
    EXCEPT
    SELECT customer_id FROM orders WHERE YEAR(ordered_at) = 2024
)
ORDER BY customer_id;
----
-- Q: How many rows does each table have?
SELECT * FROM (
    SELECT 'customers' AS table_name, count() AS row_count FROM customers
    UNION ALL SELECT 'products', count() FROM products
    UNION ALL SELECT 'suppliers', count() FROM suppliers
    UNION ALL SELECT 'orders', count() FROM orders
    UNION ALL SELECT 'order_items', count() FROM order_items
    UNION ALL SELECT 'returns', count() FROM returns
    UNION ALL SELECT 'events', count() FROM events
) ORDER BY table_name;
----
-- Q: Which orders are more than twice the average order value?
SELECT order_id, total FROM orders WHERE total > 2 * (SELECT AVG(total) FROM orders) ORDER BY total DESC, order_id LIMIT 50;
----
-- Q: Which products cost more than their category's average?
SELECT p.product_id, p.name, p.category, p.list_price
FROM products p
WHERE p.list_price > (SELECT AVG(p2.list_price) FROM products p2 WHERE p2.category = p.category)
ORDER BY p.category, p.product_id;
----
-- Q: Which customers have at least one returned order?
SELECT c.customer_id, c.name
FROM customers c
WHERE EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.customer_id AND o.status = 'returned')
ORDER BY c.customer_id;
----
-- Q: Which orders are marked returned but have no return record?
SELECT o.order_id, o.ordered_at, o.total
FROM orders o
WHERE o.status = 'returned'
  AND NOT EXISTS (SELECT * FROM returns r WHERE r.order_id = o.order_id)
ORDER BY o.order_id;
----
-- Q: Show monthly cohort retention by first order month.
WITH first_orders AS (
    SELECT customer_id, toStartOfMonth(min(ordered_at)) AS cohort FROM orders GROUP BY customer_id
)
SELECT cohort, dateDiff('month', cohort, toStartOfMonth(ordered_at)) AS month_n, uniqExact(customer_id) AS customers
FROM orders
JOIN first_orders USING customer_id
WHERE month_n <= 12
GROUP BY cohort, month_n
ORDER BY cohort, month_n;
----
-- Q: Score customers by recency, frequency and monetary value.
WITH base AS (
    SELECT customer_id, dateDiff('day', max(ordered_at), (SELECT max(ordered_at) FROM orders)) AS recency, count() AS frequency, sum(total) AS monetary
    FROM orders
    WHERE status != 'cancelled'
    GROUP BY customer_id
)
SELECT customer_id,
       NTILE(5) OVER (ORDER BY recency DESC, customer_id) AS r,
       NTILE(5) OVER (ORDER BY frequency, customer_id) AS f,
       NTILE(5) OVER (ORDER BY monetary, customer_id) AS m
FROM base
ORDER BY customer_id;
----
-- Q: Show cumulative revenue by month, restarting each year.
SELECT toYear(ordered_at) AS y, toMonth(ordered_at) AS m, sum(total) AS revenue,
       sum(sum(total)) OVER (PARTITION BY y ORDER BY m) AS ytd
FROM orders
GROUP BY y, m
ORDER BY y, m;
----
-- Q: What is the seven-day moving average of daily sales in Q4 2024?
SELECT d, sales, round(avg(sales) OVER w, 2) AS ma7
FROM (SELECT toDate(ordered_at) AS d, sum(total) AS sales FROM orders WHERE ordered_at >= '2024-10-01' GROUP BY d)
WINDOW w AS (ORDER BY d ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)
ORDER BY d;
----
-- Q: What gross profit does each supplier generate?
SELECT s.name AS supplier,
       SUM(oi.quantity * (oi.unit_price * (1 - oi.discount) - p.cost)) AS gross_profit
FROM suppliers AS s
INNER JOIN products AS p ON p.supplier_id = s.supplier_id
INNER JOIN order_items AS oi ON oi.product_id = p.product_id
INNER JOIN orders AS o ON o.order_id = oi.order_id
WHERE o.status = 'shipped'
GROUP BY s.supplier_id, s.name
ORDER BY gross_profit DESC, s.supplier_id;
----
-- Q: Which refunds exceed what was paid for the item?
SELECT r.return_id, r.refund, i.paid
FROM returns r
JOIN (SELECT order_id, product_id, sum(quantity * unit_price * (1 - discount)) AS paid FROM order_items GROUP BY order_id, product_id) i
  USING (order_id, product_id)
WHERE r.refund > i.paid
ORDER BY r.return_id;
----
-- Q: Are there returns for products that were not on the order?
SELECT return_id, order_id, product_id
FROM returns
WHERE (order_id, product_id) NOT IN (SELECT order_id, product_id FROM order_items)
ORDER BY return_id;
----
-- Q: What was the last event before each order in December 2024?
SELECT o.order_id, o.ordered_at, e.created_at AS last_event_at
FROM orders AS o
ASOF JOIN (SELECT assumeNotNull(customer_id) AS customer_id, created_at FROM events WHERE customer_id IS NOT NULL) AS e
    ON o.customer_id = e.customer_id AND o.ordered_at >= e.created_at
WHERE toYYYYMM(o.ordered_at) = 202412
ORDER BY o.order_id;
----
-- Q: Which customers' open orders exceed their credit limit?
SELECT customers.customer_id, customers.name, customers.credit_limit, SUM(orders.total) AS open_amount
FROM customers
JOIN orders ON customers.customer_id = orders.customer_id
WHERE orders.status = 'open'
GROUP BY customers.customer_id, customers.name, customers.credit_limit
HAVING SUM(orders.total) > customers.credit_limit
ORDER BY open_amount DESC, customers.customer_id;
----
-- Q: What share of revenue does each segment bring?
SELECT segment, sum(total) AS revenue, round(100 * toFloat64(revenue) / toFloat64(sum(revenue) OVER ()), 2) AS share_pct
FROM orders JOIN customers USING (customer_id)
GROUP BY segment
ORDER BY revenue DESC, segment;
----
-- Q: Classify products into ABC classes by cumulative revenue.
WITH rev AS (
    SELECT product_id, toFloat64(sum(quantity * unit_price)) AS revenue FROM order_items GROUP BY product_id
), cum AS (
    SELECT *, sum(revenue) OVER (ORDER BY revenue DESC, product_id ROWS UNBOUNDED PRECEDING) / sum(revenue) OVER () AS cum_share FROM rev
)
SELECT CASE WHEN cum_share <= 0.8 THEN 'A' WHEN cum_share <= 0.95 THEN 'B' ELSE 'C' END AS class, count(*) AS products, round(sum(revenue), 2) AS class_revenue
FROM cum
GROUP BY class
ORDER BY class;
----
-- Q: Show monthly sales, refunds and net revenue side by side.
SELECT month, sales, refunds, sales - refunds AS net
FROM (SELECT toStartOfMonth(ordered_at) AS month, sum(total) AS sales FROM orders WHERE status != 'cancelled' GROUP BY month) AS s
FULL OUTER JOIN (SELECT toStartOfMonth(returned_on) AS month, sum(refund) AS refunds FROM returns GROUP BY month) AS r USING (month)
ORDER BY month;
----
-- Q: How long does it take from signup to first order, by segment?
SELECT c.segment, ROUND(AVG(DATEDIFF('day', c.signup_date, f.first_order)), 1) AS avg_days
FROM customers c
JOIN (SELECT customer_id, MIN(DATE(ordered_at)) AS first_order FROM orders GROUP BY customer_id) f ON f.customer_id = c.customer_id
GROUP BY c.segment
ORDER BY c.segment;
----
-- Q: Which orders were placed before the customer signed up?
select o.order_id, c.name, c.signup_date, o.ordered_at from orders o, customers c where o.customer_id = c.customer_id and o.ordered_at < c.signup_date order by 1 limit 100
----
-- Q: Show order counts for every combination of channel and segment, with all subtotals.
SELECT o.channel, c.segment, count() AS orders
FROM orders o INNER JOIN customers c USING (customer_id)
GROUP BY o.channel, c.segment WITH CUBE
ORDER BY o.channel, c.segment;
----
-- Q: Give me units by category, by channel and overall in one result.
SELECT p.category, o.channel, GROUPING(p.category, o.channel) AS grp, SUM(i.quantity) AS units
FROM order_items i
JOIN orders o ON o.order_id = i.order_id
JOIN products p ON p.product_id = i.product_id
GROUP BY GROUPING SETS ((p.category), (o.channel), ())
ORDER BY grp, p.category, o.channel;
----
-- Q: Who is the top spender in each country?
SELECT c.country, c.name, sum(o.total) AS spend
FROM customers c JOIN orders o ON c.customer_id = o.customer_id
GROUP BY c.country, c.customer_id, c.name
QUALIFY row_number() OVER (PARTITION BY c.country ORDER BY spend DESC, c.customer_id) = 1
ORDER BY c.country;
----
-- Q: How deep do referral chains go?
WITH RECURSIVE chain AS (
    SELECT customer_id, toUInt32(0) AS depth FROM customers WHERE referred_by IS NULL
    UNION ALL
    SELECT c.customer_id, toUInt32(chain.depth + 1) FROM customers c JOIN chain ON c.referred_by = chain.customer_id WHERE chain.depth < 20
)
SELECT depth, count() AS customers FROM chain GROUP BY depth ORDER BY depth;
----
-- Q: Do referred customers spend more than others?
SELECT IF(c.referred_by IS NULL, 'organic', 'referred') AS source, COUNT(*) AS customers, ROUND(AVG(IFNULL(s.spend, 0)), 2) AS avg_spend
FROM customers c
LEFT OUTER JOIN (SELECT customer_id, SUM(total) spend FROM orders GROUP BY customer_id) s ON s.customer_id = c.customer_id
GROUP BY source
ORDER BY source;
----
-- Q: Give me the headline KPIs in one row.
SELECT
    (SELECT count() FROM customers WHERE is_active) AS active_customers,
    (SELECT count() FROM orders) AS orders,
    (SELECT sum(total) FROM orders WHERE status != 'cancelled') AS revenue,
    (SELECT sum(refund) FROM returns) AS refunds,
    revenue - refunds AS net_revenue;
----
-- Q: Split monthly revenue between new and returning customers.
SELECT toStartOfMonth(ordered_at) AS month, sumIf(total, n = 1) AS new_revenue, sumIf(total, n > 1) AS returning_revenue
FROM (SELECT ordered_at, total, row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at, order_id) AS n FROM orders)
GROUP BY month
ORDER BY month;
----
-- Q: How many sessions does each user have, with a 30-minute timeout?
WITH gaps AS (
    SELECT user_login, created_at,
           LAG(created_at) OVER (PARTITION BY user_login ORDER BY created_at, event_id) AS prev_at
    FROM events
)
SELECT user_login, SUM(CASE WHEN prev_at IS NULL OR dateDiff('minute', prev_at, created_at) > 30 THEN 1 ELSE 0 END) AS sessions
FROM gaps
GROUP BY user_login
ORDER BY sessions DESC, user_login
LIMIT 20;
----
-- Q: What is each user's longest streak of consecutive active days?
WITH days AS (SELECT DISTINCT user_login, toDate(created_at) AS d FROM events),
     grp AS (SELECT user_login, d, d - toInt32(row_number() OVER (PARTITION BY user_login ORDER BY d)) AS g FROM days),
     streaks AS (SELECT user_login, g, count() AS len FROM grp GROUP BY user_login, g)
SELECT user_login, max(len) AS longest_streak FROM streaks GROUP BY user_login ORDER BY longest_streak DESC, user_login LIMIT 10;
----
-- Q: Which days in 2024 had no phone orders?
SELECT cal.day
FROM (SELECT toDate('2024-01-01') + number AS day FROM numbers(366)) AS cal
LEFT ANTI JOIN (SELECT DISTINCT toDate(ordered_at) AS day FROM orders WHERE channel = 'phone') AS o ON cal.day = o.day
ORDER BY cal.day;
----
-- Q: Are there gaps in the order id sequence?
SELECT order_id + 1 AS gap_start, next_id - 1 AS gap_end
FROM (SELECT order_id, leadInFrame(order_id) OVER (ORDER BY order_id ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next_id FROM orders)
WHERE next_id > order_id + 1
ORDER BY gap_start
LIMIT 100;
----
-- Q: Which customers have bought from all five categories?
SELECT c.customer_id, c.name
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
JOIN order_items oi ON oi.order_id = o.order_id
JOIN products p ON p.product_id = oi.product_id
GROUP BY c.customer_id, c.name
HAVING COUNT(DISTINCT p.category) = (SELECT COUNT(DISTINCT category) FROM products)
ORDER BY c.customer_id;
----
-- Q: How much revenue does each product tag bring in?
SELECT tag, sum(oi.quantity * oi.unit_price) AS revenue
FROM order_items AS oi
JOIN (SELECT product_id, tag FROM products ARRAY JOIN tags AS tag) AS pt ON pt.product_id = oi.product_id
GROUP BY tag
ORDER BY revenue DESC, tag;
----
-- Q: Which sizes get returned for being the wrong size?
SELECT p.attributes['size'] AS size, count(*) AS returns
FROM returns r JOIN products p ON r.product_id = p.product_id
WHERE r.reason = 'wrong size'
GROUP BY size
ORDER BY returns DESC, size;
----
-- Q: How much of what we sell comes from a supplier in the customer's own country?
SELECT c.country, sumIf(i.quantity * i.unit_price, c.country = toString(s.country)) AS domestic, sum(i.quantity * i.unit_price) AS overall
FROM order_items i, orders o, customers c, products p, suppliers s
WHERE i.order_id = o.order_id AND o.customer_id = c.customer_id AND i.product_id = p.product_id AND p.supplier_id = s.supplier_id
GROUP BY c.country
ORDER BY c.country;
----
-- Q: Which products are pricier than every book?
SELECT name, category, list_price FROM products WHERE list_price > ALL (SELECT list_price FROM products WHERE category = 'Books') ORDER BY list_price DESC, product_id;
----
-- Q: Which products come from a supplier rated 4.5 or better?
SELECT product_id, name FROM products WHERE supplier_id = ANY (SELECT supplier_id FROM suppliers WHERE rating >= 4.5) ORDER BY product_id;
----
-- Q: Which orders are more than three standard deviations above their channel's mean?
SELECT o.order_id, o.channel, o.total, round((toFloat64(o.total) - s.mu) / s.sigma, 2) AS z
FROM orders o
JOIN (SELECT channel, avg(toFloat64(total)) AS mu, stddevPop(toFloat64(total)) AS sigma FROM orders GROUP BY channel) s ON s.channel = o.channel
WHERE z > 3
ORDER BY z DESC, o.order_id;
----
-- Q: Compare each country's average order value with the global one.
SELECT c.country, round(avg(o.total), 2) AS aov, round(any(g.global_aov), 2) AS global_avg
FROM orders o
JOIN customers c ON c.customer_id = o.customer_id
CROSS JOIN (SELECT avg(total) AS global_aov FROM orders) g
GROUP BY c.country
ORDER BY aov DESC, c.country;
----
-- Q: Show a ledger of orders and refunds for customer 42 with a running balance.
WITH ledger AS (
    SELECT toDate(ordered_at) AS d, 'order' AS kind, order_id AS id, total AS amount FROM orders WHERE customer_id = 42
    UNION ALL
    SELECT r.returned_on, 'refund', toUInt64(r.return_id), -r.refund FROM returns r JOIN orders o ON o.order_id = r.order_id WHERE o.customer_id = 42
)
SELECT d, kind, id, amount, SUM(amount) OVER (ORDER BY d, kind, id) AS balance FROM ledger ORDER BY d, kind, id;
----
-- Q: In which countries do we have either customers or suppliers?
SELECT country FROM (SELECT toString(country) AS country FROM customers UNION DISTINCT SELECT toString(country) FROM suppliers) ORDER BY country;
----
-- Q: How many days after shipping do returns arrive, by reason?
SELECT reason, round(avg(returned_on - ship_date), 1) AS avg_days, max(returned_on - ship_date) AS max_days
FROM returns JOIN orders USING order_id
WHERE ship_date IS NOT NULL
GROUP BY reason
ORDER BY reason;
----
-- Q: Do customers with more site activity spend more?
WITH activity AS (SELECT customer_id, count() AS events FROM events WHERE customer_id IS NOT NULL GROUP BY customer_id),
     spend AS (SELECT customer_id, toFloat64(sum(total)) AS spend FROM orders GROUP BY customer_id)
SELECT round(corr(a.events, s.spend), 4) AS correlation, count() AS customers
FROM activity a INNER JOIN spend s ON a.customer_id = s.customer_id;
----
-- Q: Which customers have events from a country other than their own?
SELECT c.customer_id, c.country AS home, JSONExtractString(e.payload, 'geo', 'country') AS seen_in, count() AS events
FROM events e
JOIN customers c ON e.customer_id = c.customer_id
WHERE seen_in != '' AND seen_in != c.country
GROUP BY c.customer_id, home, seen_in
ORDER BY events DESC, c.customer_id, seen_in
LIMIT 30;
----
-- Q: Run referential integrity checks on all foreign keys.
SELECT check_name, orphans FROM (
    SELECT 'orders.customer_id' AS check_name, count() AS orphans FROM orders WHERE customer_id NOT IN (SELECT customer_id FROM customers)
    UNION ALL
    SELECT 'order_items.order_id', count() FROM order_items WHERE order_id NOT IN (SELECT order_id FROM orders)
    UNION ALL
    SELECT 'order_items.product_id', count() FROM order_items WHERE product_id NOT IN (SELECT product_id FROM products)
    UNION ALL
    SELECT 'products.supplier_id', count() FROM products WHERE supplier_id NOT IN (SELECT supplier_id FROM suppliers)
) AS checks
ORDER BY check_name;
----
-- Q: List 25 customers with their order count and last order date.
SELECT c.customer_id, c.name,
       (SELECT COUNT(*) FROM orders o WHERE o.customer_id = c.customer_id) AS order_count,
       (SELECT MAX(o.ordered_at) FROM orders o WHERE o.customer_id = c.customer_id) AS last_order
FROM customers c
ORDER BY c.customer_id
LIMIT 25;
----
-- Q: What is the distribution of the number of orders per customer?
SELECT n_orders, COUNT(*) AS customers
FROM (
    SELECT c.customer_id, COUNT(o.order_id) AS n_orders
    FROM customers c LEFT JOIN orders o ON c.customer_id = o.customer_id
    GROUP BY c.customer_id
) t
GROUP BY n_orders
ORDER BY n_orders
SETTINGS join_use_nulls = 1;
----
-- Q: What is the average shipment weight per channel?
select channel, round(avg(w), 2) avg_kg from (select o.order_id, o.channel channel, sum(i.quantity * p.weight_kg) w from orders o join order_items i on i.order_id = o.order_id join products p on p.product_id = i.product_id group by o.order_id, o.channel) x group by channel order by channel
----
-- Q: Rank the brands by revenue within each year.
SELECT toYear(o.ordered_at) AS year, p.brand AS brand, sum(oi.quantity * oi.unit_price) AS revenue,
       DENSE_RANK() OVER (PARTITION BY year ORDER BY revenue DESC) AS rank
FROM orders o
JOIN order_items oi ON o.order_id = oi.order_id
JOIN products p ON oi.product_id = p.product_id
GROUP BY year, brand
ORDER BY year, rank, brand;
----
-- Q: Compare each month of 2024 with the same month a year earlier.
WITH m AS (SELECT date_trunc('month', ordered_at) AS month, sum(total) AS revenue FROM orders GROUP BY 1)
SELECT cur.month, cur.revenue, prev.revenue AS last_year, cur.revenue - prev.revenue AS change
FROM m AS cur
LEFT JOIN m AS prev ON prev.month = cur.month - INTERVAL 1 YEAR
WHERE toYear(cur.month) = 2024
ORDER BY cur.month;
----
-- Q: How do customers move between channels from their first to their last order?
SELECT first_channel, last_channel, count() AS customers
FROM (
    SELECT DISTINCT customer_id, FIRST_VALUE(channel) OVER w AS first_channel, LAST_VALUE(channel) OVER w AS last_channel
    FROM orders
    WINDOW w AS (PARTITION BY customer_id ORDER BY ordered_at, order_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
GROUP BY first_channel, last_channel
ORDER BY first_channel, last_channel;
----
-- Q: Which inactive customers still have open orders?
SELECT customer_id, name, email
FROM customers
LEFT SEMI JOIN (SELECT customer_id FROM orders WHERE status = 'open') AS o USING (customer_id)
WHERE NOT is_active
ORDER BY customer_id;
----
-- Q: List the first 50 products with their supplier's name.
SELECT p.product_id, p.name, s.name AS supplier, s.rating
FROM products p
ANY LEFT JOIN suppliers s ON p.supplier_id = s.supplier_id
ORDER BY p.product_id
LIMIT 50;
----
-- Q: How many products does each supplier offer, including those with none?
SELECT s.supplier_id, s.name, countIf(p.product_id != 0) AS products
FROM products p RIGHT JOIN suppliers s ON p.supplier_id = s.supplier_id
GROUP BY s.supplier_id, s.name
ORDER BY products DESC, s.supplier_id;
----
-- Q: Who bought Garden products but never Tools?
SELECT DISTINCT customer_id
FROM orders
WHERE order_id IN (SELECT order_id FROM order_items WHERE product_id IN (SELECT product_id FROM products WHERE category = 'Garden'))
  AND customer_id NOT IN (
      SELECT customer_id FROM orders
      WHERE order_id IN (SELECT order_id FROM order_items WHERE product_id IN (SELECT product_id FROM products WHERE category = 'Tools')))
ORDER BY customer_id;
----
-- Q: What share of revenue comes from the top 10% of customers?
WITH spend AS (SELECT customer_id, toFloat64(sum(total)) AS s FROM orders GROUP BY customer_id),
     (SELECT quantileExact(0.9)(s) FROM spend) AS cutoff
SELECT round(100 * sumIf(s, s >= cutoff) / sum(s), 2) AS top_decile_share FROM spend;
----
-- Q: Show the full detail of order 1001.
SELECT o.order_id, c.name AS customer, i.line_no, p.name AS product, i.quantity, i.unit_price, i.discount,
       CAST(i.quantity * i.unit_price * (1 - i.discount) AS DECIMAL(12, 2)) AS line_total
FROM orders o
  LEFT JOIN customers c ON c.customer_id = o.customer_id
  LEFT JOIN order_items i ON i.order_id = o.order_id
  LEFT JOIN products p ON p.product_id = i.product_id
WHERE o.order_id = 1001
ORDER BY i.line_no;
----
-- Q: Which suppliers have the most damaged returns?
SELECT suppliers.name, suppliers.rating, count(*) AS damaged, sum(refund) AS refund
FROM returns, products, suppliers
WHERE returns.product_id = products.product_id AND products.supplier_id = suppliers.supplier_id AND reason = 'damaged'
GROUP BY suppliers.name, suppliers.rating
ORDER BY damaged DESC, suppliers.name, suppliers.rating
LIMIT 10;
----
-- Q: Which pairs of projects share the most stargazers?
WITH stars AS (SELECT DISTINCT project, user_login FROM events WHERE event_type = 'star')
SELECT a.project AS project_a, b.project AS project_b, count() AS shared
FROM stars a JOIN stars b ON a.user_login = b.user_login AND a.project < b.project
GROUP BY project_a, project_b
ORDER BY shared DESC, project_a, project_b
LIMIT 15;
----
-- Q: How long until an issue gets its first comment, per project?
SELECT i.project, count() AS issues, round(medianExact(dateDiff('minute', i.opened, c.first_comment)) / 60, 1) AS median_hours
FROM (SELECT project, number, min(created_at) AS opened FROM events WHERE event_type = 'issue' AND action = 'opened' GROUP BY project, number) i
JOIN (SELECT project, number, min(created_at) AS first_comment FROM events WHERE event_type = 'comment' GROUP BY project, number) c
  ON i.project = c.project AND i.number = c.number
WHERE c.first_comment >= i.opened
GROUP BY i.project
ORDER BY i.project;
----
-- Q: Which orders contain lines sold below cost?
SELECT oi.order_id, COUNT(*) AS loss_lines, SUM((p.cost - oi.unit_price * (1 - oi.discount)) * oi.quantity) AS loss
FROM order_items oi
JOIN products p ON p.product_id = oi.product_id AND oi.unit_price * (1 - oi.discount) < p.cost
GROUP BY oi.order_id
ORDER BY loss DESC, oi.order_id
LIMIT 25;
----
-- Q: What is each customer's favourite category?
SELECT customer_id, argMax(category, (units, category)) AS favourite, max(units) AS top_units
FROM (
    SELECT o.customer_id AS customer_id, p.category AS category, sum(i.quantity) AS units
    FROM orders o JOIN order_items i ON o.order_id = i.order_id JOIN products p ON p.product_id = i.product_id
    GROUP BY customer_id, category
)
GROUP BY customer_id
ORDER BY customer_id
LIMIT 100;
----
-- Q: Show yearly and quarterly revenue from Corporate customers with totals.
SELECT YEAR(o.ordered_at) AS yr, QUARTER(o.ordered_at) AS qtr, SUM(o.total) AS revenue
FROM orders o JOIN customers c ON c.customer_id = o.customer_id AND c.segment = 'Corporate'
GROUP BY yr, qtr WITH ROLLUP
ORDER BY yr, qtr;
----
-- Q: Show units by supplier country and category, labelling the subtotal rows.
SELECT if(grouping(s.country) = 1, 'ALL', toString(s.country)) AS supplier_country,
       if(grouping(p.category) = 1, 'ALL', p.category) AS product_category,
       sum(i.quantity) AS units
FROM order_items i
JOIN products p ON i.product_id = p.product_id
JOIN suppliers s ON p.supplier_id = s.supplier_id
GROUP BY ROLLUP (s.country, p.category)
ORDER BY supplier_country, product_category;
----
-- Q: Which customers placed two orders within an hour of each other?
SELECT a.customer_id, a.order_id AS first_order, b.order_id AS second_order, TIMESTAMPDIFF(MINUTE, a.ordered_at, b.ordered_at) AS minutes_apart
FROM orders a, orders b
WHERE a.customer_id = b.customer_id AND a.order_id <> b.order_id
  AND b.ordered_at BETWEEN a.ordered_at AND a.ordered_at + INTERVAL 1 HOUR
ORDER BY 1, 2, 3;
----
-- Q: What is the repeat purchase rate per country?
WITH per_customer AS (SELECT customer_id, COUNT(*) AS n FROM orders WHERE status <> 'cancelled' GROUP BY customer_id)
SELECT country, COUNT(*) AS buyers, ROUND(100.0 * COUNT(*) FILTER (WHERE n > 1) / COUNT(*), 1) AS repeat_pct
FROM per_customer JOIN customers USING (customer_id)
GROUP BY country
ORDER BY repeat_pct DESC, country;
----
-- Q: How long passes between the first and second order?
WITH numbered AS (
    SELECT customer_id, ordered_at, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY ordered_at, order_id) AS seq FROM orders
)
SELECT ROUND(AVG(DATE_DIFF('day', f.ordered_at, s.ordered_at)), 1) AS avg_days, COUNT(*) AS customers
FROM numbered f
JOIN numbered s ON s.customer_id = f.customer_id
WHERE f.seq = 1 AND s.seq = 2;
----
-- Q: What is the second most expensive product of each supplier?
SELECT s.name AS supplier, x.name AS product, x.list_price
FROM suppliers s
JOIN (SELECT *, rank() OVER (PARTITION BY supplier_id ORDER BY list_price DESC) AS rnk FROM products) x ON x.supplier_id = s.supplier_id
WHERE x.rnk = 2
ORDER BY s.supplier_id, x.product_id;
----
-- Q: What is the cheapest product in each category, and who supplies it?
SELECT p.category, p.name, p.list_price, s.name
FROM products p JOIN suppliers s USING (supplier_id)
WHERE (p.category, p.list_price) IN (SELECT category, MIN(list_price) FROM products GROUP BY category)
ORDER BY p.category, p.product_id;
----
-- Q: Which country and category combinations had no sales in January 2022?
SELECT * FROM (
    SELECT c.country, p.category FROM (SELECT DISTINCT country FROM customers) c CROSS JOIN (SELECT DISTINCT category FROM products) p
    EXCEPT
    SELECT c.country, p.category
    FROM orders o JOIN customers c ON c.customer_id = o.customer_id JOIN order_items i ON i.order_id = o.order_id JOIN products p ON p.product_id = i.product_id
    WHERE toYYYYMM(o.ordered_at) = 202201
) ORDER BY 1, 2;
----
-- Q: Show the five best and five worst selling products.
WITH sales AS (SELECT p.product_id AS id, p.name AS name, sum(quantity) AS units FROM products p JOIN order_items i ON i.product_id = p.product_id GROUP BY id, name)
SELECT * FROM (
    (SELECT 'best' AS grp, id, name, units FROM sales ORDER BY units DESC, id LIMIT 5)
    UNION ALL
    (SELECT 'worst' AS grp, id, name, units FROM sales ORDER BY units ASC, id LIMIT 5)
)
ORDER BY grp, units DESC, id;
----
-- Q: What percentage of viewing customers ordered within seven days of a view?
WITH views AS (SELECT customer_id, created_at FROM events WHERE event_type = 'view' AND customer_id IS NOT NULL)
SELECT uniqExact(v.customer_id) AS viewers,
       uniqExactIf(v.customer_id, o.ordered_at > v.created_at AND o.ordered_at <= addDays(v.created_at, 7)) AS converted,
       round(converted / viewers * 100, 2) AS conversion_pct
FROM views v LEFT JOIN orders o ON o.customer_id = v.customer_id;
----
-- Q: Which customers got back more than a fifth of what they spent?
SELECT c.customer_id, c.name, s.spent, r.refunded
FROM customers c
JOIN (SELECT customer_id, sum(total) AS spent FROM orders GROUP BY customer_id) s ON s.customer_id = c.customer_id
JOIN (SELECT o.customer_id, sum(refund) AS refunded FROM returns rr JOIN orders o ON o.order_id = rr.order_id GROUP BY o.customer_id) r ON r.customer_id = c.customer_id
WHERE r.refunded * 5 > s.spent
ORDER BY r.refunded DESC, c.customer_id;
----
-- Q: Were any refunds issued on cancelled orders or before the order date?
SELECT r.*, o.status, o.ordered_at
FROM returns r INNER JOIN orders o ON (r.order_id = o.order_id)
WHERE o.status = 'cancelled' OR r.returned_on < toDate(o.ordered_at)
ORDER BY r.return_id;
----
-- Q: Which orders were placed in one year and shipped in the next, by segment?
SELECT c.segment, EXTRACT(YEAR FROM o.ordered_at) AS order_year, COUNT(1) AS orders, SUM(o.total) AS amount
FROM orders o JOIN customers c ON o.customer_id = c.customer_id
WHERE EXTRACT(YEAR FROM o.ship_date) > EXTRACT(YEAR FROM o.ordered_at)
GROUP BY c.segment, EXTRACT(YEAR FROM o.ordered_at)
ORDER BY 2, 1;
----
-- Q: How concentrated is each category among suppliers (HHI)?
SELECT category, round(sum(pow(share * 100, 2))) AS hhi
FROM (
    SELECT category, supplier_id, rev / sum(rev) OVER (PARTITION BY category) AS share
    FROM (SELECT category, supplier_id, toFloat64(sum(quantity * unit_price)) AS rev FROM order_items JOIN products USING (product_id) GROUP BY category, supplier_id)
)
GROUP BY category
ORDER BY hhi DESC, category;
----
-- Q: What percentile of spend is each Japanese customer in?
SELECT name, spend, round(percent_rank() OVER (ORDER BY spend), 3) AS pct_rank
FROM (SELECT c.customer_id AS id, any(c.name) AS name, sum(o.total) AS spend FROM customers c JOIN orders o ON o.customer_id = c.customer_id WHERE c.country = 'JP' GROUP BY id)
ORDER BY spend DESC, id;
----
-- Q: List the products in each of the ten largest orders.
SELECT o.order_id, o.total, arrayStringConcat(arraySort(groupArray(concat(toString(i.quantity), ' x ', p.name))), '; ') AS items
FROM (SELECT order_id, total FROM orders ORDER BY total DESC, order_id LIMIT 10) o
JOIN order_items i ON i.order_id = o.order_id
JOIN products p ON p.product_id = i.product_id
GROUP BY o.order_id, o.total
ORDER BY o.total DESC, o.order_id;
----
-- Q: Which brands does each supplier provide?
SELECT s.name, COUNT(DISTINCT p.brand) AS brand_count, arraySort(ARRAY_AGG(DISTINCT p.brand)) AS brands
FROM suppliers s JOIN products p ON s.supplier_id = p.supplier_id
GROUP BY s.name
ORDER BY s.name;
----
-- Q: Which customers share an IP address with other customers?
SELECT IPv4NumToString(toUInt32(e.ip)) AS address, uniqExact(c.customer_id) AS accounts, arraySort(groupUniqArray(c.name)) AS names
FROM events e INNER JOIN customers c ON c.customer_id = e.customer_id
GROUP BY address
HAVING accounts > 1
ORDER BY accounts DESC, address
LIMIT 20;
----
-- Q: Are there customers who referred each other or signed up before their referrer?
SELECT a.customer_id, a.referred_by, multiIf(a.customer_id = b.customer_id, 'self', b.referred_by = a.customer_id, 'mutual', 'earlier signup') AS problem
FROM customers a JOIN customers b ON a.referred_by = b.customer_id
WHERE b.referred_by = a.customer_id OR a.signup_date < b.signup_date
ORDER BY a.customer_id;
----
-- Q: How much revenue came from each referrer's referrals?
SELECT ref.name AS referrer, count(DISTINCT c.customer_id) AS buyers, sum(o.total) AS total
FROM customers ref, customers c, orders o
WHERE c.referred_by = ref.customer_id AND o.customer_id = c.customer_id
GROUP BY ref.customer_id, ref.name
ORDER BY total DESC, ref.customer_id
LIMIT 15;
----
-- Q: Find likely duplicate customers with similar names in the same city.
SELECT a.customer_id AS id1, b.customer_id AS id2, a.name AS name1, b.name AS name2
FROM customers AS a
INNER JOIN customers AS b ON lowerUTF8(a.city) = lowerUTF8(b.city) AND a.country = b.country
WHERE a.customer_id < b.customer_id AND levenshteinDistance(a.name, b.name) <= 1
ORDER BY id1, id2
LIMIT 50;
----
-- Q: Which customers increased their spend every year?
WITH y AS (SELECT customer_id, toYear(ordered_at) AS yr, sum(total) AS spend FROM orders GROUP BY customer_id, yr)
SELECT y1.customer_id, y1.spend AS s2022, y2.spend AS s2023, y3.spend AS s2024
FROM y y1
JOIN y y2 ON y2.customer_id = y1.customer_id AND y2.yr = 2023
JOIN y y3 ON y3.customer_id = y1.customer_id AND y3.yr = 2024
WHERE y1.yr = 2022 AND y2.spend > y1.spend AND y3.spend > y2.spend
ORDER BY y1.customer_id;
----
-- Q: What is each customer's highest rolling 30-day spend?
SELECT customer_id, max(rolling) AS peak_30d
FROM (
    SELECT customer_id, sum(total) OVER (PARTITION BY customer_id ORDER BY toUnixTimestamp(ordered_at) RANGE BETWEEN 2592000 PRECEDING AND CURRENT ROW) AS rolling
    FROM orders
)
GROUP BY customer_id
ORDER BY peak_30d DESC, customer_id
LIMIT 20;
----
-- Q: On which day did each channel pass 100,000 in cumulative sales?
WITH daily AS (SELECT channel, CAST(ordered_at AS Date) AS day, SUM(total) AS amt FROM orders GROUP BY channel, day),
running AS (SELECT channel, day, SUM(amt) OVER (PARTITION BY channel ORDER BY day) AS cum FROM daily)
SELECT channel, MIN(day) AS reached_on FROM running WHERE cum >= 100000 GROUP BY channel ORDER BY channel;
----
-- Q: Which event type most often follows which?
SELECT event_type AS from_type, next_type AS to_type, count() AS transitions
FROM (
    SELECT event_type, LEAD(toString(event_type), 1, 'end') OVER (PARTITION BY user_login ORDER BY created_at, event_id) AS next_type FROM events
) t
GROUP BY from_type, to_type
ORDER BY transitions DESC, from_type, to_type;
----
-- Q: What is the DAU to MAU ratio per month?
WITH dau AS (SELECT toDate(created_at) AS d, uniqExact(user_login) AS users FROM events GROUP BY d),
     mau AS (SELECT toStartOfMonth(created_at) AS m, uniqExact(user_login) AS users FROM events GROUP BY m)
SELECT mau.m AS month, round(avg(dau.users) / max(mau.users), 3) AS stickiness
FROM dau JOIN mau ON toStartOfMonth(dau.d) = mau.m
GROUP BY month
ORDER BY month;
----
-- Q: Which users starred a project but never pushed to it?
SELECT user_login, count() AS starred_only
FROM (
    SELECT user_login, project FROM events WHERE event_type = 'star'
    EXCEPT DISTINCT
    SELECT user_login, project FROM events WHERE event_type = 'push'
)
GROUP BY user_login
ORDER BY starred_only DESC, user_login
LIMIT 20;
----
-- Q: Which projects depend on one person for the largest share of their added lines?
SELECT project, user_login, lines, round(lines / sum(lines) OVER (PARTITION BY project), 3) AS share
FROM (SELECT project, user_login, sum(additions) AS lines FROM events WHERE event_type = 'push' GROUP BY project, user_login)
ORDER BY project, lines DESC, user_login
LIMIT 1 BY project;
----
-- Q: Who merged changes under an issue number they opened themselves?
SELECT DISTINCT m.project, m.number, m.user_login
FROM events m
JOIN events i USING (project, number, user_login)
WHERE m.event_type = 'merge' AND i.event_type = 'issue' AND i.action = 'opened'
ORDER BY m.project, m.number, m.user_login;
----
-- Q: Show monthly signups, orders and events together for 2023.
SELECT month, sum(signups) AS signups, sum(orders) AS orders, sum(events) AS events
FROM (
    SELECT toStartOfMonth(signup_date) AS month, 1 AS signups, 0 AS orders, 0 AS events FROM customers
    UNION ALL SELECT toStartOfMonth(ordered_at), 0, 1, 0 FROM orders
    UNION ALL SELECT toStartOfMonth(created_at), 0, 0, 1 FROM events
)
WHERE month BETWEEN '2023-01-01' AND '2023-12-01'
GROUP BY month
ORDER BY month;
----
-- Q: What is 2024 revenue in euros, using fixed rates per country?
WITH rates AS (
    SELECT 'DE' AS country, 1.0 AS rate UNION ALL SELECT 'FR', 1.0 UNION ALL SELECT 'US', 0.92
    UNION ALL SELECT 'GB', 1.17 UNION ALL SELECT 'JP', 0.0061 UNION ALL SELECT 'BR', 0.17
)
SELECT c.country, round(sum(toFloat64(o.total) * r.rate), 2) AS revenue_eur
FROM orders o JOIN customers c ON c.customer_id = o.customer_id JOIN rates r ON r.country = c.country
WHERE o.ordered_at >= TIMESTAMP '2024-01-01 00:00:00'
GROUP BY c.country
ORDER BY c.country;
----
-- Q: How did each channel do against its 2024 target?
SELECT t.channel, t.target, a.actual, round(100 * toFloat64(a.actual) / t.target, 1) AS attainment_pct
FROM values('channel String, target UInt32', ('web', 1000000), ('store', 600000), ('phone', 250000)) AS t
LEFT JOIN (SELECT channel, sum(total) AS actual FROM orders WHERE toYear(ordered_at) = 2024 GROUP BY channel) AS a ON a.channel = t.channel
ORDER BY t.channel;
----
-- Q: How many units sell in each price band?
WITH bands AS (SELECT b.1 AS band, b.2 AS lo, b.3 AS hi FROM (SELECT arrayJoin([('budget', 0, 20), ('mid', 20, 100), ('high', 100, 100000)]) AS b))
SELECT band, sum(quantity) AS units
FROM order_items, bands
WHERE unit_price >= lo AND unit_price < hi
GROUP BY band, lo
ORDER BY lo;
----
-- Q: What share of monthly revenue comes from eco products?
SELECT formatDateTime(o.ordered_at, '%Y-%m') AS month,
       round(100 * toFloat64(sumIf(i.quantity * i.unit_price, has(p.tags, 'eco'))) / toFloat64(sum(i.quantity * i.unit_price)), 2) AS eco_pct
FROM order_items i
INNER JOIN orders o ON o.order_id = i.order_id
INNER JOIN products p ON p.product_id = i.product_id
GROUP BY month
ORDER BY month;
----
-- Q: Do coupon orders have bigger baskets?
SELECT o.coupon IS NOT NULL AS used_coupon, ROUND(AVG(b.items), 2) AS avg_items, ROUND(AVG(b.lines), 2) AS avg_lines
FROM orders o, (SELECT order_id, SUM(quantity) AS items, COUNT(*) AS lines FROM order_items GROUP BY order_id) b
WHERE b.order_id = o.order_id
GROUP BY used_coupon
ORDER BY used_coupon;
----
-- Q: Are heavily discounted items returned more often?
SELECT round(discount, 1) AS discount_band, count() AS lines,
       round(100 * countIf((order_id, product_id) IN (SELECT order_id, product_id FROM returns)) / count(), 2) AS return_pct
FROM order_items
GROUP BY discount_band
ORDER BY discount_band;
----
-- Q: Which age groups buy which categories?
SELECT FLOOR((2024 - YEAR(c.birth_date)) / 10) * 10 AS age_group, p.category, SUM(oi.quantity) AS quantity
FROM customers c
JOIN orders o ON c.customer_id = o.customer_id
JOIN order_items oi ON o.order_id = oi.order_id
JOIN products p ON oi.product_id = p.product_id
WHERE c.birth_date IS NOT NULL
GROUP BY age_group, p.category
ORDER BY age_group, p.category;
----
-- Q: Build a win-back list of high-value customers who have gone quiet.
WITH (SELECT max(ordered_at) FROM orders) AS as_of
SELECT c.name, c.email, s.ltv, toDate(s.last_at) AS last_order
FROM customers AS c
INNER JOIN (SELECT customer_id, sum(total) AS ltv, max(ordered_at) AS last_at FROM orders GROUP BY customer_id) AS s USING (customer_id)
WHERE s.last_at < as_of - toIntervalMonth(6) AND c.email IS NOT NULL
ORDER BY s.ltv DESC, customer_id
LIMIT 50;
----
-- Q: What else do buyers of product 7 purchase?
select p.name, count(distinct o.customer_id) as buyers
from orders o
join order_items i on i.order_id = o.order_id
join products p on p.product_id = i.product_id
where o.customer_id in (select o2.customer_id from orders o2 join order_items i2 on i2.order_id = o2.order_id where i2.product_id = 7)
  and i.product_id != 7
group by p.name
order by buyers desc, p.name
limit 10;
----
-- Q: What is the lift between pairs of categories in the same basket?
WITH oc AS (SELECT DISTINCT order_id, category FROM order_items JOIN products USING (product_id)),
     single AS (SELECT category, count() AS n FROM oc GROUP BY category),
     pairs AS (SELECT a.category AS c1, b.category AS c2, count() AS n FROM oc a JOIN oc b ON a.order_id = b.order_id WHERE a.category < b.category GROUP BY c1, c2)
SELECT c1, c2, round(pairs.n * (SELECT uniqExact(order_id) FROM oc) / (s1.n * s2.n), 3) AS lift
FROM pairs
JOIN single s1 ON s1.category = pairs.c1
JOIN single s2 ON s2.category = pairs.c2
ORDER BY lift DESC, c1, c2;
----
-- Q: Which cities have revenue above the average city?
SELECT c.city, SUM(o.total) AS revenue
FROM customers c JOIN orders o ON o.customer_id = c.customer_id
GROUP BY c.city
HAVING SUM(o.total) > (
    SELECT AVG(city_total) FROM (SELECT SUM(total) AS city_total FROM orders JOIN customers USING (customer_id) GROUP BY city) AS t
)
ORDER BY revenue DESC, c.city;
----
-- Q: Which suppliers have never had a product returned?
SELECT s.supplier_id, s.name
FROM suppliers s
WHERE NOT EXISTS (
    SELECT 1 FROM products p JOIN returns r ON r.product_id = p.product_id WHERE p.supplier_id = s.supplier_id
)
ORDER BY s.supplier_id;
----
-- Q: Which orders consist only of premium products?
SELECT order_id, count() AS lines
FROM order_items GLOBAL INNER JOIN products USING (product_id)
GROUP BY order_id
HAVING min(has(tags, 'premium')) = 1
ORDER BY lines DESC, order_id
LIMIT 50;
----
-- Q: Which open orders are sourced from three or more suppliers?
SELECT i.order_id, uniq(p.supplier_id) AS suppliers
FROM order_items i ALL INNER JOIN products p ON i.product_id = p.product_id
WHERE i.order_id GLOBAL IN (SELECT order_id FROM orders WHERE status = 'open')
GROUP BY i.order_id
HAVING suppliers >= 3
ORDER BY suppliers DESC, i.order_id
LIMIT 50;
----
-- Q: Which products had the biggest price jump between consecutive sales?
SELECT product_id, max(abs(unit_price - prev_price)) AS biggest_jump
FROM (
    SELECT i.product_id AS product_id, i.unit_price AS unit_price,
           anyOrNull(i.unit_price) OVER (PARTITION BY i.product_id ORDER BY o.ordered_at, o.order_id, i.line_no ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING) AS prev_price
    FROM order_items i JOIN orders o ON o.order_id = i.order_id
)
WHERE prev_price IS NOT NULL
GROUP BY product_id
ORDER BY biggest_jump DESC, product_id
LIMIT 20;
----
-- Q: Give me a quarterly profit and loss summary.
WITH sales AS (
    SELECT toStartOfQuarter(o.ordered_at) AS quarter,
           sum(i.quantity * i.unit_price * (1 - i.discount)) AS net_sales,
           sum(i.quantity * p.cost) AS cogs
    FROM orders AS o
    INNER JOIN order_items AS i ON i.order_id = o.order_id
    INNER JOIN products AS p ON p.product_id = i.product_id
    WHERE o.status != 'cancelled' -- cancelled orders are never billed
    GROUP BY quarter
),
refunds AS (
    SELECT toStartOfQuarter(returned_on) AS quarter, sum(refund) AS refunded FROM returns GROUP BY quarter
)
SELECT s.quarter, s.net_sales, s.cogs, coalesce(r.refunded, 0) AS refunded, s.net_sales - s.cogs - coalesce(r.refunded, 0) AS profit
FROM sales AS s
LEFT JOIN refunds AS r ON r.quarter = s.quarter
ORDER BY s.quarter;
----
-- Q: What was the best month for each category?
SELECT category, month, revenue
FROM (
    SELECT p.category AS category, toYYYYMM(o.ordered_at) AS month, sum(i.quantity * i.unit_price) AS revenue,
           max(sum(i.quantity * i.unit_price)) OVER (PARTITION BY p.category) AS best
    FROM products p, order_items i, orders o
    WHERE p.product_id = i.product_id AND i.order_id = o.order_id
    GROUP BY category, month
)
WHERE revenue = best
ORDER BY category, month;
----
-- Q: Which products were in the top 20 in both 2023 and 2024?
SELECT product_id, name
FROM products
WHERE product_id IN (
    (SELECT product_id FROM order_items JOIN orders USING (order_id) WHERE toYear(ordered_at) = 2023 GROUP BY product_id ORDER BY sum(quantity) DESC, product_id LIMIT 20)
    INTERSECT
    (SELECT product_id FROM order_items JOIN orders USING (order_id) WHERE toYear(ordered_at) = 2024 GROUP BY product_id ORDER BY sum(quantity) DESC, product_id LIMIT 20)
)
ORDER BY product_id;
----
-- Q: How many customers only browse, only buy, or do both?
SELECT CASE WHEN b.id IS NULL THEN 'browse only' WHEN v.id IS NULL THEN 'buy only' ELSE 'both' END AS kind, count() AS customers
FROM (SELECT DISTINCT toNullable(customer_id) AS id FROM orders) b
FULL JOIN (SELECT DISTINCT customer_id AS id FROM events WHERE customer_id IS NOT NULL) v ON b.id = v.id
GROUP BY kind
ORDER BY kind;
----
-- Q: Which browser does each customer segment prefer?
SELECT c.segment, simpleJSONExtractString(e.payload, 'browser') AS browser, count() AS events
FROM events AS e
JOIN customers AS c ON c.customer_id = e.customer_id
GROUP BY c.segment, browser
ORDER BY c.segment, events DESC, browser
LIMIT 2 BY c.segment;
----
-- Q: Which email providers bring the highest order values?
SELECT SUBSTRING(c.email FROM LOCATE('@', c.email) + 1) AS provider, COUNT(*) AS orders, ROUND(AVG(o.total), 2) AS aov
FROM customers c INNER JOIN orders o ON c.customer_id = o.customer_id
WHERE c.email LIKE '%@%'
GROUP BY provider
ORDER BY aov DESC, provider;
----
-- Q: Which customers ordered on their birthday?
SELECT c.name, o.order_id, o.ordered_at::Date AS order_date
FROM orders o
JOIN customers c ON c.customer_id = o.customer_id AND toMonth(c.birth_date) = toMonth(o.ordered_at) AND toDayOfMonth(c.birth_date) = toDayOfMonth(o.ordered_at)
ORDER BY o.order_id;
----
-- Q: What is the first-year revenue per customer for each signup year?
SELECT toYear(c.signup_date) AS signup_year, uniqExact(c.customer_id) AS customers,
       round(toFloat64(sumIf(o.total, o.ordered_at >= c.signup_date AND o.ordered_at < dateAdd(YEAR, 1, c.signup_date))) / customers, 2) AS first_year_value
FROM customers c LEFT JOIN orders o ON o.customer_id = c.customer_id
GROUP BY signup_year
ORDER BY signup_year;
----
-- Q: How many orders were awaiting shipment at each month end in 2024?
SELECT m.month_end, countIf(toDate(o.ordered_at) <= m.month_end AND (o.ship_date IS NULL OR o.ship_date > m.month_end)) AS backlog
FROM orders o
CROSS JOIN (SELECT toLastDayOfMonth(addMonths(toDate('2024-01-01'), number)) AS month_end FROM numbers(12)) m
WHERE o.status != 'cancelled'
GROUP BY m.month_end
ORDER BY m.month_end;
----
-- Q: Which customers reused the same coupon?
SELECT c.name, x.coupon, x.uses
FROM (SELECT customer_id, coupon, count(*) uses FROM orders WHERE coupon IS NOT NULL GROUP BY customer_id, coupon HAVING count(*) > 1) x
LEFT JOIN customers c ON x.customer_id = c.customer_id
ORDER BY x.uses DESC, x.customer_id, x.coupon
LIMIT 40
----
-- Q: Which orders are more than three times that customer's own average?
SELECT order_id, customer_id, total, round(avg(total) OVER (PARTITION BY customer_id), 2) AS customer_avg
FROM orders
QUALIFY total > 3 * customer_avg
ORDER BY order_id;
----
-- Q: What is the latest record for each issue, deduplicated?
SELECT project, number, action, title, created_at
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY project, number ORDER BY received_at DESC, event_id) rn FROM events WHERE event_type = 'issue') AS latest
WHERE rn = 1
ORDER BY project, number
LIMIT 100;
----
-- Q: How has the cumulative number of distinct users grown?
SELECT month, new_users, sum(new_users) OVER (ORDER BY month ASC RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS total_users
FROM (
    SELECT toStartOfMonth(first_seen) AS month, count() AS new_users
    FROM (SELECT user_login, min(created_at) AS first_seen FROM events GROUP BY user_login)
    GROUP BY month
)
ORDER BY month;
----
-- Q: Which days had unusually many events compared with the previous four weeks?
WITH daily AS (SELECT toDate(created_at) AS day, count() AS n FROM events GROUP BY day)
SELECT day, n, round(mu, 1) AS baseline
FROM (
    SELECT day, n, avg(n) OVER w AS mu, stddevSamp(n) OVER w AS sd, count() OVER w AS history
    FROM daily
    WINDOW w AS (ORDER BY day ROWS BETWEEN 28 PRECEDING AND 1 PRECEDING)
)
WHERE history >= 14 AND n > mu + 2 * sd
ORDER BY day;
----
-- Q: Build a supplier scorecard with products, units sold and returns.
SELECT s.supplier_id AS supplier_id, s.name AS name, s.rating AS rating, count() AS products, sum(u.units) AS units, sum(r.cnt) AS returns
FROM suppliers s
JOIN products p ON p.supplier_id = s.supplier_id
LEFT JOIN (SELECT product_id, sum(quantity) AS units FROM order_items GROUP BY product_id) u ON u.product_id = p.product_id
LEFT JOIN (SELECT product_id, count() AS cnt FROM returns GROUP BY product_id) r ON r.product_id = p.product_id
GROUP BY supplier_id, name, rating
ORDER BY units DESC, supplier_id;
----
-- Q: For products from poorly rated suppliers, how many alternatives exist at a similar price?
SELECT p.product_id, p.name, COUNT(*) AS alternatives, MIN(alt.list_price) AS cheapest
FROM products p
JOIN products alt ON alt.category = p.category
WHERE p.supplier_id IN (SELECT supplier_id FROM suppliers WHERE rating < 2.5)
  AND alt.supplier_id <> p.supplier_id
  AND ABS(alt.list_price - p.list_price) <= p.list_price * 0.1
GROUP BY p.product_id, p.name
ORDER BY p.product_id;
----
-- Q: Make one contact directory of French customers and suppliers.
SELECT kind, name, contact
FROM (
    SELECT 'customer' AS kind, name, ifNull(email, '') AS contact FROM customers WHERE country = 'FR'
    UNION ALL
    SELECT 'supplier', name, phone FROM suppliers WHERE country = 'FR'
) AS directory
ORDER BY ALL;
----
-- Q: What is the most common return reason per brand?
WITH counts AS (
    SELECT brand, reason, COUNT(*) AS n FROM returns JOIN products USING (product_id) GROUP BY brand, reason
)
SELECT c.brand, c.reason, c.n
FROM counts c
JOIN (SELECT brand, MAX(n) AS n FROM counts GROUP BY brand) m ON m.brand = c.brand AND m.n = c.n
ORDER BY c.brand, c.reason;
----
-- Q: Do customers order again after a return?
WITH first_return AS (
    SELECT o.customer_id AS customer_id, min(r.returned_on) AS returned_on FROM returns r JOIN orders o USING (order_id) GROUP BY o.customer_id
), last_order AS (
    SELECT customer_id, max(toDate(ordered_at)) AS last_day FROM orders GROUP BY customer_id
)
SELECT count() AS returners, countIf(last_day > returned_on) AS came_back, round(came_back / returners, 3) AS rate
FROM first_return, last_order
WHERE first_return.customer_id = last_order.customer_id;
----
-- Q: How much revenue would we lose without small-quantity orders of each brand?
SELECT p.brand, SUM(i.quantity * i.unit_price) AS small_order_revenue
FROM order_items i, products p
WHERE p.product_id = i.product_id
  AND i.quantity < (SELECT 0.5 * AVG(i2.quantity) FROM order_items i2 WHERE i2.product_id = p.product_id)
GROUP BY p.brand
ORDER BY p.brand;
----
-- Q: Show red and blue product sales by channel with a total row.
SELECT o.channel AS channel, sumIf(i.quantity, p.attributes['color'] = 'red') AS red, sumIf(i.quantity, p.attributes['color'] = 'blue') AS blue
FROM orders o JOIN order_items i ON i.order_id = o.order_id JOIN products p ON p.product_id = i.product_id
GROUP BY channel WITH TOTALS
ORDER BY channel;
----
-- Q: What is the Gini coefficient of customer spend?
WITH ranked AS (
    SELECT toFloat64(spend) AS x, row_number() OVER (ORDER BY spend, customer_id) AS i
    FROM (SELECT customer_id, sum(total) AS spend FROM orders WHERE customer_id IN (SELECT customer_id FROM customers WHERE is_active) GROUP BY customer_id)
)
SELECT round(2 * sum(i * x) / (count() * sum(x)) - (count() + 1) / count(), 4) AS gini FROM ranked;
----
-- Q: Show each US customer's first three order values.
SELECT c.customer_id, c.name, arraySlice(arrayMap(t -> t.3, arraySort(groupArray((o.ordered_at, o.order_id, o.total)))), 1, 3) AS first_three
FROM orders AS o
INNER JOIN (SELECT * FROM customers WHERE country = 'US') AS c ON c.customer_id = o.customer_id
GROUP BY c.customer_id, c.name
ORDER BY c.customer_id
LIMIT 50;
----
-- Q: Which issue labels do Corporate customers use compared with the rest?
SELECT label, countIf(c.segment = 'Corporate') AS corporate, countIf(c.segment != 'Corporate') AS others
FROM events AS e
ARRAY JOIN e.labels AS label
INNER JOIN customers AS c ON c.customer_id = e.customer_id
WHERE e.event_type = 'issue'
GROUP BY label
ORDER BY label;
----
-- Q: Which customers contribute most to the revenue lost to returns in Q4 2023?
SELECT C.CUSTOMER_KEY, C.name, C.city, SUM(R.refund) AS LOST
FROM (SELECT customer_id AS CUSTOMER_KEY, name, city FROM customers) C, orders O, returns R
WHERE C.CUSTOMER_KEY = O.customer_id AND R.order_id = O.order_id
  AND O.ordered_at >= DATE '2023-10-01' AND O.ordered_at < DATE '2023-10-01' + INTERVAL '3' MONTH
GROUP BY C.CUSTOMER_KEY, C.name, C.city
ORDER BY LOST DESC, C.CUSTOMER_KEY
LIMIT 20;
----
-- Q: What is the trade volume between German suppliers and French customers, and the reverse, per year?
SELECT supp_country, cust_country, yr, sum(volume) AS volume
FROM (
    SELECT CAST(s.country AS VARCHAR) AS supp_country, c.country AS cust_country, extract(year FROM o.ordered_at) AS yr, i.quantity * i.unit_price * (1 - i.discount) AS volume
    FROM suppliers s, products p, order_items i, orders o, customers c
    WHERE s.supplier_id = p.supplier_id AND p.product_id = i.product_id AND i.order_id = o.order_id AND o.customer_id = c.customer_id
      AND ((s.country = 'DE' AND c.country = 'FR') OR (s.country = 'FR' AND c.country = 'DE'))
) AS shipping
GROUP BY supp_country, cust_country, yr
ORDER BY supp_country, cust_country, yr;
----
-- Q: Which products have not sold in the last two months of data?
SELECT p.product_id, p.name, l.last_sold
FROM products p
LEFT JOIN (
    SELECT product_id, maxOrNull(toDate(ordered_at)) AS last_sold FROM order_items JOIN orders USING (order_id) GROUP BY product_id
) l USING (product_id)
WHERE l.last_sold IS NULL OR l.last_sold < (SELECT addMonths(toDate(max(ordered_at)), -2) FROM orders)
ORDER BY l.last_sold NULLS FIRST, p.product_id;
----
-- Q: Bridge 2023 revenue to 2024 by new, lost, grown and shrunk customers.
WITH a AS (SELECT customer_id, sum(total) AS rev FROM orders WHERE toYear(ordered_at) = 2023 GROUP BY customer_id),
     b AS (SELECT customer_id, sum(total) AS rev FROM orders WHERE toYear(ordered_at) = 2024 GROUP BY customer_id)
SELECT multiIf(a.rev = 0, 'new', b.rev = 0, 'lost', b.rev >= a.rev, 'grown', 'shrunk') AS movement,
       count() AS customers,
       sum(b.rev - a.rev) AS revenue_change
FROM a FULL OUTER JOIN b ON a.customer_id = b.customer_id
GROUP BY movement
ORDER BY indexOf(['new', 'grown', 'shrunk', 'lost'], movement);
----
-- Q: How many tags and attributes do products have on average, per category?
SELECT category, ROUND(AVG(CARDINALITY(tags)), 2) AS avg_tags, ROUND(AVG(length(mapKeys(attributes))), 2) AS avg_attributes FROM products GROUP BY category ORDER BY category;
----
-- Q: Which weeks had the most late-delivery returns?
select yearweek(returned_on) as yw, count(*) as late_returns from returns where reason = 'late' group by yw order by late_returns desc, yw limit 10;
----
-- Q: Do slower shipments get returned as late more often?
SELECT LEAST(DATEDIFF('day', DATE(o.ordered_at), o.ship_date), 10) AS days_to_ship,
       COUNT(DISTINCT o.order_id) AS orders,
       COUNT(DISTINCT CASE WHEN r.reason = 'late' THEN o.order_id END) AS late_returns
FROM orders o
LEFT JOIN returns r ON r.order_id = o.order_id
WHERE o.ship_date IS NOT NULL
GROUP BY 1
ORDER BY 1;
----
