// node stdio.mjs sdk|client CONFIGURATION: one call through an official client that starts its server itself.
const [which, configuration] = process.argv.slice(2);
const paths = which === "sdk" ? ["sdk/client/index.js", "sdk/client/stdio.js"] : ["client", "client/stdio"];
const [{ Client }, { StdioClientTransport }] = await Promise.all(paths.map((path) => import(`@modelcontextprotocol/${path}`)));

const client = new Client({ name: "desktop", version: "1" });
await client.connect(new StdioClientTransport(JSON.parse(configuration)));
const { tools } = await client.listTools();
const answer = await client.callTool({ name: "run_query", arguments: { sql: "SELECT 1 + 1" } });
console.log(JSON.stringify({ has: tools.some(({ name }) => name === "run_query"), rows: answer.structuredContent.rows }));
await client.close();
