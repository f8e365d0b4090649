-- Q: What was our revenue in each month of 2024, leaving out cancelled orders?
SELECT toStartOfMonth(ordered_at) AS month, sum(total) AS revenue, count() AS orders
FROM orders
WHERE toYear(ordered_at) = 2024 AND status != 'cancelled'
GROUP BY month
ORDER BY month
----
-- Q: How many active customers do we have?
SELECT count() FROM customers WHERE is_active
----
-- Q: What are the cancellation and return rates per channel?
SELECT
    channel,
    count() AS orders,
    round(100 * countIf(status = 'cancelled') / orders, 2) AS cancelled_pct,
    round(100 * countIf(status = 'returned') / orders, 2) AS returned_pct
FROM orders
GROUP BY channel
ORDER BY channel
----
-- Q: What are the median, p90 and p99 order values by year?
SELECT toYear(ordered_at) AS year, quantilesExact(0.5, 0.9, 0.99)(total) AS p50_p90_p99
FROM orders
GROUP BY year
ORDER BY year
----
-- Q: Show the three most expensive products in each category.
SELECT category, product_id, name, list_price
FROM products
ORDER BY category, list_price DESC, product_id
LIMIT 3 BY category
----
-- Q: What is the status and value of each customer's latest order?
SELECT
    customer_id,
    max(ordered_at) AS last_order_at,
    argMax(status, (ordered_at, order_id)) AS last_status,
    argMax(total, (ordered_at, order_id)) AS last_total
FROM orders
GROUP BY customer_id
ORDER BY customer_id
LIMIT 100
----
-- Q: How many products carry each tag, and what do they cost on average?
SELECT tag, count() AS products, round(avg(list_price), 2) AS avg_price
FROM products
ARRAY JOIN tags AS tag
GROUP BY tag
ORDER BY products DESC, tag
----
-- Q: Which products are both eco and premium?
SELECT product_id, name, category, list_price FROM products WHERE hasAll(tags, ['eco', 'premium']) ORDER BY product_id
----
-- Q: Break the catalogue down by colour and size.
SELECT attributes['color'] AS color, attributes['size'] AS size, count() AS products
FROM products
GROUP BY color, size
ORDER BY color, size
----
-- Q: Which products are missing a colour or a size attribute?
SELECT product_id, name, arrayFilter(k -> NOT mapContains(attributes, k), ['color', 'size']) AS missing
FROM products
WHERE notEmpty(missing)
ORDER BY product_id
----
-- Q: What are the most common email domains among customers?
SELECT splitByChar('@', assumeNotNull(email))[2] AS email_domain, count() AS customers
FROM customers
WHERE email IS NOT NULL
GROUP BY email_domain
ORDER BY customers DESC, email_domain
LIMIT 10
----
-- Q: At what day of the week and hour do web orders come in?
SELECT toDayOfWeek(ordered_at) AS dow, toHour(ordered_at) AS hour, count() AS orders
FROM orders
WHERE channel = 'web'
GROUP BY dow, hour
ORDER BY dow, hour
----
-- Q: How long does shipping take for each priority level?
WITH dateDiff('day', toDate(ordered_at), ship_date) AS days_to_ship
SELECT priority, round(avg(days_to_ship), 2) AS avg_days, quantileExact(0.95)(days_to_ship) AS p95_days, max(days_to_ship) AS max_days
FROM orders
WHERE ship_date IS NOT NULL
GROUP BY priority
ORDER BY priority
----
-- Q: Give me daily order counts for February 2024, including days without orders.
SELECT toDate(ordered_at) AS day, count() AS orders
FROM orders
WHERE ordered_at >= '2024-02-01' AND ordered_at < '2024-03-01'
GROUP BY day
ORDER BY day WITH FILL FROM toDate('2024-02-01') TO toDate('2024-03-01') STEP 1
----
-- Q: Is the average order bigger when a coupon is used?
SELECT
    round(avgIf(total, coupon IS NOT NULL), 2) AS aov_with_coupon,
    round(avgIf(total, coupon IS NULL), 2) AS aov_without_coupon,
    round(aov_with_coupon - aov_without_coupon, 2) AS difference
FROM orders
WHERE status = 'shipped'
----
-- Q: Show a histogram of order values in buckets of 250.
SELECT intDiv(toInt64(total), 250) * 250 AS bucket, count() AS orders
FROM orders
GROUP BY bucket
ORDER BY bucket
----
-- Q: How were our customers spread over age groups at the end of 2024?
WITH age('year', birth_date, toDate32('2024-12-31')) AS years
SELECT
    multiIf(birth_date IS NULL, 'unknown', years < 25, '<25', years < 35, '25-34', years < 50, '35-49', years < 65, '50-64', '65+') AS age_group,
    count() AS customers
FROM customers
GROUP BY age_group
ORDER BY age_group
----
-- Q: How many monthly active users does the platform have?
SELECT toYYYYMM(created_at) AS month, uniqExact(user_login) AS mau FROM events GROUP BY month ORDER BY month
----
-- Q: Which 20 projects got the most stars?
SELECT project, count() AS stars FROM events WHERE event_type = 'star' GROUP BY project ORDER BY stars DESC, project LIMIT 20
----
-- Q: Which projects have the highest fork-to-star ratio, among those with at least 5 stars?
SELECT project, sum(event_type = 'fork') AS forks, sum(event_type = 'star') AS stars, round(forks / stars, 3) AS ratio
FROM events
WHERE event_type IN ('fork', 'star')
GROUP BY project
HAVING stars >= 5
ORDER BY ratio DESC, project
LIMIT 25
----
-- Q: Which owners have the most activity across their projects?
SELECT splitByChar('/', project)[1] AS owner, uniqExact(project) AS projects, uniqExact(user_login) AS users, count() AS total_events
FROM events
GROUP BY owner
ORDER BY total_events DESC, owner
LIMIT 15
----
-- Q: What is the share of each browser?
SELECT
    JSONExtractString(payload, 'browser') AS browser,
    count() AS hits,
    round(hits * 100 / sum(hits) OVER (), 2) AS share_pct
FROM events
GROUP BY browser
ORDER BY hits DESC, browser
----
-- Q: In which countries do requests get retried the most?
WITH JSONExtractInt(payload, 'retries') AS retries
SELECT JSONExtractString(payload, 'geo', 'country') AS country, round(avg(retries), 3) AS avg_retries, countIf(retries > 0) AS retried, count() AS requests
FROM events
GROUP BY country
ORDER BY avg_retries DESC, country
----
-- Q: What are the latency percentiles for each event type?
SELECT
    event_type,
    round(quantile(0.5)(duration_ms), 1) AS p50,
    round(quantile(0.95)(duration_ms), 1) AS p95,
    round(quantile(0.99)(duration_ms), 1) AS p99
FROM events
GROUP BY event_type
ORDER BY event_type
----
-- Q: How large is the ingestion lag month by month?
WITH dateDiff('millisecond', toDateTime64(created_at, 3), received_at) AS lag_ms
SELECT toStartOfMonth(created_at) AS month, round(avg(lag_ms)) AS avg_lag_ms, max(lag_ms) AS max_lag_ms
FROM events
GROUP BY month
ORDER BY month
----
-- Q: What is the median time to close an issue, per label?
SELECT arrayJoin(labels) AS label, count() AS issues, medianExact(dateDiff('hour', created_at, closed_at)) AS median_hours
FROM events
WHERE event_type = 'issue' AND closed_at > toDateTime(0)
GROUP BY label
ORDER BY label
----
-- Q: Which branches receive the most pushes?
SELECT replaceRegexpOne(ref, '^refs/heads/', '') AS branch, count() AS pushes
FROM events
WHERE event_type = 'push' AND startsWith(ref, 'refs/heads/')
GROUP BY branch
ORDER BY pushes DESC, branch
LIMIT 10
----
-- Q: Which file extensions see the most code churn?
SELECT extract(path, '\\.([A-Za-z0-9]+)$') AS ext, sum(additions) AS added, sum(deletions) AS deleted, added + deleted AS churn
FROM events
WHERE event_type = 'push' AND ext != ''
GROUP BY ext
ORDER BY churn DESC, ext
----
-- Q: Which domains do the page views go to?
SELECT domainWithoutWWW(url) AS host, count() AS views, uniq(user_login) AS visitors
FROM events
WHERE event_type = 'view'
GROUP BY host
ORDER BY views DESC, host
LIMIT 20
----
-- Q: Which /24 subnets generate the most traffic?
SELECT IPv4CIDRToRange(ip, 24).1 AS subnet, count() AS hits, uniqExact(user_login) AS users
FROM events
GROUP BY subnet
ORDER BY hits DESC, subnet
LIMIT 20
----
-- Q: How many users go from view to star to fork within a week?
SELECT level, count() AS users
FROM
(
    SELECT user_login, windowFunnel(604800)(created_at, event_type = 'view', event_type = 'star', event_type = 'fork') AS level
    FROM events
    GROUP BY user_login
)
GROUP BY level
ORDER BY level
----
-- Q: Of the users active in January 2024, how many came back in February and in March?
SELECT sum(r[1]) AS january, sum(r[2]) AS february, sum(r[3]) AS march
FROM
(
    SELECT user_login, retention(toYYYYMM(created_at) = 202401, toYYYYMM(created_at) = 202402, toYYYYMM(created_at) = 202403) AS r
    FROM events
    GROUP BY user_login
)
----
-- Q: What words appear most often in issue titles?
SELECT word, count() AS occurrences
FROM events
ARRAY JOIN splitByNonAlpha(lower(title)) AS word
WHERE event_type = 'issue' AND length(word) > 3
GROUP BY word
ORDER BY occurrences DESC, word
LIMIT 30
----
-- Q: Find the latest issues and comments that mention a crash, timeout or error.
SELECT created_at, project, number, user_login, substring(body, 1, 100) AS snippet
FROM events
WHERE event_type IN ('issue', 'comment') AND multiSearchAnyCaseInsensitive(body, ['crash', 'timeout', 'error'])
ORDER BY created_at DESC, event_id
LIMIT 50
----
-- Q: What is the average gap in days between orders for customers with five or more orders?
SELECT
    customer_id,
    count() AS orders,
    round(arrayAvg(arrayPopFront(arrayDifference(arraySort(groupArray(toInt32(toDate(ordered_at))))))), 1) AS avg_gap_days
FROM orders
GROUP BY customer_id
HAVING orders >= 5
ORDER BY avg_gap_days, customer_id
LIMIT 50
----
-- Q: Which combinations of channels do customers use?
SELECT channels, count() AS customers
FROM (SELECT customer_id, arrayStringConcat(arraySort(groupUniqArray(channel)), ' + ') AS channels FROM orders GROUP BY customer_id)
GROUP BY channels
ORDER BY customers DESC, channels
----
-- Q: Give me refunds by reason, with a grand total.
SELECT reason, count() AS return_count, sum(refund) AS refunded
FROM returns
GROUP BY reason WITH TOTALS
ORDER BY refunded DESC, reason
----
-- Q: For every quarter, give me a map of return reason to count.
SELECT toStartOfQuarter(returned_on) AS quarter, sumMap(map(reason, toUInt64(1))) AS by_reason
FROM returns
GROUP BY quarter
ORDER BY quarter
----
-- Q: What is the quantity-weighted average discount and unit price of our 20 best sellers?
SELECT
    product_id,
    sum(quantity) AS units,
    round(avgWeighted(toFloat64(discount), quantity), 4) AS avg_discount,
    round(avgWeighted(toFloat64(unit_price), quantity), 2) AS avg_price
FROM order_items
GROUP BY product_id
ORDER BY units DESC, product_id
LIMIT 20
----
-- Q: Is there a correlation between discount and quantity ordered?
SELECT round(corr(toFloat64(discount), toFloat64(quantity)), 4) AS correlation FROM order_items
----
-- Q: What are the cheapest and the dearest product of each brand?
SELECT brand, argMin(name, (list_price, product_id)) AS cheapest, min(list_price) AS min_price, argMax(name, (list_price, product_id)) AS dearest, max(list_price) AS max_price
FROM products
GROUP BY brand
ORDER BY brand
----
-- Q: Which issues are still open going by their last action?
SELECT project, number, argMax(action, created_at) AS last_action, max(created_at) AS last_update
FROM events
WHERE event_type = 'issue' AND action != ''
GROUP BY project, number
HAVING last_action IN ('opened', 'reopened')
ORDER BY last_update, project, number
LIMIT 100
----
-- Q: Draw a bar chart of events by hour of the day.
SELECT toHour(created_at) AS h, count() AS c, bar(c, 0, max(c) OVER (), 40) AS chart
FROM events
GROUP BY h
ORDER BY h
----
-- Q: What are the five most frequent projects for each event type, roughly?
SELECT event_type, topK(5)(project) AS top_projects FROM events GROUP BY event_type ORDER BY event_type
----
-- Q: Which tags tend to appear together on a product?
SELECT t1, t2, count() AS products
FROM products
ARRAY JOIN tags AS t1
ARRAY JOIN tags AS t2
WHERE t1 < t2
GROUP BY t1, t2
ORDER BY products DESC, t1, t2
----
-- Q: Count events per label, including the unlabelled ones.
SELECT if(label = '', '(none)', label) AS label_name, count() AS n
FROM events
LEFT ARRAY JOIN labels AS label
GROUP BY label_name
ORDER BY n DESC, label_name
----
-- Q: Who has the longest streak of consecutive active days?
SELECT user_login, max(streak) AS longest_streak
FROM
(
    SELECT user_login, d - toIntervalDay(i) AS grp, count() AS streak
    FROM (SELECT user_login, arraySort(groupUniqArray(toDate(created_at))) AS days FROM events GROUP BY user_login)
    ARRAY JOIN days AS d, arrayEnumerate(days) AS i
    GROUP BY user_login, grp
)
GROUP BY user_login
ORDER BY longest_streak DESC, user_login
LIMIT 10
----
-- Q: How many users opened an issue and later merged something?
SELECT countIf(matched) AS users
FROM
(
    SELECT user_login, sequenceMatch('(?1).*(?2)')(created_at, event_type = 'issue' AND action = 'opened', event_type = 'merge') AS matched
    FROM events
    GROUP BY user_login
)
----
-- Q: Which orders are more than three standard deviations above the mean?
WITH (SELECT (avg(toFloat64(total)), stddevPop(toFloat64(total))) FROM orders) AS stats
SELECT order_id, customer_id, total, round((toFloat64(total) - stats.1) / stats.2, 2) AS z
FROM orders
WHERE z > 3
ORDER BY total DESC, order_id
----
-- Q: How does 2024 revenue compare with 2023 in each channel?
SELECT
    channel,
    sumIf(total, toYear(ordered_at) = 2023) AS rev_2023,
    sumIf(total, toYear(ordered_at) = 2024) AS rev_2024,
    round((toFloat64(rev_2024) / nullIf(toFloat64(rev_2023), 0) - 1) * 100, 1) AS growth_pct
FROM orders
WHERE status NOT IN ('cancelled', 'returned')
GROUP BY channel
ORDER BY channel
----
-- Q: Give a pricing summary of order lines by status and channel for everything shipped up to September 2024.
select
    o.status,
    o.channel,
    sum(i.quantity) as sum_qty,
    sum(i.quantity * i.unit_price) as sum_base_price,
    sum(i.quantity * i.unit_price * (1 - i.discount)) as sum_disc_price,
    avg(i.quantity) as avg_qty,
    avg(i.discount) as avg_disc,
    count(*) as count_lines
from orders o, order_items i
where o.order_id = i.order_id
  and o.ship_date <= date '2024-12-01' - interval '90' day
group by o.status, o.channel
order by o.status, o.channel
----
-- Q: Which German supplier offers the lowest-cost product in each category?
select p.category, s.name as supplier, s.rating, s.phone, p.product_id, p.cost
from products p, suppliers s
where p.supplier_id = s.supplier_id
  and s.country = 'DE'
  and p.cost = (
      select min(p2.cost)
      from products p2, suppliers s2
      where p2.supplier_id = s2.supplier_id
        and s2.country = 'DE'
        and p2.category = p.category)
order by p.category, p.product_id
----
-- Q: What are the ten most valuable open orders from corporate customers placed before mid-March 2024?
select o.order_id, sum(i.quantity * i.unit_price * (1 - i.discount)) as revenue, o.ordered_at, o.priority
from customers c, orders o, order_items i
where c.segment = 'Corporate'
  and c.customer_id = o.customer_id
  and i.order_id = o.order_id
  and o.status = 'open'
  and o.ordered_at < date '2024-03-15'
group by o.order_id, o.ordered_at, o.priority
order by revenue desc, o.order_id
limit 10
----
-- Q: How many Q3 2023 orders per priority had something returned because it was late?
select priority, count(*) as order_count
from orders o
where ordered_at >= date '2023-07-01'
  and ordered_at < date '2023-07-01' + interval '3' month
  and exists (select * from returns r where r.order_id = o.order_id and r.reason = 'late')
group by priority
order by priority
----
-- Q: How much 2023 revenue came from sales where customer and supplier are in the same country?
select c.country, sum(i.quantity * i.unit_price * (1 - i.discount)) as revenue
from customers c, orders o, order_items i, products p, suppliers s
where c.customer_id = o.customer_id
  and i.order_id = o.order_id
  and i.product_id = p.product_id
  and p.supplier_id = s.supplier_id
  and c.country = s.country
  and o.ordered_at >= '2023-01-01'
  and o.ordered_at < '2024-01-01'
