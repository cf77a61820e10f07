/**
 * A validator of payloads from any library that implements https://standardschema.dev, such as
 * Zod, Valibot or ArkType. Producers give its `Input`, and handlers get its `Output`.
 */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** A payload does not fit the schema of its task or queue. */
export class PayloadError extends Error {
  override name = "PayloadError";
}

/** The payload as the schema gives it. `owner` names the task or queue in an error. */
export async function validate(schema: Schema, payload: unknown, owner: string): Promise<unknown> {
  const validation = await schema["~standard"].validate(payload);
  if (validation.issues) {
    const issues = validation.issues.map(describeIssue).join("; ");
    throw new PayloadError(`the payload does not fit ${owner}: ${issues}`);
  }
  return validation.value;
}

function describeIssue({ message, path = [] }: Issue): string {
  const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
  return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
}
