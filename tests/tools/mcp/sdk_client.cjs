// Takes an order from draft to delivery with the official MCP client, and prints what it saw.
// Standard input names the server: {command, args, env, cwd} or {url, token}. With a revision as its
// argument, it uses version 2 of the SDK, held to that revision.
const { readFileSync } = require("node:fs");
const pin = process.argv[2];
const load = (...paths) =>
  Object.assign({}, ...paths.map((path) => require(`@modelcontextprotocol/${path}`)));
const sdk = pin
  ? load("client", "client/stdio")
  : load("sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js");

function transportTo(server) {
  if (!server.url) return new sdk.StdioClientTransport(server);
  return new sdk.StreamableHTTPClientTransport(new URL(server.url), {
    requestInit: { headers: { Authorization: `Bearer ${server.token}` } },
  });
}

async function main() {
  const seen = { forms: [], errors: [] };
  const client = new sdk.Client(
    { name: "sdk", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: pin && { mode: { pin } } },
  );
  client.onerror = (error) => seen.errors.push(String(error));
  const call = async (name, args) => {
    const options = [...(pin ? [] : [undefined]), { timeout: 180000 }];
    const result = await client.callTool({ name, arguments: args }, ...options);
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  client.setRequestHandler(pin ? "elicitation/create" : sdk.ElicitRequestSchema, async ({ params }) => {
    seen.forms.push(params.message);
    // The server must go on answering while a person thinks.
    seen.pending = await call("pending_approvals", {});
    return { action: "accept", content: { decision: "approve" } };
  });
  await client.connect(transportTo(JSON.parse(readFileSync(0))));

  seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
  const { order } = await call("draft_order", {
    title: "Give the answer",
    request: "`answer.txt` should hold the answer.",
    acceptance: ["`answer.txt` says 42."],
    scope: ["answer.txt"],
  });
  seen.plan = await call("plan", { order });
  const { run, pending } = await call("start", { order });
  seen.run = await call("approve", { run, digest: pending.digest });
  while (seen.run.status === "running") seen.run = await call("status", { run, wait: 30 });
  seen.diff = await call("diff", { run });
  seen.evidence = await call("evidence", { run });
  console.log(JSON.stringify(seen));
  await client.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