group by c.country
order by revenue desc, c.country
----
-- Q: What is the yearly trade volume between France and Germany in both directions?
select supp_nation, cust_nation, order_year, sum(volume) as revenue
from (
    select s.country as supp_nation, c.country as cust_nation,
           extract(year from o.ordered_at) as order_year,
           i.quantity * i.unit_price * (1 - i.discount) as volume
    from suppliers s, products p, order_items i, orders o, customers c
    where s.supplier_id = p.supplier_id
      and p.product_id = i.product_id
      and o.order_id = i.order_id
      and c.customer_id = o.customer_id
      and ((s.country = 'FR' and c.country = 'DE') or (s.country = 'DE' and c.country = 'FR'))
) as shipping
group by supp_nation, cust_nation, order_year
order by supp_nation, cust_nation, order_year
----
-- Q: What share of Kitchen sales in Europe comes from Japanese suppliers, year by year?
select o_year, sum(case when nation = 'JP' then volume else 0 end) / sum(volume) as mkt_share
from (
    select extract(year from o.ordered_at) as o_year,
           i.quantity * i.unit_price * (1 - i.discount) as volume,
           s.country as nation
    from products p, suppliers s, order_items i, orders o, customers c
    where p.product_id = i.product_id
      and s.supplier_id = p.supplier_id
      and i.order_id = o.order_id
      and o.customer_id = c.customer_id
      and c.country in ('DE', 'FR', 'GB')
      and p.category = 'Kitchen'
) all_nations
group by o_year
order by o_year
----
-- Q: What profit did we make by supplier country and year?
select s.country as nation, year(o.ordered_at) as o_year,
       sum(i.quantity * i.unit_price * (1 - i.discount) - p.cost * i.quantity) as profit
from order_items i, products p, suppliers s, orders o
where i.product_id = p.product_id
  and p.supplier_id = s.supplier_id
  and i.order_id = o.order_id
  and o.status = 'shipped'
group by nation, o_year
order by nation, o_year desc
----
-- Q: Which 20 customers cost us the most in refunds in the last quarter of 2023?
select c.customer_id, c.name, sum(r.refund) as lost_revenue, c.credit_limit, c.country, c.city, c.email
from customers c, orders o, returns r
where c.customer_id = o.customer_id
  and r.order_id = o.order_id
  and r.returned_on between date '2023-10-01' and date '2023-12-31'
group by c.customer_id, c.name, c.credit_limit, c.country, c.city, c.email
order by lost_revenue desc, c.customer_id
limit 20
----
-- Q: Which products make up more than 1% of the sales value of US-supplied goods?
select i.product_id, sum(i.unit_price * i.quantity) as sales_value
from order_items i, products p, suppliers s
where i.product_id = p.product_id and p.supplier_id = s.supplier_id and s.country = 'US'
group by i.product_id
having sum(i.unit_price * i.quantity) > (
    select sum(i2.unit_price * i2.quantity) * 0.01
    from order_items i2, products p2, suppliers s2
    where i2.product_id = p2.product_id and p2.supplier_id = s2.supplier_id and s2.country = 'US')
order by sales_value desc, i.product_id
----
-- Q: For lines that took over five days to ship, how many were high versus low priority in each category?
select p.category,
       sum(case when o.priority = 1 or o.priority = 2 then 1 else 0 end) as high_line_count,
       sum(case when o.priority <> 1 and o.priority <> 2 then 1 else 0 end) as low_line_count
from orders o, order_items i, products p
where o.order_id = i.order_id
  and i.product_id = p.product_id
  and o.ship_date > cast(o.ordered_at as date) + interval 5 day
group by p.category
order by p.category
----
-- Q: What is the distribution of customers by number of orders, including those with none?
SELECT order_count, count() AS customers
FROM
(
    SELECT c.customer_id, count(o.order_id) AS order_count
    FROM customers AS c
    LEFT OUTER JOIN orders AS o ON c.customer_id = o.customer_id AND o.status != 'cancelled'
    GROUP BY c.customer_id
)
GROUP BY order_count
ORDER BY order_count
SETTINGS join_use_nulls = 1
----
-- Q: What percentage of November 2024 revenue came from products tagged as on sale?
select 100.00 * sum(case when has(p.tags, 'sale') then i.quantity * i.unit_price * (1 - i.discount) else 0 end)
       / sum(i.quantity * i.unit_price * (1 - i.discount)) as promo_revenue
from order_items i, products p, orders o
where i.product_id = p.product_id
  and i.order_id = o.order_id
  and o.ordered_at >= date '2024-11-01'
  and o.ordered_at < date '2024-11-01' + interval '1' month
----
-- Q: Who was the top supplier by revenue in Q1 2024?
with revenue as (
    select p.supplier_id as supplier_no, sum(i.quantity * i.unit_price * (1 - i.discount)) as total_revenue
    from order_items i, products p, orders o
    where i.product_id = p.product_id and i.order_id = o.order_id
      and o.ordered_at >= '2024-01-01' and o.ordered_at < '2024-04-01'
    group by p.supplier_id
)
select supplier_id, name, phone, total_revenue
from suppliers, revenue
where supplier_id = supplier_no
  and total_revenue = (select max(total_revenue) from revenue)
order by supplier_id
----
-- Q: How many suppliers without complaints can provide each brand and category, excluding books?
select brand, category, count(distinct supplier_id) as supplier_cnt
from products
where category <> 'Books'
  and supplier_id not in (select supplier_id from suppliers where comment ilike '%complaint%')
group by brand, category
order by supplier_cnt desc, brand, category
----
-- Q: How much yearly revenue would we lose by refusing Tools lines below half the product's usual quantity?
select sum(i.quantity * i.unit_price) / 3.0 as avg_yearly
from order_items i, products p
where p.product_id = i.product_id
  and p.category = 'Tools'
  and i.quantity < (select 0.5 * avg(i2.quantity) from order_items i2 where i2.product_id = p.product_id)
----
-- Q: Which customers placed orders of more than 25 units?
select c.name, c.customer_id, o.order_id, o.ordered_at, o.total, sum(i.quantity) as units
from customers c, orders o, order_items i
where o.order_id in (select order_id from order_items group by order_id having sum(quantity) > 25)
  and c.customer_id = o.customer_id
  and o.order_id = i.order_id
group by c.name, c.customer_id, o.order_id, o.ordered_at, o.total
order by o.total desc, o.order_id
limit 100
----
-- Q: What revenue came from small light toy lines, mid-size kitchen lines or large heavy garden lines?
select sum(quantity * unit_price * (1 - discount)) as revenue
from order_items, products
where (products.product_id = order_items.product_id and category = 'Toys' and quantity between 1 and 3 and weight_kg < 2)
   or (products.product_id = order_items.product_id and category = 'Kitchen' and quantity between 3 and 6 and weight_kg between 1 and 10)
   or (products.product_id = order_items.product_id and category = 'Garden' and quantity >= 5 and weight_kg > 5)
----
-- Q: Which suppliers have an eco product that sold more than 50 units in 2024?
select name, phone
from suppliers
where supplier_id in (
    select supplier_id
    from products
    where has(tags, 'eco')
      and product_id in (
          select product_id
          from order_items
          where order_id in (select order_id from orders where year(ordered_at) = 2024)
          group by product_id
          having sum(quantity) > 50))
order by name, phone
----
-- Q: In multi-product orders, which suppliers' product was the only one returned?
select s.name, count(*) as sole_returns
from suppliers s, products p, returns r1
where s.supplier_id = p.supplier_id
  and p.product_id = r1.product_id
  and exists (select * from order_items i where i.order_id = r1.order_id and i.product_id <> r1.product_id)
  and not exists (select * from returns r2 where r2.order_id = r1.order_id and r2.product_id <> r1.product_id)
group by s.name
order by sole_returns desc, s.name
limit 100
----
-- Q: By country, how many customers with an above-average credit limit have not ordered in 2024?
select country, count(*) as numcust, sum(credit_limit) as total_credit
from customers c
where credit_limit > (select avg(credit_limit) from customers where credit_limit > 0.00)
  and not exists (select 1 from orders o where o.customer_id = c.customer_id and o.ordered_at >= '2024-01-01')
group by country
order by country
----
-- Q: Which customers got refunds more than 20% above the average for their country?
WITH customer_total_return AS (
    SELECT c.customer_id AS ctr_customer, c.country AS ctr_country, SUM(r.refund) AS ctr_total
    FROM returns r, orders o, customers c
    WHERE r.order_id = o.order_id AND o.customer_id = c.customer_id
    GROUP BY c.customer_id, c.country
)
SELECT cu.customer_id, cu.name, ctr1.ctr_total
FROM customer_total_return ctr1, customers cu
WHERE ctr1.ctr_total > (SELECT AVG(ctr2.ctr_total) * 1.2 FROM customer_total_return ctr2 WHERE ctr1.ctr_country = ctr2.ctr_country)
  AND ctr1.ctr_customer = cu.customer_id
ORDER BY cu.customer_id
LIMIT 100
----
-- Q: How do weekday and weekend sales in each week of 2024 compare with the same week of 2023?
WITH weekly AS (
    SELECT toISOYear(ordered_at) AS yr, toISOWeek(ordered_at) AS wk,
           SUM(CASE WHEN toDayOfWeek(ordered_at) <= 5 THEN total END) AS weekday_sales,
           SUM(CASE WHEN toDayOfWeek(ordered_at) > 5 THEN total END) AS weekend_sales
    FROM orders
    GROUP BY yr, wk
)
SELECT y.wk, ROUND(y.weekday_sales / NULLIF(z.weekday_sales, 0), 2) AS weekday_ratio, ROUND(y.weekend_sales / NULLIF(z.weekend_sales, 0), 2) AS weekend_ratio
FROM weekly y, weekly z
WHERE y.wk = z.wk AND y.yr = 2024 AND z.yr = y.yr - 1
ORDER BY y.wk
----
-- Q: Which garden brands sold best in May of each year?
SELECT YEAR(o.ordered_at) AS yr, p.brand, SUM(oi.quantity * oi.unit_price) AS sales
FROM orders o, order_items oi, products p
WHERE o.order_id = oi.order_id AND oi.product_id = p.product_id AND p.category = 'Garden' AND MONTH(o.ordered_at) = 5
GROUP BY YEAR(o.ordered_at), p.brand
ORDER BY yr, sales DESC, p.brand
LIMIT 100
----
-- Q: Whose web spending grew faster than their store spending from 2023 to 2024?
WITH year_total AS (
    SELECT customer_id, channel, EXTRACT(YEAR FROM ordered_at) AS yr, SUM(total) AS spend
    FROM orders
    WHERE status <> 'cancelled'
    GROUP BY customer_id, channel, yr
)
SELECT c.customer_id, c.name, c.email
FROM customers c, year_total s1, year_total s2, year_total w1, year_total w2
WHERE c.customer_id = s1.customer_id AND s1.customer_id = s2.customer_id
  AND s1.customer_id = w1.customer_id AND s1.customer_id = w2.customer_id
  AND s1.channel = 'store' AND s2.channel = 'store' AND w1.channel = 'web' AND w2.channel = 'web'
  AND s1.yr = 2023 AND s2.yr = 2024 AND w1.yr = 2023 AND w2.yr = 2024
  AND s1.spend > 0 AND w1.spend > 0
  AND w2.spend / NULLIF(w1.spend, 0) > s2.spend / NULLIF(s1.spend, 0)
ORDER BY c.customer_id
LIMIT 100
----
-- Q: Report sales, refunds and net by channel and category, with subtotals.
WITH movements AS (
    SELECT o.channel AS channel, p.category AS category, oi.quantity * oi.unit_price AS sale_amt, CAST(0 AS DECIMAL(18, 2)) AS refund_amt
    FROM orders o, order_items oi, products p
    WHERE o.order_id = oi.order_id AND oi.product_id = p.product_id
    UNION ALL
    SELECT o.channel, p.category, CAST(0 AS DECIMAL(18, 2)), r.refund
    FROM returns r, orders o, products p
    WHERE r.order_id = o.order_id AND r.product_id = p.product_id
)
SELECT channel, category, SUM(sale_amt) AS sales, SUM(refund_amt) AS refunds, SUM(sale_amt - refund_amt) AS net
FROM movements
GROUP BY ROLLUP (channel, category)
ORDER BY channel, category
----
-- Q: Which cities have at least 10 customers who bought items priced 20% above their category average?
SELECT c.city, COUNT(DISTINCT c.customer_id) AS cnt
FROM customers c, orders o, order_items oi, products p
WHERE c.customer_id = o.customer_id
  AND o.order_id = oi.order_id
  AND oi.product_id = p.product_id
  AND p.list_price > 1.2 * (SELECT AVG(j.list_price) FROM products j WHERE j.category = p.category)
GROUP BY c.city
HAVING COUNT(DISTINCT c.customer_id) >= 10
ORDER BY cnt DESC, c.city
----
-- Q: What are the average quantity, list price, discount and sale price per product for consumers using coupons?
SELECT p.product_id, AVG(quantity) AS avg_qty, AVG(list_price) AS avg_list, AVG(discount) AS avg_discount, AVG(unit_price) AS avg_price
FROM order_items oi, products p, orders o, customers c
WHERE oi.product_id = p.product_id AND oi.order_id = o.order_id AND o.customer_id = c.customer_id
  AND segment = 'Consumer' AND coupon IS NOT NULL
GROUP BY p.product_id
ORDER BY p.product_id
LIMIT 100
----
-- Q: Give me the order count, average and maximum total for small, medium and large orders in a single row.
SELECT
    (SELECT COUNT(*) FROM orders WHERE total < 100) AS small_cnt,
    (SELECT AVG(total) FROM orders WHERE total < 100) AS small_avg,
    (SELECT COUNT(*) FROM orders WHERE total BETWEEN 100 AND 1000) AS medium_cnt,
    (SELECT AVG(total) FROM orders WHERE total BETWEEN 100 AND 1000) AS medium_avg,
    (SELECT COUNT(*) FROM orders WHERE total > 1000) AS large_cnt,
    (SELECT AVG(total) FROM orders WHERE total > 1000) AS large_avg,
    (SELECT MAX(total) FROM orders) AS largest
----
-- Q: Profile the customers who bought in store and also on the web or by phone in 2024.
SELECT c.segment, c.country, COUNT(*) AS cnt, MIN(c.credit_limit) AS min_limit, MAX(c.credit_limit) AS max_limit
FROM customers c
WHERE EXISTS (SELECT * FROM orders o WHERE o.customer_id = c.customer_id AND o.channel = 'store' AND YEAR(o.ordered_at) = 2024)
  AND (EXISTS (SELECT * FROM orders o WHERE o.customer_id = c.customer_id AND o.channel = 'web' AND YEAR(o.ordered_at) = 2024)
    OR EXISTS (SELECT * FROM orders o WHERE o.customer_id = c.customer_id AND o.channel = 'phone' AND YEAR(o.ordered_at) = 2024))
GROUP BY c.segment, c.country
ORDER BY c.segment, c.country
----
-- Q: What share of its category's web revenue does each brand have?
SELECT p.category, p.brand,
       SUM(oi.quantity * oi.unit_price) AS brand_revenue,
       SUM(oi.quantity * oi.unit_price) * 100 / SUM(SUM(oi.quantity * oi.unit_price)) OVER (PARTITION BY p.category) AS revenue_ratio
FROM order_items oi, products p, orders o
WHERE oi.product_id = p.product_id AND oi.order_id = o.order_id AND o.channel = 'web'
GROUP BY p.category, p.brand
ORDER BY p.category, brand_revenue DESC, p.brand
----
-- Q: Which products sold in all three channels in December 2024?
WITH sold AS (
    SELECT oi.product_id, o.channel
    FROM order_items oi JOIN orders o ON o.order_id = oi.order_id
    WHERE o.ordered_at >= '2024-12-01' AND o.ordered_at < '2025-01-01'
)
SELECT product_id, name, category
FROM products
WHERE product_id IN (
    SELECT product_id FROM sold WHERE channel = 'web'
    INTERSECT
    SELECT product_id FROM sold WHERE channel = 'store'
    INTERSECT
    SELECT product_id FROM sold WHERE channel = 'phone')
ORDER BY product_id
----
-- Q: How many multi-line orders shipped to Britain were never returned, and what were they worth?
SELECT COUNT(DISTINCT o.order_id) AS "order count", SUM(o.total) AS "total value"
FROM orders o, customers c
WHERE o.customer_id = c.customer_id
  AND c.country = 'GB'
  AND o.status = 'shipped'
  AND EXISTS (SELECT * FROM order_items oi WHERE oi.order_id = o.order_id AND oi.line_no > 1)
  AND NOT EXISTS (SELECT * FROM returns r WHERE r.order_id = o.order_id)
----
-- Q: Which products did customers return and then buy again?
SELECT p.product_id, p.name, COUNT(DISTINCT o1.customer_id) AS customers, COUNT(DISTINCT o2.order_id) AS repurchases
FROM returns r, orders o1, orders o2, order_items oi, products p
WHERE r.order_id = o1.order_id
  AND o1.customer_id = o2.customer_id
  AND o2.order_id = oi.order_id
  AND oi.product_id = r.product_id
  AND p.product_id = r.product_id
  AND CAST(o2.ordered_at AS DATE) > r.returned_on
GROUP BY p.product_id, p.name
ORDER BY customers DESC, p.product_id
LIMIT 50
----
-- Q: Roll up average quantity, price and buyer birth year by country, city and category.
SELECT c.country, c.city, p.category,
       AVG(CAST(oi.quantity AS DECIMAL(12, 2))) AS avg_qty,
       AVG(oi.unit_price) AS avg_price,
       AVG(EXTRACT(YEAR FROM c.birth_date)) AS avg_birth_year
