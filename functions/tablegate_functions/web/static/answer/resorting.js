// Only sorted rows can be fetched in parts, so a query without an order is fetched again with one.
const BYTES_A_ROW = 256;
// As sql/tokens.py reads them.
const QUOTED_OR_COMMENT = /^(?:(['"`])(?:\\.|(?!\1)[^\\])*\1|(?:--|\/\/|#[ !])[^\n]*)/s;

function withoutSemicolons(sql) {
  let [kept, depth] = ["", 0];
  for (let rest = sql; rest; ) {
    const edge = (depth ? /^(?:\/\*|\*\/)/ : /^\/\*/).exec(rest)?.[0];
    const part = edge ?? ((!depth && QUOTED_OR_COMMENT.exec(rest)?.[0]) || rest[0]);
    if (edge) depth += edge === "/*" ? 1 : -1;
    kept += part === ";" ? " " : part;
    rest = rest.slice(part.length);
  }
  return kept;
}

// The guard sorts ties by the other columns.
export const pageable = (sql) => `SELECT * FROM (\n${withoutSemicolons(sql)}\n) ORDER BY 1`;

// Whether each quota has room for these rows again, and for more. They cost as in queries/pages.py.
export function affordsMoreThan(rows, quotas) {
  const cost = () => Math.max(rows.length, Math.ceil(new Blob([JSON.stringify(rows)]).size / BYTES_A_ROW));
  return quotas.every(({ remaining }) => remaining >= cost() + (cost() / rows.length || 1));
}
