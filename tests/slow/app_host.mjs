// A chat's side of MCP Apps, on the makers' own AppBridge. The test gives it `callTool` and `openLink`.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.showApp = async ({ address, hostContext, capabilities, input, result }) => {
  const frame = document.createElement("iframe");
  frame.title = "App";
  frame.sandbox = "allow-scripts";
  frame.style.cssText = `display: block; width: 100%; border: 0; height: ${hostContext.containerDimensions?.height ?? 100}px`;
  document.body.replaceChildren(frame);
  const bridge = new AppBridge(null, { name: "A test's host", version: "1" }, capabilities, { hostContext });
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.onopenlink = ({ url }) => window.openLink(url);
  bridge.onsizechange = ({ height }) => {
    if (!hostContext.containerDimensions?.height) frame.style.height = `${height}px`;
  };
  const started = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.src = address;
  await started;
  await bridge.sendToolInput({ arguments: input });
  if (result) await bridge.sendToolResult(result);
  window.bridge = bridge;
};
