const MILLISECONDS_IN = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;

type Unit = keyof typeof MILLISECONDS_IN;

/** A number of milliseconds, or a number with its unit: `"250ms"`, `"30s"`, `"5m"`, `"7d"`. */
export type Duration = number | `${number}${Unit}`;

export function milliseconds(duration: Duration): number {
  if (typeof duration === "number" && Number.isFinite(duration) && duration >= 0) {
    return duration;
  }
  const parts = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(String(duration));
  if (!parts) {
    throw new RangeError(`"${duration}" is no duration: give milliseconds, or text such as "30s"`);
  }
  return Number(parts[1]) * MILLISECONDS_IN[parts[2] as Unit];
}

export function seconds(duration: Duration): number {
  return milliseconds(duration) / 1000;
}
