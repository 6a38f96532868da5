import type { Source } from "./source.js";

/**
 * A remote `source` that goes past the browser's HTTP cache, unless it has a cache mode of its own.
 * Chromium's cache locks a URL for each range request, so that they would run one after another.
 */
export function uncached(source: Source): Source {
  const isUrl = typeof source === "string" || source instanceof URL;
  if (!isUrl && !(source instanceof Request && source.cache === "default")) return source;
  // Given any option, a Request resets these two.
  const { referrer, referrerPolicy } = isUrl ? ({} as RequestInit) : source;
  try {
    return new Request(source, { cache: "no-store", referrer, referrerPolicy });
  } catch {
    // Opening it says what is wrong, without the URL's secrets.
    return source;
  }
}
