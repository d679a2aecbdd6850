// Books a flight in `waybill dev` with the official TypeScript MCP client.
//
// Set WAYBILL_URL and WAYBILL_TOKEN as dev prints them. Give the path of the waybill binary as an
// argument to go through `waybill mcp` on stdio instead of HTTP.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { WAYBILL_URL = "http://127.0.0.1:8080", WAYBILL_TOKEN = "" } = process.env;
const binary = process.argv[2];

const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(
  binary
    ? new StdioClientTransport({ command: binary, args: ["mcp"], env: { WAYBILL_URL, WAYBILL_TOKEN } })
    : new StreamableHTTPClientTransport(new URL(`${WAYBILL_URL}/mcp`), {
        requestInit: { headers: { Authorization: `Bearer ${WAYBILL_TOKEN}` } },
      }),
);
// After listing, the client also checks each result against its tool's output schema.
console.log("tools:", ...(await client.listTools()).tools.map((tool) => tool.name));

async function call<Result>(name: string, args: Record<string, unknown>): Promise<Result> {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(`${name}: ${JSON.stringify(result.content)}`);
  return result.structuredContent as Result;
}

const inAMonth = new Date(Date.now() + 30 * 24 * 3600 * 1000).toISOString().slice(0, 10);
const { offers } = await call<{ offers: { trip_item_token: string }[] }>("flight_search", {
  search: { origin: "SFO", destination: "TYO", departure_date: inAMonth },
});
const { trip_id } = await call<{ trip_id: string }>("trip", {
  add_item: { trip_item_token: offers[0].trip_item_token },
  upsert_travelers: {
    travelers: [
      { first_name: "Test", last_name: "Traveler", passenger_type: "adult", date_of_birth: "1990-01-01", gender: "male" },
    ],
    contact: { email: "traveler@example.com", phone: "+442079460000" },
  },
});
const created = await call<{ pending_booking: { id: string }; checkout_session: { url: string } }>("book", {
  create: { trip_id },
});

// The traveler does this in a browser. Only the sandbox takes a card this way.
await fetch(created.checkout_session.url, { method: "POST", body: new URLSearchParams({ card: "4242424242424242" }) });

const { booking } = await call<{ booking: { id: string; status: string } }>("book", {
  status: { booking_id: created.pending_booking.id, wait_seconds: 25 },
});
await client.close();
console.log(booking.status, booking.id);
process.exitCode = booking.status === "confirmed" ? 0 : 1;
