import { useEffect, useState } from "react";

/** Plain data as it was when it last stopped changing, so that typing does not ask Rust at every key. */
export function useSettled<T>(value: T): T {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(JSON.parse(text)), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
