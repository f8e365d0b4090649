// The official TypeScript client, given only a URL: node client.mjs <1|2> <MCP URL> <tool> <arguments as JSON>
// [<its metadata document's URL>].
// It prints the address for a browser to open, and then, as one line of JSON, what two calls answered.
import { once } from "node:events";
import { createServer } from "node:http";

const [major, url, name, toolArguments, clientMetadataUrl] = process.argv.slice(2);
const modules =
  major === "2"
    ? ["client"]
    : ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/auth.js"];
const loaded = await Promise.all(modules.map((module) => import(`@modelcontextprotocol/${module}`)));
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign({}, ...loaded);

const returned = Promise.withResolvers();
const listener = createServer((request, response) => {
  const address = new URL(request.url, "http://127.0.0.1");
  if (address.pathname !== "/callback") return response.end("You can close this tab.");
  returned.resolve(address.searchParams);
  // Hosted assistants send the browser on to another origin, which a strict form-action would stop.
  response.writeHead(302, { location: `http://localhost:${listener.address().port}/done` }).end();
});
await once(listener.listen(0, "127.0.0.1"), "listening");

const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadataUrl,
  clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (address) => console.log(address.href),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new Client({ name: "tablegate-tests", version: "1" });

const refused = newTransport();
const error = await newClient().connect(refused).catch((error) => error);
if (!(error instanceof UnauthorizedError)) throw error ?? new Error("connected without signing in");
const answer = await returned.promise;
await refused.finishAuth(major === "2" ? answer : answer.get("code"));

const client = newClient();
await client.connect(newTransport());
const call = async () => (await client.callTool({ name, arguments: JSON.parse(toolArguments) })).structuredContent;
const first = await call();
kept.tokens.access_token = "lost, so that the client has to refresh";
console.log(JSON.stringify([first, await call()]));

await client.close();
listener.close();
listener.closeAllConnections();
