// scripts/build.js writes this module, from the SQL in crates/pgaq/sql.

export const version: string;

/** The text of each file, by its path. The paths are sorted. */
export const files: Record<string, string>;
