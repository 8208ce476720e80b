// Usage: node read_ndjson.mjs URL COUNT [TOKEN]. Prints "connected", then each value that Axflow decodes
// from the stream as a line of JSON, until COUNT of them were chunks.
import { NdJsonStream } from "@axflow/models/shared";

const [url, count, token] = process.argv.slice(2);
const response = await fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
if (!response.ok) {
  throw new Error(`${url} answered ${response.status}`);
}
console.log("connected");

let chunks = 0;
for await (const value of NdJsonStream.decode(response.body)) {
  console.log(JSON.stringify(value));
  if (value.type === "chunk" && ++chunks === Number(count)) {
    break;
  }
}
