const numbers = new Intl.NumberFormat("en");
const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const dayOfYear = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const dayInFull = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric" });

export const number = (value: number) => numbers.format(value);

export const count = (value: number, one: string, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const deliveries = (value: number) => count(value, "delivery", "deliveries");

export function bytes(value: number) {
  if (value < 1000) return count(value, "byte");
  return value < 1e6 ? `${(value / 1e3).toFixed(1)} KB` : `${number(Math.round(value / 1e5) / 10)} MB`;
}

export const clock = (time: string) => timeOfDay.format(new Date(time));

/** The time of day, after the date unless that is today. */
export function moment(time: string) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? clock(time) : `${dayOfYear.format(date)} ${clock(time)}`;
}

export const inFull = (time: string) => `${dayInFull.format(new Date(time))} ${clock(time)}`;

export function span(milliseconds: number) {
  const seconds = Math.abs(milliseconds) / 1000;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

const ordinals = new Intl.PluralRules("en", { type: "ordinal" });
const SUFFIX: Partial<Record<Intl.LDMLPluralRule, string>> = { one: "st", two: "nd", few: "rd" };
export const ordinal = (value: number) => `${value}${SUFFIX[ordinals.select(value)] ?? "th"}`;

export const shopName = (shop: string | null) => shop?.replace(/\.myshopify\.com$/, "") ?? "no shop";

/** A topic at its start keeps its case. */
export const capital = (text: string) => text.replace(/^(?!\S*\/)./, (first) => first.toUpperCase());

export const dotted = (...parts: (string | null | undefined | false)[]) => parts.filter(Boolean).join(" · ");

/** The pairs of a count by word, in the order that Rust gave them. */
export const entries = <Word extends string>(counts: Partial<Record<Word, number>>) =>
  Object.entries(counts) as [Word, number][];
