/** The `paddock` program of this package. `PADDOCK_PROGRAM` names another. */
export function programPath(): string {
  return process.env.PADDOCK_PROGRAM ?? 'paddock';
}
