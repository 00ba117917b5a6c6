// Takes an order from draft to delivery with the official MCP client, and prints what it saw.
// Standard input names the server: {command, args, env, cwd} or {url, token}.
const { readFileSync } = require("node:fs");
const sdk = (path) => require(`@modelcontextprotocol/sdk/${path}.js`);

function transportTo(server) {
  if (!server.url) return new (sdk("client/stdio").StdioClientTransport)(server);
  return new (sdk("client/streamableHttp").StreamableHTTPClientTransport)(new URL(server.url), {
    requestInit: { headers: { Authorization: `Bearer ${server.token}` } },
  });
}

async function main() {
  const seen = { forms: [], errors: [] };
  const client = new (sdk("client/index").Client)(
    { name: "sdk", version: "1" },
    { capabilities: { elicitation: { form: {} } } },
  );
  client.onerror = (error) => seen.errors.push(String(error));
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 180000 });
    if (result.isError) throw new Error(result.content[0].text);
    return result.structuredContent;
  };
  client.setRequestHandler(sdk("types").ElicitRequestSchema, async ({ params }) => {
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
