// Posts new deliveries at a steady rate until its input closes, and prints how long the replies took.
// A reply is timed from when its request was due, so a stall counts in full: node sender.js URL RATE

import { connect } from "node:net";
import { record } from "./records.js";

const [url, rate] = [new URL(process.argv[2]), Number(process.argv[3])];
const first = 2_000_000 + (process.pid % 1000) * 200_000;
const [idle, times] = [[], []];
let [sent, refused] = [0, 0];

function request(n) {
  const { headers, body } = record(first + n);
  const head = Object.entries({ ...headers, Host: url.host, "Content-Length": Buffer.byteLength(body) });
  return Buffer.from(`POST / HTTP/1.1\r\n${head.map((pair) => `${pair.join(": ")}\r\n`).join("")}\r\n${body}`);
}
// The first ten seconds are signed beforehand, to leave the cores to the product.
const ready = Array.from({ length: rate * 10 }, (_, n) => request(n));

function send() {
  while (idle.length > 0 && sent < ((performance.now() - start) * rate) / 1000) {
    const socket = idle.shift();
    socket.due = start + (sent * 1000) / rate;
    socket.write(ready[sent] ?? request(sent));
    sent++;
  }
}

for (let n = 0; n < Math.min(rate, 500); n++) {
  const socket = connect(url.port, url.hostname, () => idle.push(socket)).on("data", (reply) => {
    refused += reply.includes("HTTP/1.1 200") ? 0 : 1;
    times.push(performance.now() - socket.due);
    idle.push(socket);
  });
}
const start = performance.now();
setInterval(send, 2);
console.log("sending");
process.stdin.resume().on("end", () => {
  const [seconds, sorted] = [(performance.now() - start) / 1000, Float64Array.from(times).sort()];
  const [p99, most] = [sorted[Math.floor(sorted.length * 0.99)], sorted.at(-1)].map(Math.round);
  console.log(`${Math.round(times.length / seconds)}/s, p99 ${p99} ms, slowest ${most} ms, ${refused} refused`);
  process.exit();
});
