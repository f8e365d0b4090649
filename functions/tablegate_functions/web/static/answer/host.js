// The app's side of MCP Apps: JSON-RPC with the host, by postMessage.
const PROTOCOL = "2026-01-26";
const NO_SUCH_METHOD = -32601;
const awaited = new Map();
let lastId = 0;

const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
export const notifyHost = (method, params = {}) => post({ method, params });

export function askHost(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

// `listeners` are by the notification's method. `onStart` gets the host's capabilities and context before any of them.
export async function connectToHost(listeners, onStart) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) awaited.get(id)?.reject(error);
      else awaited.get(id)?.resolve(result);
      awaited.delete(id);
    } else if (id === undefined) {
      listeners.get(method)?.(params ?? {});
    } else if (method === "ping" || method === "ui/resource-teardown") {
      post({ id, result: {} });
    } else {
      post({ id, error: { code: NO_SUCH_METHOD, message: "Method not found" } });
    }
  });
  const appInfo = { name: "Tablegate", version: "1" };
  onStart(await askHost("ui/initialize", { appInfo, appCapabilities: {}, protocolVersion: PROTOCOL }));
  notifyHost("ui/notifications/initialized");
}