FROM order_items oi, orders o, customers c, products p
WHERE oi.order_id = o.order_id AND o.customer_id = c.customer_id AND oi.product_id = p.product_id
GROUP BY ROLLUP (c.country, c.city, p.category)
ORDER BY c.country, c.city, p.category
LIMIT 200
----
-- Q: How did units sold per brand change in the 30 days before and after 1 June 2024?
SELECT *
FROM (
    SELECT p.brand,
           SUM(CASE WHEN o.ordered_at < DATE '2024-06-01' THEN oi.quantity ELSE 0 END) AS units_before,
           SUM(CASE WHEN o.ordered_at >= DATE '2024-06-01' THEN oi.quantity ELSE 0 END) AS units_after
    FROM order_items oi, orders o, products p
    WHERE oi.order_id = o.order_id AND oi.product_id = p.product_id
      AND o.ordered_at BETWEEN DATE '2024-06-01' - INTERVAL 30 DAY AND DATE '2024-06-01' + INTERVAL 30 DAY
    GROUP BY p.brand
) x
WHERE units_before > 0
ORDER BY units_after / units_before DESC, brand
----
-- Q: How much did our best customers spend on frequently sold products in 2024?
WITH frequent_items AS (
    SELECT product_id FROM order_items GROUP BY product_id HAVING COUNT(*) > 20
), customer_sales AS (
    SELECT customer_id, SUM(total) AS csales FROM orders GROUP BY customer_id
), best_customers AS (
    SELECT customer_id FROM customer_sales WHERE csales > 0.5 * (SELECT MAX(csales) FROM customer_sales)
)
SELECT o.channel, SUM(oi.quantity * oi.unit_price) AS sales
FROM orders o, order_items oi
WHERE o.order_id = oi.order_id
  AND YEAR(o.ordered_at) = 2024
  AND oi.product_id IN (SELECT product_id FROM frequent_items)
  AND o.customer_id IN (SELECT customer_id FROM best_customers)
GROUP BY o.channel
ORDER BY o.channel
----
-- Q: Compare price statistics across three discount bands side by side.
SELECT *
FROM (SELECT AVG(unit_price) AS b1_avg, COUNT(*) AS b1_cnt, COUNT(DISTINCT product_id) AS b1_products FROM order_items WHERE discount < 0.10) b1,
     (SELECT AVG(unit_price) AS b2_avg, COUNT(*) AS b2_cnt, COUNT(DISTINCT product_id) AS b2_products FROM order_items WHERE discount >= 0.10 AND discount < 0.20) b2,
     (SELECT AVG(unit_price) AS b3_avg, COUNT(*) AS b3_cnt, COUNT(DISTINCT product_id) AS b3_products FROM order_items WHERE discount >= 0.20) b3
----
-- Q: Which cities grew in both Q2 and Q3 of 2024?
WITH q AS (
    SELECT c.city, QUARTER(o.ordered_at) AS qtr, SUM(o.total) AS sales
    FROM orders o INNER JOIN customers c ON c.customer_id = o.customer_id
    WHERE YEAR(o.ordered_at) = 2024
    GROUP BY c.city, QUARTER(o.ordered_at)
)
SELECT q1.city, q1.sales AS q1_sales, q2.sales AS q2_sales, q3.sales AS q3_sales
FROM q q1, q q2, q q3
WHERE q1.city = q2.city AND q2.city = q3.city
  AND q1.qtr = 1 AND q2.qtr = 2 AND q3.qtr = 3
  AND q2.sales > q1.sales AND q3.sales > q2.sales
ORDER BY q1.city
----
-- Q: How much did we give away on lines discounted 30% more than is usual for the product?
SELECT SUM(oi.quantity * oi.unit_price * oi.discount) AS "excess discount amount"
FROM order_items oi
JOIN (SELECT product_id, 1.3 * AVG(discount) AS threshold FROM order_items GROUP BY product_id) t ON t.product_id = oi.product_id
WHERE oi.discount > t.threshold
----
-- Q: Rank gross margin within the category and brand hierarchy.
SELECT p.category, p.brand,
       SUM(oi.quantity * (oi.unit_price - p.cost)) / SUM(oi.quantity * oi.unit_price) AS gross_margin,
       GROUPING(p.category) + GROUPING(p.brand) AS lochierarchy,
       RANK() OVER (
           PARTITION BY GROUPING(p.category) + GROUPING(p.brand), CASE WHEN GROUPING(p.brand) = 0 THEN p.category END
           ORDER BY SUM(oi.quantity * (oi.unit_price - p.cost)) / SUM(oi.quantity * oi.unit_price) DESC) AS rank_within_parent
FROM order_items oi, products p
WHERE oi.product_id = p.product_id
GROUP BY ROLLUP (p.category, p.brand)
ORDER BY lochierarchy DESC, p.category, rank_within_parent, p.brand
----
-- Q: How many customers ordered in all three years?
SELECT COUNT(*) AS loyal_customers
FROM (
    SELECT DISTINCT customer_id FROM orders WHERE EXTRACT(YEAR FROM ordered_at) = 2022
    INTERSECT
    SELECT DISTINCT customer_id FROM orders WHERE EXTRACT(YEAR FROM ordered_at) = 2023
    INTERSECT
    SELECT DISTINCT customer_id FROM orders WHERE EXTRACT(YEAR FROM ordered_at) = 2024
) AS hot_cust
----
-- Q: Which products had volatile order quantities in two consecutive months of 2024?
WITH demand AS (
    SELECT oi.product_id AS pid, MONTH(o.ordered_at) AS moy, STDDEV_SAMP(oi.quantity) / AVG(oi.quantity) AS cov
    FROM order_items oi, orders o
    WHERE oi.order_id = o.order_id AND YEAR(o.ordered_at) = 2024
    GROUP BY pid, moy
    HAVING COUNT(*) > 1
)
SELECT d1.pid, d1.moy, ROUND(d1.cov, 3) AS cov_first, ROUND(d2.cov, 3) AS cov_next
FROM demand d1, demand d2
WHERE d1.pid = d2.pid AND d2.moy = d1.moy + 1 AND d1.cov > 0.6 AND d2.cov > 0.6
ORDER BY d1.pid, d1.moy
LIMIT 100
----
-- Q: What are sales net of refunds by customer country and category?
SELECT c.country, p.category,
       SUM(oi.quantity * oi.unit_price * (1 - oi.discount) - COALESCE(r.refunded, 0)) AS net_sales
FROM order_items oi
LEFT OUTER JOIN (SELECT order_id, product_id, SUM(refund) AS refunded FROM returns GROUP BY order_id, product_id) r
    ON oi.order_id = r.order_id AND oi.product_id = r.product_id
JOIN orders o ON o.order_id = oi.order_id
JOIN customers c ON c.customer_id = o.customer_id
JOIN products p ON p.product_id = oi.product_id
GROUP BY c.country, p.category
ORDER BY c.country, p.category
----
-- Q: List products whose supplier also makes a red toy or a blue kitchen item.
SELECT DISTINCT p1.name
FROM products p1
WHERE (SELECT COUNT(*) FROM products p2
       WHERE p2.supplier_id = p1.supplier_id
         AND ((p2.category = 'Toys' AND p2.attributes['color'] = 'red') OR (p2.category = 'Kitchen' AND p2.attributes['color'] = 'blue'))) > 0
ORDER BY p1.name
LIMIT 100
----
-- Q: Show the ten best and ten worst products by profit, side by side.
WITH profit AS (
    SELECT p.product_id AS pid, p.name AS pname, SUM(oi.quantity * (oi.unit_price * (1 - oi.discount) - p.cost)) AS amount
    FROM order_items oi JOIN products p ON p.product_id = oi.product_id
    GROUP BY p.product_id, p.name
)
SELECT best.rnk, best.pname AS best_performing, worst.pname AS worst_performing
FROM (SELECT pname, ROW_NUMBER() OVER (ORDER BY amount DESC, pid) AS rnk FROM profit) best,
     (SELECT pname, ROW_NUMBER() OVER (ORDER BY amount ASC, pid) AS rnk FROM profit) worst
WHERE best.rnk = worst.rnk AND best.rnk <= 10
ORDER BY best.rnk
----
-- Q: Which category-months in 2023 were more than 10% off the yearly average, and what were the neighbouring months?
WITH v1 AS (
    SELECT p.category AS category, YEAR(o.ordered_at) AS yr, MONTH(o.ordered_at) AS moy,
           SUM(oi.quantity * oi.unit_price) AS sum_sales,
           AVG(SUM(oi.quantity * oi.unit_price)) OVER (PARTITION BY p.category, YEAR(o.ordered_at)) AS avg_monthly_sales,
           RANK() OVER (PARTITION BY p.category ORDER BY YEAR(o.ordered_at), MONTH(o.ordered_at)) AS rn
    FROM products p, order_items oi, orders o
    WHERE p.product_id = oi.product_id AND oi.order_id = o.order_id
    GROUP BY p.category, YEAR(o.ordered_at), MONTH(o.ordered_at)
)
SELECT v1.category, v1.moy, v1.sum_sales, v1.avg_monthly_sales, v1_lag.sum_sales AS psum, v1_lead.sum_sales AS nsum
FROM v1, v1 v1_lag, v1 v1_lead
WHERE v1.category = v1_lag.category AND v1.category = v1_lead.category
  AND v1.rn = v1_lag.rn + 1 AND v1.rn = v1_lead.rn - 1
  AND v1.yr = 2023
  AND ABS(CAST(v1.sum_sales AS DOUBLE) - v1.avg_monthly_sales) / v1.avg_monthly_sales > 0.1
ORDER BY v1.category, v1.moy
----
-- Q: Which five products have the worst return ratio in each channel?
WITH sold AS (
    SELECT o.channel, oi.product_id, COUNT(*) AS lines
    FROM orders o JOIN order_items oi ON oi.order_id = o.order_id
    GROUP BY o.channel, oi.product_id
), returned AS (
    SELECT o.channel, r.product_id, COUNT(*) AS rets
    FROM orders o JOIN returns r ON r.order_id = o.order_id
    GROUP BY o.channel, r.product_id
)
SELECT channel, product_id, return_ratio, return_rank
FROM (
    SELECT channel, product_id, rets / lines AS return_ratio,
           RANK() OVER (PARTITION BY channel ORDER BY rets / lines DESC) AS return_rank
    FROM sold JOIN returned USING (channel, product_id)
) t
WHERE return_rank <= 5
ORDER BY channel, return_rank, product_id
----
-- Q: How many days after ordering do returns arrive, by supplier?
SELECT s.name,
       SUM(CASE WHEN r.returned_on - CAST(o.ordered_at AS DATE) <= 7 THEN 1 ELSE 0 END) AS "0-7 days",
       SUM(CASE WHEN r.returned_on - CAST(o.ordered_at AS DATE) BETWEEN 8 AND 30 THEN 1 ELSE 0 END) AS "8-30 days",
       SUM(CASE WHEN r.returned_on - CAST(o.ordered_at AS DATE) > 30 THEN 1 ELSE 0 END) AS ">30 days"
