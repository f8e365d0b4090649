"""Shapes of full SQL whose planning grows quickly, each as a function of its size."""


def many(form, count, between=", "):
    return between.join(form.replace("#", str(n)).replace("$", str(n + 1)) for n in range(count))


def nested(form, count, inner):
    for _ in range(min(count, 2000)):
        inner = form.replace("@", inner)
    return inner


def chain(first, step, count):
    return f"WITH c0 AS ({first}), {many(f'c$ AS ({step})', count)} SELECT * FROM c{count}"


_UNIONS = many("SELECT * FROM orders", 40, " UNION ALL ")
LARGEST = {
    "CTEs that each read the last twice": lambda n: chain(
        "SELECT order_id a FROM orders", "SELECT x.a FROM c# x JOIN c# y USING a", n
    ),
    "The same, of constants": lambda n: chain("SELECT 1 a", "SELECT x.a FROM c# x, c# y", n),
    "The same, of a typed table": lambda n: chain("SELECT * FROM deals", "SELECT x.* FROM c# x JOIN c# y USING id", n),
    "The same, as values": lambda n: chain("SELECT 1 a", "SELECT (SELECT a FROM c#) + (SELECT a + 1 FROM c#) a", n),
    "A chain of CTEs": lambda n: chain("SELECT * FROM events", "SELECT * FROM c# WHERE number > #", n),
    "Filters pushed through unions": lambda n: (
        f"SELECT * FROM ({_UNIONS}) WHERE {many('order_id+#>priority+1 OR total>#', n, ' OR ')}"
    ),
    "Joins": lambda n: f"SELECT * FROM orders t0 {many('JOIN orders t$ ON t$.order_id=t#.order_id', n, ' ')}",
    "Joins, four times": lambda n: many(
        f"SELECT 1 FROM deals t0 {many('JOIN deals t$ ON t$.id=t#.id AND t$.cost>t0.cost', n, ' ')}", 4, " UNION ALL "
    ),
    "A join on alternatives": lambda n: (
        f"SELECT 1 FROM orders a JOIN orders b ON {many('a.order_id=b.priority+#', n, ' OR ')}"
    ),
    "Nested IN, side by side": lambda n: (
        "SELECT 1 FROM orders WHERE "
        + many(nested("order_id IN (SELECT order_id+# FROM orders WHERE @)", 7, "1"), n, " AND ")
    ),
    "Nested values": lambda n: nested("SELECT max(total) FROM orders WHERE order_id < (@)", n, "SELECT 1"),
    "Nested ALL": lambda n: nested("SELECT order_id FROM orders WHERE order_id > ALL (@)", n, "SELECT 1"),
    "Unions": lambda n: many("SELECT * FROM deals", n, " UNION "),
    "Nested IN": lambda n: nested("SELECT order_id FROM orders WHERE order_id IN (@)", n, "SELECT 1"),
    "Nested EXISTS": lambda n: (
        "SELECT 1 FROM suppliers t0 WHERE "
        + many("EXISTS(SELECT 1 FROM suppliers t$ WHERE t$.name=t#.name AND", n, " ")
        + " 1"
        + ")" * n
    ),
    "Correlated subqueries": lambda n: (
        f"SELECT {many('(SELECT max(#) FROM orders WHERE order_id=c.customer_id)', n)} FROM customers c"
    ),
    "EXISTS, side by side": lambda n: (
        "SELECT 1 FROM customers c WHERE "
        + many("EXISTS(SELECT 1 FROM orders WHERE order_id=c.customer_id+#)", n, " OR ")
    ),
    "Windows": lambda n: f"SELECT {many('sum(total) OVER (PARTITION BY order_id%$ ORDER BY total+#)', n)} FROM orders",
    "Sort keys": lambda n: f"SELECT {many('number+#', n)} FROM events ORDER BY 1",
    "Branches of CASE": lambda n: f"SELECT CASE cost {many('WHEN # THEN #.5', n, ' ')} END FROM deals",
    "Grouping sets": lambda n: f"SELECT {many('sum(total+#)', 250)} FROM orders GROUP BY CUBE({many('order_id%$', n)})",
    "Nested lambdas": lambda n: "SELECT " + nested("arraySum(x -> @, range(200))", n, "x"),
    "Lambdas over a column": lambda n: f"SELECT {nested('arrayMap(x -> @, tags)', n, 'name')} FROM products",
    "Constants that grow": lambda n: f"SELECT length({nested('bin(@)', n, repr('x' * 8000))})",
    "Constants that grow in subqueries": lambda n: nested(
        f"SELECT concat({many('a', 8)}) a FROM (@)", n, "SELECT 'abcdefgh' a"
    ),
    "Aliases of aliases": lambda n: f"SELECT total a0, {many('if(a#>1,a#,2) a$', n)} FROM orders",
    "Doubling through subqueries": lambda n: (
        f"SELECT a FROM ({nested('SELECT a+a*a a FROM (@)', n, 'SELECT order_id a FROM orders')}) WHERE a > 1"
    ),
    "Comparisons of a table's text": lambda n: "SELECT 1 FROM deals WHERE " + many("stage<'a#'", n, " AND "),
    "Array joins": lambda n: f"SELECT {many('arrayJoin([#,number])', n)} FROM events",
}
