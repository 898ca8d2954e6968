import { useSyncExternalStore } from "react";

/** A value that any code can set and any component can follow. */
export function cell<T>(value: T) {
  const followers = new Set<() => void>();
  const follow = (follower: () => void) => {
    followers.add(follower);
    return () => followers.delete(follower);
  };
  return {
    get: () => value,
    set(next: T) {
      value = next;
      for (const follower of followers) follower();
    },
    useValue: () => useSyncExternalStore(follow, () => value),
  };
}