FROM returns r, orders o, products p, suppliers s
WHERE r.order_id = o.order_id AND r.product_id = p.product_id AND p.supplier_id = s.supplier_id
GROUP BY s.supplier_id, s.name
ORDER BY s.name, s.supplier_id
----
-- Q: On which days of 2024 were cumulative web sales ahead of cumulative store sales?
WITH web AS (
    SELECT toDate(ordered_at) AS d, SUM(SUM(total)) OVER (ORDER BY toDate(ordered_at) ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cume
    FROM orders WHERE channel = 'web' AND toYear(ordered_at) = 2024 GROUP BY toDate(ordered_at)
), store AS (
    SELECT toDate(ordered_at) AS d, SUM(SUM(total)) OVER (ORDER BY toDate(ordered_at) ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS cume
    FROM orders WHERE channel = 'store' AND toYear(ordered_at) = 2024 GROUP BY toDate(ordered_at)
)
SELECT *
FROM (
    SELECT COALESCE(web.d, store.d) AS sales_date,
           MAX(web.cume) OVER (ORDER BY COALESCE(web.d, store.d) ROWS UNBOUNDED PRECEDING) AS web_cumulative,
           MAX(store.cume) OVER (ORDER BY COALESCE(web.d, store.d) ROWS UNBOUNDED PRECEDING) AS store_cumulative
    FROM web FULL OUTER JOIN store ON web.d = store.d
) y
WHERE web_cumulative > store_cumulative
ORDER BY sales_date
SETTINGS join_use_nulls = 1
----
-- Q: Segment the people who bought toys in December 2023 by how much they spent in the following quarter.
WITH my_customers AS (
    SELECT DISTINCT o.customer_id AS customer_id
    FROM orders o, order_items oi, products p
    WHERE o.order_id = oi.order_id AND oi.product_id = p.product_id AND p.category = 'Toys'
      AND o.ordered_at >= '2023-12-01' AND o.ordered_at < '2024-01-01'
), my_revenue AS (
    SELECT m.customer_id, SUM(o.total) AS revenue
    FROM my_customers m, orders o
    WHERE m.customer_id = o.customer_id AND o.ordered_at >= '2024-01-01' AND o.ordered_at < '2024-04-01'
    GROUP BY m.customer_id
)
SELECT CAST(revenue / 500 AS INTEGER) * 500 AS spend_band, COUNT(*) AS num_customers
FROM my_revenue
GROUP BY 1
ORDER BY 1
----
-- Q: Which products sell about equally well on the web and in store?
WITH w AS (
    SELECT product_id, SUM(quantity * unit_price) AS web_rev FROM order_items JOIN orders USING (order_id) WHERE channel = 'web' GROUP BY product_id
), s AS (
    SELECT product_id, SUM(quantity * unit_price) AS store_rev FROM order_items JOIN orders USING (order_id) WHERE channel = 'store' GROUP BY product_id
)
SELECT p.product_id, p.name, web_rev, store_rev, (web_rev + store_rev) / 2 AS average
FROM w, s, products p
WHERE w.product_id = s.product_id AND p.product_id = w.product_id
  AND web_rev BETWEEN 0.9 * store_rev AND 1.1 * store_rev
ORDER BY p.product_id
----
-- Q: What proportion of Japanese customers' jewellery-priced purchases (over 200 a unit) used a coupon?
SELECT promotions, all_sales, CAST(promotions AS DECIMAL(15, 4)) / CAST(all_sales AS DECIMAL(15, 4)) * 100 AS promo_pct
FROM (SELECT SUM(oi.quantity * oi.unit_price) AS promotions
      FROM order_items oi, orders o, customers c
      WHERE oi.order_id = o.order_id AND o.customer_id = c.customer_id AND c.country = 'JP' AND oi.unit_price > 200 AND o.coupon IS NOT NULL) promotional,
     (SELECT SUM(oi.quantity * oi.unit_price) AS all_sales
      FROM order_items oi, orders o, customers c
      WHERE oi.order_id = o.order_id AND o.customer_id = c.customer_id AND c.country = 'JP' AND oi.unit_price > 200) overall
----
-- Q: Which products earn less than half of the average product revenue of their supplier?
WITH sc AS (
    SELECT p.supplier_id, p.product_id, p.name, SUM(oi.quantity * oi.unit_price) AS revenue
    FROM order_items oi, products p
    WHERE oi.product_id = p.product_id
    GROUP BY p.supplier_id, p.product_id, p.name
)
SELECT s.name AS supplier, sc.name AS product, sc.revenue, ROUND(sb.ave, 2) AS supplier_avg
FROM suppliers s, sc, (SELECT supplier_id, AVG(revenue) AS ave FROM sc GROUP BY supplier_id) sb
WHERE s.supplier_id = sc.supplier_id AND sb.supplier_id = sc.supplier_id AND sc.revenue <= 0.5 * sb.ave
ORDER BY s.name, sc.product_id
----
-- Q: Give the top five rollup cells of brand, year and quarter inside each category.
SELECT *
FROM (
    SELECT category, brand, yr, qtr, sumsales, RANK() OVER (PARTITION BY category ORDER BY sumsales DESC) AS rk
    FROM (
        SELECT p.category AS category, p.brand AS brand, YEAR(o.ordered_at) AS yr, QUARTER(o.ordered_at) AS qtr,
               SUM(COALESCE(oi.unit_price * oi.quantity, 0)) AS sumsales
        FROM order_items oi, orders o, products p
        WHERE oi.order_id = o.order_id AND oi.product_id = p.product_id
        GROUP BY ROLLUP (category, brand, yr, qtr)
    ) dw1
) dw2
WHERE rk <= 5
ORDER BY category, rk, brand, yr, qtr
----
-- Q: How many customers per segment only ever shop in the store?
SELECT segment, COUNT(*) AS store_only
FROM customers
WHERE customer_id IN (
    SELECT customer_id FROM orders WHERE channel = 'store'
    EXCEPT
    SELECT customer_id FROM orders WHERE channel IN ('web', 'phone'))
GROUP BY segment
ORDER BY segment
----
-- Q: Which brands sold at least 10% fewer units in 2024 than in 2023?
WITH all_sales AS (
    SELECT YEAR(o.ordered_at) AS yr, p.brand AS brand, SUM(oi.quantity) AS sales_cnt, SUM(oi.quantity * oi.unit_price) AS sales_amt
    FROM order_items oi
    JOIN products p ON p.product_id = oi.product_id
    JOIN orders o ON o.order_id = oi.order_id
    GROUP BY 1, 2
)
SELECT curr_yr.brand, prev_yr.sales_cnt AS prev_cnt, curr_yr.sales_cnt AS curr_cnt, curr_yr.sales_amt - prev_yr.sales_amt AS amt_diff
FROM all_sales curr_yr, all_sales prev_yr
WHERE curr_yr.brand = prev_yr.brand AND curr_yr.yr = 2024 AND prev_yr.yr = 2024 - 1
  AND CAST(curr_yr.sales_cnt AS DECIMAL(17, 2)) / CAST(prev_yr.sales_cnt AS DECIMAL(17, 2)) < 0.9
ORDER BY amt_diff, curr_yr.brand
----
-- Q: How much revenue per year is tied to records with a missing email, birth date or ship date?
SELECT missing_field, yr, COUNT(*) AS order_cnt, SUM(total) AS amount
FROM (
    SELECT 'email' AS missing_field, YEAR(o.ordered_at) AS yr, o.total FROM orders o, customers c WHERE o.customer_id = c.customer_id AND c.email IS NULL
    UNION ALL
    SELECT 'birth_date', YEAR(o.ordered_at), o.total FROM orders o, customers c WHERE o.customer_id = c.customer_id AND c.birth_date IS NULL
    UNION ALL
    SELECT 'ship_date', YEAR(ordered_at), total FROM orders WHERE ship_date IS NULL
) gaps
GROUP BY missing_field, yr
ORDER BY missing_field, yr
----
-- Q: What is the ratio of morning to evening web orders among consumers?
SELECT amc, pmc, ROUND(amc / NULLIF(pmc, 0), 4) AS am_pm_ratio
FROM (SELECT COUNT(*) AS amc FROM orders o JOIN customers c ON c.customer_id = o.customer_id WHERE o.channel = 'web' AND c.segment = 'Consumer' AND HOUR(o.ordered_at) BETWEEN 8 AND 11) am
CROSS JOIN (SELECT COUNT(*) AS pmc FROM orders o JOIN customers c ON c.customer_id = o.customer_id WHERE o.channel = 'web' AND c.segment = 'Consumer' AND HOUR(o.ordered_at) BETWEEN 18 AND 21) pm
----
-- Q: How many customer-product pairs were bought only in store, only online, or both?
WITH ssci AS (
    SELECT DISTINCT o.customer_id, oi.product_id FROM orders o, order_items oi WHERE o.order_id = oi.order_id AND o.channel = 'store'
), wsci AS (
    SELECT DISTINCT o.customer_id, oi.product_id FROM orders o, order_items oi WHERE o.order_id = oi.order_id AND o.channel = 'web'
)
SELECT SUM(CASE WHEN ssci.customer_id IS NOT NULL AND wsci.customer_id IS NULL THEN 1 ELSE 0 END) AS store_only,
       SUM(CASE WHEN ssci.customer_id IS NULL AND wsci.customer_id IS NOT NULL THEN 1 ELSE 0 END) AS web_only,
       SUM(CASE WHEN ssci.customer_id IS NOT NULL AND wsci.customer_id IS NOT NULL THEN 1 ELSE 0 END) AS store_and_web
FROM ssci FULL OUTER JOIN wsci ON (ssci.customer_id = wsci.customer_id AND ssci.product_id = wsci.product_id)
SETTINGS join_use_nulls = 1
----
-- Q: How many customers signed up each quarter, and how many of them were referred?
SELECT date_trunc('quarter', signup_date)::date AS quarter,
       count(*) AS signups,
       count(*) FILTER (WHERE referred_by IS NOT NULL) AS referred
FROM customers
GROUP BY 1
ORDER BY 1;
----
-- Q: Look up customers whose name or email contains "smith".
SELECT customer_id, name, email, city FROM customers WHERE name ILIKE '%smith%' OR email ILIKE '%smith%' ORDER BY customer_id;
----
-- Q: Show everything about order 1042.
select * from orders where order_id = 1042;
----
-- Q: Which coupons bring in the most revenue?
SELECT COALESCE(coupon, '(no coupon)') AS coupon_code, COUNT(*) AS uses, COUNT(DISTINCT customer_id) AS customers, SUM(total) AS revenue
FROM orders
GROUP BY 1
ORDER BY revenue DESC, coupon_code;
----
-- Q: Are any email addresses shared by several accounts?
select lower(trim(email)) as normalized_email, count(*) as accounts, min(customer_id) as first_account
from customers
where email is not null
group by 1
having count(*) > 1
order by 2 desc, 1;
----
-- Q: Give me monthly refund totals labelled as YYYY-MM.
SELECT DATE_FORMAT(`returned_on`, '%Y-%m') AS `month`, COUNT(*) AS `return_count`, SUM(`refund`) AS `refunded`
FROM `returns`
GROUP BY DATE_FORMAT(`returned_on`, '%Y-%m')
ORDER BY `month`;
----
-- Q: Show the third page of the product list, 20 per page, by name.
SELECT product_id, name, brand, list_price FROM products ORDER BY name, product_id LIMIT 40, 20;
----
-- Q: What are the ten largest orders ever?
SELECT order_id, customer_id, ordered_at, total FROM orders ORDER BY total DESC, order_id OFFSET 0 ROWS FETCH FIRST 10 ROWS ONLY;
----
-- Q: Which open orders were more than 30 days old at the end of 2024?
SELECT order_id, customer_id, priority, DATEDIFF('day', DATE(ordered_at), DATE('2024-12-31')) AS age_days
FROM orders
WHERE status = 'open' AND ordered_at < DATE_SUB(DATE('2024-12-31'), INTERVAL 30 DAY)
ORDER BY age_days DESC, order_id
LIMIT 100;
----
-- Q: Which products have a list margin under 15%?
SELECT product_id, name, list_price, cost,
       ROUND(100.0 * (list_price - cost) / NULLIF(list_price, 0), 1) AS margin_pct
FROM products
WHERE list_price - cost < 0.15 * list_price
ORDER BY margin_pct NULLS LAST, product_id;
----
-- Q: What is the month-over-month revenue growth?
WITH monthly AS (
  SELECT DATE_TRUNC('month', ordered_at) AS month, SUM(total) AS revenue
  FROM orders
  WHERE status <> 'cancelled'
  GROUP BY 1
)
SELECT month, revenue,
       LAG(revenue) OVER (ORDER BY month) AS prev_revenue,
       ROUND(100 * (revenue - LAG(revenue) OVER (ORDER BY month)) / NULLIF(LAG(revenue) OVER (ORDER BY month), 0), 2) AS growth_pct
FROM monthly
ORDER BY month;
----
-- Q: Show the seven-day moving average of daily revenue in Q4 2024.
select day, revenue, round(avg(revenue) over (order by day rows between 6 preceding and current row), 2) as ma7
from (
  select ordered_at::date as day, sum(total) as revenue
  from orders
  where ordered_at >= timestamp '2024-10-01 00:00:00' and ordered_at < timestamp '2025-01-01 00:00:00'
  group by 1
) d
order by day;
----
-- Q: Show each customer's first order, one row per customer.
SELECT DISTINCT ON (customer_id) customer_id, order_id, ordered_at, channel, total
FROM orders
ORDER BY customer_id, ordered_at, order_id
LIMIT 200;
----
-- Q: Who has a birthday in March?
SELECT customer_id, name, email, DAYOFMONTH(birth_date) AS birthday
FROM customers
WHERE MONTH(birth_date) = 3 AND is_active = TRUE
ORDER BY birthday, customer_id;
----
-- Q: Make mailing labels for active French customers.
SELECT customer_id, name || ' <' || email || '>' AS recipient, UPPER(city) || ', ' || country AS location
FROM customers
WHERE country = 'FR' AND is_active AND email IS NOT NULL
ORDER BY customer_id;
----
-- Q: Give me customer emails with the local part masked.
SELECT customer_id, CONCAT(LEFT(email, 2), '***', SUBSTRING(email FROM POSITION('@' IN email))) AS masked_email
FROM customers
WHERE email IS NOT NULL
ORDER BY customer_id
LIMIT 50;
----
-- Q: How do suppliers rate in each country?
select country, count(*) suppliers, round(avg(rating), 2) avg_rating, min(rating) worst, max(rating) best, round(stddev_pop(rating), 3) sd
from suppliers
group by country
order by avg_rating desc, country
----
-- Q: Which supplier phone numbers contain unexpected characters?
SELECT supplier_id, name, phone FROM suppliers WHERE NOT (phone REGEXP '^[+]?[0-9 ()-]+$') ORDER BY supplier_id;
----
-- Q: Give supplier phone numbers as digits only.
SELECT supplier_id, name, REGEXP_REPLACE(phone, '[^0-9]', '') AS digits FROM suppliers ORDER BY supplier_id;
----
-- Q: How many products fall in each shipping weight class?
SELECT CASE WHEN weight_kg < 1 THEN 'letter' WHEN weight_kg < 5 THEN 'small parcel' WHEN weight_kg < 20 THEN 'large parcel' ELSE 'freight' END AS weight_class,
       COUNT(*) AS products
FROM products
GROUP BY weight_class
ORDER BY MIN(weight_kg);
----
-- Q: What share of customer profile fields is filled in?
select count(*) as customers,
       round(100.0 * count(email) / count(*), 1) as email_pct,
       round(100.0 * count(birth_date) / count(*), 1) as birth_date_pct,
       round(100.0 * count(referred_by) / count(*), 1) as referrer_pct
from customers
----
-- Q: Are there orders whose ship date contradicts the status or order date?
SELECT order_id, status, ordered_at, ship_date,
       CASE WHEN ship_date IS NULL THEN 'shipped without date' WHEN ship_date < CAST(ordered_at AS DATE) THEN 'shipped before ordered' ELSE 'cancelled but shipped' END AS problem
FROM orders
WHERE (status = 'shipped' AND ship_date IS NULL) OR ship_date < CAST(ordered_at AS DATE) OR (status = 'cancelled' AND ship_date IS NOT NULL)
ORDER BY order_id
LIMIT 100;
----
-- Q: Split customers into spending deciles and show each decile's revenue.
SELECT decile, COUNT(*) AS customers, MIN(spend) AS min_spend, MAX(spend) AS max_spend, SUM(spend) AS revenue
FROM (
  SELECT customer_id, SUM(total) AS spend, NTILE(10) OVER (ORDER BY SUM(total) DESC, customer_id) AS decile
  FROM orders
  GROUP BY customer_id
) t
GROUP BY decile
ORDER BY decile;
----
-- Q: What is our repeat purchase rate?
select round(avg(case when n > 1 then 1.0 else 0.0 end) * 100, 2) as repeat_rate_pct
from (select customer_id, count(*) as n from orders where status != 'cancelled' group by customer_id) as per_customer
----
-- Q: Show revenue by fiscal year, where the fiscal year starts on 1 April.
SELECT CONCAT('FY', CAST(IF(MONTH(ordered_at) >= 4, YEAR(ordered_at) + 1, YEAR(ordered_at)) AS CHAR)) AS fiscal_year, SUM(total) AS revenue
FROM orders
WHERE status = 'shipped'
GROUP BY fiscal_year
ORDER BY fiscal_year;
----
-- Q: Which brands do we stock in each category?
SELECT category, COUNT(DISTINCT brand) AS brand_count, arrayStringConcat(arraySort(array_agg(DISTINCT brand)), ', ') AS brands
FROM products
GROUP BY category
ORDER BY category;
----
-- Q: How many customers do we have by country and segment, with all subtotals?
SELECT country, segment, COUNT(*) AS customers, SUM(credit_limit) AS total_credit
FROM customers
GROUP BY CUBE (country, segment)
ORDER BY country, segment;
----
-- Q: What is the year-to-date revenue at each month end?
SELECT LAST_DAY(ordered_at) AS month_end, SUM(total) AS revenue,
       SUM(SUM(total)) OVER (PARTITION BY YEAR(LAST_DAY(ordered_at)) ORDER BY LAST_DAY(ordered_at)) AS ytd
FROM orders
WHERE status IN ('shipped', 'open')
GROUP BY LAST_DAY(ordered_at)
ORDER BY month_end;
----
-- Q: What is the second highest list price in each category?
select distinct category, list_price
from (select category, list_price, dense_rank() over (partition by category order by list_price desc) as dr from products) ranked
where dr = 2
order by category
----
-- Q: How much more would we have earned if discounts had been capped at 15%?
SELECT SUM(quantity * unit_price * (discount - LEAST(discount, CAST(0.15 AS DECIMAL(4, 2))))) AS extra_revenue, COUNT(*) FILTER (WHERE discount > 0.15) AS affected_lines
FROM order_items;
----
-- Q: Who are our top 10 customers by lifetime spend?
SELECT c.customer_id, c.name, c.country, COUNT(*) AS orders, SUM(o.total) AS lifetime_spend
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
WHERE o.status <> 'cancelled'
GROUP BY c.customer_id, c.name, c.country
ORDER BY lifetime_spend DESC, c.customer_id
LIMIT 10;
----
-- Q: Which customers have never placed an order?
SELECT c.customer_id, c.name, c.signup_date
FROM customers AS c
LEFT ANTI JOIN orders AS o ON c.customer_id = o.customer_id
ORDER BY c.customer_id
----
-- Q: Which products have never been sold?
SELECT p.product_id, p.name, p.category
FROM products p
WHERE NOT EXISTS (SELECT 1 FROM order_items oi WHERE oi.product_id = p.product_id)
ORDER BY p.product_id;
----
-- Q: Who has referred the most customers, and how many of those are still active?
SELECT r.customer_id, r.name, COUNT(*) AS referrals, SUM(CASE WHEN c.is_active THEN 1 ELSE 0 END) AS still_active
FROM customers c
JOIN customers r ON c.referred_by = r.customer_id
GROUP BY r.customer_id, r.name
ORDER BY referrals DESC, r.customer_id
LIMIT 20;
----
-- Q: How deep do referral chains go?
WITH RECURSIVE chain AS (
  SELECT customer_id, 0 AS depth FROM customers WHERE referred_by IS NULL
  UNION ALL
  SELECT c.customer_id, chain.depth + 1
  FROM customers c JOIN chain ON c.referred_by = chain.customer_id
  WHERE chain.depth < 20
)
SELECT depth, COUNT(*) AS customers FROM chain GROUP BY depth ORDER BY depth;
----
-- Q: Show two-step referral chains: who referred the referrer?
select g.name as grand_referrer, p.name as referrer, c.name as customer, c.signup_date
from customers c, customers p, customers g
where c.referred_by = p.customer_id and p.referred_by = g.customer_id
order by g.customer_id, p.customer_id, c.customer_id
limit 100
----
-- Q: Which referred customers have outspent the person who referred them?
WITH spend AS (SELECT customer_id, SUM(total) AS amount FROM orders WHERE status = 'shipped' GROUP BY customer_id)
SELECT c.customer_id, c.name, mine.amount AS own_spend, c.referred_by, theirs.amount AS referrer_spend
FROM customers c
JOIN spend mine ON mine.customer_id = c.customer_id
JOIN spend theirs ON theirs.customer_id = c.referred_by
WHERE mine.amount > theirs.amount
ORDER BY mine.amount - theirs.amount DESC, c.customer_id
LIMIT 50;
----
-- Q: Which pairs of products are most often bought together?
SELECT pa.name AS product_a, pb.name AS product_b, COUNT(DISTINCT a.order_id) AS orders_together
FROM order_items a
JOIN order_items b ON a.order_id = b.order_id AND a.product_id < b.product_id
JOIN products pa ON pa.product_id = a.product_id
JOIN products pb ON pb.product_id = b.product_id
GROUP BY a.product_id, b.product_id, pa.name, pb.name
ORDER BY orders_together DESC, a.product_id, b.product_id
LIMIT 20;
----
-- Q: Compute support, confidence and lift between categories in a basket.
WITH baskets AS (
  SELECT DISTINCT oi.order_id, p.category FROM order_items oi JOIN products p ON p.product_id = oi.product_id
), singles AS (
  SELECT category, COUNT(*) AS n FROM baskets GROUP BY category
), pairs AS (
  SELECT a.category AS cat_a, b.category AS cat_b, COUNT(*) AS together
  FROM baskets a JOIN baskets b ON a.order_id = b.order_id
  WHERE a.category <> b.category
  GROUP BY a.category, b.category
), tot AS (
  SELECT COUNT(DISTINCT order_id) AS all_orders FROM baskets
)
SELECT cat_a, cat_b, ROUND(together / all_orders, 4) AS support, ROUND(together / sa.n, 4) AS confidence,
       ROUND(together * all_orders / (sa.n * sb.n), 3) AS lift
FROM pairs
JOIN singles sa ON sa.category = pairs.cat_a
JOIN singles sb ON sb.category = pairs.cat_b
CROSS JOIN tot
ORDER BY lift DESC, cat_a, cat_b;
----
-- Q: Build a monthly cohort retention table from each customer's first order.
WITH first_orders AS (
  SELECT customer_id, DATE_TRUNC('month', MIN(ordered_at)) AS cohort FROM orders GROUP BY customer_id
), activity AS (
  SELECT f.cohort, DATE_DIFF('month', f.cohort, DATE_TRUNC('month', o.ordered_at)) AS month_no, COUNT(DISTINCT o.customer_id) AS active
  FROM orders o JOIN first_orders f ON f.customer_id = o.customer_id
  GROUP BY 1, 2
)
SELECT cohort, month_no, active,
       ROUND(100.0 * active / FIRST_VALUE(active) OVER (PARTITION BY cohort ORDER BY month_no), 1) AS retention_pct
FROM activity
WHERE month_no <= 12
ORDER BY cohort, month_no;
----
-- Q: Which orders have a header total that does not match their lines?
SELECT o.order_id, o.total, l.line_total, o.total - l.line_total AS diff
FROM orders o
JOIN (SELECT order_id, ROUND(SUM(quantity * unit_price * (1 - discount)), 2) AS line_total FROM order_items GROUP BY order_id) l USING (order_id)
WHERE ABS(o.total - l.line_total) > 0.01
ORDER BY ABS(diff) DESC, o.order_id
LIMIT 100;
----
-- Q: Whose open orders exceed their credit limit?
select c.customer_id, c.name, c.credit_limit, sum(o.total) as exposure, sum(o.total) - c.credit_limit as over_by
from customers c
inner join orders o on o.customer_id = c.customer_id and o.status = 'open'
group by c.customer_id, c.name, c.credit_limit
having sum(o.total) > c.credit_limit
order by over_by desc, c.customer_id
----
-- Q: Are there returns for products that were not on the order?
SELECT return_id, order_id, product_id, refund
FROM returns
WHERE (order_id, product_id) NOT IN (SELECT order_id, product_id FROM order_items)
ORDER BY return_id;
----
-- Q: Where did we refund more than the customer paid for the item?
SELECT r.return_id, r.order_id, p.name, r.refund, SUM(oi.quantity * oi.unit_price * (1 - oi.discount)) AS paid
FROM returns r
JOIN order_items oi ON oi.order_id = r.order_id AND oi.product_id = r.product_id
JOIN products p ON p.product_id = r.product_id
GROUP BY r.return_id, r.order_id, p.name, r.refund
HAVING r.refund > paid
ORDER BY r.return_id;
----
-- Q: Which customers have bought from every category?
SELECT c.customer_id, c.name
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
JOIN order_items oi ON oi.order_id = o.order_id
JOIN products p ON p.product_id = oi.product_id
GROUP BY c.customer_id, c.name
HAVING COUNT(DISTINCT p.category) = (SELECT COUNT(DISTINCT category) FROM products)
ORDER BY c.customer_id;
----
-- Q: Who bought tools but never anything for the garden?
SELECT customer_id
FROM (
  SELECT o.customer_id AS customer_id FROM orders o JOIN order_items oi ON oi.order_id = o.order_id JOIN products p ON p.product_id = oi.product_id WHERE p.category = 'Tools'
  EXCEPT DISTINCT
  SELECT o.customer_id FROM orders o JOIN order_items oi ON oi.order_id = o.order_id JOIN products p ON p.product_id = oi.product_id WHERE p.category = 'Garden'
) t
ORDER BY customer_id;
----
-- Q: What are the top three products by revenue in each customer country?
SELECT c.country AS country, p.name AS product, sum(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue
FROM order_items AS oi
INNER JOIN orders AS o ON o.order_id = oi.order_id
INNER JOIN customers AS c ON c.customer_id = o.customer_id
INNER JOIN products AS p ON p.product_id = oi.product_id
GROUP BY country, p.product_id, product
ORDER BY country, revenue DESC, p.product_id
LIMIT 3 BY country
----
-- Q: Do an ABC classification of products by cumulative revenue.
WITH rev AS (
  SELECT p.product_id, p.name, SUM(oi.quantity * oi.unit_price * (1 - oi.discount))::Float64 AS revenue
  FROM products p JOIN order_items oi ON oi.product_id = p.product_id
  GROUP BY p.product_id, p.name
), cum AS (
  SELECT *, SUM(revenue) OVER (ORDER BY revenue DESC, product_id) / SUM(revenue) OVER () AS cum_share FROM rev
)
SELECT CASE WHEN cum_share <= 0.8 THEN 'A' WHEN cum_share <= 0.95 THEN 'B' ELSE 'C' END AS abc_class, COUNT(*) AS products, ROUND(SUM(revenue), 2) AS class_revenue
FROM cum
GROUP BY 1
ORDER BY 1;
----
-- Q: Score customers on recency, frequency and monetary value and list the champions.
WITH base AS (
  SELECT customer_id, MAX(ordered_at) AS last_order, COUNT(*) AS frequency, SUM(total) AS monetary
  FROM orders WHERE status = 'shipped' GROUP BY customer_id
), scored AS (
  SELECT base.*,
         NTILE(5) OVER (ORDER BY last_order, customer_id) AS r,
         NTILE(5) OVER (ORDER BY frequency, customer_id) AS f,
         NTILE(5) OVER (ORDER BY monetary, customer_id) AS m
  FROM base
)
SELECT c.customer_id, c.name, s.r, s.f, s.m, s.monetary
FROM scored s JOIN customers c ON c.customer_id = s.customer_id
WHERE s.r >= 4 AND s.f >= 4 AND s.m >= 4
ORDER BY s.monetary DESC, c.customer_id;
----
-- Q: Find possible duplicate orders: the same customer ordering twice within an hour.
SELECT a.customer_id, a.order_id AS first_order, b.order_id AS second_order, a.total AS first_total, b.total AS second_total,
       TIMESTAMPDIFF(MINUTE, a.ordered_at, b.ordered_at) AS minutes_apart
FROM orders a
JOIN orders b ON a.customer_id = b.customer_id AND a.order_id <> b.order_id
WHERE b.ordered_at BETWEEN a.ordered_at AND DATE_ADD(a.ordered_at, INTERVAL 1 HOUR)
ORDER BY first_order, second_order;
----
-- Q: Which orders are more than twice the customer's own average?
SELECT o.order_id, o.customer_id, o.total
FROM orders o
WHERE o.total > 2 * (SELECT AVG(o2.total) FROM orders o2 WHERE o2.customer_id = o.customer_id)
ORDER BY o.total DESC, o.order_id
LIMIT 50;
----
-- Q: For each corporate customer in Germany, show the order count and last order date.
SELECT c.customer_id, c.name,
       (SELECT COUNT(*) FROM orders o WHERE o.customer_id = c.customer_id) AS order_count,
       (SELECT MAX(o.ordered_at) FROM orders o WHERE o.customer_id = c.customer_id) AS last_order
FROM customers c
WHERE c.segment = 'Corporate' AND c.country = 'DE'
ORDER BY c.customer_id;
----
-- Q: Which products cost more than every book we sell?
SELECT product_id, name, category, list_price
FROM products
WHERE list_price > ALL (SELECT list_price FROM products WHERE category = 'Books')
ORDER BY list_price DESC, product_id;
----
-- Q: Which suppliers have had any product returned as damaged?
SELECT supplier_id, name, rating
FROM suppliers
WHERE supplier_id = ANY (SELECT p.supplier_id FROM products p JOIN returns r ON r.product_id = p.product_id WHERE r.reason = 'damaged')
ORDER BY rating, supplier_id;
----
-- Q: Build a supplier scorecard with products, revenue, refunds and refund rate.
WITH sales AS (
  SELECT product_id, SUM(quantity) AS units, SUM(quantity * unit_price * (1 - discount)) AS revenue FROM order_items GROUP BY product_id
), refunds AS (
  SELECT product_id, COUNT(*) AS n, SUM(refund) AS refunded FROM returns GROUP BY product_id
)
SELECT s.supplier_id, s.name, s.rating, COUNT(*) AS products,
       COALESCE(SUM(sa.revenue), 0) AS total_revenue,
       COALESCE(SUM(rf.refunded), 0) AS total_refunded,
       ROUND(100 * SUM(rf.refunded)::Float64 / NULLIF(SUM(sa.revenue)::Float64, 0), 2) AS refund_pct
FROM suppliers s
JOIN products p ON p.supplier_id = s.supplier_id
LEFT JOIN sales sa ON sa.product_id = p.product_id
LEFT JOIN refunds rf ON rf.product_id = p.product_id
GROUP BY s.supplier_id, s.name, s.rating
ORDER BY total_revenue DESC, s.supplier_id;
----
-- Q: What was the last page a customer viewed before each web order in December 2024?
SELECT o.order_id, o.customer_id, o.ordered_at, v.created_at AS viewed_at, v.url
FROM orders AS o
ASOF INNER JOIN
(
    SELECT assumeNotNull(customer_id) AS cid, created_at, url
    FROM events
    WHERE event_type = 'view' AND customer_id IS NOT NULL
) AS v ON o.customer_id = v.cid AND o.ordered_at >= v.created_at
WHERE o.channel = 'web' AND toYYYYMM(o.ordered_at) = 202412
ORDER BY o.order_id
----
-- Q: Do customers who are more active on the platform spend more?
WITH
    activity AS (SELECT customer_id, count() AS n FROM events WHERE customer_id IS NOT NULL GROUP BY customer_id),
    spend AS (SELECT customer_id, sum(total) AS amount FROM orders GROUP BY customer_id)
SELECT multiIf(a.n = 0, '0 none', a.n < 10, '1 light', a.n < 50, '2 regular', '3 heavy') AS usage, count() AS customers, round(avg(s.amount), 2) AS avg_spend
FROM customers AS c
LEFT JOIN activity AS a ON a.customer_id = c.customer_id
LEFT JOIN spend AS s ON s.customer_id = c.customer_id
GROUP BY usage
ORDER BY usage
----
-- Q: Which customers often connect from a country other than the one on their account?
SELECT c.customer_id, c.name, c.country, count() AS total_events,
       countIf(JSONExtractString(e.payload, 'geo', 'country') != c.country) AS abroad
FROM events AS e
INNER JOIN customers AS c ON e.customer_id = c.customer_id
GROUP BY ALL
HAVING abroad > total_events / 2
ORDER BY abroad DESC, c.customer_id
LIMIT 50
----
-- Q: How long does it take from signup to first order in each segment?
select c.segment, count(*) as customers,
       round(avg(f.first_day - c.signup_date), 1) as avg_days,
       median(f.first_day - c.signup_date) as median_days
from customers c
join (select customer_id, min(ordered_at)::date as first_day from orders group by customer_id) f on f.customer_id = c.customer_id
where f.first_day >= c.signup_date
group by c.segment
order by c.segment
----
-- Q: How is monthly revenue split between new and returning customers?
SELECT toStartOfMonth(o.ordered_at) AS month,
       sumIf(o.total, toStartOfMonth(f.first_at) = month) AS new_revenue,
       sumIf(o.total, toStartOfMonth(f.first_at) < month) AS returning_revenue
FROM orders AS o
INNER JOIN (SELECT customer_id, min(ordered_at) AS first_at FROM orders GROUP BY customer_id) AS f USING customer_id
GROUP BY month
ORDER BY month
----
-- Q: Which customers spent over 2,000 in 2023 and nothing in 2024?
SELECT c.customer_id, c.name, IFNULL(c.email, 'n/a') AS contact, SUM(o.total) AS spend_2023
FROM customers c, orders o
WHERE c.customer_id = o.customer_id
  AND YEAR(o.ordered_at) = 2023
  AND c.customer_id NOT IN (SELECT customer_id FROM orders WHERE YEAR(ordered_at) = 2024)
GROUP BY c.customer_id, c.name, c.email
HAVING spend_2023 > 2000
ORDER BY spend_2023 DESC, c.customer_id;
----
-- Q: Print the invoice lines for order 500.
SELECT oi.line_no, p.name AS product, s.name AS supplier, oi.quantity, oi.unit_price, oi.discount,
       ROUND(oi.quantity * oi.unit_price * (1 - oi.discount), 2) AS line_total
FROM order_items oi
JOIN products p ON p.product_id = oi.product_id
LEFT JOIN suppliers s ON s.supplier_id = p.supplier_id
WHERE oi.order_id = 500
ORDER BY oi.line_no;
----
-- Q: Give me a timeline of customer 42: signup, orders, returns and issues.
SELECT * FROM (
  SELECT toDateTime(signup_date) AS happened_at, 'signup' AS kind, name AS detail FROM customers WHERE customer_id = 42
  UNION ALL
  SELECT ordered_at, 'order', concat('#', toString(order_id), ' ', toString(status)) FROM orders WHERE customer_id = 42
  UNION ALL
  SELECT toDateTime(r.returned_on), 'return', r.reason FROM returns r JOIN orders o ON o.order_id = r.order_id WHERE o.customer_id = 42
  UNION ALL
  SELECT created_at, 'issue', title FROM events WHERE customer_id = 42 AND event_type = 'issue'
) AS timeline
ORDER BY happened_at, kind, detail;
----
-- Q: Show revenue by country, by category, by both, and overall in one result.
SELECT c.country, p.category, GROUPING(c.country, p.category) AS grp, SUM(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
JOIN order_items oi ON oi.order_id = o.order_id
JOIN products p ON p.product_id = oi.product_id
GROUP BY GROUPING SETS ((c.country, p.category), (c.country), (p.category), ())
ORDER BY grp, c.country, p.category;
----
-- Q: Give me revenue by segment and year with subtotals.
SELECT c.segment, YEAR(o.ordered_at) AS yr, COUNT(*) AS order_count, SUM(o.total) AS revenue
FROM orders o INNER JOIN customers c ON c.customer_id = o.customer_id
GROUP BY c.segment, yr WITH ROLLUP
ORDER BY c.segment, yr;
----
-- Q: Who was the biggest spender in each country in each year?
SELECT c.country, toYear(o.ordered_at) AS yr, c.customer_id, c.name, sum(o.total) AS spend
FROM orders o JOIN customers c ON c.customer_id = o.customer_id
GROUP BY c.country, yr, c.customer_id, c.name
QUALIFY row_number() OVER (PARTITION BY c.country, yr ORDER BY spend DESC, c.customer_id) = 1
ORDER BY c.country, yr
----
-- Q: Which city and category combinations had no sales in December 2024?
SELECT ci.city, ca.category
FROM (SELECT DISTINCT city FROM customers) ci
CROSS JOIN (SELECT DISTINCT category FROM products) ca
WHERE (ci.city, ca.category) NOT IN (
  SELECT c.city, p.category
  FROM customers c, orders o, order_items oi, products p
  WHERE c.customer_id = o.customer_id AND o.order_id = oi.order_id AND oi.product_id = p.product_id AND o.ordered_at >= '2024-12-01')
ORDER BY ci.city, ca.category;
----
-- Q: What are the heaviest orders we shipped?
select o.order_id, c.country, round(sum(oi.quantity * p.weight_kg), 2) as kg, count(*) as lines
from orders o
join customers c on c.customer_id = o.customer_id
join order_items oi on oi.order_id = o.order_id
join products p on p.product_id = oi.product_id
where o.status = 'shipped'
group by 1, 2
order by 3 desc, 1
limit 15
----
-- Q: How much revenue does each product tag bring per year?
SELECT tag, toYear(o.ordered_at) AS year, sum(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue
FROM order_items AS oi
INNER JOIN orders AS o ON o.order_id = oi.order_id
INNER JOIN (SELECT product_id, arrayJoin(tags) AS tag FROM products) AS t ON t.product_id = oi.product_id
GROUP BY tag, year
ORDER BY tag, year
----
-- Q: Which sizes are most often returned as the wrong size?
SELECT p.category, p.attributes['size'] AS size, countIf(r.reason = 'wrong size') AS wrong_size, count() AS all_returns, round(wrong_size / all_returns, 3) AS share
FROM returns AS r
ANY LEFT JOIN products AS p ON r.product_id = p.product_id
GROUP BY p.category, size
ORDER BY wrong_size DESC, p.category, size
----
-- Q: Does slow shipping lead to more returns?
SELECT CASE WHEN d <= 2 THEN '0-2' WHEN d <= 5 THEN '3-5' ELSE '6+' END AS ship_days, COUNT(*) AS orders, ROUND(100 * AVG(was_returned), 2) AS return_pct
FROM (
  SELECT o.ship_date - o.ordered_at::date AS d,
         CASE WHEN EXISTS (SELECT 1 FROM returns r WHERE r.order_id = o.order_id) THEN 1 ELSE 0 END AS was_returned
  FROM orders o
  WHERE o.ship_date IS NOT NULL
) x
GROUP BY 1
ORDER BY 1;
----
-- Q: Give me a monthly P&L for 2024: revenue, cost of goods, refunds and gross profit.
WITH sales AS (
  SELECT date_trunc('month', o.ordered_at)::date AS month,
         sum(oi.quantity * oi.unit_price * (1 - oi.discount)) AS revenue,
         sum(oi.quantity * p.cost) AS cogs
  FROM orders o
  JOIN order_items oi ON oi.order_id = o.order_id
  JOIN products p ON p.product_id = oi.product_id
  WHERE o.status <> 'cancelled'
  GROUP BY 1
), refunds AS (
  SELECT date_trunc('month', returned_on)::date AS month, sum(refund) AS refunded FROM returns GROUP BY 1
)
SELECT s.month, s.revenue, s.cogs, coalesce(r.refunded, 0) AS refunds, s.revenue - s.cogs - coalesce(r.refunded, 0) AS gross_profit
FROM sales s
LEFT JOIN refunds r ON r.month = s.month
WHERE s.month BETWEEN '2024-01-01' AND '2024-12-01'
ORDER BY s.month;
----
-- Q: Who starred a project and later pushed to it?
SELECT s.project, COUNT(DISTINCT s.user_login) AS converted_users
FROM events s
JOIN events p ON p.project = s.project AND p.user_login = s.user_login
WHERE s.event_type = 'star' AND p.event_type = 'push' AND p.created_at > s.created_at
GROUP BY s.project
ORDER BY converted_users DESC, s.project
LIMIT 20;
----
-- Q: How quickly do issues get a first comment in each project?
WITH opened AS (
  SELECT project, number, MIN(created_at) AS opened_at FROM events WHERE event_type = 'issue' AND action = 'opened' GROUP BY project, number
), responses AS (
  SELECT i.project, i.number, i.opened_at, MIN(c.created_at) AS first_comment
  FROM opened i
  JOIN events c ON c.project = i.project AND c.number = i.number
  WHERE c.event_type = 'comment' AND c.created_at >= i.opened_at
  GROUP BY i.project, i.number, i.opened_at
)
SELECT project, COUNT(*) AS issues, ROUND(AVG(first_comment - opened_at) / 3600, 1) AS avg_hours
FROM responses
GROUP BY project
ORDER BY avg_hours, project;
----
-- Q: Which pairs of projects share the most contributors?
with contrib as (select distinct project, user_login from events where event_type in ('push', 'merge'))
select a.project as project_a, b.project as project_b, count(*) as shared
from contrib a, contrib b
where a.user_login = b.user_login and a.project < b.project
group by a.project, b.project
order by shared desc, project_a, project_b
limit 20
----
-- Q: How many sessions does each user have, with a 30-minute inactivity timeout?
SELECT user_login, count() AS total_events, 1 + arrayCount(gap -> gap > 1800, arrayDifference(arraySort(groupArray(toUnixTimestamp(created_at))))) AS sessions
FROM events
GROUP BY user_login
ORDER BY sessions DESC, user_login
LIMIT 25
----
-- Q: What do users typically do next after each event type?
SELECT event_type, next_type, count() AS transitions
FROM
(
    SELECT event_type,
           leadInFrame(toString(event_type)) OVER (PARTITION BY user_login ORDER BY created_at, event_id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS next_type
    FROM events
)
WHERE next_type != ''
GROUP BY event_type, next_type
ORDER BY event_type, transitions DESC, next_type
----
-- Q: What is our DAU/MAU stickiness per month?
SELECT toStartOfMonth(day) AS month, round(avg(dau), 1) AS avg_dau, uniqExactMerge(users) AS mau, round(avg_dau / mau, 3) AS stickiness
FROM (SELECT toDate(created_at) AS day, uniqExact(user_login) AS dau, uniqExactState(user_login) AS users FROM events GROUP BY day)
GROUP BY month
ORDER BY month
----
-- Q: Show issues opened and closed per week and the running backlog.
SELECT toMonday(created_at) AS week,
       countIf(action IN ('opened', 'reopened')) AS opened,
       countIf(action = 'closed') AS closed,
       sum(opened - closed) OVER (ORDER BY week) AS backlog
FROM events
WHERE event_type = 'issue'
GROUP BY week
ORDER BY week
----
-- Q: How does the merge rate depend on the size of the change?
WITH additions + deletions AS changed
SELECT roundDown(changed, [0, 10, 50, 250, 1000]) AS size_from, count() AS requests, round(avg(merged) * 100, 1) AS merged_pct
FROM events
WHERE event_type = 'merge'
GROUP BY size_from
ORDER BY size_from
----
-- Q: Which campaign sources appear in our URLs?
SELECT extractURLParameter(url, 'utm_source') AS source, count() AS hits, uniqExact(user_login) AS users
FROM events
WHERE source != ''
GROUP BY source
ORDER BY hits DESC, source
----
-- Q: What are the slowest pages on average, ignoring query strings?
SELECT cutQueryStringAndFragment(url) AS page, count() AS views, round(avg(duration_ms), 1) AS avg_ms
FROM events
PREWHERE event_type = 'view'
GROUP BY page
HAVING views >= 3
ORDER BY avg_ms DESC, page
LIMIT 20
----
-- Q: How much of the traffic comes from private IP ranges?
SELECT
    countIf(isIPAddressInRange(toString(ip), '10.0.0.0/8') OR isIPAddressInRange(toString(ip), '192.168.0.0/16') OR isIPAddressInRange(toString(ip), '172.16.0.0/12')) AS private_hits,
    count() AS all_hits,
    round(private_hits / all_hits * 100, 2) AS pct
FROM events
----
-- Q: Which IP addresses are shared by several logins?
SELECT ip, uniqExact(user_login) AS logins, arraySlice(arraySort(groupUniqArray(user_login)), 1, 5) AS examples
FROM events
GROUP BY ip
HAVING logins > 1
ORDER BY logins DESC, ip
LIMIT 20
----
-- Q: Which top-level directories change most in each project?
SELECT project, arrayElement(splitByChar('/', path), 1) AS dir, count() AS changes
FROM events
WHERE event_type = 'push' AND notEmpty(path)
GROUP BY project, dir
ORDER BY project, changes DESC, dir
LIMIT 2 BY project
LIMIT 100
----
-- Q: What is the Apdex score by browser, with a 500 ms target?
WITH 500 AS t
SELECT JSON_VALUE(payload, '$.browser') AS browser,
       round((countIf(duration_ms <= t) + countIf(duration_ms > t AND duration_ms <= 4 * t) / 2) / count(), 3) AS apdex
FROM events
GROUP BY browser
ORDER BY apdex DESC, browser
----
-- Q: Are any event payloads malformed or missing keys?
SELECT countIf(NOT isValidJSON(payload)) AS invalid, countIf(NOT JSONHas(payload, 'browser')) AS no_browser, countIf(NOT JSONHas(payload, 'geo', 'country')) AS no_country, count() AS checked
FROM events
----
-- Q: Which keys occur in the payloads?
SELECT arrayJoin(JSONExtractKeys(payload)) AS key, count() AS n FROM events GROUP BY key ORDER BY n DESC, key
----
-- Q: Do we have duplicate event ids?
select count() - uniqExact(event_id) as duplicates from events
----
-- Q: What were the busiest 15-minute windows?
SELECT toStartOfInterval(created_at, INTERVAL 15 MINUTE) AS slot, count() AS n FROM events GROUP BY slot ORDER BY n DESC, slot LIMIT 10
----
-- Q: At what local hour are users in Japan active?
SELECT toHour(toTimeZone(created_at, 'Asia/Tokyo')) AS tokyo_hour, count() AS n
FROM events
WHERE JSONExtractString(payload, 'geo', 'country') = 'JP'
GROUP BY tokyo_hour
ORDER BY tokyo_hour
----
-- Q: Which projects depend on one person for most of their pushes?
SELECT project, argMax(user_login, (pushes, user_login)) AS top_contributor, max(pushes) AS top_pushes, sum(pushes) AS all_pushes, round(top_pushes / all_pushes, 2) AS share
FROM (SELECT project, user_login, count() AS pushes FROM events WHERE event_type = 'push' GROUP BY project, user_login)
GROUP BY project
ORDER BY share DESC, project
LIMIT 20
----
-- Q: Which projects are trending: stars in the last 30 days of data versus the 30 days before?
WITH (SELECT max(created_at) FROM events) AS latest
SELECT project,
       countIf(created_at > latest - INTERVAL 30 DAY) AS recent,
       countIf(created_at <= latest - INTERVAL 30 DAY) AS previous,
       recent - previous AS delta
FROM events
WHERE event_type = 'star' AND created_at > subtractDays(latest, 60)
GROUP BY project
ORDER BY delta DESC, project
LIMIT 10
----
-- Q: Which bugs that are not documentation issues have never been closed?
SELECT project, number, title, created_at, labels
FROM events
WHERE event_type = 'issue' AND has(labels, 'bug') AND NOT has(labels, 'docs') AND toYear(closed_at) = 1970
ORDER BY created_at, event_id
LIMIT 50
----
-- Q: Who gets @-mentioned most in comments?
SELECT mention, count() AS times
FROM events
ARRAY JOIN extractAll(body, '@([\\w-]+)') AS mention
WHERE event_type = 'comment'
GROUP BY mention
ORDER BY times DESC, mention
LIMIT 20
----
-- Q: What fraction of events is anonymous, per event type?
select event_type, round(avg(isNull(customer_id)), 4) as anonymous_share from events group by event_type order by anonymous_share desc, event_type
----
-- Q: How many new users appear each month, and what is the cumulative total?
SELECT month, count() AS new_users, sum(count()) OVER (ORDER BY month) AS cumulative
FROM (SELECT toStartOfMonth(min(created_at)) AS month FROM events GROUP BY user_login)
GROUP BY month
ORDER BY month
----
-- Q: What are the most common first three actions of a user?
SELECT journey, count() AS users
FROM
(
    SELECT arrayStringConcat(arrayMap(x -> x.2, arraySlice(arraySort(groupArray((created_at, toString(event_type)))), 1, 3)), ' > ') AS journey
    FROM events
    GROUP BY user_login
)
GROUP BY journey
ORDER BY users DESC, journey
LIMIT 15
----
-- Q: Who wrote the most net lines of code? Make the numbers readable.
SELECT user_login, formatReadableQuantity(sum(additions)) AS added, formatReadableQuantity(sum(deletions)) AS removed, toInt64(sum(additions)) - toInt64(sum(deletions)) AS net
FROM events
WHERE event_type = 'push'
GROUP BY user_login
ORDER BY net DESC, user_login
LIMIT 10
----
-- Q: How long do merge requests stay open on average, in human terms?
SELECT project, formatReadableTimeDelta(round(avg(closed_at - created_at)), 'days') AS avg_open_time, count() AS n
FROM events
WHERE event_type = 'merge' AND closed_at != '1970-01-01 00:00:00'
GROUP BY project
ORDER BY n DESC, project
LIMIT 20
----
-- Q: Give the minimum, maximum and average of the numeric product columns.
SELECT COLUMNS('list_price|cost|weight_kg') APPLY min, COLUMNS('list_price|cost|weight_kg') APPLY max, COLUMNS('list_price|cost|weight_kg') APPLY avg FROM products
----
-- Q: Show the ten latest events without the bulky text columns.
SELECT * EXCEPT (body, payload) FROM events ORDER BY created_at DESC, event_id LIMIT 10
----
-- Q: List every attribute key and value with the number of products that have it.
SELECT k, v, count() AS products
FROM products
ARRAY JOIN mapKeys(attributes) AS k, mapValues(attributes) AS v
GROUP BY k, v
ORDER BY k, products DESC, v
----
-- Q: Which products are the most similar to product 7 by tags?
WITH (SELECT tags FROM products WHERE product_id = 7) AS target
SELECT product_id, name, tags, length(arrayIntersect(tags, target)) AS shared_tags
FROM products
WHERE product_id != 7 AND hasAny(tags, target)
ORDER BY shared_tags DESC, product_id
LIMIT 10
----
-- Q: What is the linear trend of daily revenue?
SELECT round(fit.1, 4) AS slope_per_day, round(fit.2, 2) AS intercept
FROM
(
    SELECT simpleLinearRegression(toFloat64(day - toDate('2022-01-01')), revenue) AS fit
    FROM (SELECT toDate(ordered_at) AS day, toFloat64(sum(total)) AS revenue FROM orders GROUP BY day)
)
----
-- Q: What is the Gini coefficient of customer spend?
WITH arraySort(groupArray(spend)) AS xs, length(xs) AS n
SELECT round(2 * arraySum(arrayMap((x, i) -> x * i, xs, arrayEnumerate(xs))) / (n * arraySum(xs)) - (n + 1) / n, 4) AS gini
FROM (SELECT toFloat64(sum(total)) AS spend FROM orders GROUP BY customer_id)
----
-- Q: Which weekday brings the most revenue?
SELECT dateName('weekday', ordered_at) AS weekday, sum(total) AS revenue, round(avg(total), 2) AS aov FROM orders GROUP BY weekday ORDER BY revenue DESC, weekday
----
-- Q: Show open orders by priority name.
SELECT priority, transform(priority, [1, 2, 3, 4, 5], ['urgent', 'high', 'medium', 'low', 'lowest'], 'unknown') AS priority_name, count() AS open_orders, sum(total) AS value
FROM orders
WHERE status = 'open'
GROUP BY priority
ORDER BY priority
----
-- Q: How did Black Friday go each year?
SELECT toDate(ordered_at) AS day, count() AS orders, uniqExact(customer_id) AS buyers, sum(total) AS revenue
FROM orders
WHERE day IN ('2022-11-25', '2023-11-24', '2024-11-29')
GROUP BY day
ORDER BY day
----
-- Q: On which days of 2024 did we have no returns at all?
SELECT toDate('2024-01-01') + number AS day
FROM numbers(366)
WHERE day NOT IN (SELECT returned_on FROM returns)
ORDER BY day
----
-- Q: Which orders list the same product on more than one line?
SELECT order_id, product_id, arraySort(groupArray(line_no)) AS lines FROM order_items GROUP BY order_id, product_id HAVING length(lines) > 1 ORDER BY order_id, product_id LIMIT 100
----
-- Q: Who are the five top-rated suppliers, including ties?
SELECT name, country, rating FROM suppliers ORDER BY rating DESC LIMIT 5 WITH TIES
----
-- Q: Give me a repeatable 2% sample of active customers for a survey.
SELECT customer_id, name, email FROM customers WHERE is_active AND isNotNull(email) AND cityHash64(customer_id) % 50 = 0 ORDER BY customer_id
----
-- Q: For each channel, give 2024 monthly revenue as an array, together with the running total.
SELECT channel, arrayMap(t -> t.2, arraySort(groupArray((m, revenue)))) AS monthly, arrayCumSum(monthly) AS running
FROM (SELECT channel, toMonth(ordered_at) AS m, sum(total) AS revenue FROM orders WHERE toYear(ordered_at) = 2024 GROUP BY channel, m)
GROUP BY channel
ORDER BY channel
----
-- Q: How many rows are in each table?
SELECT * FROM (
    SELECT 'customers' AS table_name, count() AS row_count FROM customers
    UNION ALL SELECT 'products', count() FROM products
    UNION ALL SELECT 'suppliers', count() FROM suppliers
    UNION ALL SELECT 'orders', count() FROM orders
    UNION ALL SELECT 'order_items', count() FROM order_items
    UNION ALL SELECT 'returns', count() FROM returns
    UNION ALL SELECT 'events', count() FROM events
)
ORDER BY table_name
----
-- Q: What is the favourite category of each segment in each country?
SELECT country, segment, argMax(category, (units, category)) AS favourite, max(units) AS favourite_units
FROM
(
    SELECT c.country AS country, c.segment AS segment, p.category AS category, sum(oi.quantity) AS units
    FROM order_items AS oi
    JOIN orders AS o ON oi.order_id = o.order_id
    JOIN customers AS c ON o.customer_id = c.customer_id
    JOIN products AS p ON oi.product_id = p.product_id
    GROUP BY ALL
)
GROUP BY country, segment
ORDER BY country, segment
----
-- Q: Which active customers have had an order returned?
SELECT c.customer_id, c.name, c.segment
FROM customers AS c
LEFT SEMI JOIN (SELECT customer_id FROM orders WHERE status = 'returned') AS o ON c.customer_id = o.customer_id
WHERE c.is_active
ORDER BY c.customer_id
LIMIT 100
----
-- Q: Which suppliers have no products in the catalogue?
SELECT s.supplier_id, s.name
FROM products p
RIGHT JOIN suppliers s ON s.supplier_id = p.supplier_id
WHERE p.product_id IS NULL
ORDER BY s.supplier_id
SETTINGS join_use_nulls = 1
----
-- Q: Compare the number of customers and suppliers in every country.
SELECT country, customer_count, supplier_count
FROM (SELECT toString(country) AS country, count() AS customer_count FROM customers GROUP BY country) AS c
FULL JOIN (SELECT toString(country) AS country, count() AS supplier_count FROM suppliers GROUP BY country) AS s USING (country)
ORDER BY country
----
-- Q: Which countries do we deal with at all, as a market or as a source?
SELECT country FROM (SELECT CAST(country AS VARCHAR) AS country FROM customers UNION DISTINCT SELECT CAST(country AS VARCHAR) FROM suppliers) u ORDER BY country;
----
-- Q: What else do buyers of product 10 purchase?
SELECT p.product_id, p.name, count(DISTINCT o.customer_id) AS buyers
FROM orders o
JOIN order_items oi ON oi.order_id = o.order_id
JOIN products p ON p.product_id = oi.product_id
WHERE oi.product_id <> 10
  AND o.customer_id IN (SELECT o2.customer_id FROM orders o2 JOIN order_items i2 ON i2.order_id = o2.order_id WHERE i2.product_id = 10)
GROUP BY p.product_id, p.name
ORDER BY buyers DESC, p.product_id
LIMIT 10;
----
-- Q: For each product, is there a cheaper one of the same brand and category from a better-rated supplier?
select p1.product_id, p1.name, count(*) as alternatives, min(p2.cost) as best_cost, p1.cost as current_cost
from products p1, suppliers s1, products p2, suppliers s2
where p1.supplier_id = s1.supplier_id
  and p2.supplier_id = s2.supplier_id
  and p1.category = p2.category
  and p1.brand = p2.brand
  and p2.cost < p1.cost
  and s2.rating > s1.rating
group by p1.product_id, p1.name, p1.cost
order by p1.product_id
limit 100
----
-- Q: How concentrated is each category among suppliers (Herfindahl index)?
WITH shares AS (
    SELECT p.category, p.supplier_id,
           toFloat64(sum(oi.quantity * oi.unit_price)) AS revenue,
           revenue / sum(revenue) OVER (PARTITION BY p.category) AS share
    FROM order_items AS oi INNER JOIN products AS p USING (product_id)
    GROUP BY p.category, p.supplier_id
)
SELECT category, count() AS suppliers, round(sum(pow(share * 100, 2))) AS hhi
FROM shares
GROUP BY category
ORDER BY hhi DESC, category
----
-- Q: Split the 2023 to 2024 revenue change per category into price and volume effects.
with y as (
  select p.category as category, extract(year from o.ordered_at) as yr,
         sum(oi.quantity) as units,
         cast(sum(oi.quantity * oi.unit_price * (1 - oi.discount)) as double precision) as revenue
  from orders o, order_items oi, products p
  where o.order_id = oi.order_id and oi.product_id = p.product_id and o.status = 'shipped'
  group by 1, 2
)
select a.category,
       round(b.revenue - a.revenue, 2) as total_change,
       round((b.units - a.units) * a.revenue / a.units, 2) as volume_effect,
       round((b.revenue / b.units - a.revenue / a.units) * b.units, 2) as price_effect
from y a join y b on a.category = b.category and a.yr = 2023 and b.yr = 2024
order by a.category
----
-- Q: What is net revenue retention from 2023 to 2024 in each segment?
WITH prev AS (SELECT customer_id, SUM(total) AS amt FROM orders WHERE YEAR(ordered_at) = 2023 AND status = 'shipped' GROUP BY customer_id),
     curr AS (SELECT customer_id, SUM(total) AS amt FROM orders WHERE YEAR(ordered_at) = 2024 AND status = 'shipped' GROUP BY customer_id)
SELECT c.segment, SUM(prev.amt) AS base_2023, SUM(IFNULL(curr.amt, 0)) AS retained_2024, ROUND(100 * SUM(IFNULL(curr.amt, 0)) / SUM(prev.amt), 1) AS nrr_pct
FROM prev
INNER JOIN customers c ON c.customer_id = prev.customer_id
LEFT JOIN curr ON curr.customer_id = prev.customer_id
GROUP BY c.segment
ORDER BY c.segment;
----
-- Q: How do customers move between channels from their first order to their second?
WITH seq AS (
  SELECT customer_id, channel, ordered_at, ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY ordered_at, order_id) AS n FROM orders
)
SELECT a.channel AS first_channel, b.channel AS second_channel, COUNT(*) AS customers, ROUND(AVG(DATEDIFF('day', a.ordered_at, b.ordered_at)), 1) AS avg_days_between
FROM seq a JOIN seq b ON b.customer_id = a.customer_id AND b.n = a.n + 1
WHERE a.n = 1
GROUP BY a.channel, b.channel
ORDER BY first_channel, second_channel;
----
-- Q: Which customers increased their spending every year?
select c.customer_id, c.name, y22.amt as spend_2022, y23.amt as spend_2023, y24.amt as spend_2024
from customers c,
     (select customer_id, sum(total) amt from orders where year(ordered_at) = 2022 group by customer_id) y22,
     (select customer_id, sum(total) amt from orders where year(ordered_at) = 2023 group by customer_id) y23,
     (select customer_id, sum(total) amt from orders where year(ordered_at) = 2024 group by customer_id) y24
where c.customer_id = y22.customer_id and c.customer_id = y23.customer_id and c.customer_id = y24.customer_id
  and y23.amt > y22.amt and y24.amt > y23.amt
order by spend_2024 desc, c.customer_id
----
-- Q: Which products climbed the most places in the sales ranking between 2023 and 2024?
WITH ranked AS (
  SELECT oi.product_id, toYear(o.ordered_at) AS yr, RANK() OVER (PARTITION BY toYear(o.ordered_at) ORDER BY SUM(oi.quantity) DESC) AS pos
  FROM order_items oi JOIN orders o ON o.order_id = oi.order_id
  GROUP BY oi.product_id, toYear(o.ordered_at)
)
SELECT p.name, r23.pos AS rank_2023, r24.pos AS rank_2024, r23.pos - r24.pos AS places_gained
FROM ranked r23
JOIN ranked r24 ON r24.product_id = r23.product_id AND r24.yr = 2024
JOIN products p ON p.product_id = r23.product_id
WHERE r23.yr = 2023
ORDER BY places_gained DESC, p.product_id
LIMIT 15;
----
-- Q: Which customers ordered in at least four consecutive months?
WITH months AS (
  SELECT DISTINCT customer_id, EXTRACT(YEAR FROM ordered_at) * 12 + EXTRACT(MONTH FROM ordered_at) AS m FROM orders
), islands AS (
  SELECT customer_id, m - ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY m) AS grp FROM months
), runs AS (
  SELECT customer_id, grp, COUNT(*) AS len FROM islands GROUP BY customer_id, grp
)
SELECT c.customer_id, c.name, MAX(r.len) AS longest_run
FROM runs r JOIN customers c ON c.customer_id = r.customer_id
GROUP BY c.customer_id, c.name
HAVING MAX(r.len) >= 4
ORDER BY longest_run DESC, c.customer_id;
----
-- Q: Which orders consist only of eco products?
SELECT o.order_id, o.ordered_at, o.total
FROM orders o
WHERE EXISTS (SELECT 1 FROM order_items oi WHERE oi.order_id = o.order_id)
  AND NOT EXISTS (
    SELECT 1 FROM order_items oi JOIN products p ON p.product_id = oi.product_id
    WHERE oi.order_id = o.order_id AND NOT has(p.tags, 'eco'))
ORDER BY o.total DESC, o.order_id
LIMIT 50;
----
-- Q: Which suppliers have never had a product returned for being late?
SELECT s.supplier_id, s.name
FROM suppliers s
WHERE NOT EXISTS (
  SELECT 1 FROM products p
  WHERE p.supplier_id = s.supplier_id
    AND EXISTS (SELECT 1 FROM returns r WHERE r.product_id = p.product_id AND r.reason = 'late'))
ORDER BY s.supplier_id;
----
-- Q: Whose most recent order was cancelled?
SELECT c.customer_id, c.name, o.order_id, o.ordered_at, o.total
FROM customers c
JOIN orders o ON o.customer_id = c.customer_id
WHERE o.status = 'cancelled'
  AND o.ordered_at = (SELECT MAX(x.ordered_at) FROM orders x WHERE x.customer_id = c.customer_id)
ORDER BY o.ordered_at DESC, o.order_id;
----
-- Q: How many customers opened an issue within a week of returning something, by return reason?
SELECT r.reason, COUNT(DISTINCT o.customer_id) AS customers, COUNT(DISTINCT e.event_id) AS issues
FROM returns r
JOIN orders o ON o.order_id = r.order_id
JOIN events e ON e.customer_id = o.customer_id
WHERE e.event_type = 'issue'
  AND CAST(e.created_at AS DATE) BETWEEN r.returned_on AND r.returned_on + INTERVAL '7 days'
GROUP BY r.reason
ORDER BY r.reason;
----
-- Q: How are we doing against 2024 channel targets of 1.5M web, 1M store and 0.5M phone?
WITH targets AS (
  SELECT 'web' AS channel, 1500000 AS target UNION ALL SELECT 'store', 1000000 UNION ALL SELECT 'phone', 500000
)
SELECT t.channel, t.target, SUM(o.total) AS actual, ROUND(SUM(o.total) * 100 / t.target, 1) AS attainment_pct
FROM targets t JOIN orders o ON o.channel = t.channel
WHERE o.ordered_at >= '2024-01-01' AND o.status = 'shipped'
GROUP BY t.channel, t.target
ORDER BY t.channel;
----
-- Q: Estimate the VAT contained in 2024 sales per country using standard rates.
SELECT c.country, sum(o.total) AS gross, round(toFloat64(gross) * v.rate / (1 + v.rate), 2) AS vat
FROM orders AS o
JOIN customers AS c ON c.customer_id = o.customer_id
JOIN (SELECT * FROM VALUES('country String, rate Float64', ('DE', 0.19), ('FR', 0.20), ('GB', 0.20), ('JP', 0.10), ('BR', 0.17), ('US', 0))) AS v ON v.country = c.country
WHERE toYear(o.ordered_at) = 2024 AND o.status = 'shipped'
GROUP BY c.country, v.rate
ORDER BY c.country
----
-- Q: Pivot 2024 category revenue into quarters.
SELECT p.category,
       SUM(IF(QUARTER(o.ordered_at) = 1, oi.quantity * oi.unit_price, 0)) AS `Q1`,
       SUM(IF(QUARTER(o.ordered_at) = 2, oi.quantity * oi.unit_price, 0)) AS `Q2`,
       SUM(IF(QUARTER(o.ordered_at) = 3, oi.quantity * oi.unit_price, 0)) AS `Q3`,
       SUM(IF(QUARTER(o.ordered_at) = 4, oi.quantity * oi.unit_price, 0)) AS `Q4`
FROM `orders` o
JOIN `order_items` oi ON oi.order_id = o.order_id
JOIN `products` p ON p.product_id = oi.product_id
WHERE YEAR(o.ordered_at) = 2024
GROUP BY p.category
ORDER BY p.category;
----
-- Q: Which brands are sold below cost after discount, and how much do we lose?
WITH oi.unit_price * (1 - oi.discount) AS net_price
SELECT p.brand, count() AS loss_lines, sum((p.cost - net_price) * oi.quantity) AS loss
FROM order_items AS oi
INNER JOIN products AS p ON p.product_id = oi.product_id
WHERE net_price < p.cost
GROUP BY p.brand
ORDER BY loss DESC, p.brand
----
-- Q: Show the last five orders of customer 7 with the product names in each.
SELECT o.order_id, o.ordered_at, o.status,
       arrayMap(x -> concat(toString(x.3), ' x ', x.2), arraySort(groupArray((oi.line_no, p.name, oi.quantity)))) AS items
FROM orders AS o
JOIN order_items AS oi ON oi.order_id = o.order_id
JOIN products AS p ON p.product_id = oi.product_id
WHERE o.customer_id = 7
GROUP BY o.order_id, o.ordered_at, o.status
ORDER BY o.ordered_at DESC, o.order_id
LIMIT 5
----
-- Q: How far off the list price do we actually sell, by category and channel?
select category, channel,
       round(100 * (1 - sum(quantity * unit_price * (1 - discount)) / sum(quantity * list_price)), 2) as leakage_pct
from order_items
join orders using (order_id)
join products using (product_id)
group by category, channel
order by category, channel
----
-- Q: Do referred customers have a higher lifetime value than organic ones?
SELECT CASE WHEN c.referred_by IS NULL THEN 'organic' ELSE 'referred' END AS source,
       COUNT(*) AS customers,
       ROUND(AVG(COALESCE(t.spend, 0)), 2) AS avg_ltv,
       ROUND(AVG(COALESCE(t.n, 0)), 2) AS avg_orders
FROM customers c
LEFT JOIN (SELECT customer_id, SUM(total) AS spend, COUNT(*) AS n FROM orders WHERE status = 'shipped' GROUP BY customer_id) t ON t.customer_id = c.customer_id
GROUP BY source
ORDER BY source;
----
-- Q: Where does each Brazilian customer stand in their segment by spend?
SELECT c.segment, c.name, SUM(o.total) AS spend,
       RANK() OVER w AS spend_rank,
       ROUND(PERCENT_RANK() OVER w, 3) AS pct_rank
FROM customers c JOIN orders o ON o.customer_id = c.customer_id
WHERE c.country = 'BR'
GROUP BY c.segment, c.customer_id, c.name
WINDOW w AS (PARTITION BY c.segment ORDER BY SUM(o.total) DESC)
ORDER BY c.segment, spend_rank, c.customer_id;
----
-- Q: With which order did each customer cross 5,000 in cumulative spend?
with running as (
  select customer_id, order_id, ordered_at, total,
         sum(total) over (partition by customer_id order by ordered_at, order_id) as cum
  from orders
  where status <> 'cancelled'
)
select c.name, r.order_id, r.ordered_at, r.cum
from running r, customers c
where r.customer_id = c.customer_id and r.cum >= 5000 and r.cum - r.total < 5000
order by r.ordered_at, r.order_id
limit 100
----
-- Q: Which category in a customer's first order leads to the best repeat rate?
WITH firsts AS (
    SELECT customer_id, argMin(order_id, (ordered_at, order_id)) AS first_order_id, count() > 1 AS repeated
    FROM orders
    GROUP BY customer_id
)
SELECT p.category, uniqExact(f.customer_id) AS customers, uniqExactIf(f.customer_id, f.repeated) AS repeaters, round(repeaters / customers, 3) AS repeat_rate
FROM firsts AS f
JOIN order_items AS oi ON oi.order_id = f.first_order_id
JOIN products AS p ON p.product_id = oi.product_id
GROUP BY p.category
ORDER BY repeat_rate DESC, p.category
----
-- Q: Count orphaned records for each foreign key.
SELECT
  (SELECT COUNT(*) FROM orders WHERE customer_id NOT IN (SELECT customer_id FROM customers)) AS orders_without_customer,
  (SELECT COUNT(*) FROM order_items WHERE order_id NOT IN (SELECT order_id FROM orders)) AS items_without_order,
  (SELECT COUNT(*) FROM order_items WHERE product_id NOT IN (SELECT product_id FROM products)) AS items_without_product,
  (SELECT COUNT(*) FROM products WHERE supplier_id NOT IN (SELECT supplier_id FROM suppliers)) AS products_without_supplier,
  (SELECT COUNT(*) FROM returns WHERE order_id NOT IN (SELECT order_id FROM orders)) AS returns_without_order;
----
-- Q: Might any customers be duplicates: same city and birth date, similar name?
SELECT a.customer_id AS id_a, b.customer_id AS id_b, a.name AS name_a, b.name AS name_b, editDistance(lower(a.name), lower(b.name)) AS distance
FROM customers AS a
INNER JOIN customers AS b ON a.city = b.city AND a.birth_date = b.birth_date
WHERE a.customer_id < b.customer_id AND distance <= 3
ORDER BY id_a, id_b
----
-- Q: How many orders were waiting to ship at the start of each month of 2024?
WITH calendar AS (SELECT addMonths(toDate('2024-01-01'), number) AS month_start FROM numbers(12))
SELECT month_start, count() AS waiting, sum(total) AS waiting_value
FROM calendar
CROSS JOIN orders
WHERE status != 'cancelled' AND ordered_at < month_start AND (ship_date IS NULL OR ship_date >= month_start)
GROUP BY month_start
ORDER BY month_start
----
-- Q: Which categories have a return rate above the company-wide rate?
WITH sold AS (
  SELECT p.category, COUNT(*) AS n FROM order_items oi, products p WHERE oi.product_id = p.product_id GROUP BY p.category
), ret AS (
  SELECT p.category, COUNT(*) AS n FROM returns r, products p WHERE r.product_id = p.product_id GROUP BY p.category
)
SELECT sold.category, ret.n AS returned_lines, sold.n AS sold_lines, ROUND(ret.n * 100.0 / sold.n, 2) AS return_pct
FROM sold, ret
WHERE sold.category = ret.category
  AND ret.n * 1.0 / sold.n > (SELECT SUM(n) FROM ret) * 1.0 / (SELECT SUM(n) FROM sold)
ORDER BY return_pct DESC, sold.category;
----
-- Q: Which serial returners sent back items from more than 30% of their orders?
SELECT c.customer_id, c.name, count() AS order_count, countIf(o.order_id IN (SELECT order_id FROM returns)) AS with_returns, round(with_returns / order_count, 2) AS rate
FROM orders AS o
INNER JOIN customers AS c ON c.customer_id = o.customer_id
GROUP BY c.customer_id, c.name
HAVING order_count >= 4 AND rate > 0.3
ORDER BY rate DESC, c.customer_id
----
-- Q: Which customers use the platform in 2024 but placed no order that year?
SELECT c.customer_id, c.name, c.email
FROM customers c
WHERE EXISTS (SELECT 1 FROM events e WHERE e.customer_id = c.customer_id AND e.created_at >= '2024-01-01')
  AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.customer_id AND o.ordered_at >= '2024-01-01')
ORDER BY c.customer_id;
----
-- Q: Do daily page views correlate with daily web orders?
SELECT count() AS days, round(corr(v.views, w.web_orders), 4) AS correlation
FROM (SELECT toDate(created_at) AS d, count() AS views FROM events WHERE event_type = 'view' GROUP BY d) AS v
INNER JOIN (SELECT toDate(ordered_at) AS d, count() AS web_orders FROM orders WHERE channel = 'web' GROUP BY d) AS w ON v.d = w.d
----
-- Q: Which orders with three to five returned or discounted lines came from small businesses at the start of a month?
select c.name, c.city, dn.order_id, dn.cnt
from (select o.order_id as order_id, o.customer_id as customer_id, count(*) as cnt
      from orders o, order_items oi
      where o.order_id = oi.order_id
        and extract(day from o.ordered_at) between 1 and 3
        and (oi.discount > 0 or o.status = 'returned')
      group by o.order_id, o.customer_id) dn, customers c
where dn.customer_id = c.customer_id and c.segment = 'Small Business' and dn.cnt between 3 and 5
order by dn.cnt desc, dn.order_id
----
-- Q: How much do referred customers spend when they live in a different city from their referrer?
select c.city as customer_city, ref.city as referrer_city, count(distinct c.customer_id) as customers, sum(o.total) as amount
from orders o, customers c, customers ref
where o.customer_id = c.customer_id and c.referred_by = ref.customer_id and c.city <> ref.city
group by c.city, ref.city
order by amount desc, customer_city, referrer_city
limit 25
----
-- Q: Which product and supplier pairs sold at least as many lines to US customers in 2024 as in 2023, counting only products whose sales are over twice their refunds?
with healthy as (
    select s.product_id as product_id
    from (select product_id, sum(quantity * unit_price) as sale from order_items group by product_id) s,
         (select product_id, sum(refund) as refunded from returns group by product_id) r
    where s.product_id = r.product_id and s.sale > 2 * r.refunded
), cross_sales as (
    select p.product_id as item, p.name as product_name, su.name as supplier_name, year(o.ordered_at) as syear, count(*) as cnt, sum(p.cost * oi.quantity) as cogs
    from order_items oi, orders o, customers c, products p, suppliers su, healthy h
    where oi.order_id = o.order_id and o.customer_id = c.customer_id and oi.product_id = p.product_id
      and p.supplier_id = su.supplier_id and h.product_id = p.product_id and c.country = 'US'
    group by p.product_id, p.name, su.name, year(o.ordered_at)
)
select cs1.product_name, cs1.supplier_name, cs1.cnt, cs1.cogs, cs2.cnt, cs2.cogs
from cross_sales cs1, cross_sales cs2
where cs1.item = cs2.item and cs1.syear = 2023 and cs2.syear = 2024 and cs2.cnt >= cs1.cnt
order by cs1.item
limit 100
----
-- Q: Give profit by country and city with subtotals, for the three countries with the highest revenue only.
SELECT c.country, c.city, SUM(oi.quantity * (oi.unit_price - p.cost)) AS profit, GROUPING(c.country) + GROUPING(c.city) AS lvl
FROM order_items oi, orders o, customers c, products p
WHERE oi.order_id = o.order_id AND o.customer_id = c.customer_id AND oi.product_id = p.product_id
  AND c.country IN (
      SELECT country FROM (
          SELECT c2.country AS country, RANK() OVER (ORDER BY SUM(o2.total) DESC) AS ranking
          FROM orders o2, customers c2
          WHERE o2.customer_id = c2.customer_id
          GROUP BY c2.country) tmp
      WHERE ranking <= 3)
GROUP BY ROLLUP (c.country, c.city)
ORDER BY lvl DESC, c.country, profit DESC, c.city
----
-- Q: For products returned through every channel, how are the returns split?
WITH by_channel AS (
    SELECT r.product_id AS item_id, o.channel AS ch, COUNT(*) AS qty FROM returns r, orders o WHERE r.order_id = o.order_id GROUP BY r.product_id, o.channel
)
SELECT w.item_id,
       ROUND(100.0 * w.qty / (w.qty + s.qty + ph.qty), 1) AS web_pct,
       ROUND(100.0 * s.qty / (w.qty + s.qty + ph.qty), 1) AS store_pct,
       ROUND(100.0 * ph.qty / (w.qty + s.qty + ph.qty), 1) AS phone_pct
FROM by_channel w, by_channel s, by_channel ph
WHERE w.item_id = s.item_id AND w.item_id = ph.item_id AND w.ch = 'web' AND s.ch = 'store' AND ph.ch = 'phone'
ORDER BY w.item_id
LIMIT 100
----
-- Q: What are the average refund and quantity for each return reason among high-credit corporate or low-credit consumer customers?
SELECT SUBSTR(r.reason, 1, 20) AS reason_text, AVG(oi.quantity) AS avg_qty, AVG(r.refund) AS avg_refund
FROM order_items oi, returns r, orders o, customers c
WHERE oi.order_id = r.order_id AND oi.product_id = r.product_id AND o.order_id = oi.order_id AND c.customer_id = o.customer_id
  AND ((c.segment = 'Corporate' AND c.credit_limit >= 5000) OR (c.segment = 'Consumer' AND c.credit_limit < 2000))
GROUP BY r.reason
ORDER BY 1
----
-- Q: How many customer-days had a web order but neither a store nor a phone order?
SELECT COUNT(*) AS web_only_days
FROM (
    (SELECT DISTINCT c.name, CAST(o.ordered_at AS DATE) AS d FROM orders o, customers c WHERE o.customer_id = c.customer_id AND o.channel = 'web')
    EXCEPT
    (SELECT DISTINCT c.name, CAST(o.ordered_at AS DATE) AS d FROM orders o, customers c WHERE o.customer_id = c.customer_id AND o.channel = 'store')
    EXCEPT
    (SELECT DISTINCT c.name, CAST(o.ordered_at AS DATE) AS d FROM orders o, customers c WHERE o.customer_id = c.customer_id AND o.channel = 'phone')
) cool_cust
----
-- Q: Which brands are in the top ten by revenue in both the US and Germany?
SELECT brand FROM (
  (SELECT p.brand AS brand FROM order_items oi JOIN products p ON p.product_id = oi.product_id JOIN orders o ON o.order_id = oi.order_id JOIN customers c ON c.customer_id = o.customer_id
   WHERE c.country = 'US' GROUP BY p.brand ORDER BY SUM(oi.quantity * oi.unit_price) DESC, p.brand LIMIT 10)
  INTERSECT
  (SELECT p.brand AS brand FROM order_items oi JOIN products p ON p.product_id = oi.product_id JOIN orders o ON o.order_id = oi.order_id JOIN customers c ON c.customer_id = o.customer_id
   WHERE c.country = 'DE' GROUP BY p.brand ORDER BY SUM(oi.quantity * oi.unit_price) DESC, p.brand LIMIT 10)
) both_markets
ORDER BY brand;
----
-- Q: What share of each supplier's revenue comes from its biggest customer?
WITH sc AS (
  SELECT p.supplier_id AS supplier_id, o.customer_id AS customer_id, SUM(oi.quantity * oi.unit_price) AS amt
  FROM products p JOIN order_items oi ON oi.product_id = p.product_id JOIN orders o ON o.order_id = oi.order_id
  GROUP BY 1, 2
), ranked AS (
  SELECT sc.*, SUM(amt) OVER (PARTITION BY supplier_id) AS supplier_amt, ROW_NUMBER() OVER (PARTITION BY supplier_id ORDER BY amt DESC, customer_id) AS rn FROM sc
)
SELECT s.name AS supplier, c.name AS top_customer, r.amt, ROUND(100 * r.amt / r.supplier_amt, 2) AS share_pct
FROM ranked r JOIN suppliers s ON s.supplier_id = r.supplier_id JOIN customers c ON c.customer_id = r.customer_id
WHERE r.rn = 1
ORDER BY share_pct DESC, s.supplier_id;
----
-- Q: Which products sold in 2023 but not in the second half of 2024?
select p.product_id, p.name, p.brand
from products p
where exists (select 1 from order_items i, orders o where i.order_id = o.order_id and i.product_id = p.product_id and o.ordered_at between '2023-01-01 00:00:00' and '2023-12-31 23:59:59')
  and not exists (select 1 from order_items i, orders o where i.order_id = o.order_id and i.product_id = p.product_id and o.ordered_at >= '2024-07-01 00:00:00')
order by p.product_id
----
-- Q: What is the seasonality index of each category by calendar month?
SELECT category, moy, units, round(units / avg(units) OVER (PARTITION BY category), 3) AS seasonality
FROM
(
    SELECT p.category AS category, toMonth(o.ordered_at) AS moy, sum(oi.quantity) AS units
    FROM order_items AS oi, orders AS o, products AS p
    WHERE oi.order_id = o.order_id AND oi.product_id = p.product_id
    GROUP BY category, moy
)
ORDER BY category, moy
----
-- Q: Compare each month's revenue per country with the same month a year earlier.
WITH m AS (
  SELECT c.country, toStartOfMonth(o.ordered_at) AS month, SUM(o.total) AS revenue
  FROM orders o JOIN customers c USING (customer_id)
  GROUP BY 1, 2
)
SELECT cur.country, cur.month, cur.revenue, prev.revenue AS revenue_last_year, cur.revenue - prev.revenue AS change
FROM m cur
LEFT JOIN m prev ON prev.country = cur.country AND prev.month = cur.month - INTERVAL '1 year'
WHERE cur.month >= '2024-01-01'
ORDER BY cur.country, cur.month;
----
-- Q: Which customers placed three or more orders within any 30-day window?
SELECT c.customer_id, c.name, MAX(w.in_window) AS peak
FROM (
  SELECT customer_id, COUNT(*) OVER (PARTITION BY customer_id ORDER BY toDate(ordered_at) RANGE BETWEEN 29 PRECEDING AND CURRENT ROW) AS in_window
  FROM orders
) w
JOIN customers c ON c.customer_id = w.customer_id
GROUP BY c.customer_id, c.name
HAVING MAX(w.in_window) >= 3
ORDER BY peak DESC, c.customer_id
LIMIT 50;
----
-- Q: Which customers came back after a gap of more than a year?
SELECT c.name, g.order_id, g.prev_at, g.ordered_at, dateDiff('day', g.prev_at, g.ordered_at) AS gap_days
FROM
(
    SELECT customer_id, order_id, ordered_at,
           lagInFrame(toNullable(ordered_at)) OVER (PARTITION BY customer_id ORDER BY ordered_at, order_id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prev_at
    FROM orders
) AS g
INNER JOIN customers AS c ON c.customer_id = g.customer_id
WHERE gap_days > 365
ORDER BY gap_days DESC, g.order_id
LIMIT 100
----
-- Q: How did each product's selling price change from its first sale to its latest?
SELECT DISTINCT p.product_id, p.name,
       FIRST_VALUE(oi.unit_price) OVER w AS first_price,
       LAST_VALUE(oi.unit_price) OVER w AS latest_price
FROM order_items oi
JOIN orders o ON o.order_id = oi.order_id
JOIN products p ON p.product_id = oi.product_id
WINDOW w AS (PARTITION BY p.product_id ORDER BY o.ordered_at, o.order_id, oi.line_no ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
ORDER BY p.product_id;
----
-- Q: Which customers have the most similar purchases to customer 15?
WITH
    baskets AS (SELECT o.customer_id AS customer_id, groupUniqArray(oi.product_id) AS items FROM orders AS o JOIN order_items AS oi ON oi.order_id = o.order_id GROUP BY customer_id)
SELECT b.customer_id, length(arrayIntersect(a.items, b.items)) AS common,
       round(common / length(arrayDistinct(arrayConcat(a.items, b.items))), 3) AS jaccard
FROM baskets AS a, baskets AS b
WHERE a.customer_id = 15 AND b.customer_id != 15
ORDER BY jaccard DESC, b.customer_id
LIMIT 10
----
-- Q: How many buyers overlap between 2023 and 2024, and how many were lost or gained?
WITH
    (SELECT groupBitmapState(customer_id) FROM orders WHERE toYear(ordered_at) = 2023) AS y2023,
    (SELECT groupBitmapState(customer_id) FROM orders WHERE toYear(ordered_at) = 2024) AS y2024
SELECT bitmapAndCardinality(y2023, y2024) AS retained, bitmapAndnotCardinality(y2023, y2024) AS lost, bitmapAndnotCardinality(y2024, y2023) AS gained
----
-- Q: Which coupons have been used more than once by the same customer?
SELECT o.coupon, c.customer_id, c.name, COUNT(*) AS times_used
FROM orders o JOIN customers c ON c.customer_id = o.customer_id
WHERE EXISTS (SELECT 1 FROM orders x WHERE x.customer_id = o.customer_id AND x.coupon = o.coupon AND x.order_id <> o.order_id)
GROUP BY o.coupon, c.customer_id, c.name
ORDER BY times_used DESC, o.coupon, c.customer_id
LIMIT 100;
----
-- Q: How many different suppliers does an order typically involve?
select supplier_count, count(*) as orders, round(100.0 * count(*) / sum(count(*)) over (), 2) as pct
from (select oi.order_id, count(distinct p.supplier_id) as supplier_count
      from order_items oi inner join products p on p.product_id = oi.product_id
      group by oi.order_id) t
group by supplier_count
order by supplier_count
----
-- Q: Do low-rated suppliers have more damaged returns per thousand units?
SELECT FLOOR(s.rating) AS rating_band, COUNT(DISTINCT s.supplier_id) AS suppliers, SUM(u.units) AS units_sold, SUM(IFNULL(d.damaged, 0)) AS damaged_returns,
       ROUND(1000 * SUM(IFNULL(d.damaged, 0)) / SUM(u.units), 2) AS per_thousand
FROM suppliers s
JOIN products p ON p.supplier_id = s.supplier_id
JOIN (SELECT product_id, SUM(quantity) AS units FROM order_items GROUP BY product_id) u ON u.product_id = p.product_id
LEFT JOIN (SELECT product_id, COUNT(*) AS damaged FROM returns WHERE reason = 'damaged' GROUP BY product_id) d ON d.product_id = p.product_id
GROUP BY rating_band
ORDER BY rating_band;
----
-- Q: Which customers spend more than the average of their own segment and country?
WITH spend AS (
  SELECT c.customer_id, c.name, c.segment, c.country, SUM(o.total) AS amount
  FROM customers c, orders o
  WHERE c.customer_id = o.customer_id
  GROUP BY c.customer_id, c.name, c.segment, c.country
)
SELECT s.customer_id, s.name, s.segment, s.country, s.amount
FROM spend s
WHERE s.amount > (SELECT AVG(t.amount) FROM spend t WHERE t.segment = s.segment AND t.country = s.country)
ORDER BY s.amount DESC, s.customer_id
FETCH FIRST 50 ROWS ONLY;
----
-- Q: Show revenue of the top five brands, with everything else as "Other".
WITH b AS (
  SELECT p.brand, SUM(oi.quantity * oi.unit_price * (1 - oi.discount)) AS amt FROM order_items oi JOIN products p ON p.product_id = oi.product_id GROUP BY p.brand
), top5 AS (
  SELECT brand FROM b ORDER BY amt DESC, brand LIMIT 5
)
SELECT CASE WHEN brand IN (SELECT brand FROM top5) THEN brand ELSE 'Other' END AS brand_group, SUM(amt) AS revenue
FROM b
GROUP BY brand_group
ORDER BY brand_group = 'Other', revenue DESC;
----
-- Q: Which orders are marked returned with no return record, or have a return record but another status?
SELECT * FROM (
  SELECT order_id, 'no return record' AS problem FROM orders WHERE status = 'returned' AND order_id NOT IN (SELECT order_id FROM returns)
  UNION ALL
  SELECT DISTINCT o.order_id, 'status is ' || CAST(o.status AS TEXT) FROM orders o JOIN returns r ON r.order_id = o.order_id WHERE o.status <> 'returned'
) mismatches
ORDER BY order_id, problem
LIMIT 200;
----
-- Q: What do customers spend in their first 90 days, by signup quarter?
SELECT toStartOfQuarter(c.signup_date) AS cohort,
       uniqExact(c.customer_id) AS customers,
       sumIf(o.total, toDate(o.ordered_at) BETWEEN c.signup_date AND c.signup_date + 90) AS revenue_90d,
       round(revenue_90d / customers, 2) AS per_customer
FROM customers AS c
LEFT JOIN orders AS o ON o.customer_id = c.customer_id
WHERE c.signup_date >= '2022-01-01'
GROUP BY cohort
ORDER BY cohort
----
-- Q: Which projects matter most to paying customers, by the spend of the people who starred them?
SELECT s.project, count() AS customers, sum(o.spend) AS revenue
FROM (SELECT DISTINCT project, customer_id FROM events WHERE event_type = 'star' AND customer_id IS NOT NULL) AS s
INNER JOIN (SELECT customer_id, sum(total) AS spend FROM orders WHERE status = 'shipped' GROUP BY customer_id) AS o ON s.customer_id = o.customer_id
GROUP BY s.project
ORDER BY revenue DESC, s.project
LIMIT 15
----
-- Q: Which users forked a project but never pushed to it?
SELECT DISTINCT f.user_login, f.project
FROM events f
WHERE f.event_type = 'fork'
  AND NOT EXISTS (SELECT 1 FROM events p WHERE p.event_type = 'push' AND p.user_login = f.user_login AND p.project = f.project)
ORDER BY f.user_login, f.project
LIMIT 100;
----
-- Q: How many bug reports come from each customer segment and country, with subtotals?
SELECT c.segment, c.country, count() AS bugs, uniqExact(e.customer_id) AS reporters
FROM events AS e
JOIN customers AS c ON c.customer_id = e.customer_id
WHERE e.event_type = 'issue' AND arrayExists(l -> l = 'bug', e.labels)
GROUP BY c.segment, c.country WITH CUBE
ORDER BY c.segment, c.country
----
-- Q: Did any customers order before their signup date?
select c.customer_id, c.signup_date, min(o.ordered_at) as first_order, count(*) as early_orders
from customers c join orders o on o.customer_id = c.customer_id and date(o.ordered_at) < c.signup_date
group by c.customer_id, c.signup_date
order by early_orders desc, c.customer_id
limit 50
----
-- Q: Which category does each generation of customers spend on?
SELECT CASE WHEN c.birth_date IS NULL THEN 'Unknown'
            WHEN c.birth_date < '1965-01-01' THEN 'Boomer'
            WHEN c.birth_date < '1981-01-01' THEN 'Gen X'
            WHEN c.birth_date < '1997-01-01' THEN 'Millennial'
            ELSE 'Gen Z' END AS generation,
       p.category,
       SUM(oi.quantity * oi.unit_price) AS spend
FROM customers c, orders o, order_items oi, products p
WHERE c.customer_id = o.customer_id AND o.order_id = oi.order_id AND oi.product_id = p.product_id
GROUP BY 1, 2
ORDER BY 1, 3 DESC, 2;
----
-- Q: Which trios of products are bought together more than once?
select a.product_id as p1, b.product_id as p2, c.product_id as p3, count(distinct a.order_id) as times
from order_items a, order_items b, order_items c
where a.order_id = b.order_id and b.order_id = c.order_id and a.product_id < b.product_id and b.product_id < c.product_id
group by p1, p2, p3
having times > 1
order by times desc, p1, p2, p3
limit 20
----
-- Q: What percentage of orders ship within three days, by channel?
SELECT channel, COUNT(ship_date) AS shipped, ROUND(100 * SUM(ship_date <= DATE(ordered_at) + 3) / COUNT(ship_date), 1) AS on_time_pct FROM orders GROUP BY channel ORDER BY channel;
----
-- Q: What was the single best sales day of each year?
SELECT toYear(day) AS year, day, revenue
FROM (SELECT toDate(ordered_at) AS day, sum(total) AS revenue FROM orders GROUP BY day)
ORDER BY year, revenue DESC, day
LIMIT 1 BY year
----
-- Q: Which orders are outliers by the interquartile rule within their channel?
WITH q AS (SELECT channel, quantileExact(0.25)(total) AS q1, quantileExact(0.75)(total) AS q3 FROM orders GROUP BY channel)
SELECT o.order_id, o.channel, o.total
FROM orders AS o
INNER JOIN q ON q.channel = o.channel
WHERE o.total > q.q3 + 1.5 * (q.q3 - q.q1)
ORDER BY o.total DESC, o.order_id
LIMIT 50
----
-- Q: How many orders of each status does every channel have, as a map?
SELECT channel, mapFromArrays(counts.1, counts.2) AS by_status
FROM (SELECT channel, sumMap([toString(status)], [1]) AS counts FROM orders GROUP BY channel)
ORDER BY channel
----
-- Q: Which release tags were pushed, and when did each first appear?
SELECT project, substring(ref, length('refs/tags/') + 1) AS tag, formatDateTime(min(created_at), '%d %b %Y') AS first_seen
FROM events
WHERE ref LIKE 'refs/tags/%'
GROUP BY project, tag
ORDER BY project, min(created_at), tag
LIMIT 100
----
-- Q: How active are bots compared with people?
select if(match(user_login, '(?i)bot\\]?$'), 'bot', 'human') as actor, count() as n, uniqExact(user_login) as accounts, round(n / accounts, 1) as per_account
from events
group by actor
order by actor
----
-- Q: How long are comments in each project?
SELECT project, COUNT(*) AS comments, ROUND(AVG(CHAR_LENGTH(body))) AS avg_chars, MAX(CHAR_LENGTH(body)) AS longest
FROM events
WHERE event_type = 'comment' AND body <> ''
GROUP BY project
ORDER BY comments DESC, project
LIMIT 20;
----
-- Q: What is the average refund?
select round(avg(refund), 2) as avg_refund from returns
----
-- Q: What period does the order data cover?
SELECT MIN(ordered_at) AS "First order", MAX(ordered_at) AS "Last order", COUNT(DISTINCT CAST(ordered_at AS DATE)) AS "Days with orders" FROM orders;
----
-- Q: How many orders and how much revenue did we have in the last five years, per year, up to today?
SELECT EXTRACT(YEAR FROM ordered_at) AS yr, COUNT(*) AS order_count, SUM(total) AS revenue
FROM orders
WHERE ordered_at >= CURRENT_DATE - INTERVAL '5 years'
GROUP BY yr
ORDER BY yr;
----
