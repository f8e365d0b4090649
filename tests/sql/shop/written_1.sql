-- Q: Which ten projects have the most stars?
SELECT project, count() AS stars
FROM events
WHERE event_type = 'star'
GROUP BY project
ORDER BY stars DESC, project
LIMIT 10;
----
-- Q: How many events of each type are there, and what share of the total is each?
SELECT
    event_type,
    COUNT(*) AS event_count,
    ROUND(100.0 * COUNT(*) / SUM(COUNT(*)) OVER (), 2) AS pct_of_total
FROM events
GROUP BY event_type
ORDER BY event_count DESC, event_type;
----
-- Q: What were the monthly active users in 2024?
select toStartOfMonth(created_at) as month, uniqExact(user_login) as mau
from events
where toYear(created_at) = 2024
group by 1
order by 1
limit 12
----
-- Q: Which browsers are used most?
SELECT JSONExtractString(payload, 'browser') AS browser, count(*) AS cnt FROM events GROUP BY browser ORDER BY cnt DESC, browser ASC LIMIT 10
----
-- Q: What are the most common labels on issues?
SELECT label, count() AS issues
FROM events
ARRAY JOIN labels AS label
WHERE event_type = 'issue'
GROUP BY label
ORDER BY issues DESC, label
LIMIT 20;
----
-- Q: What are the p50, p90 and p99 durations per event type?
SELECT
    event_type,
    quantileExact(0.5)(duration_ms)  AS p50,
    quantileExact(0.9)(duration_ms)  AS p90,
    quantileExact(0.99)(duration_ms) AS p99
FROM events
GROUP BY event_type
ORDER BY event_type
LIMIT 10;
----
-- Q: Who are the top three pushers in each project?
SELECT project, user_login, count() AS pushes
FROM events
WHERE event_type = 'push'
GROUP BY project, user_login
ORDER BY project ASC, pushes DESC, user_login ASC
LIMIT 3 BY project
LIMIT 100;
----
-- Q: What was the revenue per product category, excluding cancelled orders?
SELECT
    p.category,
    ROUND(SUM(oi.quantity * oi.unit_price * (1 - oi.discount)), 2) AS revenue
FROM order_items AS oi
INNER JOIN orders AS o ON o.order_id = oi.order_id
INNER JOIN products AS p ON p.product_id = oi.product_id
WHERE o.status <> 'cancelled'
GROUP BY p.category
ORDER BY revenue DESC, p.category
LIMIT 10;
----
-- Q: How long does it take on average to close an issue in each project?
-- closed_at is the epoch when the issue is still open, so exclude those rows
SELECT
    project,
    round(avg(dateDiff('hour', created_at, closed_at)), 1) AS avg_hours_to_close,
    count() AS closed_issues
FROM events
WHERE event_type = 'issue'
  AND closed_at > toDateTime(0)
GROUP BY project
ORDER BY avg_hours_to_close DESC, project
LIMIT 20;
----
-- Q: Show daily merges for March 2024, including days with none.
SELECT toDate(created_at) AS day, count() AS merges
FROM events
WHERE event_type = 'merge' AND created_at >= '2024-03-01' AND created_at < '2024-04-01'
GROUP BY day
ORDER BY day WITH FILL FROM toDate('2024-03-01') TO toDate('2024-04-01') STEP 1
LIMIT 31
----
-- Q: Which owners have the most projects?
SELECT splitByChar('/', project)[1] AS owner,
       COUNT(DISTINCT project) AS projects,
       COUNT(*) AS events
FROM events
GROUP BY owner
ORDER BY projects DESC, events DESC, owner
LIMIT 15;
----
-- Q: How many customers are there per country and segment, with subtotals?
SELECT country, segment, count() AS customers
FROM customers
GROUP BY country, segment WITH ROLLUP
ORDER BY country, segment
LIMIT 50
----
-- Q: At what hour of the day is activity highest?
SELECT EXTRACT(HOUR FROM created_at) AS "hour", COUNT(*) AS "events"
FROM "events"
GROUP BY 1
ORDER BY 2 DESC, 1
LIMIT 24;
----
-- Q: Which domains appear most in event URLs?
SELECT domain(url) AS domain, count() AS hits
FROM events
WHERE url != ''
GROUP BY domain
ORDER BY hits DESC, domain
LIMIT 10
----
-- Q: How many issues were opened, closed and reopened per project?
SELECT
  project,
  COUNT(*) FILTER (WHERE action = 'opened') AS opened,
  COUNT(*) FILTER (WHERE action = 'closed') AS closed,
  COUNT(*) FILTER (WHERE action = 'reopened') AS reopened
FROM events
WHERE event_type = 'issue'
GROUP BY project
ORDER BY opened DESC, project
LIMIT 25;
----
-- Q: Who are the ten biggest spenders?
SELECT c.customer_id, c.name, sum(o.total) AS total_spent, count(o.order_id) AS order_count
FROM customers c
JOIN orders o ON c.customer_id = o.customer_id
WHERE o.status NOT IN ('cancelled', 'returned')
GROUP BY c.customer_id, c.name
ORDER BY total_spent DESC, c.customer_id
LIMIT 10;
----
-- Q: Which users added and deleted the most lines?
SELECT user_login, sum(additions) AS additions, sum(deletions) AS deletions
FROM events
WHERE event_type IN ('push', 'merge')
GROUP BY user_login
ORDER BY additions + deletions DESC, user_login
LIMIT 10
----
-- Q: What file extensions are touched most often by pushes?
SELECT
    lower(extract(path, '\\.([A-Za-z0-9]+)$')) AS ext,
    count() AS touches
FROM events
WHERE event_type = 'push' AND path LIKE '%.%'
GROUP BY ext
ORDER BY touches DESC, ext
LIMIT 15;
----
-- Q: What is the month-over-month growth in events?
WITH monthly AS (
    SELECT DATE_TRUNC('month', created_at) AS month, COUNT(*) AS n
    FROM events
    GROUP BY 1
)
SELECT
    month,
    n,
    lagInFrame(n) OVER w AS prev_n,
    round((n - prev_n) * 100 / nullIf(prev_n, 0), 2) AS growth_pct
