// Builds the statements that call pgaq.
//
// Every value travels as text and is cast by the server. That is the one form that all drivers and
// ORMs pass on unchanged, whatever serializers the application has given them.

import { type Duration, seconds } from "./duration.js";

/** A statement, or a part of one, with its values kept apart from its text. */
export class Sql {
  constructor(readonly render: (place: (value: string) => string) => string) {}

  withParameters(): { text: string; values: string[] } {
    const values: string[] = [];
    return { text: this.render((value) => `$${values.push(value)}`), values };
  }

  /** For several statements in one round trip, where PostgreSQL takes no parameters. */
  withLiterals(): string {
    return this.render((value) => {
      if (value.includes("\0")) {
        throw new TypeError("PostgreSQL cannot store the character U+0000");
      }
      // pg's escapeLiteral copies a character at a time, which took a fifth of a worker's CPU.
      return `E'${value.replaceAll("\\", "\\\\").replaceAll("'", "''")}'`;
    });
  }
}

export function sql(texts: TemplateStringsArray, ...parts: Sql[]): Sql {
  return new Sql((place) =>
    texts.map((text, i) => text + (parts[i]?.render(place) ?? "")).join(""),
  );
}

/** SQL text of our own. Never a caller's. */
export function raw(text: string): Sql {
  return new Sql(() => text);
}

export function join(parts: Sql[], separator: string): Sql {
  return new Sql((place) => parts.map((part) => part.render(place)).join(separator));
}

/** How values of one SQL type are written as text. */
export interface SqlType<T> {
  (value: T): Sql;
  (value: T | undefined): Sql | undefined;
  readonly typeName: string;
  readonly write: (value: T) => string;
}

function sqlType<T>(typeName: string, write: (value: T) => string): SqlType<T> {
  const cast = (value: T | undefined) => {
    if (value === undefined) {
      return undefined;
    }
    const written = write(value);
    return new Sql((place) => `${place(written)}::text::${typeName}`);
  };
  return Object.assign(cast, { typeName, write }) as SqlType<T>;
}

/** A message's id. pgaq gives ids as text, since they can outgrow a `number`. */
export type Id = string | bigint;

export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (json === undefined) {
    throw new TypeError(`JSON cannot hold a value of type ${typeof value}`);
  }
  return json;
}

function arrayLiteral(items: readonly unknown[]): string {
  return `{${items.map((item) => `"${String(item).replace(/["\\]/g, "\\$&")}"`).join(",")}}`;
}

export const text = sqlType<string>("text", String);
export const int = sqlType<number>("int", String);
export const bool = sqlType<boolean>("boolean", String);
export const bigint = sqlType<Id>("bigint", String);
export const jsonb = sqlType<unknown>("jsonb", toJson);
export const jsonText = sqlType<string>("jsonb", String);
export const interval = sqlType<Duration>("interval", (span) => `${seconds(span).toFixed(6)} s`);
export const timestamp = sqlType<Date>("timestamptz", (date) => date.toISOString());
export const bytea = sqlType<Uint8Array>("bytea", (b) => `\\x${Buffer.from(b).toString("hex")}`);
export const texts = sqlType<readonly string[]>("text[]", arrayLiteral);
export const bigints = sqlType<readonly Id[]>("bigint[]", arrayLiteral);

/** Arguments by their SQL names. One that is undefined keeps the function's default. */
export type Arguments = Record<string, Sql | undefined>;

/** A call of a function in the schema `pgaq`. */
export function call(name: string, named: Arguments = {}): Sql {
  const given = Object.entries(named).flatMap(([parameter, value]) =>
    value ? [sql`${raw(parameter)} => ${value}`] : [],
  );
  return sql`pgaq.${raw(name)}(${join(given, ", ")})`;
}

/** A query for one column, named `value` and of type text, which no driver converts. */
export function selectText(expression: Sql): Sql {
  return sql`select (${expression})::text as value`;
}

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