FROM monthly
WINDOW w AS (ORDER BY month ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
ORDER BY month
LIMIT 24;
----
-- Q: What is the average price of products by colour?
select attributes['color'] as color, count(*) as products, round(avg(list_price), 2) as avg_price
from products
where mapContains(attributes, 'color')
group by color
order by avg_price desc, color
limit 20;
----
-- Q: Which countries generate the most traffic according to the payload?
SELECT
    JSONExtractString(payload, 'geo', 'country') AS country,
    count() AS events,
    uniq(user_login) AS users
FROM events
GROUP BY country
HAVING country != ''
ORDER BY events DESC, country
LIMIT 10;
----
-- Q: How many users go from view to star to fork within 30 days?
SELECT level, count() AS users
FROM
(
    SELECT
        user_login,
        windowFunnel(2592000)(created_at, event_type = 'view', event_type = 'star', event_type = 'fork') AS level
    FROM events
    GROUP BY user_login
)
GROUP BY level
ORDER BY level ASC
----
-- Q: How are pushes distributed by size?
SELECT
    CASE
        WHEN additions + deletions < 10 THEN 'XS'
        WHEN additions + deletions < 100 THEN 'S'
        WHEN additions + deletions < 500 THEN 'M'
        WHEN additions + deletions < 1000 THEN 'L'
        ELSE 'XL'
    END AS size_bucket,
    COUNT(*) AS pushes
FROM events
WHERE event_type = 'push'
GROUP BY size_bucket
ORDER BY MIN(additions + deletions)
LIMIT 5;
----
-- Q: What are the reasons for returns and how much was refunded for each?
SELECT `reason`, COUNT(*) AS `returns`, SUM(`refund`) AS `refund` FROM `returns` GROUP BY `reason` WITH TOTALS ORDER BY `refund` DESC, `reason` LIMIT 10;
----
-- Q: Which /24 subnets send the most events?
SELECT
    concat(toString(tupleElement(IPv4CIDRToRange(ip, 24), 1)), '/24') AS subnet,
    count() AS hits,
    uniqExact(ip) AS addresses
FROM events
GROUP BY subnet
ORDER BY hits DESC, subnet
LIMIT 20
----
-- Q: What is the most recent event of each user?
SELECT
    user_login,
    max(created_at) AS last_seen,
    argMax(event_type, (created_at, event_id)) AS last_event,
    argMax(project, (created_at, event_id)) AS last_project
FROM events
GROUP BY user_login
ORDER BY last_seen DESC, user_login
LIMIT 50;
----
-- Q: Which branches receive the most pushes?
select replaceOne(ref, 'refs/heads/', '') branch, count() pushes
from events
where event_type = 'push' and startsWith(ref, 'refs/heads/')
group by branch
order by pushes desc, branch
limit 10
----
-- Q: Which customers have never placed an order?
SELECT c.customer_id, c.name, c.signup_date
FROM customers AS c
LEFT ANTI JOIN orders AS o ON c.customer_id = o.customer_id
ORDER BY c.signup_date, c.customer_id
LIMIT 50;
----
-- Q: What is the ingestion delay per month?
SELECT
    toYYYYMM(created_at) AS ym,
    round(avg(toUnixTimestamp64Milli(received_at) - toInt64(toUnixTimestamp(created_at)) * 1000), 1) AS avg_lag_ms,
    max(dateDiff('second', created_at, received_at)) AS max_lag_s
FROM events
GROUP BY ym
ORDER BY ym
LIMIT 24;
----
-- Q: Find the latest issues that mention a crash or an error.
SELECT created_at, project, number, title
FROM events
WHERE event_type = 'issue'
  AND (title ILIKE '%crash%' OR title ILIKE '%error%' OR body ILIKE '%crash%')
ORDER BY created_at DESC, event_id
LIMIT 20;
----
-- Q: What is the 7-day moving average of daily events?
SELECT
  d,
  c,
  round(avg(c) OVER (ORDER BY d ROWS BETWEEN 6 PRECEDING AND CURRENT ROW), 2) AS ma7
FROM (
  SELECT created_at::date AS d, count(*) AS c
  FROM events
  GROUP BY d
) t
ORDER BY d DESC
LIMIT 60;
----
-- Q: How many days does shipping take per channel and priority?
SELECT channel, priority,
       ROUND(AVG(DATEDIFF('day', DATE(ordered_at), ship_date)), 2) AS avg_days_to_ship
FROM orders
WHERE ship_date IS NOT NULL
GROUP BY 1, 2
ORDER BY 1, 2
LIMIT 15;
----
-- Q: What share of all events does each top project have?
WITH (SELECT count() FROM events) AS total_events
SELECT project, count() AS n, round(n / total_events * 100, 3) AS share_pct
FROM events
GROUP BY project
ORDER BY n DESC, project
LIMIT 10
----
-- Q: What are the most frequent words in issue titles?
SELECT word, count() AS freq
FROM
(
    SELECT arrayJoin(splitByNonAlpha(lower(title))) AS word
    FROM events
    WHERE event_type = 'issue'
)
WHERE length(word) > 3 AND word NOT IN ('this', 'that', 'with', 'from', 'when')
GROUP BY word
ORDER BY freq DESC, word
LIMIT 30;
----
-- Q: Compare weekend and weekday activity.
SELECT IF(toDayOfWeek(created_at) IN (6, 7), 'Weekend', 'Weekday') AS day_type,
       COUNT(*) AS total,
       ROUND(COUNT(*) / COUNT(DISTINCT DATE(created_at)), 1) AS per_day
FROM events
GROUP BY day_type
ORDER BY day_type;
----
-- Q: Which eco products on sale have the best margin?
SELECT product_id, name, list_price, cost,
       round(toFloat64(list_price - cost) / nullIf(toFloat64(list_price), 0) * 100, 1) AS margin_pct
FROM products
WHERE hasAll(tags, ['eco', 'sale'])
ORDER BY margin_pct DESC NULLS LAST, product_id
LIMIT 15
----
-- Q: What is the merge rate per project?
SELECT
    project,
    countIf(merged = 1) AS merged_count,
    count() AS total,
    round(merged_count / total, 3) AS merge_rate
FROM events
WHERE event_type = 'merge'
GROUP BY project
HAVING total >= 5
ORDER BY merge_rate DESC, total DESC, project
LIMIT 20;
----
-- Q: Which users starred something but never pushed?
SELECT DISTINCT user_login
FROM events
WHERE event_type = 'star'
  AND user_login NOT IN (SELECT user_login FROM events WHERE event_type = 'push')
ORDER BY user_login
LIMIT 100;
----
-- Q: How does the number of retries affect duration?
SELECT JSONExtractInt(payload, 'retries') AS retries, count() AS n, round(avg(duration_ms), 2) AS avg_ms, round(medianExact(duration_ms), 2) AS median_ms
FROM events
WHERE JSONHas(payload, 'retries')
GROUP BY retries
ORDER BY retries
LIMIT 20
----
-- Q: What is quarterly revenue by sales channel?
SELECT
    EXTRACT(YEAR FROM ordered_at) AS yr,
    QUARTER(ordered_at) AS qtr,
    SUM(CASE WHEN channel = 'web' THEN total ELSE 0 END) AS web,
    SUM(CASE WHEN channel = 'store' THEN total ELSE 0 END) AS store,
    SUM(CASE WHEN channel = 'phone' THEN total ELSE 0 END) AS phone
FROM orders
WHERE status != 'cancelled'
GROUP BY yr, qtr
ORDER BY yr, qtr
LIMIT 12;
----
-- Q: Which label combinations are most common?
SELECT arrayStringConcat(arraySort(arrayDistinct(labels)), ' + ') AS combo, count() AS n
FROM events
WHERE notEmpty(labels)
GROUP BY combo
ORDER BY n DESC, combo
LIMIT 10;
----
-- Q: How many new users appeared each month, and what is the running total?
WITH first_seen AS (
    SELECT user_login, MIN(created_at) AS first_at
    FROM events
    GROUP BY user_login
),
per_month AS (
    SELECT toStartOfMonth(first_at) AS month, COUNT(*) AS new_users
    FROM first_seen
    GROUP BY month
)
SELECT month, new_users, SUM(new_users) OVER (ORDER BY month) AS cumulative_users
FROM per_month
ORDER BY month
LIMIT 24;
----
-- Q: Which URL paths were viewed most in the last 30 days of data?
SELECT path(url) AS url_path, count() AS views
FROM events
WHERE event_type = 'view'
  AND created_at >= (SELECT max(created_at) FROM events) - INTERVAL 30 DAY
GROUP BY url_path
ORDER BY views DESC, url_path
LIMIT 20
----
-- Q: Which email providers do our customers use?
SELECT COALESCE(SUBSTRING_INDEX(LOWER(email), '@', -1), '(none)') AS provider, COUNT(*) AS n
FROM customers
GROUP BY provider
ORDER BY n DESC, provider
LIMIT 10;
----
-- Q: Show the events by year and type with subtotals.
SELECT toYear(created_at) AS year, toString(event_type) AS type, count() AS events
FROM events
GROUP BY ROLLUP(year, type)
ORDER BY year, type
LIMIT 30;
----
-- Q: What are the top three projects in each quarter?
SELECT quarter, project, n, rn
FROM (
    SELECT
        toStartOfQuarter(created_at) AS quarter,
        project,
        COUNT(*) AS n,
        ROW_NUMBER() OVER (PARTITION BY toStartOfQuarter(created_at) ORDER BY COUNT(*) DESC, project) AS rn
    FROM events
    GROUP BY quarter, project
) AS ranked
WHERE rn <= 3
ORDER BY quarter, rn
LIMIT 24;
----
-- Q: Is there a correlation between change size and duration?
select event_type,
       round(corr(toFloat64(additions + deletions), duration_ms), 4) as r,
       round(covarPop(toFloat64(additions), toFloat64(deletions)), 2) as cov_add_del
from events
where event_type in ('push','merge')
group by event_type
order by event_type;
----
-- Q: Which suppliers rated 4 or more supply the most products?
SELECT s.name AS supplier, toString(s.country) AS country, s.rating, count() AS products
FROM suppliers s
INNER JOIN products p USING (supplier_id)
WHERE s.rating >= 4
GROUP BY s.supplier_id, s.name, s.country, s.rating
ORDER BY products DESC, s.supplier_id
LIMIT 10
----
-- Q: Which UTM sources bring the most views?
SELECT
    coalesce(nullIf(extractURLParameter(url, 'utm_source'), ''), 'direct') AS source,
    count() AS views
FROM events
WHERE event_type = 'view'
GROUP BY source
ORDER BY views DESC, source
LIMIT 10;
----
-- Q: What percentage of events is anonymous, per type?
SELECT event_type,
       COUNT(*) - COUNT(customer_id) AS anonymous,
       CAST(100.0 * SUM(customer_id IS NULL) / COUNT(*) AS DECIMAL(5, 2)) AS anonymous_pct
FROM events
GROUP BY event_type
ORDER BY anonymous_pct DESC, event_type
LIMIT 7;
----
-- Q: What is each user's longest streak of consecutive active days?
WITH days AS (
    SELECT DISTINCT user_login, toDate(created_at) AS d FROM events
),
islands AS (
    SELECT user_login, d,
           d - toInt32(row_number() OVER (PARTITION BY user_login ORDER BY d)) AS grp
    FROM days
)
SELECT user_login, max(len) AS longest_streak
FROM (SELECT user_login, grp, count() AS len FROM islands GROUP BY user_login, grp)
GROUP BY user_login
ORDER BY longest_streak DESC, user_login
LIMIT 10;
----
-- Q: Which pairs of products are most often bought together?
SELECT a.product_id AS product_a, b.product_id AS product_b, COUNT(DISTINCT a.order_id) AS times_together
FROM order_items a
JOIN order_items b ON a.order_id = b.order_id
WHERE a.product_id < b.product_id
GROUP BY 1, 2
ORDER BY 3 DESC, 1, 2
LIMIT 10;
----
-- Q: Draw a histogram of durations in 100 ms buckets.
SELECT
    floor(duration_ms / 100) * 100 AS bucket,
    count() AS c,
    bar(c, 0, max(c) OVER (), 40) AS chart
FROM events
GROUP BY bucket
ORDER BY bucket
LIMIT 50
----
-- Q: Which top-level directories see the most churn?
SELECT
    arrayElement(splitByChar('/', trim(LEADING '/' FROM path)), 1) AS top_dir,
    sum(additions + deletions) AS churn,
    formatReadableQuantity(churn) AS churn_readable
FROM events
WHERE position(path, '/') > 0
GROUP BY top_dir
ORDER BY churn DESC, top_dir
LIMIT 10;
----
-- Q: How many events happened each month, labelled as YYYY-MM?
SELECT DATE_FORMAT(`created_at`, '%Y-%m') AS `month`, COUNT(1) AS `total`
FROM `events`
GROUP BY `month`
ORDER BY `month`
LIMIT 0, 24;
----
-- Q: What is the age distribution of customers at the end of 2024?
SELECT intDiv(age('year', birth_date, toDate32('2024-12-31')), 10) * 10 AS age_band, count() AS customers
FROM customers
WHERE isNotNull(birth_date)
GROUP BY age_band
ORDER BY age_band
LIMIT 12
----
-- Q: What are the oldest bugs that are still open?
SELECT project, number, title, created_at,
       date_diff('day', created_at, toDateTime('2025-01-01 00:00:00')) AS age_days
FROM events
WHERE event_type = 'issue'
  AND has(labels, 'bug')
  AND closed_at = '1970-01-01 00:00:00' -- not closed
ORDER BY created_at ASC, event_id ASC
LIMIT 20;
----
-- Q: Of the users active in January 2024, how many came back in February and March?
SELECT sum(r[1]) AS jan, sum(r[2]) AS feb, sum(r[3]) AS mar
FROM
(
    SELECT user_login,
           retention(toYYYYMM(created_at) = 202401, toYYYYMM(created_at) = 202402, toYYYYMM(created_at) = 202403) AS r
    FROM events
    GROUP BY user_login
);
----
-- Q: Give a per-project map of event type to count.
SELECT project, sumMap(map(toString(event_type), toUInt64(1))) AS by_type
FROM events
GROUP BY project
ORDER BY count() DESC, project
LIMIT 10
----
-- Q: Do orders with coupons have a higher value?
SELECT IFNULL(coupon, 'NO COUPON') AS coupon, COUNT(*) AS orders, ROUND(AVG(total), 2) AS aov
FROM orders
GROUP BY 1
ORDER BY orders DESC, 1
LIMIT 20;
----
-- Q: Which events are duration outliers, more than three standard deviations above the mean?
WITH stats AS (
  SELECT AVG(duration_ms) AS mu, STDDEV_POP(duration_ms) AS sigma FROM events
)
SELECT e.event_id, e.project, e.duration_ms, ROUND((e.duration_ms - s.mu) / s.sigma, 2) AS z_score
FROM events e
CROSS JOIN stats s
WHERE e.duration_ms > s.mu + 3 * s.sigma
ORDER BY e.duration_ms DESC, e.event_id
LIMIT 25;
----
-- Q: Which accounts look like bots?
select user_login, count() as n
from events
where match(user_login, '(?i)(\\[bot\\]|bot$|^ci[-_])') or user_login like '%automation%'
group by all
order by n desc, user_login
limit 20
----
-- Q: Build a weekday by hour heatmap of comments.
SELECT dateName('weekday', created_at) AS weekday, toHour(created_at) AS hour, count() AS comments
FROM events
WHERE event_type = 'comment'
GROUP BY toDayOfWeek(created_at), weekday, hour
ORDER BY toDayOfWeek(created_at), hour
LIMIT 168;
----
-- Q: Which products have the highest return rate?
WITH sold AS (
    SELECT product_id, count() AS lines FROM order_items GROUP BY product_id
), ret AS (
    SELECT product_id, count() AS returned FROM returns GROUP BY product_id
)
SELECT p.name, sold.lines, ret.returned, round(ret.returned / sold.lines * 100, 2) AS return_pct
FROM products AS p
JOIN sold ON sold.product_id = p.product_id
LEFT JOIN ret ON ret.product_id = p.product_id
WHERE sold.lines >= 10
ORDER BY return_pct DESC, p.product_id
LIMIT 10;
----
-- Q: Who gets mentioned most in comments?
SELECT mention, count() AS times
FROM events
ARRAY JOIN extractAll(body, '@([A-Za-z0-9_-]+)') AS mention
WHERE event_type = 'comment'
GROUP BY mention
ORDER BY times DESC, mention
LIMIT 10
----
-- Q: Which projects grew most from 2023 to 2024?
SELECT
    project,
    countIf(YEAR(created_at) = 2023) AS y2023,
    countIf(YEAR(created_at) = 2024) AS y2024,
    y2024 - y2023 AS delta,
    concat(toString(round(delta * 100 / greatest(y2023, 1), 1)), '%') AS growth
FROM events
GROUP BY project
ORDER BY delta DESC, project
LIMIT 10;
----
-- Q: How much traffic comes from private IP ranges?
SELECT
    multiIf(
        isIPAddressInRange(toString(ip), '10.0.0.0/8'), '10/8',
        isIPAddressInRange(toString(ip), '172.16.0.0/12'), '172.16/12',
        isIPAddressInRange(toString(ip), '192.168.0.0/16'), '192.168/16',
        'public') AS network,
    count() AS events
FROM events
GROUP BY network
ORDER BY events DESC, network
LIMIT 4
----
-- Q: Who referred the most customers?
SELECT r.customer_id, r.name AS referrer, COUNT(*) AS referrals, SUM(c.is_active::int) AS still_active
FROM customers c
JOIN customers r ON c.referred_by = r.customer_id
GROUP BY r.customer_id, r.name
ORDER BY referrals DESC, r.customer_id
FETCH FIRST 10 ROWS ONLY;
----
-- Q: How many sessions does each user have, given a 30 minute inactivity gap?
SELECT
    user_login,
    1 + arrayCount(gap -> gap > 1800, arrayDifference(arraySort(groupArray(toUnixTimestamp(created_at))))) AS sessions,
    count() AS events
FROM events
GROUP BY user_login
ORDER BY sessions DESC, user_login
LIMIT 20;
----
-- Q: Give me an overall summary of the events table.
/* quick profile */
SELECT count() AS rows, uniqExact(user_login) AS users, uniqExact(project) AS projects, countDistinct(ip) AS ips, min(created_at) AS first_event, max(created_at) AS last_event FROM events
----
-- Q: Show the third page of merges, 20 per page, newest first.
SELECT event_id, created_at, project || '#' || CAST(number AS VARCHAR) AS pr, user_login, LEFT(title, 60) AS title
FROM events
WHERE event_type = 'merge' AND merged
ORDER BY created_at DESC, event_id
LIMIT 20 OFFSET 40;
----
-- Q: How many products carry each tag, by category?
SELECT category, arrayJoin(tags) AS tag, count() n, min(list_price) cheapest, max(list_price) dearest
FROM products
GROUP BY category, tag
ORDER BY category, n DESC, tag
LIMIT 30
----
-- Q: Which customer segments generate the most events?
SELECT c.segment, COUNT(*) AS event_count, COUNT(DISTINCT e.customer_id) AS customers
FROM events AS e
INNER JOIN customers AS c ON e.customer_id = c.customer_id
GROUP BY c.segment
ORDER BY event_count DESC, c.segment
LIMIT 10;
----
-- Q: What are the weekly duration quartiles in Q1 2024?
SELECT
    toMonday(created_at) AS week,
    arrayMap(x -> round(x, 1), quantilesExact(0.25, 0.5, 0.75)(duration_ms)) AS quartiles
FROM events
WHERE created_at BETWEEN '2024-01-01 00:00:00' AND '2024-03-31 23:59:59'
GROUP BY week
ORDER BY week
LIMIT 14;
----
-- Q: Are there duplicate events with the same user, project, type and time?
SELECT user_login, project, event_type, created_at, COUNT(*) AS copies
FROM events
GROUP BY 1, 2, 3, 4
HAVING COUNT(*) > 1
ORDER BY copies DESC, 1, 2, 3, 4
LIMIT 50;
----
-- Q: Split customers into spending quartiles.
SELECT quartile, count(*) AS customers, min(spend) AS min_spend, max(spend) AS max_spend
FROM (
  SELECT customer_id, spend,
         NTILE(4) OVER (ORDER BY spend DESC, customer_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS quartile
  FROM (SELECT customer_id, sum(total) AS spend FROM orders GROUP BY customer_id) s
) q
GROUP BY quartile
ORDER BY quartile;
----
-- Q: What are the five most active users for each event type?
SELECT event_type, topK(5)(user_login) AS top_users FROM events GROUP BY event_type ORDER BY event_type LIMIT 7;
----
-- Q: What is the p95 latency by browser and country?
SELECT
    JSON_VALUE(payload, '$.browser') AS browser,
    JSON_VALUE(payload, '$.geo.country') AS country,
    round(quantile(0.95)(duration_ms), 1) AS p95_ms
FROM events
WHERE isValidJSON(payload)
GROUP BY browser, country
ORDER BY p95_ms DESC, browser, country
LIMIT 20;
----
-- Q: Which users were active in both 2023 and 2024?
SELECT user_login
FROM (
    SELECT DISTINCT user_login FROM events WHERE toYear(created_at) = 2023
    INTERSECT
    SELECT DISTINCT user_login FROM events WHERE toYear(created_at) = 2024
)
ORDER BY user_login
LIMIT 100
----
-- Q: What is each customer's most recent order?
SELECT DISTINCT ON (customer_id) customer_id, order_id, ordered_at, status, total
FROM orders
ORDER BY customer_id, ordered_at DESC, order_id DESC
LIMIT 50;
----
-- Q: How long are comments, per project?
select
    project
  , round(avg(char_length(body)), 1) as avg_chars
  , max(lengthUTF8(body)) as max_chars
  , round(avg(length(splitByWhitespace(body))), 1) as avg_words
from events
where event_type = 'comment' and not empty(body)
group by project
order by avg_chars desc, project
limit 15
----
-- Q: Show activity in six-hour slots for the first week of June 2024.
WITH toDateTime('2024-06-01 00:00:00') AS start_ts
SELECT toStartOfInterval(created_at, INTERVAL 6 HOUR) AS slot, count() AS events
FROM events
WHERE created_at >= start_ts AND created_at < start_ts + INTERVAL 1 WEEK
GROUP BY slot
ORDER BY slot WITH FILL STEP INTERVAL 6 HOUR
LIMIT 28;
----
-- Q: Which projects depend most on a single contributor?
SELECT project,
       argMax(user_login, (n, user_login)) AS top_contributor,
       round(max(n) / sum(n), 3) AS top_share,
       count() AS contributors
FROM (SELECT project, user_login, count() AS n FROM events WHERE event_type = 'push' GROUP BY project, user_login)
GROUP BY project
ORDER BY top_share DESC, project
LIMIT 10
----
-- Q: Which attribute values exist on products, and how common are they?
SELECT k AS attribute, v AS value, count() AS products
FROM products
ARRAY JOIN mapKeys(attributes) AS k, mapValues(attributes) AS v
GROUP BY k, v
ORDER BY attribute, products DESC, value
LIMIT 40;
----
-- Q: What share of URLs use HTTPS or have a query string or a fragment?
SELECT protocol(url) AS scheme,
       count() AS n,
       round(avg(queryString(url) != ''), 4) AS with_query,
       round(avg(fragment(url) != ''), 4) AS with_fragment
FROM events
GROUP BY scheme WITH TOTALS
ORDER BY n DESC, scheme
LIMIT 5
----
-- Q: What share of closed issues were resolved within a day, a week and a month?
SELECT
    ROUND(AVG(CASE WHEN closed_at <= created_at + INTERVAL '1 day' THEN 1 ELSE 0 END) * 100, 1) AS "within 1 day",
    ROUND(AVG(CASE WHEN closed_at <= created_at + INTERVAL '7' DAY THEN 1 ELSE 0 END) * 100, 1) AS "within 1 week",
    ROUND(AVG(CASE WHEN closed_at <= DATE_ADD(created_at, INTERVAL 1 MONTH) THEN 1 ELSE 0 END) * 100, 1) AS "within 1 month"
FROM events
WHERE event_type = 'issue' AND closed_at >= created_at;
----
-- Q: Which users have done every type of event?
SELECT user_login, arraySort(groupUniqArray(toString(event_type))) AS types, count() AS total
FROM events
GROUP BY user_login
HAVING length(types) = 7
ORDER BY total DESC, user_login
LIMIT 20;
----
-- Q: What are order counts for every combination of status and channel, with totals?
SELECT toString(status) AS order_status, channel, count() AS n, sum(total) AS revenue
FROM orders
GROUP BY CUBE(order_status, channel)
ORDER BY order_status, channel
LIMIT 30;
----
-- Q: Which event type most often follows which?
SELECT prev_type, event_type, count() AS transitions
FROM
(
    SELECT event_type,
           lagInFrame(toString(event_type), 1, '') OVER (PARTITION BY user_login ORDER BY created_at, event_id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS prev_type
    FROM events
)
WHERE prev_type <> ''
GROUP BY prev_type, event_type
ORDER BY transitions DESC, prev_type, event_type
LIMIT 20
----
-- Q: At what local hour are users from Japan active?
SELECT toHour(toTimeZone(created_at, 'Asia/Tokyo')) AS jst_hour, count(*) AS events
FROM events
WHERE simpleJSONExtractString(payload, 'country') = 'JP'
GROUP BY jst_hour
ORDER BY jst_hour
LIMIT 24;
----
-- Q: Which files were edited by the most people?
SELECT project, path, replaceRegexpOne(path, '^.*/', '') AS file_name, uniqExact(user_login) AS authors
FROM events
PREWHERE event_type = 'push'
WHERE path <> ''
GROUP BY project, path
ORDER BY authors DESC, project, path
LIMIT 20
----
-- Q: Which products cost more than their category's average?
SELECT p.name, p.category, p.list_price, round(c.avg_price, 2) AS category_avg
FROM products p,
     (SELECT category, avg(list_price) AS avg_price FROM products GROUP BY category) c
WHERE p.category = c.category
  AND p.list_price::Float64 > c.avg_price
ORDER BY p.list_price DESC, p.product_id
LIMIT 25;
----
-- Q: Which projects have the most diverse mix of activity?
SELECT project, round(entropy(toInt8(event_type)), 4) AS diversity, count() AS n
FROM events
GROUP BY project
HAVING n > 20
ORDER BY diversity DESC, project
LIMIT 10;
----
-- Q: Rank projects by a weighted engagement score.
SELECT
    project,
    SUM(CASE event_type WHEN 'star' THEN 3 WHEN 'fork' THEN 5 WHEN 'merge' THEN 8 WHEN 'view' THEN 1 ELSE 2 END) AS score,
    DENSE_RANK() OVER (ORDER BY score DESC) AS rank
FROM events
GROUP BY project
ORDER BY rank, project
LIMIT 20;
----
-- Q: Which IP addresses are shared by several users?
SELECT IPv4NumToString(toUInt32(ip)) AS address, uniqExact(user_login) AS users,
       arraySlice(arraySort(groupArrayDistinct(user_login)), 1, 5) AS sample_users
FROM events
GROUP BY ip
HAVING users > 1
ORDER BY users DESC, address
LIMIT 20
----
-- Q: How many days after the order do returns come in, per reason?
SELECT r.reason,
       AVG(TIMESTAMPDIFF(DAY, CAST(o.ordered_at AS DATE), r.returned_on)) AS avg_days,
       MAX(r.returned_on - toDate(o.ordered_at)) AS max_days
FROM returns r
INNER JOIN orders o ON o.order_id = r.order_id
GROUP BY r.reason
ORDER BY avg_days DESC, r.reason
LIMIT 10;
----
-- Q: Which keys appear in the payload?
SELECT key, JSONType(payload, key) AS json_type, count() AS occurrences
FROM events
ARRAY JOIN JSONExtractKeys(payload) AS key
GROUP BY key, json_type
ORDER BY occurrences DESC, key, json_type
LIMIT 20;
----
-- Q: What does monthly cohort retention look like?
WITH cohorts AS (
    SELECT user_login, toStartOfMonth(min(created_at)) AS cohort
    FROM events
    GROUP BY user_login
)
SELECT
    c.cohort,
    dateDiff('month', c.cohort, toStartOfMonth(e.created_at)) AS months_since,
    uniqExact(e.user_login) AS active_users
FROM events AS e
JOIN cohorts AS c ON e.user_login = c.user_login
GROUP BY c.cohort, months_since
ORDER BY c.cohort, months_since
LIMIT 200;
----
-- Q: Which titles start with a conventional commit prefix?
SELECT REGEXP_EXTRACT(LOWER(title), '^(fix|feat|docs|chore|add|update)', 1) AS prefix, COUNT(*) AS n
FROM events
WHERE LOWER(title) REGEXP '^(fix|feat|docs|chore|add|update)'
GROUP BY prefix
ORDER BY n DESC, prefix
LIMIT 10;
----
-- Q: Show supplier phone numbers cleaned up, for suppliers with complaints in their comments.
SELECT supplier_id, upper(name) AS name, replaceRegexpAll(phone, '[^0-9]', '') AS phone, substring(comment FROM 1 FOR 80) AS excerpt
FROM suppliers
WHERE multiSearchAnyCaseInsensitive(comment, ['complaint', 'late', 'slow'])
ORDER BY rating, supplier_id
LIMIT 20
----
-- Q: What was the busiest day for each project?
SELECT project, toDate(created_at) AS day, count() AS n
FROM events
GROUP BY project, day
QUALIFY row_number() OVER (PARTITION BY project ORDER BY n DESC, day) = 1
ORDER BY n DESC, project
LIMIT 20;
----
-- Q: What is the average change size for bugs, features and docs?
SELECT
    round(avgIf(additions + deletions, has(labels, 'bug')), 1)     AS bug_avg,
    round(avgIf(additions + deletions, has(labels, 'feature')), 1) AS feature_avg,
    round(avgOrNullIf(additions + deletions, labels = ['docs']), 1) AS docs_only_avg,
    sumIf(additions, empty(labels))                                AS unlabelled_additions
FROM events
WHERE event_type = 'merge'
----
-- Q: Which projects have had no pushes in the last 90 days of 2024?
SELECT project, maxIf(created_at, event_type = 'push') AS last_push
FROM events
GROUP BY project
HAVING last_push < subtractDays(toDateTime('2024-12-31 23:59:59'), 90)
ORDER BY last_push, project
LIMIT 30;
----
-- Q: What is the year-to-date revenue by month?
select
  toYear(m) as year,
  monthName(m) as month,
  revenue,
  sum(revenue) over (partition by toYear(m) order by m rows unbounded preceding) as ytd
from (
  select toStartOfMonth(ordered_at) as m, sum(total) as revenue
  from orders
  where status = 'shipped'
  group by m
)
order by m
limit 36;
----
-- Q: How many users opened an issue and later merged in the same project?
SELECT project, countIf(matched) AS users
FROM (
    SELECT project, user_login,
           sequenceMatch('(?1).*(?2)')(created_at, event_type = 'issue' AND action = 'opened', event_type = 'merge') AS matched
    FROM events
    GROUP BY project, user_login
)
GROUP BY project
ORDER BY users DESC, project
LIMIT 10
----
-- Q: Show the ten slowest events without the large text columns.
SELECT * EXCEPT (body, payload, title)
FROM events
ORDER BY duration_ms DESC, event_id
LIMIT 10;
----
-- Q: How many events have 0, 1, 2 or more labels?
SELECT length(labels) AS label_count, count(*) FROM events GROUP BY length(labels) ORDER BY length(labels) LIMIT 10
----
-- Q: Which brands give the deepest discounts, weighted by quantity?
SELECT brand,
       round(avgWeighted(toFloat64(discount), quantity) * 100, 2) AS weighted_discount_pct,
       sum(quantity) AS units
FROM order_items
LEFT JOIN products USING (product_id)
WHERE quantity > 0
GROUP BY brand
ORDER BY weighted_discount_pct DESC, brand
LIMIT 10;
----
-- Q: How long does it take an issue to get its first comment?
WITH
    opened AS (SELECT project, number, min(created_at) AS opened_at FROM events WHERE event_type = 'issue' AND action = 'opened' GROUP BY project, number),
    comments AS (SELECT project, number, created_at AS commented_at FROM events WHERE event_type = 'comment')
SELECT o.project,
       count() AS answered,
       formatReadableTimeDelta(toUInt64(median(c.commented_at - o.opened_at))) AS median_wait
FROM opened AS o
ASOF JOIN comments AS c ON o.project = c.project AND o.number = c.number AND o.opened_at <= c.commented_at
GROUP BY o.project
ORDER BY answered DESC, o.project
LIMIT 15;
----
-- Q: Compare the volume of stars and forks in one list per year.
SELECT * FROM (
    SELECT 'stars' AS metric, toYear(created_at) AS yr, count() AS value FROM events WHERE event_type = 'star' GROUP BY yr
    UNION ALL
    SELECT 'forks', toYear(created_at) AS yr, count() FROM events WHERE event_type = 'fork' GROUP BY yr
) AS u
ORDER BY yr, metric
LIMIT 10;
----
-- Q: Which users removed more code than they added?
SELECT user_login AS "User",
       SUM(CAST(additions AS BIGINT) - CAST(deletions AS BIGINT)) AS "Net Lines",
       ABS("Net Lines") AS "Removed"
FROM events
GROUP BY "User"
HAVING "Net Lines" < 0
ORDER BY "Net Lines", "User"
LIMIT 10;
----
-- Q: What is the typical gap between orders for repeat customers?
SELECT customer_id, count() AS orders,
       round(arrayAvg(arrayPopFront(arrayDifference(arraySort(groupArray(toRelativeDayNum(ordered_at)))))), 1) AS avg_gap_days
FROM orders
GROUP BY customer_id
HAVING orders >= 3
ORDER BY avg_gap_days, customer_id
LIMIT 20
----
-- Q: What are the duration statistics for each action?
SELECT
    if(action = '', '(none)', action) AS action,
    round(min(duration_ms), 2) AS min,
    round(max(duration_ms), 2) AS max,
    round(stddevSamp(duration_ms), 2) AS stddev,
    round(skewPop(duration_ms), 3) AS skew,
    round(kurtPop(duration_ms), 3) AS kurtosis
FROM events
GROUP BY action
ORDER BY action
LIMIT 5;
----
-- Q: What is the weekly number of active users by ISO week?
SELECT toISOYear(created_at) AS iso_year, toISOWeek(created_at) AS iso_week, uniqCombined(user_login) AS wau
FROM events
GROUP BY iso_year, iso_week
ORDER BY (iso_year, iso_week) DESC
LIMIT 26
----
-- Q: Which pairs of projects share the most stargazers?
WITH s AS (SELECT DISTINCT project, user_login FROM events WHERE event_type = 'star')
SELECT a.project AS project_1, b.project AS project_2, COUNT(*) AS shared
FROM s AS a
INNER JOIN s AS b ON a.user_login = b.user_login
WHERE a.project < b.project
GROUP BY project_1, project_2
ORDER BY shared DESC, project_1, project_2
LIMIT 10;
----
-- Q: Which customers have open orders that exceed their credit limit?
SELECT c.customer_id, c.name, c.credit_limit, o.open_total, o.open_total - c.credit_limit AS over_by
FROM customers c
JOIN (SELECT customer_id, SUM(total) AS open_total FROM orders WHERE status = 'open' GROUP BY customer_id) o
  ON o.customer_id = c.customer_id
WHERE c.is_active = TRUE AND o.open_total > c.credit_limit
ORDER BY over_by DESC, c.customer_id
LIMIT 20;
----
-- Q: Which pages are most popular once query strings are stripped?
SELECT decodeURLComponent(cutQueryStringAndFragment(cutWWW(url))) AS page,
       any(topLevelDomain(url)) AS tld,
       count() AS hits
FROM events
WHERE notEmpty(url)
GROUP BY page
ORDER BY hits DESC, page
LIMIT 20;
----
-- Q: Is push latency trending up or down in each project?
SELECT project,
       round(simpleLinearRegression(toFloat64(toRelativeDayNum(created_at)), duration_ms).1, 4) AS ms_per_day
FROM events
WHERE event_type = 'push'
GROUP BY project
HAVING count() >= 10
ORDER BY ms_per_day DESC, project
LIMIT 10
----
-- Q: How many events were there by project, by type and overall in December 2024?
SELECT project, event_type, GROUPING(project, event_type) AS lvl, COUNT(*) AS n
FROM events
WHERE created_at >= TIMESTAMP '2024-12-01 00:00:00'
GROUP BY GROUPING SETS ((project), (event_type), ())
ORDER BY lvl DESC, n DESC, project, event_type
LIMIT 50;
----
-- Q: What is the shipping weight of the heaviest orders?
SELECT oi.order_id, ceil(sum(oi.quantity * p.weight_kg), 1) AS kg, round(kg * 2.20462, 1) AS lbs, count() AS lines
FROM order_items oi
ANY LEFT JOIN products p ON oi.product_id = p.product_id
GROUP BY oi.order_id
ORDER BY kg DESC, oi.order_id
LIMIT 10
----
-- Q: Which events have labels other than bug?
SELECT event_id, project, labels,
       arrayMap(l -> upper(l), arrayFilter(l -> l != 'bug', labels)) AS other_labels
FROM events
WHERE arrayExists(l -> l != 'bug', labels)
ORDER BY created_at DESC, event_id
LIMIT 20;
----
-- Q: Split users into two hash groups and compare their average duration.
SELECT ['control', 'treatment'][cityHash64(user_login) % 2 + 1] AS variant,
       uniqExact(user_login) AS users,
       round(avg(duration_ms), 2) AS duration_ms
FROM events
GROUP BY variant
ORDER BY variant
----
-- Q: How many pushes go to the default branch, other branches and tags?
SELECT
  CASE WHEN ref IN ('refs/heads/main', 'refs/heads/master') THEN 'default'
       WHEN ref LIKE 'refs/tags/%' THEN 'tag'
       WHEN ref NOT LIKE 'refs/%' THEN 'unknown'
       ELSE 'branch' END kind,
  COUNT(*) pushes,
  COUNT(DISTINCT project, ref) distinct_refs
FROM events e
WHERE e.event_type = 'push'
GROUP BY 1
ORDER BY 2 DESC, 1
LIMIT 4;
----
-- Q: How many customers signed up each month, with gaps filled and a running total?
SELECT month, signups, running
FROM (
    SELECT toStartOfMonth(signup_date) AS month, count() AS signups, sum(count()) OVER (ORDER BY toStartOfMonth(signup_date)) AS running
    FROM customers
    GROUP BY month
)
ORDER BY month WITH FILL STEP INTERVAL 1 MONTH INTERPOLATE (running)
LIMIT 60;
----
-- Q: Who first starred each project, and when?
SELECT project, user_login, formatDateTime(created_at, '%d/%m/%Y %H:%i') AS starred_at
FROM events
WHERE (project, created_at) IN (
    SELECT project, min(created_at) FROM events WHERE event_type = 'star' GROUP BY project
) AND event_type = 'star'
ORDER BY project, user_login
LIMIT 50
----
-- Q: What is the retry rate per browser?
WITH JSONExtract(payload, 'Tuple(browser String, retries UInt8)') AS p
SELECT p.browser AS browser,
       round(100 * countIf(p.retries > 0) / count(), 2) AS retry_pct,
       max(p.retries) AS max_retries
FROM events
GROUP BY browser
ORDER BY retry_pct DESC, browser
LIMIT 10;
----
-- Q: How many projects fall into each order of magnitude of views?
SELECT pow(10, floor(log10(views))) AS magnitude, count() AS projects
FROM (SELECT project, count() AS views FROM events WHERE event_type == 'view' GROUP BY project)
GROUP BY magnitude
ORDER BY magnitude DESC
LIMIT 10
----
-- Q: What is the cancellation rate per priority level?
SELECT transform(priority, [1, 2, 3, 4, 5], ['urgent', 'high', 'medium', 'low', 'lowest'], 'unknown') AS priority_name,
       count() AS orders,
       round(100 * avg(status = 'cancelled'), 2) AS cancel_pct
FROM orders
GROUP BY priority
ORDER BY priority
LIMIT 5;
----
-- Q: Which issues were reopened, and what is their action history?
SELECT project, number,
       arrayStringConcat(arrayMap(t -> t.2, arraySort(groupArray((created_at, toString(action))))), ' -> ') AS history
FROM events
WHERE event_type = 'issue'
GROUP BY project, number
HAVING countIf(action = 'reopened') > 0
ORDER BY count() DESC, project, number
LIMIT 15;
----
-- Q: What is the DAU/MAU stickiness per month?
WITH daily AS (
    SELECT toDate(created_at) AS d, uniqExactState(user_login) AS st, uniqExact(user_login) AS dau
    FROM events
    GROUP BY d
)
SELECT toStartOfMonth(d) AS month, round(avg(dau), 1) AS avg_dau, uniqExactMerge(st) AS mau, round(avg_dau / mau, 3) AS stickiness
FROM daily
GROUP BY month
ORDER BY month
LIMIT 24
----
-- Q: Show recent events with masked logins and IPs for a report.
SELECT
    SUBSTR(toString(event_id), 1, 8) AS short_id,
    CONCAT(LEFT(user_login, 2), REPEAT('*', 4)) AS user_login,
    IPv4NumToStringClassC(toUInt32(ip)) AS network,
    LPAD(toString(number), 6, '0') AS ticket,
    lower(hex(MD5(project))) AS project_hash
FROM events
ORDER BY received_at DESC, event_id
LIMIT 25;
----
-- Q: Which products have never been sold?
select product_id, name, brand, list_price from products where product_id not in (select distinct product_id from order_items) order by list_price desc, product_id limit 25;
----
-- Q: Are there more merges in the last three days of a month?
SELECT toLastDayOfMonth(created_at) - toDate(created_at) < 3 ? 'month end' : 'rest of month' AS period,
       count() AS merges,
       round(merges / uniqExact(toDate(created_at)), 2) AS merges_per_day
FROM events
WHERE event_type = 'merge'
GROUP BY period
ORDER BY period
----
-- Q: How many rows have data quality problems?
SELECT
    SUM(title = '')                                             AS empty_titles,     -- missing title
    SUM(received_at < created_at)                               AS received_early,   -- clock skew
    SUM(toUnixTimestamp(closed_at) > 0 AND closed_at < created_at) AS closed_before_open,
    SUM(NOT isFinite(duration_ms) OR duration_ms < 0)           AS bad_durations,
    SUM(countSubstrings(project, '/') != 1)                     AS bad_project_names,
    COUNT(*) - COUNT(DISTINCT event_id)                         AS duplicate_ids
FROM events;
----
-- Q: Which users account for the first 80% of all events?
SELECT user_login, n, round(cum / total, 4) AS cum_share
FROM (
    SELECT user_login, n,
           sum(n) OVER (ORDER BY n DESC, user_login ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cum,
           sum(n) OVER () AS total
    FROM (SELECT user_login, count() AS n FROM events GROUP BY user_login)
)
WHERE cum <= 0.8 * total
ORDER BY n DESC, user_login
LIMIT 100;
----
-- Q: What are the top two cities by revenue in each country in 2024?
SELECT c.country AS country, c.city AS city, sum(o.total) AS total
FROM orders AS o
INNER JOIN customers AS c USING customer_id
WHERE o.ordered_at >= DATE '2024-01-01'
GROUP BY country, city
ORDER BY country, total DESC, city
LIMIT 2 BY country
----
-- Q: Which titles are most similar to "fix memory leak"?
SELECT title,
       round(ngramDistanceCaseInsensitive(title, 'fix memory leak'), 3) AS distance,
       editDistance(lower(title), 'fix memory leak') AS edits
FROM events
WHERE title != ''
GROUP BY title
ORDER BY distance, edits, title
LIMIT 10;
----
-- Q: What was the peak number of issues open at once in each project?
SELECT project, maxIntersections(toUInt32(created_at), toUInt32(closed_at)) AS peak_open
FROM events
WHERE event_type = 'issue' AND closed_at > created_at
GROUP BY project
ORDER BY peak_open DESC, project
LIMIT 10
----
-- Q: How much text is stored for each event type?
SELECT event_type,
       formatReadableSize(sum(length(body) + length(title))) AS text_size,
       formatReadableSize(sum(OCTET_LENGTH(payload))) AS payload_size
FROM events
GROUP BY event_type
ORDER BY sum(length(body) + length(title)) DESC, event_type
LIMIT 7
SETTINGS max_threads = 4;
----
-- Q: Which orders have a total that does not match their line items?
WITH line_totals AS (
    SELECT order_id, CAST(SUM(quantity * unit_price * (1 - discount)) AS NUMERIC(14, 2)) AS computed
    FROM order_items
    GROUP BY order_id
)
SELECT o.order_id, o.total, l.computed, ABS(o.total - l.computed) AS diff
FROM orders o
LEFT OUTER JOIN line_totals l ON l.order_id = o.order_id
WHERE ABS(o.total - l.computed) > 0.01
ORDER BY diff DESC, o.order_id
LIMIT 20;
----
-- Q: Which label comes first most often, counting unlabelled events too?
SELECT if(label = '', 'unlabelled', label) AS first_label, count() AS n
FROM events
LEFT ARRAY JOIN labels AS label, arrayEnumerate(labels) AS pos
WHERE pos <= 1
GROUP BY first_label
ORDER BY n DESC, first_label
LIMIT 10;
----
-- Q: Which users work mostly at night?
Select user_login,
       Count(*) As total,
       Round(Count(*) Filter (Where Hour(created_at) Not Between 6 And 21) * 1.0 / Count(*), 3) As night_share
From events
Group By user_login
Having Count(*) >= 10
Order By night_share Desc, user_login Asc
Limit 10;
----
-- Q: How often does the event's country differ from the customer's country?
SELECT c.country,
       count() AS events,
       countIf(JSONExtractString(JSONExtractRaw(e.payload, 'geo'), 'country') != c.country) AS abroad,
       round(abroad / events, 3) AS abroad_share
FROM events e
JOIN customers c ON c.customer_id = assumeNotNull(e.customer_id)
WHERE e.customer_id IS NOT NULL
GROUP BY c.country
ORDER BY abroad_share DESC, c.country
LIMIT 6
----
-- Q: What is the distribution of basket sizes?
SELECT LEAST(items, 20) AS basket_size, COUNT(*) AS orders
FROM (SELECT order_id, SUM(quantity) AS items FROM order_items GROUP BY order_id) AS baskets
GROUP BY LEAST(items, 20)
ORDER BY basket_size
LIMIT 25;
----
-- Q: On which days of 2024 was there no fork at all?
SELECT addDays(toDate('2024-01-01'), number) AS day
FROM numbers(366)
WHERE day NOT IN (SELECT toDate(created_at) FROM events WHERE event_type = 'fork')
ORDER BY day
LIMIT 100;
----
-- Q: Show a monthly activity array for 2024 for the busiest projects.
SELECT project,
       countResample(1, 13, 1)(toMonth(created_at)) AS per_month,
       arrayMax(per_month) AS peak,
       indexOf(per_month, peak) AS peak_month
FROM events
WHERE toStartOfYear(created_at) = makeDate(2024, 1, 1)
GROUP BY project
ORDER BY arraySum(per_month) DESC, project
LIMIT 10
----
-- Q: Give the total and maximum additions and deletions per project.
SELECT project, COLUMNS('^(additions|deletions)$') APPLY(sum), COLUMNS('^(additions|deletions)$') APPLY(max)
FROM events
GROUP BY project
ORDER BY project
LIMIT 20;
----
-- Q: Classify customers by recency and frequency.
WITH toDate('2025-01-01') AS ref_date,
     rfm AS (
        SELECT customer_id, dateDiff('day', toDate(max(ordered_at)), ref_date) AS recency, count() AS frequency, sum(total) AS monetary
        FROM orders
        WHERE status IN ('open', 'shipped')
        GROUP BY customer_id
     )
SELECT multiIf(recency <= 60 AND frequency >= 5, 'Champion', recency <= 180, 'Active', recency <= 365, 'At risk', 'Lost') AS rfm_segment,
       count() AS customers,
       toDecimalString(avg(monetary), 2) AS avg_value
FROM rfm
GROUP BY rfm_segment
ORDER BY customers DESC, rfm_segment
LIMIT 4;
----
-- Q: Which users sent the largest bursts of events within a single minute?
SELECT TOP 10 user_login, toStartOfMinute(created_at) AS minute, count() AS burst, uniqExactIf(project, event_type != 'view') AS projects_touched
FROM events
GROUP BY user_login, minute
ORDER BY burst DESC, minute, user_login
----
-- Q: Which projects have the highest share of test and documentation changes?
SELECT
    project,
    round(100 * countIf(positionCaseInsensitive(path, 'test') > 0) / count(), 1) AS test_pct,
    round(100 * countIf(endsWith(path, '.md') OR hasToken(path, 'docs')) / count(), 1) AS docs_pct,
    format('{} files by {} people', toString(uniqExact(path)), toString(uniqExact(user_login))) AS summary
FROM events
WHERE event_type = 'push'
GROUP BY project
ORDER BY test_pct + docs_pct DESC, project
LIMIT 10;
-- Q: Which ten open Corporate orders placed before mid-March 2024 carry the most net revenue?
select o.order_id, sum(i.quantity * i.unit_price * (1 - i.discount)) as revenue, o.ordered_at, o.priority
from customers c, orders o, order_items i
where c.segment = 'Corporate'
  and c.customer_id = o.customer_id
  and i.order_id = o.order_id
  and o.status = 'open'
  and o.ordered_at < date '2024-03-15'
group by o.order_id, o.ordered_at, o.priority
order by revenue desc, o.order_id
limit 10;
----
-- Q: How much 2023 revenue came from customers buying from suppliers in their own country?
SELECT c.country, SUM(oi.quantity * oi.unit_price * (1 - oi.discount)) AS domestic_revenue
FROM customers AS c, orders AS o, order_items AS oi, products AS p, suppliers AS s
WHERE c.customer_id = o.customer_id
  AND o.order_id = oi.order_id
  AND oi.product_id = p.product_id
  AND p.supplier_id = s.supplier_id
  AND c.country = CAST(s.country AS String)
  AND o.ordered_at >= DATE '2023-01-01'
  AND o.ordered_at < DATE '2023-01-01' + INTERVAL '1' YEAR
GROUP BY c.country
ORDER BY domestic_revenue DESC, c.country;
----
-- Q: Which customers grew their web spending faster than their store spending from 2023 to 2024?
WITH year_total AS (
    SELECT
        c.customer_id AS customer_id,
        c.name AS customer_name,
        o.channel AS channel,
        toYear(o.ordered_at) AS yr,
        sum(o.total) AS amount
    FROM customers AS c
    INNER JOIN orders AS o ON o.customer_id = c.customer_id
    WHERE o.status != 'cancelled'
    GROUP BY customer_id, customer_name, channel, yr
)
SELECT
    w1.customer_id,
    w1.customer_name,
    round(toFloat64(w2.amount) / toFloat64(w1.amount), 3) AS web_growth,
    round(toFloat64(s2.amount) / toFloat64(s1.amount), 3) AS store_growth
FROM year_total w1, year_total w2, year_total s1, year_total s2
WHERE w1.customer_id = w2.customer_id
  AND w1.customer_id = s1.customer_id
  AND w1.customer_id = s2.customer_id
  AND w1.channel = 'web' AND w1.yr = 2023
  AND w2.channel = 'web' AND w2.yr = 2024
  AND s1.channel = 'store' AND s1.yr = 2023
  AND s2.channel = 'store' AND s2.yr = 2024
  AND w1.amount > 0
  AND s1.amount > 0
  AND toFloat64(w2.amount) / toFloat64(w1.amount) > toFloat64(s2.amount) / toFloat64(s1.amount)
ORDER BY w1.customer_id
LIMIT 100;
----
-- Q: Which customers have never placed an order?
SELECT c.*
FROM customers c
LEFT ANTI JOIN orders o ON c.customer_id = o.customer_id
ORDER BY c.customer_id
LIMIT 50
----
-- Q: What is the cheapest-to-source product in each category, and who supplies it?
SELECT p.category, p.name AS product, p.cost, s.name AS supplier, s.phone
FROM products p, suppliers s
WHERE p.supplier_id = s.supplier_id
  AND p.cost = (SELECT MIN(p2.cost) FROM products p2 WHERE p2.category = p.category)
ORDER BY p.category, p.product_id
LIMIT 25;
----
-- Q: Give me revenue, cost and margin by country and category with subtotals and a rank within each level.
WITH lines AS (
    SELECT
        c.country AS country,
        p.category AS category,
        oi.quantity * oi.unit_price * (1 - oi.discount) AS net,
        oi.quantity * p.cost AS cogs
    FROM order_items AS oi
    JOIN orders AS o ON o.order_id = oi.order_id
    JOIN customers AS c ON c.customer_id = o.customer_id
    JOIN products AS p ON p.product_id = oi.product_id
    WHERE o.status = 'shipped'
),
rolled AS (
    SELECT
        country,
        category,
        grouping(country) + grouping(category) AS lvl,
        sum(net) AS revenue,
        sum(cogs) AS total_cost
    FROM lines
    GROUP BY ROLLUP (country, category)
)
SELECT
    country,
    category,
    lvl,
    revenue,
    total_cost,
    (revenue - total_cost) / nullIf(revenue, 0) AS margin,
    rank() OVER (
        PARTITION BY lvl, CASE WHEN lvl = 0 THEN country ELSE '' END
        ORDER BY revenue DESC
    ) AS rank_in_parent
FROM rolled
ORDER BY lvl DESC, country, rank_in_parent, category
LIMIT 100;
----
-- Q: How are customers distributed by the number of non-cancelled orders they placed?
select n_orders, count(*) as n_customers
from (
    select c.customer_id, count(nullif(o.order_id, 0))
    from customers c left outer join orders o
      on c.customer_id = o.customer_id and o.status <> 'cancelled'
    group by c.customer_id
) as per_customer (cust, n_orders)
group by n_orders
order by n_customers desc, n_orders desc;
----
-- Q: How many Q3 2023 orders at each priority had at least one return?
SELECT priority, COUNT(*) AS order_count
FROM orders
WHERE ordered_at >= DATE '2023-07-01'
  AND ordered_at < DATE '2023-07-01' + INTERVAL '3' MONTH
  AND EXISTS (SELECT * FROM returns WHERE returns.order_id = orders.order_id)
GROUP BY priority
ORDER BY priority;
----
-- Q: Segment customers by recency, frequency and spend, and size each group by country.
WITH base AS (
    SELECT
        customer_id,
        dateDiff('day', max(toDate(ordered_at)), toDate('2025-01-01')) AS recency,
        count() AS frequency,
        sum(total) AS monetary
    FROM orders
    WHERE status IN ('shipped', 'open')
    GROUP BY customer_id
),
scored AS (
    SELECT
        base.*,
        ntile(5) OVER (ORDER BY recency DESC, customer_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS r,
        ntile(5) OVER (ORDER BY frequency, customer_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS f,
        ntile(5) OVER (ORDER BY monetary, customer_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS m
    FROM base
)
SELECT
    c.country,
    CASE
        WHEN r >= 4 AND f >= 4 AND m >= 4 THEN 'Champions'
        WHEN r <= 2 AND m >= 4 THEN 'At risk'
        WHEN r >= 4 AND f <= 2 THEN 'Promising'
        WHEN r = 1 THEN 'Lost'
        ELSE 'Regular'
    END AS rfm_group,
    count() AS customer_count,
    round(avg(monetary), 2) AS avg_spend
FROM scored
INNER JOIN customers AS c USING (customer_id)
GROUP BY c.country, rfm_group
ORDER BY c.country, rfm_group;
----
-- Q: Which product pairs are bought together most often?
SELECT pa.name AS first_product, pb.name AS second_product, COUNT(DISTINCT a.order_id) AS baskets
FROM order_items a
JOIN order_items b ON a.order_id = b.order_id AND a.product_id < b.product_id
JOIN products pa ON pa.product_id = a.product_id
JOIN products pb ON pb.product_id = b.product_id
GROUP BY pa.product_id, pb.product_id, pa.name, pb.name
ORDER BY baskets DESC, pa.product_id, pb.product_id
LIMIT 20;
----
-- Q: Who are the top three spenders in every country?
SELECT c.country, c.customer_id, c.name, sum(o.total) AS spend,
       row_number() OVER (PARTITION BY c.country ORDER BY sum(o.total) DESC, c.customer_id) AS pos
FROM customers AS c
JOIN orders AS o ON o.customer_id = c.customer_id
GROUP BY c.country, c.customer_id, c.name
QUALIFY pos <= 3
ORDER BY c.country, pos
----
-- Q: What is the annual trade volume between German suppliers and French customers, and the reverse?
select
    supp_country,
    cust_country,
    order_year,
    sum(volume) as revenue,
    count(*) as line_count
from
    (
        select
            cast(s.country as varchar) as supp_country,
            c.country as cust_country,
            extract(year from o.ordered_at) as order_year,
            i.quantity * i.unit_price * (1 - i.discount) as volume
        from
            suppliers s,
            products p,
            order_items i,
            orders o,
            customers c
        where
            s.supplier_id = p.supplier_id
            and p.product_id = i.product_id
            and o.order_id = i.order_id
            and c.customer_id = o.customer_id
            and (
                (s.country = 'DE' and c.country = 'FR')
                or (s.country = 'FR' and c.country = 'DE')
            )
            and o.ship_date between date '2022-01-01' and date '2024-12-31'
    ) as trade
group by
    supp_country,
    cust_country,
    order_year
order by
    supp_country,
    cust_country,
    order_year;
----
-- Q: Which customers ordered through all three channels?
SELECT customer_id, name, country
FROM customers
WHERE customer_id IN (
    SELECT customer_id FROM orders WHERE channel = 'web'
    INTERSECT
    SELECT customer_id FROM orders WHERE channel = 'store'
    INTERSECT
    SELECT customer_id FROM orders WHERE channel = 'phone'
)
ORDER BY customer_id
LIMIT 100;
----
-- Q: Which Tools cost more at list than every Toy?
SELECT p.product_id, p.name, p.list_price, s.name supplier
FROM products p JOIN suppliers s ON s.supplier_id = p.supplier_id
WHERE p.category = 'Tools'
  AND p.list_price > ALL (SELECT list_price FROM products WHERE category = 'Toys')
ORDER BY p.list_price DESC, p.product_id
LIMIT 30;
----
-- Q: Build a supplier scorecard with sales, margin and return rate.
WITH sales AS (
    -- one row per supplier
    SELECT
        p.supplier_id AS supplier_id,
        SUM(oi.quantity) AS units,
        COUNT(*) AS sold_lines,
        SUM(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue,
        SUM(oi.quantity * p.cost) AS cogs
    FROM order_items oi
    JOIN products p ON p.product_id = oi.product_id
    GROUP BY p.supplier_id
),
rets AS (
    -- aggregated separately to avoid fan-out
    SELECT
        p.supplier_id AS supplier_id,
        COUNT(*) AS return_count,
        SUM(r.refund) AS refunds
    FROM returns r
    JOIN products p ON p.product_id = r.product_id
    GROUP BY p.supplier_id
)
SELECT
    s.supplier_id,
    s.name,
    s.rating,
    sales.units,
    sales.revenue,
    sales.revenue - sales.cogs - COALESCE(rets.refunds, 0) AS net_margin,
    ROUND(100.0 * rets.return_count / NULLIF(sales.sold_lines, 0), 2) AS return_rate_pct
FROM suppliers s
LEFT JOIN sales ON sales.supplier_id = s.supplier_id
LEFT JOIN rets ON rets.supplier_id = s.supplier_id
ORDER BY net_margin DESC, s.supplier_id
LIMIT 50;
----
-- Q: Show everything about the latest damaged returns together with their orders.
SELECT *
FROM returns
JOIN orders USING (order_id)
WHERE reason = 'damaged'
ORDER BY returned_on DESC, return_id
LIMIT 25;
----
-- Q: What is the revenue by supplier phone prefix?
SELECT SUBSTRING(s.phone FROM 1 FOR 2) AS prefix,
       COUNT(DISTINCT s.supplier_id) AS supplier_count,
       SUM(i.quantity * i.unit_price) AS gross
  FROM suppliers s, products p, order_items i
 WHERE s.supplier_id = p.supplier_id
   AND p.product_id = i.product_id
 GROUP BY SUBSTRING(s.phone FROM 1 FOR 2)
 ORDER BY 1
 LIMIT 50;
----
-- Q: What does quarterly retention look like for each first-purchase cohort and segment?
WITH first_order AS (
    SELECT customer_id, toStartOfQuarter(min(ordered_at)) AS cohort
    FROM orders
    GROUP BY customer_id
),
members AS (
    SELECT f.customer_id AS customer_id, f.cohort AS cohort, c.segment AS segment
    FROM first_order f
    JOIN customers c ON c.customer_id = f.customer_id
),
sizes AS (
    SELECT cohort, segment, count() AS cohort_size
    FROM members
    GROUP BY cohort, segment
),
activity AS (
    SELECT
        m.cohort AS cohort,
        m.segment AS segment,
        dateDiff('quarter', m.cohort, toDate(o.ordered_at)) AS age,
        uniqExact(o.customer_id) AS active
    FROM members m
    JOIN orders o ON o.customer_id = m.customer_id
    GROUP BY cohort, segment, age
)
SELECT
    cohort,
    segment,
    age,
    active,
    cohort_size,
    round(active / cohort_size, 4) AS retention
FROM activity
JOIN sizes USING (cohort, segment)
ORDER BY cohort, segment, age
LIMIT 300
----
-- Q: Who referred the most customers?
select r.customer_id, r.name, count(*) referrals, countIf(c.is_active) still_active
from customers r
join customers c on c.referred_by = r.customer_id
group by r.customer_id, r.name
order by referrals desc, r.customer_id
limit 15
----
-- Q: What share of September 2024 revenue came from products tagged as sale?
SELECT 100.00 * SUM(CASE WHEN has(p.tags, 'sale') THEN i.quantity * i.unit_price * (1 - i.discount) ELSE 0 END)
       / NULLIF(SUM(i.quantity * i.unit_price * (1 - i.discount)), 0) AS sale_share_pct
FROM order_items i, products p, orders o
WHERE i.product_id = p.product_id
  AND i.order_id = o.order_id
  AND o.ordered_at >= DATE '2024-09-01'
  AND o.ordered_at < DATE '2024-09-01' + INTERVAL 1 MONTH;
----
-- Q: Which customers were refunded 20% more than the average refunded customer in their country in 2023?
WITH customer_refunds AS
  (SELECT c.customer_id AS cr_customer,
          c.country AS cr_country,
          Sum(r.refund) AS cr_total
   FROM returns r,
        orders o,
        customers c
   WHERE r.order_id = o.order_id
     AND o.customer_id = c.customer_id
     AND r.returned_on BETWEEN DATE '2023-01-01' AND DATE '2023-12-31'
   GROUP BY c.customer_id,
            c.country)
SELECT cu.customer_id,
       cu.name,
       cu.email,
       cu.city,
       cu.segment,
       cr1.cr_country,
       cr1.cr_total
FROM customer_refunds cr1,
     customers cu
WHERE cr1.cr_total >
    (SELECT Avg(cr2.cr_total) * 1.2
     FROM customer_refunds cr2
     WHERE cr2.cr_country = cr1.cr_country)
  AND cu.customer_id = cr1.cr_customer
  AND cu.is_active
ORDER BY cr1.cr_total DESC,
         cu.customer_id
LIMIT 100;
----
-- Q: Which products sold in 2023 but not in 2024?
SELECT * FROM (
    SELECT DISTINCT p.product_id, p.name
    FROM products p JOIN order_items i ON i.product_id = p.product_id JOIN orders o ON o.order_id = i.order_id
    WHERE toYear(o.ordered_at) = 2023
    EXCEPT
    SELECT DISTINCT p.product_id, p.name
    FROM products p JOIN order_items i ON i.product_id = p.product_id JOIN orders o ON o.order_id = i.order_id
    WHERE toYear(o.ordered_at) = 2024
) AS dropped
ORDER BY 1
LIMIT 100;
----
-- Q: Show order value for every combination of segment and channel, including all subtotals.
SELECT c.segment, o.channel, GROUPING(c.segment, o.channel) AS gid, COUNT(*) AS n, SUM(o.total) AS order_value
FROM orders o INNER JOIN customers c ON c.customer_id = o.customer_id
GROUP BY CUBE (c.segment, o.channel)
ORDER BY gid, c.segment, o.channel;
----
-- Q: In which months did a brand's sales deviate more than 10% from its yearly average, and what were the neighbouring months?
with monthly as (
  select p.category as category,
         p.brand as brand,
         toYear(o.ordered_at) as yr,
         toMonth(o.ordered_at) as mo,
         sum(i.quantity * i.unit_price) as sales
  from products p, order_items i, orders o
  where p.product_id = i.product_id
    and i.order_id = o.order_id
  group by category, brand, yr, mo
), ranked as (
  select monthly.*,
         avg(sales) over (partition by category, brand, yr) as avg_sales,
         toInt64(row_number() over (partition by category, brand order by yr, mo)) as rn
  from monthly
)
select cur.category, cur.brand, cur.yr, cur.mo,
       cur.sales, round(cur.avg_sales, 2) as yearly_avg,
       prv.sales as prev_sales,
       nxt.sales as next_sales
from ranked cur, ranked prv, ranked nxt
where cur.category = prv.category
  and cur.category = nxt.category
  and cur.brand = prv.brand
  and cur.brand = nxt.brand
  and cur.rn = prv.rn + 1
  and cur.rn = nxt.rn - 1
  and cur.yr = 2023
  and case when cur.avg_sales > 0
           then abs(toFloat64(cur.sales) - cur.avg_sales) / cur.avg_sales
           else null end > 0.1
order by cur.category, cur.brand, cur.mo
limit 100;
----
-- Q: For each return, what was the customer's most recent order on or before the return day?
SELECT r.return_id, r.customer_id, r.returned_at, o.order_id AS latest_order, o.ordered_at
FROM (
    SELECT x.return_id, y.customer_id, toDateTime(x.returned_on) AS returned_at
    FROM returns AS x JOIN orders AS y ON x.order_id = y.order_id
) AS r
ASOF LEFT JOIN orders AS o ON r.customer_id = o.customer_id AND r.returned_at >= o.ordered_at
ORDER BY r.return_id
LIMIT 100
----
-- Q: Which suppliers offer at least one premium product?
SELECT s.supplier_id, s.name, s.rating
FROM suppliers AS s
LEFT SEMI JOIN (SELECT supplier_id FROM products WHERE has(tags, 'premium')) AS p ON p.supplier_id = s.supplier_id
ORDER BY s.rating DESC, s.supplier_id
LIMIT 40;
----
-- Q: Produce a 2024 sales, refunds and profit report by channel and category with rollups.
WITH sold AS (
    SELECT o.channel AS channel, p.category AS category,
           CAST(i.quantity * i.unit_price * (1 - i.discount) AS DECIMAL(18, 2)) AS sales_amt,
           CAST(0 AS DECIMAL(18, 2)) AS refund_amt,
           CAST(i.quantity * p.cost AS DECIMAL(18, 2)) AS cost_amt
    FROM orders o, order_items i, products p
    WHERE o.order_id = i.order_id
      AND i.product_id = p.product_id
      AND o.ordered_at >= DATE '2024-01-01'
),
refunded AS (
    SELECT o.channel AS channel, p.category AS category,
           CAST(0 AS DECIMAL(18, 2)) AS sales_amt,
           CAST(r.refund AS DECIMAL(18, 2)) AS refund_amt,
           CAST(0 AS DECIMAL(18, 2)) AS cost_amt
    FROM returns r, orders o, products p
    WHERE r.order_id = o.order_id
      AND r.product_id = p.product_id
      AND r.returned_on BETWEEN DATE '2024-01-01' AND DATE '2024-12-31'
)
SELECT CASE WHEN GROUPING(channel) = 1 THEN 'All channels' ELSE channel END AS channel_label,
       CASE WHEN GROUPING(category) = 1 THEN 'All categories' ELSE category END AS category_label,
       SUM(sales_amt) AS sales,
       SUM(refund_amt) AS refunds,
       SUM(sales_amt - refund_amt - cost_amt) AS profit
FROM (
    SELECT * FROM sold
    UNION ALL
    SELECT * FROM refunded
) ledger
GROUP BY ROLLUP (channel, category)
ORDER BY channel_label, category_label
LIMIT 100;
----
-- Q: Compare daily order value with daily refunds in January 2024, keeping days that have only one of them.
SELECT d, ifNull(sales, 0) AS sales_amount, ifNull(refunds, 0) AS refund_amount
FROM (SELECT toDate(ordered_at) AS d, sum(total) AS sales FROM orders GROUP BY d) AS a
FULL OUTER JOIN (SELECT returned_on AS d, sum(refund) AS refunds FROM returns GROUP BY d) AS b USING (d)
WHERE d BETWEEN '2024-01-01' AND '2024-01-31'
ORDER BY d;
----
-- Q: How much yearly revenue comes from unusually small quantities of Kitchen products?
select sum(i.quantity * i.unit_price) / 3.0 as avg_yearly
from order_items i, products p
where p.product_id = i.product_id
  and p.category = 'Kitchen'
  and i.quantity < (select 0.5 * avg(i2.quantity) from order_items i2 where i2.product_id = p.product_id);
----
-- Q: Classify products into A, B and C by cumulative revenue and summarise per supplier country.
WITH "product_revenue" AS (
    SELECT
        "product_id",
        SUM("quantity" * "unit_price" * (1 - "discount")) AS "revenue"
    FROM "order_items"
    GROUP BY "product_id"
),
"cumulative" AS (
    SELECT
        "product_id",
        "revenue",
        CAST(SUM("revenue") OVER "running" AS DOUBLE)
            / CAST(SUM("revenue") OVER () AS DOUBLE) AS "cum_share"
    FROM "product_revenue"
    WINDOW "running" AS (
        ORDER BY "revenue" DESC, "product_id"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    )
)
SELECT
    "s"."country" AS "Supplier Country",
    CASE
        WHEN "cu"."cum_share" <= 0.80 THEN 'A'
        WHEN "cu"."cum_share" <= 0.95 THEN 'B'
        ELSE 'C'
    END AS "Class",
    COUNT(*) AS "Products",
    SUM("cu"."revenue") AS "Total Revenue"
FROM "cumulative" AS "cu"
JOIN "products" AS "p" ON "p"."product_id" = "cu"."product_id"
JOIN "suppliers" AS "s" ON "s"."supplier_id" = "p"."supplier_id"
GROUP BY "Supplier Country", "Class"
ORDER BY "Supplier Country", "Class";
----
-- Q: Which orders contain more than 25 units, and who placed them?
SELECT c.name, c.customer_id, o.order_id, o.ordered_at, o.total, SUM(i.quantity) AS units
FROM customers c, orders o, order_items i
WHERE o.order_id IN (SELECT order_id FROM order_items GROUP BY order_id HAVING SUM(quantity) > 25)
  AND c.customer_id = o.customer_id
  AND o.order_id = i.order_id
GROUP BY c.name, c.customer_id, o.order_id, o.ordered_at, o.total
ORDER BY o.total DESC, o.order_id
FETCH FIRST 100 ROWS ONLY;
----
-- Q: What is the seven-day moving average of revenue for Japanese customers?
SELECT toDate(o.ordered_at) AS day,
       sum(o.total) AS revenue,
       round(avg(sum(o.total)) OVER (ORDER BY day RANGE BETWEEN 6 PRECEDING AND CURRENT ROW), 2) AS ma7
FROM orders o
JOIN customers c USING (customer_id)
WHERE c.country = 'JP'
GROUP BY day
ORDER BY day DESC
LIMIT 90
----
-- Q: Which products did customers buy, return and then buy again?
SELECT
    p.product_id,
    p.name AS product_name,
    s.name AS supplier_name,
    COUNT(DISTINCT o1.customer_id) AS repurchasers,
    SUM(i1.quantity) AS first_quantity,
    SUM(r.refund) AS refunded,
    SUM(i2.quantity) AS repeat_quantity
FROM
    orders o1,
    order_items i1,
    returns r,
    orders o2,
    order_items i2,
    products p,
    suppliers s
WHERE
    o1.order_id = i1.order_id
    AND r.order_id = i1.order_id
    AND r.product_id = i1.product_id
    AND o2.customer_id = o1.customer_id
    AND i2.order_id = o2.order_id
    AND i2.product_id = i1.product_id
    AND p.product_id = i1.product_id
    AND s.supplier_id = p.supplier_id
    AND CAST(o2.ordered_at AS DATE) > r.returned_on
    AND CAST(o2.ordered_at AS DATE) <= r.returned_on + INTERVAL '180' DAY
GROUP BY
    p.product_id,
    p.name,
    s.name
ORDER BY
    repurchasers DESC,
    p.product_id
LIMIT 100;
----
-- Q: How many products does each supplier have, including suppliers with none?
SELECT s.supplier_id, s.name, COUNT(p.product_id) AS product_count
FROM products p
RIGHT OUTER JOIN suppliers s ON s.supplier_id = p.supplier_id
GROUP BY s.supplier_id, s.name
ORDER BY product_count, s.supplier_id
LIMIT 100
SETTINGS join_use_nulls = 1;
----
-- Q: Which country and category combinations had no sales on Christmas Day 2023?
SELECT k.country, g.category
FROM (SELECT DISTINCT country FROM customers) k
CROSS JOIN (SELECT DISTINCT category FROM products) g
WHERE (k.country, g.category) NOT IN (
    SELECT c.country, p.category
    FROM customers c
    JOIN orders o ON o.customer_id = c.customer_id
    JOIN order_items i ON i.order_id = o.order_id
    JOIN products p ON p.product_id = i.product_id
    WHERE toDate(o.ordered_at) = DATE '2023-12-25'
)
ORDER BY k.country, g.category;
----
-- Q: Which suppliers were the only one with a returned product in a multi-supplier order?
with supplied as (
    select i.order_id as order_id, i.product_id as product_id, p.supplier_id as supplier_id
    from order_items i
    join products p on p.product_id = i.product_id
),
sent_back as (
    select r.order_id as order_id, p.supplier_id as supplier_id
    from returns r
    join products p on p.product_id = r.product_id
)
select
    s.name,
    count(*) as sole_culprit
from
    suppliers s,
    sent_back b1
where
    s.supplier_id = b1.supplier_id
    and exists (
        select 1
        from supplied l2
        where l2.order_id = b1.order_id
          and l2.supplier_id <> b1.supplier_id
    )
    and not exists (
        select 1
        from sent_back b3
        where b3.order_id = b1.order_id
          and b3.supplier_id <> b1.supplier_id
    )
group by s.name
order by sole_culprit desc, s.name
limit 100;
----
-- Q: What is revenue by product tag and customer segment?
SELECT tag, c.segment, sum(oi.quantity * oi.unit_price) AS gross
FROM order_items AS oi
INNER JOIN products AS p ON p.product_id = oi.product_id
INNER JOIN orders AS o ON o.order_id = oi.order_id
INNER JOIN customers AS c ON c.customer_id = o.customer_id
ARRAY JOIN p.tags AS tag
GROUP BY tag, c.segment
ORDER BY tag, c.segment
----
-- Q: Which supplier had the highest revenue in the first quarter of 2024?
WITH q1 (supplier_no, total_revenue) AS (
    SELECT p.supplier_id, SUM(i.quantity * i.unit_price * (1 - i.discount))
    FROM order_items i, orders o, products p
    WHERE i.order_id = o.order_id AND i.product_id = p.product_id
      AND o.ship_date >= DATE '2024-01-01' AND o.ship_date < DATE '2024-01-01' + INTERVAL '3' MONTH
    GROUP BY p.supplier_id
)
SELECT s.supplier_id, s.name, s.phone, total_revenue
FROM suppliers s, q1
WHERE s.supplier_id = supplier_no
  AND total_revenue = (SELECT MAX(total_revenue) FROM q1)
ORDER BY s.supplier_id;
----
-- Q: Which products sell about equally well on the web, in stores and by phone?
WITH web_rev AS (
    SELECT i.product_id AS pid, toFloat64(sum(i.quantity * i.unit_price)) AS rev
    FROM order_items i, orders o
    WHERE i.order_id = o.order_id AND o.channel = 'web'
    GROUP BY i.product_id
),
store_rev AS (
    SELECT i.product_id AS pid, toFloat64(sum(i.quantity * i.unit_price)) AS rev
    FROM order_items i, orders o
    WHERE i.order_id = o.order_id AND o.channel = 'store'
    GROUP BY i.product_id
),
phone_rev AS (
    SELECT i.product_id AS pid, toFloat64(sum(i.quantity * i.unit_price)) AS rev
    FROM order_items i, orders o
    WHERE i.order_id = o.order_id AND o.channel = 'phone'
    GROUP BY i.product_id
)
SELECT p.product_id,
       p.name,
       round(w.rev, 2) web_sales,
       round(st.rev, 2) store_sales,
       round(ph.rev, 2) phone_sales,
       round((w.rev + st.rev + ph.rev) / 3, 2) mean_sales
FROM products p, web_rev w, store_rev st, phone_rev ph
WHERE p.product_id = w.pid
  AND w.pid = st.pid
  AND w.pid = ph.pid
  AND w.rev BETWEEN 0.8 * st.rev AND 1.2 * st.rev
  AND w.rev BETWEEN 0.8 * ph.rev AND 1.2 * ph.rev
  AND st.rev BETWEEN 0.8 * ph.rev AND 1.2 * ph.rev
ORDER BY p.product_id
LIMIT 100;
----
-- Q: Which orders have a header total that differs from the sum of their lines?
SELECT o.*, l.line_total, o.total - l.line_total AS difference
FROM orders AS o
JOIN (
    SELECT order_id, CAST(SUM(quantity * unit_price * (1 - discount)) AS NUMERIC(14, 2)) AS line_total
    FROM order_items GROUP BY order_id
) AS l ON l.order_id = o.order_id
WHERE ABS(o.total - l.line_total) > 0.05
ORDER BY ABS(difference) DESC, o.order_id
LIMIT 50;
----
-- Q: Which customers have an above-average credit limit but no orders in 2024, by initial?
select initial, count(*) as numcust, sum(credit_limit) as total_credit
from (
    select substring(name from 1 for 1) as initial, credit_limit
    from customers
    where credit_limit > (select avg(credit_limit) from customers where credit_limit > 0.00)
      and not exists (
          select * from orders
          where orders.customer_id = customers.customer_id and ordered_at >= date '2024-01-01')
) as idle
group by initial
order by initial;
----
-- Q: What are the longest streaks of consecutive ordering months, and who holds them?
WITH months AS (
    SELECT DISTINCT
        customer_id,
        toStartOfMonth(ordered_at) AS m
    FROM orders
    WHERE status <> 'cancelled'
),
islands AS (
    /* consecutive months share the same difference */
    SELECT
        customer_id,
        m,
        toRelativeMonthNum(m) - ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY m) AS grp
    FROM months
),
streaks AS (
    SELECT
        customer_id,
        MIN(m) AS first_month,
        MAX(m) AS last_month,
        COUNT(*) AS streak_length
    FROM islands
    GROUP BY customer_id, grp
)
SELECT
    c.name,
    c.segment,
    s.*
FROM streaks s
JOIN customers c ON c.customer_id = s.customer_id
QUALIFY ROW_NUMBER() OVER (PARTITION BY s.customer_id ORDER BY s.streak_length DESC, s.first_month) = 1
ORDER BY s.streak_length DESC, s.customer_id
LIMIT 25;
----
-- Q: Show refunds by reason, by category and overall in a single result.
SELECT r.reason, p.category, grouping(r.reason) AS g_reason, grouping(p.category) AS g_category,
       count() AS n, sum(r.refund) AS refunded
FROM returns r JOIN products p USING (product_id)
GROUP BY GROUPING SETS ((r.reason), (p.category), ())
ORDER BY g_reason, g_category, r.reason, p.category;
----
-- Q: Which products come from any supplier rated under 2?
SELECT `product_id`, `name`, `brand`, `list_price`
FROM `products`
WHERE `supplier_id` = ANY (SELECT `supplier_id` FROM `suppliers` WHERE `rating` < 2)
ORDER BY `product_id`
LIMIT 100;
----
-- Q: How does shipping delay break down by supplier country, channel and priority band?
SELECT
    s.country AS supplier_country,
    o.channel,
    CASE WHEN o.priority <= 2 THEN 'urgent' ELSE 'normal' END AS band,
    SUM(CASE
            WHEN o.ship_date - CAST(o.ordered_at AS DATE) <= 2 THEN 1
            ELSE 0
        END) AS "0-2 days",
    SUM(CASE
            WHEN o.ship_date - CAST(o.ordered_at AS DATE) BETWEEN 3 AND 7 THEN 1
            ELSE 0
        END) AS "3-7 days",
    SUM(CASE
            WHEN o.ship_date - CAST(o.ordered_at AS DATE) BETWEEN 8 AND 14 THEN 1
            ELSE 0
        END) AS "8-14 days",
    SUM(CASE
            WHEN o.ship_date - CAST(o.ordered_at AS DATE) > 14 THEN 1
            ELSE 0
        END) AS ">14 days"
FROM
    orders o,
    order_items i,
    products p,
    suppliers s
WHERE o.order_id = i.order_id
  AND i.product_id = p.product_id
  AND p.supplier_id = s.supplier_id
  AND o.ship_date IS NOT NULL
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
LIMIT 100;
----
-- Q: Show each active customer with their order count and last order time.
SELECT c.customer_id,
       c.name,
       (SELECT COUNT(*) FROM orders o WHERE o.customer_id = c.customer_id) AS order_count,
       (SELECT MAX(o.ordered_at) FROM orders o WHERE o.customer_id = c.customer_id) AS last_order
FROM customers c
WHERE c.is_active = TRUE
ORDER BY c.customer_id
LIMIT 50;
----
-- Q: Attach the supplier to each of the heaviest products.
SELECT p.product_id, p.name, p.weight_kg, s.name AS supplier, s.country
FROM products AS p
ANY LEFT JOIN suppliers AS s USING supplier_id
ORDER BY p.weight_kg DESC, p.product_id
LIMIT 10
----
-- Q: Split the revenue change from 2023 to 2024 into price and volume effects for each category.
WITH yearly AS (
    SELECT
        oi.product_id AS product_id,
        toYear(o.ordered_at) AS yr,
        sum(oi.quantity) AS qty,
        sum(oi.quantity * oi.unit_price * (1 - oi.discount))::Float64 AS rev
    FROM order_items oi
    JOIN orders o ON o.order_id = oi.order_id
    WHERE o.status NOT IN ('cancelled', 'returned')
    GROUP BY product_id, yr
    HAVING qty > 0
),
paired AS (
    SELECT
        a.product_id AS product_id,
        a.qty AS q0,
        b.qty AS q1,
        a.rev / a.qty AS p0,
        b.rev / b.qty AS p1
    FROM yearly a
    JOIN yearly b ON b.product_id = a.product_id
    WHERE a.yr = 2023 AND b.yr = 2024
)
SELECT
    p.category,
    round(sum(q0 * p0), 2) AS revenue_2023,
    round(sum((q1 - q0) * p0), 2) AS volume_effect,
    round(sum((p1 - p0) * q1), 2) AS price_effect,
    round(sum(q1 * p1), 2) AS revenue_2024
FROM paired
JOIN products p ON p.product_id = paired.product_id
GROUP BY p.category
ORDER BY p.category;
----
-- Q: Which brands account for more than 2% of all sales from well-rated suppliers?
select p.brand, sum(i.quantity * i.unit_price) as sales_value
from order_items i, products p, suppliers s
where i.product_id = p.product_id and p.supplier_id = s.supplier_id and s.rating >= 3
group by p.brand
having sum(i.quantity * i.unit_price) > (
    select sum(i.quantity * i.unit_price) * 0.02
    from order_items i, products p, suppliers s
    where i.product_id = p.product_id and p.supplier_id = s.supplier_id and s.rating >= 3)
order by sales_value desc, p.brand;
----
-- Q: List the five biggest customers and the five biggest suppliers in one table.
SELECT * FROM (
    (SELECT 'customer' AS party, c.name AS party_name, toDecimal64(sum(o.total), 2) AS amount
     FROM customers c JOIN orders o ON o.customer_id = c.customer_id
     GROUP BY c.customer_id, c.name ORDER BY amount DESC, party_name LIMIT 5)
    UNION ALL
    (SELECT 'supplier', s.name, toDecimal64(sum(i.quantity * p.cost), 2) AS amount
     FROM suppliers s JOIN products p ON p.supplier_id = s.supplier_id JOIN order_items i ON i.product_id = p.product_id
     GROUP BY s.supplier_id, s.name ORDER BY amount DESC, s.name LIMIT 5)
)
ORDER BY party, amount DESC, party_name;
----
-- Q: Which category pairs have the highest basket lift?
WITH baskets AS (
    SELECT DISTINCT i.order_id AS order_id, p.category AS category
    FROM order_items AS i
    INNER JOIN products AS p ON p.product_id = i.product_id
),
singles AS (
    SELECT category, count() AS n
    FROM baskets
    GROUP BY category
),
pairs AS (
    SELECT a.category AS cat_a, b.category AS cat_b, count() AS together
    FROM baskets AS a
    INNER JOIN baskets AS b ON a.order_id = b.order_id
    WHERE a.category < b.category
    GROUP BY cat_a, cat_b
),
(SELECT uniqExact(order_id) FROM order_items) AS all_baskets
SELECT
    pairs.cat_a,
    pairs.cat_b,
    pairs.together,
    round(pairs.together / all_baskets, 4) AS support,
    round(pairs.together / sa.n, 4) AS confidence,
    round(pairs.together * all_baskets / (sa.n * sb.n), 4) AS lift
FROM pairs
INNER JOIN singles AS sa ON sa.category = pairs.cat_a
INNER JOIN singles AS sb ON sb.category = pairs.cat_b
ORDER BY lift DESC, pairs.cat_a, pairs.cat_b
LIMIT 10
----
-- Q: Show three-generation referral chains.
SELECT g.name grandparent, p.name parent, c.name child, c.signup_date
FROM customers g, customers p, customers c
WHERE p.referred_by = g.customer_id AND c.referred_by = p.customer_id
ORDER BY g.customer_id, p.customer_id, c.customer_id
LIMIT 100;
----
-- Q: Which orders look like duplicates, placed by the same customer within a day?
Select a.customer_id, a.order_id As first_order, b.order_id As second_order, a.total, b.total As second_total
From orders a
Inner Join orders b On a.customer_id = b.customer_id
Where b.order_id <> a.order_id
  And b.ordered_at Between a.ordered_at And a.ordered_at + Interval 24 Hour
Order By a.order_id, b.order_id
Limit 100;
----
-- Q: What is the US suppliers' share of Garden sales to European customers each year and quarter?
SELECT
	sales_year,
	sales_quarter,
	SUM(CASE
		WHEN origin = 'US' THEN volume
		ELSE 0
	END) / NULLIF(SUM(volume), 0) AS us_share
FROM
	(
		SELECT
			EXTRACT(YEAR FROM o.ordered_at),
			EXTRACT(QUARTER FROM o.ordered_at),
			l.quantity * l.unit_price * (1 - l.discount),
			s.country
		FROM
			products p,
			suppliers s,
			order_items l,
			orders o,
			customers c
		WHERE
			p.product_id = l.product_id
			AND s.supplier_id = p.supplier_id
			AND l.order_id = o.order_id
			AND o.customer_id = c.customer_id
			AND c.country IN ('DE', 'FR', 'GB')
			AND p.category = 'Garden'
	) AS european (sales_year, sales_quarter, volume, origin)
GROUP BY
	sales_year,
	sales_quarter
ORDER BY
	sales_year,
	sales_quarter;
----
-- Q: Which customers have bought from every category?
SELECT c.customer_id, c.name
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
JOIN order_items oi ON oi.order_id = o.order_id
JOIN products p ON p.product_id = oi.product_id
GROUP BY c.customer_id, c.name
HAVING COUNT(DISTINCT p.category) = (SELECT COUNT(DISTINCT category) FROM products)
ORDER BY c.customer_id
LIMIT 100;
----
-- Q: Which returns do not match any line of their order?
SELECT r.*
FROM returns r
WHERE NOT EXISTS (
    SELECT 1 FROM order_items oi
    WHERE oi.order_id = r.order_id AND oi.product_id = r.product_id
)
ORDER BY r.return_id
LIMIT 100;
----
-- Q: Show monthly category revenue with year-to-date, trailing three months and month-over-month change.
WITH m AS
(
    SELECT
        p.category AS category,
        date_trunc('month', o.ordered_at) AS month,
        sum(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue
    FROM orders AS o
    INNER JOIN order_items AS oi ON oi.order_id = o.order_id
    INNER JOIN products AS p ON p.product_id = oi.product_id
    WHERE o.status != 'cancelled'
    GROUP BY
        category,
        month
)
SELECT
    category,
    month,
    revenue,
    sum(revenue) OVER ytd AS revenue_ytd,
    round(avg(revenue) OVER last3, 2) AS trailing_avg,
    revenue - lagInFrame(revenue, 1) OVER last3 AS mom_change,
    rank() OVER same_month AS category_rank
FROM m
WINDOW
    ytd AS (PARTITION BY category, toYear(month) ORDER BY month ROWS UNBOUNDED PRECEDING),
    last3 AS (PARTITION BY category ORDER BY month ROWS BETWEEN 2 PRECEDING AND CURRENT ROW),
    same_month AS (PARTITION BY month ORDER BY revenue DESC)
ORDER BY
    category ASC,
    month ASC
LIMIT 200
----
-- Q: What are the two best-selling products for each supplier?
select s.name as supplier, p.name as product, sum(i.quantity) as units
from suppliers s
join products p on p.supplier_id = s.supplier_id
join order_items i on i.product_id = p.product_id
group by s.supplier_id, s.name, p.product_id, p.name
order by s.supplier_id, units desc, p.product_id
limit 2 by s.supplier_id
limit 100
----
-- Q: Which refunds exceed what the customer paid for the line?
SELECT return_id, order_id, product_id, refund, quantity * unit_price * (1 - discount) AS paid
FROM returns
INNER JOIN order_items USING (order_id, product_id)
WHERE refund > quantity * unit_price * (1 - discount)
ORDER BY refund - paid DESC, return_id, line_no
LIMIT 50;
----
-- Q: How much revenue comes from three specific mixes of segment, category, quantity and weight?
select
    sum(i.quantity * i.unit_price * (1 - i.discount)) as revenue,
    avg(i.quantity) as avg_quantity,
    count(*) as line_count
from
    order_items i,
    products p,
    orders o,
    customers c
where
    i.order_id = o.order_id
    and o.customer_id = c.customer_id
    and (
        (
            p.product_id = i.product_id
            and p.category = 'Tools'
            and c.segment = 'Corporate'
            and i.quantity >= 4 and i.quantity <= 4 + 10
            and p.weight_kg between 1 and 15
        )
        or (
            p.product_id = i.product_id
            and p.category in ('Toys', 'Books')
            and c.segment = 'Consumer'
            and i.quantity between 1 and 3
            and p.weight_kg < 5
        )
        or (
            p.product_id = i.product_id
            and p.category = 'Kitchen'
            and c.segment = 'Small Business'
            and i.discount between 0.10 - 0.05 and 0.10 + 0.05
        )
    );
----
-- Q: What is the ratio of morning to evening web order lines for Books?
SELECT CAST(am.n AS DECIMAL(15, 4)) / NULLIF(CAST(pm.n AS DECIMAL(15, 4)), 0) AS am_pm_ratio
FROM (SELECT COUNT(*) n FROM orders o, order_items i, products p
      WHERE o.order_id = i.order_id AND i.product_id = p.product_id
        AND p.category = 'Books' AND o.channel = 'web' AND EXTRACT(HOUR FROM o.ordered_at) BETWEEN 6 AND 11) am,
     (SELECT COUNT(*) n FROM orders o, order_items i, products p
      WHERE o.order_id = i.order_id AND i.product_id = p.product_id
        AND p.category = 'Books' AND o.channel = 'web' AND EXTRACT(HOUR FROM o.ordered_at) BETWEEN 18 AND 23) pm;
----
-- Q: What was each French customer's first order?
SELECT c.name, o.*
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
WHERE c.country = 'FR'
QUALIFY ROW_NUMBER() OVER (PARTITION BY o.customer_id ORDER BY o.ordered_at, o.order_id) = 1
ORDER BY o.order_id
LIMIT 100;
----
-- Q: How much did our best customers spend on frequently sold products in the last quarter of 2024?
WITH frequent_products AS (
    SELECT product_id
    FROM order_items
    GROUP BY product_id
    HAVING COUNT(*) > (SELECT COUNT(*) / COUNT(DISTINCT product_id) FROM order_items)
),
customer_spend AS (
    SELECT customer_id, SUM(total) AS spend
    FROM orders
    GROUP BY customer_id
),
best_customers AS (
    SELECT customer_id
    FROM customer_spend
    WHERE spend > 0.5 * (SELECT MAX(spend) FROM customer_spend)
)
SELECT
    c.customer_id,
    c.name,
    SUM(i.quantity * i.unit_price) AS sales
FROM customers c
JOIN orders o
  ON o.customer_id = c.customer_id
JOIN order_items i
  ON i.order_id = o.order_id
WHERE o.ordered_at >= TIMESTAMP '2024-10-01 00:00:00'
  AND i.product_id IN (SELECT product_id FROM frequent_products)
  AND c.customer_id IN (SELECT customer_id FROM best_customers)
GROUP BY c.customer_id, c.name
ORDER BY sales DESC, c.customer_id
LIMIT 100;
----
-- Q: How many suppliers without complaints offer each category, colour and size?
SELECT category, attributes['color'] AS color, attributes['size'] AS size, COUNT(DISTINCT supplier_id) AS supplier_cnt
FROM products
WHERE supplier_id NOT IN (SELECT supplier_id FROM suppliers WHERE comment ILIKE '%complaint%')
GROUP BY category, color, size
ORDER BY supplier_cnt DESC, category, color, size
LIMIT 60;
----
-- Q: In which countries do we have customers but no suppliers?
SELECT country FROM (
  SELECT toString(country) AS country FROM customers
  EXCEPT DISTINCT
  SELECT toString(country) FROM suppliers
) t
ORDER BY country
----
-- Q: How did customers move between spending tiers from 2023 to 2024?
WITH spend AS (
    SELECT customer_id,
           EXTRACT(YEAR FROM ordered_at) AS yr,
           SUM(total) AS amount
    FROM orders
    WHERE status <> 'cancelled'
    GROUP BY customer_id, yr
),
tiers AS (
    SELECT customer_id,
           yr,
           amount,
           CASE
               WHEN amount >= 5000 THEN 'gold'
               WHEN amount >= 1000 THEN 'silver'
               ELSE 'bronze'
           END AS tier
    FROM spend
)
SELECT COALESCE(a.tier, 'none') AS tier_2023,
       COALESCE(b.tier, 'none') AS tier_2024,
       COUNT(*) AS customer_count,
       SUM(COALESCE(b.amount, 0) - COALESCE(a.amount, 0)) AS spend_change
FROM (SELECT * FROM tiers WHERE yr = 2023) a
FULL JOIN (SELECT * FROM tiers WHERE yr = 2024) b
       ON a.customer_id = b.customer_id
GROUP BY tier_2023, tier_2024
ORDER BY tier_2023, tier_2024
SETTINGS join_use_nulls = 1;
----
-- Q: What share of its category's revenue does each brand hold?
SELECT p.category, p.brand,
       SUM(i.quantity * i.unit_price) AS brand_revenue,
       SUM(i.quantity * i.unit_price) * 100 / SUM(SUM(i.quantity * i.unit_price)) OVER (PARTITION BY p.category) AS pct_of_category
FROM order_items i, products p
WHERE i.product_id = p.product_id
GROUP BY p.category, p.brand
ORDER BY p.category, brand_revenue DESC, p.brand
LIMIT 100;
----
-- Q: Which orders are more than twice the customer's own average?
select o.order_id, c.name, o.total
from orders o join customers c on c.customer_id = o.customer_id
where o.total > 2 * (select avg(x.total) from orders x where x.customer_id = o.customer_id)
order by o.total desc, o.order_id
limit 40
----
-- Q: Pivot 2024 shipped weight by month for each supplier.
SELECT s.supplier_id
     , s.name
     , s.country
     , round(sum(CASE WHEN f.mo = 1 THEN f.kg ELSE 0 END), 1) AS jan_kg
     , round(sum(CASE WHEN f.mo = 2 THEN f.kg ELSE 0 END), 1) AS feb_kg
     , round(sum(CASE WHEN f.mo = 3 THEN f.kg ELSE 0 END), 1) AS mar_kg
     , round(sum(CASE WHEN f.mo = 4 THEN f.kg ELSE 0 END), 1) AS apr_kg
     , round(sum(CASE WHEN f.mo = 5 THEN f.kg ELSE 0 END), 1) AS may_kg
     , round(sum(CASE WHEN f.mo = 6 THEN f.kg ELSE 0 END), 1) AS jun_kg
     , round(sum(CASE WHEN f.mo = 7 THEN f.kg ELSE 0 END), 1) AS jul_kg
     , round(sum(CASE WHEN f.mo = 8 THEN f.kg ELSE 0 END), 1) AS aug_kg
     , round(sum(CASE WHEN f.mo = 9 THEN f.kg ELSE 0 END), 1) AS sep_kg
     , round(sum(CASE WHEN f.mo = 10 THEN f.kg ELSE 0 END), 1) AS oct_kg
     , round(sum(CASE WHEN f.mo = 11 THEN f.kg ELSE 0 END), 1) AS nov_kg
     , round(sum(CASE WHEN f.mo = 12 THEN f.kg ELSE 0 END), 1) AS dec_kg
  FROM suppliers s
     , (SELECT p.supplier_id AS sid
             , MONTH(o.ship_date) AS mo
             , i.quantity * p.weight_kg AS kg
          FROM orders o
             , order_items i
             , products p
         WHERE o.order_id = i.order_id
           AND i.product_id = p.product_id
           AND YEAR(o.ship_date) = 2024) f
 WHERE f.sid = s.supplier_id
 GROUP BY s.supplier_id
        , s.name
        , s.country
 ORDER BY s.supplier_id
 LIMIT 100
;
----
-- Q: Which products have never been returned?
SELECT p.product_id, p.name, p.category
FROM returns AS r
RIGHT ANTI JOIN products AS p ON r.product_id = p.product_id
ORDER BY p.product_id
LIMIT 100;
----
-- Q: How many orders fall into each value band, per segment?
WITH bands AS (
    SELECT 'small' AS band, 0 AS lo, 100 AS hi
    UNION ALL SELECT 'medium', 100, 500
    UNION ALL SELECT 'large', 500, 1000000
)
SELECT c.segment, b.band, COUNT(*) AS n
FROM orders o
JOIN customers c ON c.customer_id = o.customer_id
CROSS JOIN bands b
WHERE o.total >= b.lo AND o.total < b.hi
GROUP BY c.segment, b.band, b.lo
ORDER BY c.segment, b.lo;
----
-- Q: Which products rank in the worst ten by return ratio or refund ratio on the web and in stores?
with sold as (
    select o.channel as channel, i.product_id as product_id,
           count(*) as sold_lines,
           sum(i.quantity * i.unit_price) as sold_amt
    from order_items i join orders o on o.order_id = i.order_id
    group by o.channel, i.product_id
), came_back as (
    select o.channel as channel, r.product_id as product_id,
           count(*) as ret_lines,
           sum(r.refund) as ret_amt
    from returns r join orders o on o.order_id = r.order_id
    group by o.channel, r.product_id
), ratios as (
    select channel, product_id,
           cast(ret_lines as decimal(15,4)) / cast(sold_lines as decimal(15,4)) as return_ratio,
           cast(ret_amt as decimal(15,4)) / cast(sold_amt as decimal(15,4)) as refund_ratio
    from sold join came_back using (channel, product_id)
    where sold_amt > 0
), ranked as (
    select *,
           rank() over (partition by channel order by return_ratio desc) as return_rank,
           rank() over (partition by channel order by refund_ratio desc) as refund_rank
    from ratios
)
select *
from (
    select * from ranked where channel in ('web', 'store') and return_rank <= 10
    union distinct
    select * from ranked where channel in ('web', 'store') and refund_rank <= 10
) worst
order by channel, return_rank, refund_rank, product_id
limit 100;
----
-- Q: What is the average gap in days between a customer's orders, by segment?
SELECT segment, round(avg(gap), 1) AS avg_gap_days, quantileExact(0.5)(gap) AS median_gap_days
FROM (
    SELECT c.segment AS segment,
           dateDiff('day', lag(o.ordered_at) OVER w, o.ordered_at) AS gap,
           row_number() OVER w AS seq
    FROM orders o JOIN customers c ON c.customer_id = o.customer_id
    WINDOW w AS (PARTITION BY o.customer_id ORDER BY o.ordered_at, o.order_id)
)
WHERE seq > 1
GROUP BY segment
ORDER BY segment;
----
-- Q: Show all columns for the lines of the single largest order, with product and supplier.
SELECT *
FROM order_items oi
JOIN products p ON p.product_id = oi.product_id
JOIN suppliers s ON s.supplier_id = p.supplier_id
WHERE oi.order_id = (SELECT order_id FROM orders ORDER BY total DESC, order_id LIMIT 1)
ORDER BY oi.line_no;
----
-- Q: Do referred customers spend more than the people who referred them?
WITH ltv AS (
    SELECT
        c.customer_id AS id,
        c.referred_by AS parent_id,
        c.country AS country,
        c.segment AS segment,
        coalesce(sum(o.total), 0) AS spend
    FROM customers AS c
    LEFT JOIN orders AS o
        ON o.customer_id = c.customer_id
       AND o.status = 'shipped'
    GROUP BY ALL
)
SELECT
    parent.segment AS referrer_segment,
    if(parent.country = child.country, 'same country', 'abroad') AS relation,
    count() AS pair_count,
    countIf(child.spend > parent.spend) AS child_spends_more,
    round(avg(child.spend), 2) AS avg_child_spend,
    round(avg(parent.spend), 2) AS avg_parent_spend,
    round(avg_child_spend / nullIf(avg_parent_spend, 0), 3) AS spend_ratio
FROM ltv AS child
INNER JOIN ltv AS parent
    ON child.parent_id = parent.id
GROUP BY
    referrer_segment,
    relation
ORDER BY
    referrer_segment,
    relation;
----
-- Q: Which Books are cheaper than at least one Toy's cost?
SELECT b.product_id, b.name, b.list_price
FROM products AS b
WHERE b.category = 'Books'
  AND b.list_price < ANY (SELECT t.cost FROM products AS t WHERE t.category = 'Toys')
ORDER BY b.list_price, b.product_id
LIMIT 20 OFFSET 0;
----
-- Q: How do coupon orders and non-coupon orders compare in each country?
SELECT c.country,
       COUNT(*) FILTER (WHERE o.coupon IS NOT NULL) AS with_coupon,
       COUNT(*) FILTER (WHERE o.coupon IS NULL) AS without_coupon,
       ROUND(AVG(o.total) FILTER (WHERE o.coupon IS NOT NULL), 2) AS aov_coupon,
       ROUND(AVG(o.total) FILTER (WHERE o.coupon IS NULL), 2) AS aov_plain
FROM customers c JOIN orders o USING (customer_id)
GROUP BY c.country
ORDER BY c.country;
----
-- Q: Among brands sold in all three channels, which beat the average December 2024 brand sales?
WITH brand_sales AS (
    SELECT p.brand AS brand,
           p.category AS category,
           o.channel AS channel,
           o.ordered_at AS ordered_at,
           i.quantity * i.unit_price AS amount
    FROM order_items i, products p, orders o
    WHERE i.product_id = p.product_id
      AND i.order_id = o.order_id
),
everywhere AS (
    SELECT brand, category FROM brand_sales WHERE channel = 'web'
    INTERSECT DISTINCT
    SELECT brand, category FROM brand_sales WHERE channel = 'store'
    INTERSECT DISTINCT
    SELECT brand, category FROM brand_sales WHERE channel = 'phone'
),
december AS (
    SELECT channel, brand, category, SUM(amount) AS sales, COUNT(*) AS n
    FROM brand_sales
    WHERE toYYYYMM(ordered_at) = 202412
      AND (brand, category) IN (SELECT brand, category FROM everywhere)
    GROUP BY channel, brand, category
)
SELECT channel,
       category,
       brand,
       SUM(sales) AS total_sales,
       SUM(n) AS total_lines
FROM december
WHERE sales > (SELECT AVG(sales) FROM december)
GROUP BY channel, category, brand WITH ROLLUP
ORDER BY channel, category, brand
LIMIT 100;
----
-- Q: Which twenty customers cost us most in refunds in the last quarter of 2023?
select c.customer_id, c.name, sum(r.refund) as lost, c.credit_limit, c.country, c.city, c.email
from customers c, orders o, returns r
where c.customer_id = o.customer_id
  and r.order_id = o.order_id
  and r.returned_on >= date '2023-10-01'
  and r.returned_on < date '2023-10-01' + interval '3 month'
group by c.customer_id, c.name, c.credit_limit, c.country, c.city, c.email
order by lost desc, c.customer_id
limit 20;
----
-- Q: Whose open orders exceed their credit limit?
SELECT c.customer_id, c.name, c.credit_limit, x.exposure, x.exposure / NULLIF(c.credit_limit, 0) AS utilisation
FROM customers AS c
JOIN (SELECT customer_id, SUM(total) FROM orders WHERE status = 'open' GROUP BY customer_id) AS x (cid, exposure)
  ON x.cid = c.customer_id AND x.exposure > c.credit_limit
ORDER BY x.exposure DESC, c.customer_id
LIMIT 50;
----
-- Q: Give me a one-row KPI summary for 2024.
SELECT *
FROM
    (
        SELECT count() AS order_count, sum(total) AS booked, uniqExact(customer_id) AS buyers
        FROM orders
        WHERE toYear(ordered_at) = 2024
    ) AS ord,
    (
        SELECT sum(i.quantity) AS units, round(avg(i.discount), 4) AS avg_discount
        FROM order_items AS i
        JOIN orders AS o ON o.order_id = i.order_id
        WHERE toYear(o.ordered_at) = 2024
    ) AS itm,
    (
        SELECT count() AS return_count, sum(refund) AS refunded
        FROM returns
        WHERE toYear(returned_on) = 2024
    ) AS ret,
    (
        SELECT count() AS signups, count(referred_by) AS referred_signups
        FROM customers
        WHERE toYear(signup_date) = 2024
    ) AS cus,
    (
        SELECT uniqExact(p.supplier_id) AS active_suppliers
        FROM products AS p
        JOIN order_items AS i ON i.product_id = p.product_id
        JOIN orders AS o ON o.order_id = i.order_id
        WHERE toYear(o.ordered_at) = 2024
    ) AS sup;
----
-- Q: What is revenue by email domain?
SELECT SUBSTRING(c.email FROM POSITION('@' IN c.email) + 1 FOR 50) AS mail_domain,
       COUNT(DISTINCT c.customer_id) AS buyers, SUM(o.total) AS revenue
FROM customers c INNER JOIN orders o ON (o.customer_id = c.customer_id)
WHERE c.email IS NOT NULL
GROUP BY mail_domain
ORDER BY revenue DESC, mail_domain NULLS LAST
LIMIT 20;
----
-- Q: For each product, is there a cheaper alternative of the same brand and category from a better-rated supplier?
SELECT p.product_id, p.name, p.cost, alt.name AS alternative, alt.cost AS alt_cost, s2.rating - s1.rating AS rating_gain
FROM products p
JOIN suppliers s1 ON s1.supplier_id = p.supplier_id
JOIN products alt ON alt.brand = p.brand AND alt.category = p.category
JOIN suppliers s2 ON s2.supplier_id = alt.supplier_id
WHERE alt.cost < p.cost AND s2.rating > s1.rating
QUALIFY row_number() OVER (PARTITION BY p.product_id ORDER BY alt.cost, alt.product_id) = 1
ORDER BY p.product_id
LIMIT 100
----
-- Q: Profile the customers who bought in a store and also on the web or by phone in the first half of 2024.
select
  c.country,
  c.segment,
  count(*) cnt,
  min(c.credit_limit) min_credit,
  max(c.credit_limit) max_credit,
  avg(c.credit_limit) avg_credit
from
  customers c
where
  exists (select *
          from orders o
          where o.customer_id = c.customer_id
            and o.channel = 'store'
            and o.ordered_at >= date '2024-01-01'
            and o.ordered_at < date '2024-07-01')
  and (exists (select *
               from orders w
               where w.customer_id = c.customer_id
                 and w.channel = 'web'
                 and w.ordered_at >= date '2024-01-01'
                 and w.ordered_at < date '2024-07-01')
       or exists (select *
                  from orders t
                  where t.customer_id = c.customer_id
                    and t.channel = 'phone'
                    and t.ordered_at >= date '2024-01-01'
                    and t.ordered_at < date '2024-07-01'))
group by c.country, c.segment
order by c.country, c.segment
limit 100;
----
-- Q: Which categories does each age group prefer?
SELECT concat(toString(intDiv(age('year', c.birth_date, toDate32('2024-12-31')), 10) * 10), 's') AS age_group,
       p.category, sum(i.quantity) AS units
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
JOIN order_items i ON i.order_id = o.order_id
JOIN products p ON p.product_id = i.product_id
WHERE c.birth_date IS NOT NULL
GROUP BY age_group, p.category
QUALIFY dense_rank() OVER (PARTITION BY age_group ORDER BY units DESC) <= 2
ORDER BY age_group, units DESC, p.category;
----
-- Q: What are units and gross sales by category and channel, with a total row?
SELECT category, channel, sum(quantity) AS units, sum(quantity * unit_price) AS gross
FROM order_items
JOIN orders USING (order_id)
JOIN products USING (product_id)
GROUP BY category, channel WITH TOTALS
ORDER BY category, channel
----
-- Q: How concentrated is supply in each category, and who is the leading supplier?
WITH supplier_sales AS (
    SELECT
        p.category AS category,
        s.supplier_id AS supplier_id,
        s.name AS supplier_name,
        CAST(SUM(oi.quantity * oi.unit_price) AS Float64) AS sales
    FROM suppliers s
    JOIN products p ON p.supplier_id = s.supplier_id
    JOIN order_items oi ON oi.product_id = p.product_id
    GROUP BY p.category, s.supplier_id, s.name
),
category_sales AS (
    SELECT category, SUM(sales) AS all_sales
    FROM supplier_sales
    GROUP BY category
),
shares AS (
    SELECT ss.*, ss.sales / cs.all_sales AS share
    FROM supplier_sales ss
    JOIN category_sales cs ON cs.category = ss.category
)
SELECT
    category,
    COUNT(*) AS supplier_count,
    ROUND(SUM(POWER(share * 100, 2)), 0) AS hhi, -- Herfindahl index
    argMax(supplier_name, (share, supplier_id)) AS leader,
    ROUND(MAX(share) * 100, 2) AS leader_pct,
    CASE
        WHEN hhi > 2500 THEN 'high'
        WHEN hhi > 1500 THEN 'moderate'
        ELSE 'low'
    END AS concentration
FROM shares
GROUP BY category
ORDER BY hhi DESC, category;
----
-- Q: Which suppliers have an eco product that was ordered by a Brazilian customer in 2024?
SELECT name, phone
FROM suppliers
WHERE supplier_id IN (
    SELECT supplier_id FROM products
    WHERE has(tags, 'eco') AND product_id IN (
        SELECT product_id FROM order_items
        WHERE order_id IN (
            SELECT order_id FROM orders
            WHERE ordered_at >= '2024-01-01' AND customer_id IN (
                SELECT customer_id FROM customers WHERE country = 'BR'))))
ORDER BY name, supplier_id
LIMIT 100;
----
-- Q: Pair the ten best and ten worst products by average line profit.
WITH perf AS (
  SELECT p.product_id AS id, p.name AS pname, AVG(i.quantity * (i.unit_price * (1 - i.discount) - p.cost)) AS profit
  FROM order_items i JOIN products p ON p.product_id = i.product_id
  GROUP BY p.product_id, p.name
)
SELECT best.rnk, best.pname AS best_performing, worst.pname AS worst_performing
FROM (SELECT pname, ROW_NUMBER() OVER (ORDER BY profit DESC, id) rnk FROM perf) best,
     (SELECT pname, ROW_NUMBER() OVER (ORDER BY profit ASC, id) rnk FROM perf) worst
WHERE best.rnk = worst.rnk AND best.rnk < 11
ORDER BY best.rnk;
----
-- Q: Show a running account statement of orders and refunds for the three biggest customers.
WITH top_customers AS (
    SELECT customer_id
    FROM orders
    GROUP BY customer_id
    ORDER BY sum(total) DESC, customer_id
    LIMIT 3
),
movements AS (
    SELECT customer_id,
           CAST(ordered_at AS Date) AS posted_on,
           'order' AS kind,
           order_id AS doc_no,
           total AS amount
    FROM orders
    WHERE customer_id IN top_customers
    UNION ALL
    SELECT o.customer_id,
           r.returned_on,
           'refund',
           CAST(r.return_id AS UInt64),
           -r.refund
    FROM returns r
    JOIN orders o ON o.order_id = r.order_id
    WHERE o.customer_id IN (SELECT customer_id FROM top_customers)
)
SELECT c.name,
       m.*,
       sum(m.amount) OVER (PARTITION BY m.customer_id
                           ORDER BY m.posted_on, m.kind, m.doc_no
                           ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS balance
FROM movements m
JOIN customers c ON c.customer_id = m.customer_id
ORDER BY m.customer_id, m.posted_on, m.kind, m.doc_no
LIMIT 200;
----
-- Q: How long after shipping do returns arrive, by reason?
select r.reason,
       count(*) as n,
       round(avg(date_diff('day', o.ship_date, r.returned_on)), 1) as avg_days,
       sum(case when r.returned_on > o.ship_date + interval 30 day then 1 else 0 end) as after_30_days
from returns as r inner join orders as o on o.order_id = r.order_id
where o.ship_date is not null
group by r.reason
order by r.reason
----
-- Q: Which category sold at least as many units as every other category?
SELECT p.category, SUM(i.quantity) AS units
FROM products p, order_items i
WHERE p.product_id = i.product_id
GROUP BY p.category
HAVING SUM(i.quantity) >= ALL (
    SELECT SUM(i2.quantity) FROM products p2, order_items i2
    WHERE p2.product_id = i2.product_id GROUP BY p2.category)
ORDER BY p.category;
----
-- Q: How deep does each referral tree go, and how much revenue does it bring?
WITH RECURSIVE tree AS (
    -- roots: customers nobody referred
    SELECT
        customer_id AS root_id,
        customer_id AS member_id,
        toUInt32(0) AS depth
    FROM customers
    WHERE referred_by IS NULL

    UNION ALL

    SELECT
        t.root_id,
        c.customer_id,
        toUInt32(t.depth + 1)
    FROM tree AS t
    JOIN customers AS c ON c.referred_by = t.member_id
    WHERE t.depth < 10
),
spend AS (
    SELECT customer_id, sum(total) AS amount
    FROM orders
    GROUP BY customer_id
)
SELECT
    tree.root_id,
    r.name,
    count() - 1 AS descendants,
    max(tree.depth) AS max_depth,
    sum(spend.amount) AS tree_revenue
FROM tree
JOIN customers AS r ON r.customer_id = tree.root_id
LEFT JOIN spend ON spend.customer_id = tree.member_id
GROUP BY tree.root_id, r.name
ORDER BY tree_revenue DESC, tree.root_id
LIMIT 20;
----
-- Q: Which customers have a cancelled order of over 500?
SELECT c.customer_id, c.name, c.segment
FROM (SELECT customer_id FROM orders WHERE status = 'cancelled' AND total > 500) o
RIGHT SEMI JOIN customers c ON o.customer_id = c.customer_id
ORDER BY c.customer_id
LIMIT 100
----
-- Q: How does the discount level relate to the return rate in each category?
SELECT p.category,
       CASE WHEN i.discount = 0 THEN 'none' WHEN i.discount <= 0.10 THEN 'up to 10%' WHEN i.discount <= 0.20 THEN 'up to 20%' ELSE 'over 20%' END discount_band,
       COUNT(*) line_count,
       ROUND(100.0 * SUM(r.was_returned) / COUNT(*), 2) return_pct
FROM order_items i
JOIN products p ON p.product_id = i.product_id
LEFT JOIN (SELECT DISTINCT order_id, product_id, 1 AS was_returned FROM returns) r
       ON r.order_id = i.order_id AND r.product_id = i.product_id
GROUP BY p.category, discount_band
ORDER BY p.category, discount_band;
----
-- Q: Compare weekday sales in each week of 2024 against the same week a year before, per country.
WITH wk AS (
  SELECT c.country AS country,
         toMonday(o.ordered_at) AS week_start,
         sumIf(o.total, toDayOfWeek(o.ordered_at) = 1) AS mon,
         sumIf(o.total, toDayOfWeek(o.ordered_at) = 2) AS tue,
         sumIf(o.total, toDayOfWeek(o.ordered_at) = 3) AS wed,
         sumIf(o.total, toDayOfWeek(o.ordered_at) = 4) AS thu,
         sumIf(o.total, toDayOfWeek(o.ordered_at) = 5) AS fri,
         sumIf(o.total, toDayOfWeek(o.ordered_at) >= 6) AS weekend
  FROM orders o, customers c
  WHERE o.customer_id = c.customer_id
  GROUP BY country, week_start
)
SELECT y.country,
       y.week_start,
       round(y.mon / nullIf(x.mon, 0), 2) AS mon_ratio,
       round(y.tue / nullIf(x.tue, 0), 2) AS tue_ratio,
       round(y.wed / nullIf(x.wed, 0), 2) AS wed_ratio,
       round(y.thu / nullIf(x.thu, 0), 2) AS thu_ratio,
       round(y.fri / nullIf(x.fri, 0), 2) AS fri_ratio,
       round(y.weekend / nullIf(x.weekend, 0), 2) AS weekend_ratio
FROM (SELECT *
      FROM wk
      WHERE week_start >= DATE '2024-01-01') y
JOIN (SELECT *
      FROM wk
      WHERE week_start < DATE '2024-01-01') x
  ON x.country = y.country
 AND x.week_start = y.week_start - INTERVAL 52 WEEK
ORDER BY y.country, y.week_start
LIMIT 100;
----
-- Q: List the contents of the latest ten orders as one line each.
SELECT o.order_id, c.name || ' (' || c.city || ')' AS customer,
       arrayStringConcat(arraySort(groupArray(toString(i.quantity) || ' x ' || p.name)), ', ') AS contents
FROM (SELECT * FROM orders ORDER BY ordered_at DESC, order_id DESC LIMIT 10) AS o
JOIN customers AS c ON c.customer_id = o.customer_id
JOIN order_items AS i ON i.order_id = o.order_id
JOIN products AS p ON p.product_id = i.product_id
GROUP BY o.order_id, customer
ORDER BY o.order_id DESC;
----
-- Q: Which products are listed at more than 1.2 times their category's average?
SELECT p.* EXCEPT (tags, attributes), round(a.avg_price, 2) AS category_avg
FROM products p
INNER JOIN (SELECT category, avg(list_price) avg_price FROM products GROUP BY category) a ON a.category = p.category
WHERE toFloat64(p.list_price) > 1.2 * a.avg_price
ORDER BY p.product_id
LIMIT 50
----
-- Q: Count new, retained, reactivated and churned customers by year.
WITH active AS (
    SELECT DISTINCT customer_id, toYear(ordered_at) AS yr
    FROM orders
    WHERE status != 'cancelled'
),
y22 AS (SELECT customer_id FROM active WHERE yr = 2022),
y23 AS (SELECT customer_id FROM active WHERE yr = 2023),
y24 AS (SELECT customer_id FROM active WHERE yr = 2024)
SELECT *
FROM (
    SELECT 2023 AS report_year, 'new' AS movement, count() AS n
    FROM (SELECT * FROM y23 EXCEPT SELECT * FROM y22)
    UNION ALL
    SELECT 2023, 'retained', count()
    FROM (SELECT * FROM y23 INTERSECT SELECT * FROM y22)
    UNION ALL
    SELECT 2023, 'churned', count()
    FROM (SELECT * FROM y22 EXCEPT SELECT * FROM y23)
    UNION ALL
    SELECT 2024, 'new', count()
    FROM (SELECT * FROM y24 EXCEPT SELECT * FROM y23 EXCEPT SELECT * FROM y22)
    UNION ALL
    SELECT 2024, 'retained', count()
    FROM (SELECT * FROM y24 INTERSECT SELECT * FROM y23)
    UNION ALL
    SELECT 2024, 'reactivated', count()
    FROM ((SELECT * FROM y24 INTERSECT SELECT * FROM y22) EXCEPT (SELECT * FROM y23))
    UNION ALL
    SELECT 2024, 'churned', count()
    FROM (SELECT * FROM y23 EXCEPT SELECT * FROM y24)
) AS flows
ORDER BY report_year, movement;
----
-- Q: What is the profit by supplier country and year on red products?
SELECT suppliers.country, EXTRACT(YEAR FROM orders.ordered_at) AS o_year,
       SUM(order_items.quantity * order_items.unit_price * (1 - order_items.discount) - products.cost * order_items.quantity) AS profit
FROM products, suppliers, order_items, orders
WHERE suppliers.supplier_id = products.supplier_id
  AND products.product_id = order_items.product_id
  AND orders.order_id = order_items.order_id
  AND LOWER(products.attributes['color']) = 'red'
GROUP BY suppliers.country, o_year
ORDER BY suppliers.country, o_year DESC;
----
-- Q: Which cities grew web sales faster than store sales in both Q2 and Q3 of 2024?
with q as (
  select c.city as city,
         o.channel as channel,
         toQuarter(o.ordered_at) as qtr,
         cast(sum(o.total) as double precision) as sales
  from orders o, customers c
  where o.customer_id = c.customer_id
    and extract(year from o.ordered_at) = 2024
  group by c.city, o.channel, qtr
)
select s1.city
      ,w2.sales / w1.sales web_q1_q2
      ,s2.sales / s1.sales store_q1_q2
      ,w3.sales / w2.sales web_q2_q3
      ,s3.sales / s2.sales store_q2_q3
from q s1, q s2, q s3, q w1, q w2, q w3
where s1.channel = 'store' and s1.qtr = 1
  and s2.channel = 'store' and s2.qtr = 2
  and s3.channel = 'store' and s3.qtr = 3
  and w1.channel = 'web' and w1.qtr = 1
  and w2.channel = 'web' and w2.qtr = 2
  and w3.channel = 'web' and w3.qtr = 3
  and s1.city = s2.city
  and s2.city = s3.city
  and s1.city = w1.city
  and w1.city = w2.city
  and w2.city = w3.city
  and case when w1.sales > 0 then w2.sales / w1.sales end > case when s1.sales > 0 then s2.sales / s1.sales end
  and case when w2.sales > 0 then w3.sales / w2.sales end > case when s2.sales > 0 then s3.sales / s2.sales end
order by s1.city
limit 100;
----
-- Q: What share of customers order within 30 days of signing up, by signup year?
SELECT toYear(c.signup_date) AS signup_year,
       count() AS signups,
       countIf(f.n > 0 AND f.first_day <= c.signup_date + INTERVAL 30 DAY) AS converted,
       round(converted / signups * 100, 1) AS conversion_pct
FROM customers c
LEFT JOIN (SELECT customer_id, count() AS n, min(toDate(ordered_at)) AS first_day FROM orders GROUP BY customer_id) f USING (customer_id)
GROUP BY signup_year
ORDER BY signup_year;
----
-- Q: Which orders consist entirely of eco products?
SELECT o.order_id, o.ordered_at, o.total
FROM orders o
WHERE EXISTS (SELECT 1 FROM order_items i WHERE i.order_id = o.order_id)
  AND NOT EXISTS (
      SELECT 1
      FROM order_items i JOIN products p ON p.product_id = i.product_id
      WHERE i.order_id = o.order_id AND NOT has(p.tags, 'eco'))
ORDER BY o.total DESC, o.order_id
LIMIT 30;
----
-- Q: Report sales by year, segment and supplier country at several levels, labelling each level.
SELECT
    CASE GROUPING(yr, segment, origin)
        WHEN 0 THEN 'detail'
        WHEN 1 THEN 'year and segment'
        WHEN 2 THEN 'year and origin'
        WHEN 3 THEN 'year'
        ELSE 'grand total'
    END AS report_level,
    yr,
    segment,
    origin,
    COUNT(DISTINCT order_no) AS order_count,
    CAST(SUM(net) AS DECIMAL(18, 2)) AS net_sales,
    CAST(SUM(net) / COUNT(DISTINCT order_no) AS DECIMAL(18, 2)) AS per_order
FROM (
    SELECT
        YEAR(o.ordered_at) AS yr,
        c.segment AS segment,
        CAST(s.country AS VARCHAR(2)) AS origin,
        o.order_id AS order_no,
        i.quantity * i.unit_price * (1 - i.discount) AS net
    FROM customers AS c
        INNER JOIN orders AS o ON o.customer_id = c.customer_id
        INNER JOIN order_items AS i ON i.order_id = o.order_id
        INNER JOIN products AS p ON p.product_id = i.product_id
        INNER JOIN suppliers AS s ON s.supplier_id = p.supplier_id
) AS facts
GROUP BY GROUPING SETS (
    (yr, segment, origin),
    (yr, segment),
    (yr, origin),
    (yr),
    ()
)
ORDER BY report_level, yr, segment, origin
LIMIT 200;
----
-- Q: How did units sold change in the 30 days before and after Black Friday 2023, per brand?
SELECT *
FROM (SELECT p.brand,
             SUM(CASE WHEN CAST(o.ordered_at AS DATE) < CAST('2023-11-24' AS DATE) THEN i.quantity ELSE 0 END) AS units_before,
             SUM(CASE WHEN CAST(o.ordered_at AS DATE) >= CAST('2023-11-24' AS DATE) THEN i.quantity ELSE 0 END) AS units_after
      FROM order_items i, orders o, products p
      WHERE i.order_id = o.order_id AND i.product_id = p.product_id
        AND CAST(o.ordered_at AS DATE) BETWEEN (DATE '2023-11-24' - INTERVAL '30' DAY) AND (DATE '2023-11-24' + INTERVAL '30' DAY)
      GROUP BY p.brand) x
WHERE units_before > 0
ORDER BY units_after * 1.0 / units_before DESC, brand
LIMIT 50;
----
-- Q: Which customers were referred by someone who is no longer active, and how much have they spent?
select c.customer_id, c.name, ref.name as referrer, sum(o.total) as spend
from customers c
  join customers ref on ref.customer_id = c.referred_by and not ref.is_active
  left join orders o on o.customer_id = c.customer_id
group by 1, 2, 3
order by 4 desc, 1
limit 50;
----
-- Q: What should we recommend to customer 42, based on customers with similar purchases?
WITH purchases AS (
    SELECT DISTINCT o.customer_id AS customer_id, i.product_id AS product_id
    FROM orders AS o
    JOIN order_items AS i ON i.order_id = o.order_id
),
mine AS (
    SELECT product_id
    FROM purchases
    WHERE customer_id = 42
),
neighbours AS (
    SELECT customer_id, count() AS overlap
    FROM purchases
    WHERE customer_id != 42
      AND product_id IN (SELECT product_id FROM mine)
    GROUP BY customer_id
    ORDER BY overlap DESC, customer_id
    LIMIT 50
)
SELECT
    p.product_id,
    p.name,
    p.category,
    sum(n.overlap) AS score,
    count() AS neighbour_count
FROM neighbours AS n
JOIN purchases AS pu ON pu.customer_id = n.customer_id
JOIN products AS p ON p.product_id = pu.product_id
WHERE pu.product_id NOT IN (SELECT product_id FROM mine)
GROUP BY p.product_id, p.name, p.category
ORDER BY score DESC, p.product_id
LIMIT 10;
----
-- Q: What were the first and latest selling prices of each product?
SELECT DISTINCT p.product_id, p.name,
       FIRST_VALUE(i.unit_price) OVER w AS first_price,
       LAST_VALUE(i.unit_price) OVER w AS latest_price
FROM products p
JOIN order_items i ON i.product_id = p.product_id
JOIN orders o ON o.order_id = i.order_id
WINDOW w AS (PARTITION BY p.product_id ORDER BY o.ordered_at, o.order_id, i.line_no
             ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
ORDER BY p.product_id
LIMIT 100;
----
-- Q: Which lines were sold below cost after discount?
SELECT oi.*, p.name, p.cost, (oi.unit_price * (1 - oi.discount) - p.cost)::Decimal(12, 2) AS unit_loss
FROM order_items oi
ALL INNER JOIN products p ON oi.product_id = p.product_id
WHERE oi.unit_price * (1 - oi.discount) < p.cost
ORDER BY unit_loss, oi.order_id, oi.line_no
LIMIT 100
----
-- Q: On which days did a product's cumulative web units exceed its cumulative store units?
WITH web_daily AS (
    SELECT i.product_id AS pid, toDate(o.ordered_at) AS d, SUM(i.quantity) AS units
    FROM order_items i, orders o
    WHERE i.order_id = o.order_id
      AND o.channel = 'web'
    GROUP BY pid, d
),
store_daily AS (
    SELECT i.product_id AS pid, toDate(o.ordered_at) AS d, SUM(i.quantity) AS units
    FROM order_items i, orders o
    WHERE i.order_id = o.order_id
      AND o.channel = 'store'
    GROUP BY pid, d
),
merged AS (
    SELECT pid,
           d,
           COALESCE(w.units, 0) AS web_units,
           COALESCE(s.units, 0) AS store_units
    FROM web_daily w
    FULL OUTER JOIN store_daily s USING (pid, d)
)
SELECT *
FROM (
    SELECT merged.*,
           SUM(web_units) OVER cume AS web_cumulative,
           SUM(store_units) OVER cume AS store_cumulative
    FROM merged
    WINDOW cume AS (PARTITION BY pid ORDER BY d ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
) y
WHERE web_cumulative > store_cumulative
ORDER BY pid, d
LIMIT 100;
----
-- Q: Which channel do customers use next after each channel?
WITH seq AS (
    SELECT customer_id, channel, toInt64(row_number() OVER (PARTITION BY customer_id ORDER BY ordered_at, order_id)) AS n
    FROM orders
)
SELECT a.channel AS from_channel, b.channel AS to_channel, count() AS moves,
       round(moves / sum(moves) OVER (PARTITION BY from_channel), 3) AS probability
FROM seq a JOIN seq b ON a.customer_id = b.customer_id AND a.n + 1 = b.n
GROUP BY from_channel, to_channel
ORDER BY from_channel, to_channel;
----
-- Q: How does each country's performance compare with its sales target for 2024?
SELECT t.country, t.target, sum(o.total) AS actual, round(100 * toFloat64(actual) / t.target, 1) AS attainment_pct
FROM values('country String, target UInt32', ('DE', 500000), ('FR', 400000), ('US', 900000), ('GB', 450000), ('JP', 350000), ('BR', 200000)) AS t
JOIN customers AS c ON c.country = t.country
JOIN orders AS o ON o.customer_id = c.customer_id
WHERE o.ordered_at >= toDateTime('2024-01-01 00:00:00')
GROUP BY t.country, t.target
ORDER BY attainment_pct DESC, t.country
----
-- Q: Run data-quality checks across the order tables and count the failures of each.
SELECT check_name, failures
FROM (
    SELECT 'orders without customer' AS check_name, COUNT(*) AS failures
    FROM orders o
    LEFT ANTI JOIN customers c ON c.customer_id = o.customer_id

    UNION ALL

    SELECT 'orders without lines', COUNT(*)
    FROM orders
    WHERE order_id NOT IN (SELECT order_id FROM order_items)

    UNION ALL

    SELECT 'orders before signup', COUNT(*)
    FROM orders o, customers c
    WHERE o.customer_id = c.customer_id
      AND CAST(o.ordered_at AS DATE) < c.signup_date

    UNION ALL

    SELECT 'returns before shipping', COUNT(*)
    FROM returns r
    JOIN orders o USING (order_id)
    WHERE r.returned_on < o.ship_date

    UNION ALL

    SELECT 'products without supplier', COUNT(*)
    FROM products p
    WHERE NOT EXISTS (SELECT 1 FROM suppliers s WHERE s.supplier_id = p.supplier_id)
) checks
ORDER BY failures DESC, check_name;
----
-- Q: Which suppliers are rated above their country's average, and how many products do they list?
SELECT S.NAME_UPPER, S.rating, COUNT(*) AS PRODUCT_COUNT
FROM (SELECT supplier_id, UPPER(name) AS NAME_UPPER, rating, AVG(rating) OVER (PARTITION BY country) AS COUNTRY_AVG FROM suppliers) S
INNER JOIN products P ON P.supplier_id = S.supplier_id
WHERE S.rating > S.COUNTRY_AVG
GROUP BY S.supplier_id, S.NAME_UPPER, S.rating
ORDER BY S.rating DESC, S.supplier_id
LIMIT 50;
----
-- Q: Which customers bought Garden products but never Tools?
with bought as (
    select o.customer_id as cid, p.category as category
    from orders o, order_items i, products p
    where o.order_id = i.order_id and i.product_id = p.product_id
)
select c.customer_id, c.name, coalesce(c.email, 'n/a') as contact
from customers c
join (select distinct cid from bought where category = 'Garden'
      except
      select cid from bought where category = 'Tools') g on g.cid = c.customer_id
order by c.customer_id
limit 100;
----
-- Q: Build a customer 360 view with orders, favourite category, returns and referrals.
WITH order_stats AS (
    SELECT customer_id, count() AS n_orders, sum(total) AS spend, max(ordered_at) AS last_order
    FROM orders
    GROUP BY customer_id
),
favourite AS (
    SELECT o.customer_id AS customer_id, p.category AS category, sum(i.quantity) AS units
    FROM orders o
    JOIN order_items i ON i.order_id = o.order_id
    JOIN products p ON p.product_id = i.product_id
    GROUP BY customer_id, category
    QUALIFY row_number() OVER (PARTITION BY customer_id ORDER BY units DESC, category) = 1
),
return_stats AS (
    SELECT o.customer_id AS customer_id, count() AS n_returns, sum(r.refund) AS refunded
    FROM returns r
    JOIN orders o ON o.order_id = r.order_id
    GROUP BY customer_id
),
referral_stats AS (
    SELECT assumeNotNull(referred_by) AS referrer_id, count() AS n_referrals
    FROM customers
    WHERE referred_by IS NOT NULL
    GROUP BY referrer_id
)
SELECT
    c.*,
    os.n_orders,
    os.last_order,
    f.category AS favourite_category,
    rs.n_returns,
    os.spend - rs.refunded AS net_spend,
    rf.n_referrals
FROM customers c
LEFT JOIN order_stats os ON os.customer_id = c.customer_id
LEFT JOIN favourite f ON f.customer_id = c.customer_id
LEFT JOIN return_stats rs ON rs.customer_id = c.customer_id
LEFT JOIN referral_stats rf ON rf.referrer_id = c.customer_id
ORDER BY net_spend DESC, c.customer_id
LIMIT 50;
----
-- Q: Show daily late-delivery returns for March 2024, including days with none.
SELECT cal.d AS day, ifNull(r.n, 0) AS late_returns, ifNull(r.amount, 0) AS refunded
FROM (SELECT toDate('2024-03-01') + number AS d FROM numbers(31)) AS cal
LEFT OUTER JOIN (
    SELECT returned_on, count() AS n, sum(refund) AS amount FROM returns WHERE reason = 'late' GROUP BY returned_on
) AS r ON r.returned_on = cal.d
ORDER BY day;
----
-- Q: Flag each large 2024 order by whether it had a return or a deep discount.
SELECT o.order_id, o.total,
       CASE WHEN EXISTS (SELECT 1 FROM returns r WHERE r.order_id = o.order_id) THEN 'yes' ELSE 'no' END AS had_return,
       o.order_id IN (SELECT order_id FROM order_items WHERE discount >= 0.25) AS deep_discount
FROM orders o
WHERE o.ordered_at >= DATE '2024-01-01'
ORDER BY o.total DESC, o.order_id
LIMIT 50;
----
-- Q: Which products have volatile monthly demand two months running in 2024?
with demand as (
    select product_id, mo, mean_qty, sd_qty,
           case mean_qty when 0 then null else sd_qty / mean_qty end as cov
    from (
        select i.product_id as product_id,
               toInt32(extract(month from o.ordered_at)) as mo,
               avg(i.quantity) as mean_qty,
               stddev_samp(i.quantity) as sd_qty
        from order_items i, orders o
        where i.order_id = o.order_id
          and extract(year from o.ordered_at) = 2024
        group by product_id, mo
        having count(*) > 1
    ) stats
)
select p.product_id,
       p.name,
       d1.mo,
       round(d1.mean_qty, 2) mean_1,
       round(d1.cov, 3) cov_1,
       round(d2.mean_qty, 2) mean_2,
       round(d2.cov, 3) cov_2
from demand d1, demand d2, products p
where d1.product_id = d2.product_id
  and d2.mo = d1.mo + 1
  and p.product_id = d1.product_id
  and d1.cov > 0.6
  and d2.cov > 0.6
order by p.product_id, d1.mo
limit 100;
----
-- Q: What does each spend decile contribute to revenue?
SELECT decile, COUNT(*) AS n, SUM(spend) AS revenue,
       ROUND(100 * SUM(spend) / (SELECT SUM(total) FROM orders), 2) AS pct
FROM (
    SELECT SUM(o.total) AS spend, NTILE(10) OVER (ORDER BY SUM(o.total) DESC, c.customer_id) AS decile
    FROM customers c, orders o
    WHERE c.customer_id = o.customer_id
    GROUP BY c.customer_id
) AS d
GROUP BY decile
ORDER BY decile;
----
-- Q: Which pairs of customers in the same city signed up on the same day?
SELECT city, signup_date, a.name AS first_customer, b.name AS second_customer
FROM customers AS a
JOIN customers AS b USING (city, signup_date)
WHERE a.customer_id < b.customer_id
ORDER BY a.customer_id, b.customer_id
LIMIT 50;
----
-- Q: Which brands lost more than 10% of their net-of-returns sales from 2023 to 2024?
WITH refunds_per_line AS (
    SELECT order_id, product_id, SUM(refund) AS refunded
    FROM returns
    GROUP BY order_id, product_id
), all_sales AS (
    SELECT EXTRACT(YEAR FROM o.ordered_at) AS sales_year
          ,p.brand AS brand
          ,p.category AS category
          ,SUM(i.quantity) AS sales_cnt
          ,SUM(i.quantity * i.unit_price - COALESCE(r.refunded, 0)) AS sales_amt
    FROM order_items i
         JOIN products p ON p.product_id = i.product_id
         JOIN orders o ON o.order_id = i.order_id
         LEFT JOIN refunds_per_line r ON (r.order_id = i.order_id AND r.product_id = i.product_id)
    GROUP BY sales_year, p.brand, p.category
)
SELECT prev_yr.sales_year AS prev_year
      ,curr_yr.sales_year AS this_year
      ,curr_yr.brand
      ,curr_yr.category
      ,curr_yr.sales_cnt - prev_yr.sales_cnt AS cnt_diff
      ,curr_yr.sales_amt - prev_yr.sales_amt AS amt_diff
FROM all_sales curr_yr, all_sales prev_yr
WHERE curr_yr.brand = prev_yr.brand
  AND curr_yr.category = prev_yr.category
  AND curr_yr.sales_year = 2024
  AND prev_yr.sales_year = 2024 - 1
  AND CAST(curr_yr.sales_amt AS DECIMAL(20,2)) / NULLIF(CAST(prev_yr.sales_amt AS DECIMAL(20,2)), 0) < 0.9
ORDER BY amt_diff, curr_yr.brand, curr_yr.category
LIMIT 100;
----
-- Q: Which coupon families drive the most margin?
select upper(substring(o.coupon from 1 for 4)) as family,
       count(distinct o.order_id) as order_count,
       sum(i.quantity * (i.unit_price * (1 - i.discount) - p.cost)) as margin
from orders o
  inner join order_items i on (i.order_id = o.order_id)
  inner join products p on (p.product_id = i.product_id)
where o.coupon is not null and trim(both ' ' from o.coupon) <> ''
group by family
order by margin desc, family
limit 10
----
-- Q: What is the most recent order for each inactive customer?
SELECT DISTINCT ON (c.customer_id) c.customer_id, c.name, o.order_id, o.ordered_at, o.status
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
WHERE NOT c.is_active
ORDER BY c.customer_id, o.ordered_at DESC, o.order_id DESC
LIMIT 100;
----
-- Q: How soon do customers order again after a return, by return reason?
WITH
    return_events AS
    (
        SELECT
            r.return_id AS return_id,
            r.reason AS reason,
            o.customer_id AS customer_id,
            toDateTime(r.returned_on) AS ts
        FROM returns AS r
        INNER JOIN orders AS o ON r.order_id = o.order_id
    ),
    followed AS
    (
        SELECT
            e.reason AS reason,
            n.order_id != 0 AS came_back,
            dateDiff('day', e.ts, n.ordered_at) AS days_until
        FROM return_events AS e
        ASOF LEFT JOIN orders AS n
            ON e.customer_id = n.customer_id AND e.ts < n.ordered_at
    )
SELECT
    reason,
    count() AS return_count,
    countIf(came_back) AS reordered,
    round(100 * reordered / return_count, 1) AS reorder_pct,
    quantileExactIf(0.5)(days_until, came_back) AS median_days,
    quantileExactIf(0.9)(days_until, came_back) AS p90_days
FROM followed
GROUP BY reason
ORDER BY reason ASC
----
-- Q: How many multi-supplier orders shipped to Great Britain were never returned, and what are they worth?
SELECT COUNT(*) AS "order count", SUM(o.total) AS "total value"
FROM orders o, customers c
WHERE o.customer_id = c.customer_id
  AND c.country = 'GB'
  AND o.ship_date BETWEEN DATE '2024-02-01' AND DATE '2024-02-01' + INTERVAL '60' DAY
  AND o.order_id IN (SELECT i.order_id FROM order_items i, products p
                     WHERE i.product_id = p.product_id
                     GROUP BY i.order_id HAVING COUNT(DISTINCT p.supplier_id) > 1)
  AND o.order_id <> ALL (SELECT order_id FROM returns);
----
-- Q: What is the highest-priced line in each of the top-priority orders?
SELECT o.order_id, p.name, i.unit_price
FROM orders o, order_items i, products p
WHERE o.order_id = i.order_id
  AND i.product_id = p.product_id
  AND o.priority = 1
  AND (i.order_id, i.unit_price) IN (SELECT order_id, MAX(unit_price) FROM order_items GROUP BY order_id)
ORDER BY o.order_id, i.line_no
LIMIT 100;
----
-- Q: Cube the return rate by category, channel and segment, keeping only cells above the overall rate.
WITH flagged AS (
    SELECT
        p.category AS category,
        o.channel AS channel,
        c.segment AS segment,
        (i.order_id, i.product_id) IN (SELECT order_id, product_id FROM returns) AS is_returned
    FROM order_items i
    JOIN orders o ON o.order_id = i.order_id
    JOIN customers c ON c.customer_id = o.customer_id
    JOIN products p ON p.product_id = i.product_id
    WHERE o.status IN ('shipped', 'returned')
)
SELECT
    IF(GROUPING(category) = 1, '(all)', category) AS category_name,
    IF(GROUPING(channel) = 1, '(all)', channel) AS channel_name,
    IF(GROUPING(segment) = 1, '(all)', segment) AS segment_name,
    COUNT(*) AS line_count,
    SUM(is_returned) AS returned_lines,
    ROUND(AVG(is_returned) * 100, 2) AS return_pct
FROM flagged
GROUP BY CUBE (category, channel, segment)
HAVING COUNT(*) >= 20
   AND AVG(is_returned) > (
        SELECT AVG(is_returned)
        FROM flagged
   )
ORDER BY
    return_pct DESC,
    category_name,
    channel_name,
    segment_name
LIMIT 50;
----
-- Q: List everyone we deal with in Germany, customers and suppliers, who was active in 2024.
SELECT party_name, party_role
FROM (
    SELECT c.name, 'customer' FROM customers c JOIN orders o ON o.customer_id = c.customer_id
    WHERE c.country = 'DE' AND YEAR(o.ordered_at) = 2024
    UNION DISTINCT
    SELECT s.name, 'supplier' FROM suppliers s, products p, order_items i, orders o
    WHERE s.supplier_id = p.supplier_id AND p.product_id = i.product_id AND i.order_id = o.order_id
      AND s.country = 'DE' AND YEAR(o.ordered_at) = 2024
) AS parties (party_name, party_role)
ORDER BY party_role DESC, party_name
LIMIT 200;
----
-- Q: Is supplier rating correlated with the number of damaged returns per product?
SELECT p.category, round(corr(s.rating, toFloat64(d.n)), 4) AS correlation, count() AS product_count
FROM products AS p
GLOBAL INNER JOIN suppliers AS s ON s.supplier_id = p.supplier_id
GLOBAL LEFT JOIN (SELECT product_id, count() AS n FROM returns WHERE reason = 'damaged' GROUP BY product_id) AS d
    ON d.product_id = p.product_id
GROUP BY p.category
ORDER BY p.category
----
-- Q: What would a 5% price rise on low-margin products and a 15% discount cap do to profit?
WITH params AS (
    SELECT CAST(1.05 AS DECIMAL(5, 2)) AS uplift,
           CAST(0.15 AS DECIMAL(4, 2)) AS discount_cap,
           DATE '2024-01-01' AS since
),
priced AS (
    SELECT p.category AS category,
           i.quantity AS qty,
           p.cost AS unit_cost,
           i.unit_price * (1 - i.discount) AS actual_price,
           CASE
               WHEN p.list_price - p.cost < p.list_price * CAST('0.30' AS DECIMAL(3, 2))
                   THEN i.unit_price * k.uplift
               ELSE i.unit_price
           END * (1 - LEAST(i.discount, k.discount_cap)) AS scenario_price
    FROM order_items i
    JOIN products p ON p.product_id = i.product_id
    JOIN orders o ON o.order_id = i.order_id
    CROSS JOIN params k
    WHERE o.ordered_at >= k.since
      AND o.status = 'shipped'
)
SELECT category,
       GROUPING(category) AS is_total,
       ROUND(SUM(qty * (actual_price - unit_cost)), 2) AS actual_profit,
       ROUND(SUM(qty * (scenario_price - unit_cost)), 2) AS scenario_profit,
       ROUND(SUM(qty * (scenario_price - actual_price)), 2) AS gain
FROM priced
GROUP BY ROLLUP (category)
ORDER BY is_total, category;
----
-- Q: Which customers placed the most orders in any rolling 30-day period?
SELECT c.customer_id, c.name, max(w.in_30d) AS peak_orders
FROM customers c
JOIN (
    SELECT customer_id,
           count() OVER (PARTITION BY customer_id ORDER BY toDate(ordered_at) RANGE BETWEEN 29 PRECEDING AND CURRENT ROW) AS in_30d
    FROM orders
) w ON w.customer_id = c.customer_id
GROUP BY c.customer_id, c.name
ORDER BY peak_orders DESC, c.customer_id
LIMIT 20;
----
-- Q: Show unit sales and return counts side by side for the most returned products.
select *
from (select product_id, name, brand from products) p
join (select product_id, sum(quantity) units from order_items group by product_id) s using (product_id)
left join (select product_id, count(*) times_returned from returns group by product_id) r using (product_id)
order by times_returned desc, product_id
limit 25;
----
-- Q: Which high-value customers are overdue for an order compared with their usual rhythm?
/* Overdue = silent for more than twice the customer's average gap. */
WITH rhythm AS (
    SELECT
        customer_id,
        COUNT(*) AS n,
        SUM(total) AS spend,
        MAX(ordered_at) AS last_seen,
        DATEDIFF('day', MIN(ordered_at), MAX(ordered_at)) / (COUNT(*) - 1) AS avg_gap
    FROM orders
    WHERE status <> 'cancelled'
    GROUP BY customer_id
    HAVING COUNT(*) >= 3
),
as_of AS (
    SELECT MAX(ordered_at) AS latest FROM orders
),
segment_bar AS (
    SELECT c.segment AS segment, quantileExact(0.75)(r.spend) AS p75
    FROM rhythm r
    JOIN customers c ON c.customer_id = r.customer_id
    GROUP BY c.segment
)
SELECT
    c.customer_id,
    c.name,
    c.segment,
    r.spend,
    ROUND(r.avg_gap, 1) AS usual_gap_days,
    DATEDIFF('day', r.last_seen, a.latest) AS silent_days
FROM customers c
JOIN rhythm r ON r.customer_id = c.customer_id
JOIN segment_bar b ON b.segment = c.segment
CROSS JOIN as_of a
WHERE r.spend >= b.p75
  AND silent_days > 2 * r.avg_gap
ORDER BY r.spend DESC, c.customer_id
LIMIT 50;
----
-- Q: Which products have at most two more expensive products in their category?
SELECT p.category, p.name, p.list_price
FROM products p
WHERE (SELECT COUNT(*) FROM products q WHERE q.category = p.category AND q.list_price > p.list_price) < 3
ORDER BY p.category, p.list_price DESC, p.product_id;
----
-- Q: Which orders used a different coupon from the same customer's previous order, among Small Business customers?
SELECT o.customer_id, o.order_id, o.coupon,
       any(o.coupon) OVER prev AS previous_coupon
FROM orders o
WHERE o.customer_id IN (SELECT customer_id FROM customers WHERE segment = 'Small Business')
WINDOW prev AS (PARTITION BY o.customer_id ORDER BY o.ordered_at, o.order_id ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING)
QUALIFY previous_coupon IS NOT NULL AND o.coupon <> previous_coupon
ORDER BY o.customer_id, o.order_id
LIMIT 100
----
-- Q: Does the category of a customer's first purchase predict first-year value?
with firsts as (
    select
        customer_id,
        argMin(order_id, (ordered_at, order_id)) as first_order_id,
        min(ordered_at) as first_at
    from orders
    group by customer_id
),

entry as (
    select
        firsts.customer_id as customer_id,
        firsts.first_at as first_at,
        products.category as entry_category
    from firsts
    inner join order_items
        on firsts.first_order_id = order_items.order_id
    inner join products
        on order_items.product_id = products.product_id
    where order_items.line_no = 1
),

final_values as (
    select
        entry.entry_category,
        count(distinct entry.customer_id) as customer_count,
        count(*) as order_count,
        sum(orders.total) as first_year_value,
        first_year_value / customer_count as value_per_customer
    from entry
    inner join orders
        on entry.customer_id = orders.customer_id
    where orders.ordered_at < entry.first_at + interval 1 year
    group by 1
)

select * from final_values
order by value_per_customer desc, entry_category
----
-- Q: Which products are in the top 20 by both units and revenue?
SELECT p.product_id, p.name, s.name AS supplier
FROM products p JOIN suppliers s USING (supplier_id)
WHERE p.product_id IN (
    (SELECT product_id FROM order_items GROUP BY product_id ORDER BY SUM(quantity) DESC, product_id LIMIT 20)
    INTERSECT
    (SELECT product_id FROM order_items GROUP BY product_id ORDER BY SUM(quantity * unit_price) DESC, product_id LIMIT 20)
)
ORDER BY p.product_id;
----
-- Q: How many customers and suppliers do we have in each country, whichever side is missing?
SELECT COALESCE(c.code, s.code) AS country_code, COALESCE(c.n, 0) AS customer_count, COALESCE(s.n, 0) AS supplier_count
FROM (SELECT CAST(country AS String), COUNT(*) FROM customers GROUP BY country) c (code, n)
FULL JOIN (SELECT CAST(country AS String), COUNT(*) FROM suppliers GROUP BY country) s (code, n) ON c.code = s.code
ORDER BY country_code
SETTINGS join_use_nulls = 1;
----
-- Q: What is the aged backlog of open orders by supplier, and each supplier's share of its age bucket?
SELECT `b`.`supplier`,
       `b`.`bucket`,
       `b`.`open_orders`,
       `b`.`open_value`,
       ROUND(100 * `b`.`open_value` / SUM(`b`.`open_value`) OVER (PARTITION BY `b`.`bucket`), 2) AS `pct of bucket`
FROM (
    SELECT `s`.`name` AS `supplier`,
           CASE
               WHEN `o`.`ordered_at` >= DATE '2024-12-31' - INTERVAL 30 DAY THEN '1: under 30 days'
               WHEN `o`.`ordered_at` >= DATE '2024-12-31' - INTERVAL 1 QUARTER THEN '2: under a quarter'
               WHEN `o`.`ordered_at` >= DATE '2024-12-31' - INTERVAL 1 YEAR THEN '3: under a year'
               ELSE '4: older'
           END AS `bucket`,
           COUNT(DISTINCT `o`.`order_id`) AS `open_orders`,
           SUM(`i`.`quantity` * `i`.`unit_price`) AS `open_value`
    FROM `orders` `o`
    INNER JOIN `order_items` `i`
            ON `i`.`order_id` = `o`.`order_id`
    INNER JOIN `products` `p`
            ON `p`.`product_id` = `i`.`product_id`
    INNER JOIN `suppliers` `s`
            ON `s`.`supplier_id` = `p`.`supplier_id`
    WHERE `o`.`status` = 'open'
      AND `o`.`ship_date` IS NULL
    GROUP BY `supplier`, `bucket`
) `b`
WHERE `b`.`open_value` > 0
ORDER BY `b`.`bucket` DESC,
         `b`.`open_value` DESC,
         `b`.`supplier`
LIMIT 0, 100;
----
-- Q: What share of each supplier's products is eco, and what do those sell for relative to cost?
SELECT s.name, countIf(has(p.tags, 'eco')) / count() AS eco_share,
       sumIf(p.list_price, has(p.tags, 'eco')) / nullIf(sumIf(p.cost, has(p.tags, 'eco')), 0) AS eco_markup
FROM suppliers s INNER JOIN products p ON s.supplier_id = p.supplier_id
GROUP BY s.supplier_id, s.name
HAVING count() >= 3
ORDER BY eco_share DESC, s.supplier_id
LIMIT 20
----
-- Q: Which products did both a customer and their referrer buy?
SELECT p.name, COUNT(DISTINCT c.customer_id) AS influenced_customers
FROM customers c, orders oc, order_items ic, orders orf, order_items irf, products p
WHERE oc.customer_id = c.customer_id
  AND ic.order_id = oc.order_id
  AND orf.customer_id = c.referred_by
  AND irf.order_id = orf.order_id
  AND irf.product_id = ic.product_id
  AND p.product_id = ic.product_id
  AND orf.ordered_at < oc.ordered_at
GROUP BY p.product_id, p.name
ORDER BY influenced_customers DESC, p.product_id
LIMIT 20;
----
-- Q: Which suppliers climbed most in the revenue ranking between 2022 and 2024?
WITH supplier_year AS (
    SELECT p.supplier_id AS sid,
           toYear(o.ordered_at) AS yr,
           SUM(i.quantity * i.unit_price * (1 - i.discount)) AS revenue
    FROM products p
    JOIN order_items i ON i.product_id = p.product_id
    JOIN orders o ON o.order_id = i.order_id
    GROUP BY sid, yr
),
league AS (
    SELECT sy.*,
           CAST(RANK() OVER by_year AS INTEGER) AS place,
           DENSE_RANK() OVER by_year AS dense_place
    FROM supplier_year sy
    WINDOW by_year AS (PARTITION BY yr ORDER BY revenue DESC)
)
SELECT s.name,
       SUBSTRING(s.comment FROM 1 FOR 30) AS note,
       l22.place AS place_2022,
       l23.place AS place_2023,
       l24.place AS place_2024,
       l22.place - l24.place AS places_gained,
       ROUND(SQRT(toFloat64(l24.revenue) / toFloat64(l22.revenue)) - 1, 4) AS cagr
FROM suppliers s
JOIN league l22 ON l22.sid = s.supplier_id AND l22.yr = 2022
LEFT JOIN league l23 ON l23.sid = s.supplier_id AND l23.yr = 2023
JOIN league l24 ON l24.sid = s.supplier_id AND l24.yr = 2024
WHERE l22.revenue > 0
ORDER BY places_gained DESC,
         s.supplier_id
LIMIT 15;
----
-- Q: For each quantity band, show the average discount if the band is busy and the average price otherwise.
select case when (select count(*) from order_items where quantity between 1 and 3) > 10000
            then (select avg(discount) from order_items where quantity between 1 and 3)
            else (select avg(unit_price) from order_items where quantity between 1 and 3) end bucket1,
       case when (select count(*) from order_items where quantity between 4 and 6) > 10000
            then (select avg(discount) from order_items where quantity between 4 and 6)
            else (select avg(unit_price) from order_items where quantity between 4 and 6) end bucket2,
       case when (select count(*) from order_items where quantity > 6) > 10000
            then (select avg(discount) from order_items where quantity > 6)
            else (select avg(unit_price) from order_items where quantity > 6) end bucket3;
----
-- Q: Which returns involve either a product from a poorly rated supplier or a customer with no email?
SELECT r.return_id, r.reason, r.refund, c.name AS customer, s.name AS supplier
FROM returns r
LEFT JOIN orders o ON o.order_id = r.order_id
LEFT JOIN customers c ON c.customer_id = o.customer_id
LEFT JOIN products p ON p.product_id = r.product_id
LEFT JOIN suppliers s ON s.supplier_id = p.supplier_id
WHERE s.rating < 2.5 OR c.email IS NULL
ORDER BY r.refund DESC, r.return_id
OFFSET 10 ROWS FETCH NEXT 20 ROWS ONLY;
----
-- Q: Which pairs of countries have the most similar top-50 product lists?
WITH country_product AS (
    SELECT
        c.country AS country,
        i.product_id AS product_id,
        sum(i.quantity) AS units
    FROM customers c, orders o, order_items i
    WHERE c.customer_id = o.customer_id
      AND o.order_id = i.order_id
    GROUP BY country, product_id
),
top50 AS (
    SELECT country, product_id
    FROM country_product
    QUALIFY row_number() OVER (PARTITION BY country ORDER BY units DESC, product_id) <= 50
),
lists AS (
    SELECT country, groupArray(product_id) AS ids
    FROM top50
    GROUP BY country
)
SELECT
    a.country AS country_a,
    b.country AS country_b,
    length(arrayIntersect(a.ids, b.ids)) AS shared,
    round(shared / (length(a.ids) + length(b.ids) - shared), 3) AS jaccard
FROM lists AS a
CROSS JOIN lists AS b
WHERE a.country < b.country
ORDER BY jaccard DESC, country_a, country_b
LIMIT 15;
----
-- Q: What is revenue by year and quarter for premium products, with subtotals?
SELECT YEAR(o.ordered_at) AS y, QUARTER(o.ordered_at) AS q, SUM(i.quantity * i.unit_price) AS gross
FROM orders o
JOIN order_items i USING (order_id)
WHERE i.product_id IN (SELECT product_id FROM products WHERE hasAny(tags, ['premium']))
GROUP BY ROLLUP (y, q)
ORDER BY y NULLS LAST, q NULLS LAST
SETTINGS group_by_use_nulls = 1;
----
-- Q: Which customers have had more than a third of their spend refunded?
SELECT t.*, ROUND(t.refunded / t.spent, 2) AS refund_ratio
FROM (
    SELECT o.customer_id, SUM(o.total) AS spent, SUM(r.amt) AS refunded
    FROM (SELECT order_id, SUM(refund) AS amt FROM returns GROUP BY order_id) r
    RIGHT JOIN orders o ON o.order_id = r.order_id
    GROUP BY o.customer_id
    HAVING spent > 0
) t
WHERE t.refunded * 3 > t.spent
ORDER BY refund_ratio DESC, t.customer_id
LIMIT 50;
----
-- Q: For every country, which month was the best, which product led it, and who supplied that product?
WITH facts AS (
    SELECT c.country AS country,
           formatDateTime(o.ordered_at, '%Y-%m') AS ym,
           i.product_id AS product_id,
           i.quantity * i.unit_price * (1 - i.discount) AS net
    FROM customers c
    JOIN orders o ON o.customer_id = c.customer_id
    JOIN order_items i ON i.order_id = o.order_id
    WHERE o.status <> 'cancelled'
),
best_month AS (
    SELECT country, ym, SUM(net) AS month_revenue
    FROM facts
    GROUP BY country, ym
    QUALIFY ROW_NUMBER() OVER (PARTITION BY country ORDER BY month_revenue DESC, ym) = 1
),
lead_product AS (
    SELECT country, ym, product_id, SUM(net) AS product_revenue
    FROM facts
    WHERE (country, ym) IN (SELECT country, ym FROM best_month)
    GROUP BY country, ym, product_id
    QUALIFY ROW_NUMBER() OVER (PARTITION BY country ORDER BY product_revenue DESC, product_id) = 1
)
SELECT bm.*,
       p.name AS product,
       s.name AS supplier,
       lp.product_revenue,
       CAST(100 * lp.product_revenue / bm.month_revenue AS DECIMAL(7, 2)) AS pct_of_month
FROM best_month bm, lead_product lp, products p, suppliers s
WHERE lp.country = bm.country
  AND lp.ym = bm.ym
  AND p.product_id = lp.product_id
  AND s.supplier_id = p.supplier_id
ORDER BY bm.country;
----
-- Q: Which suppliers have no product that sold in the last 90 days of data?
select s.*
from suppliers s
where not exists (
    select 1
    from products p, order_items i, orders o
    where p.supplier_id = s.supplier_id
      and i.product_id = p.product_id
      and o.order_id = i.order_id
      and o.ordered_at > (select max(ordered_at) from orders) - interval '90' day
)
order by s.supplier_id
limit 100;
