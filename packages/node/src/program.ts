import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const file = process.platform === 'win32' ? 'paddock.exe' : 'paddock';

/** The package that has the programs for this machine. tools/packager/targets.py must arrive at the same name. */
function platformPackage(): string {
  const name = `paddock-runtime-${process.platform}-${process.arch}`;
  if (process.platform !== 'linux') return name;
  return `${name}-${readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-') ? 'musl' : 'glibc'}`;
}

function installedProgram(): string {
  // An install from a git URL compiles its own.
  const compiled = join(__dirname, '..', 'bin', file);
  if (existsSync(compiled)) return compiled;
  const name = platformPackage();
  try {
    return require.resolve(`${name}/bin/${file}`);
  } catch (cause) {
    throw new Error(
      `paddock-runtime has no program for this machine. Install the package ${name} of the same version, ` +
        'or set PADDOCK_PROGRAM to the path of a paddock program.',
      { cause },
    );
  }
}

let installed: string | undefined;

/** The `paddock` program of this package. `PADDOCK_PROGRAM` names another. Throws if there is neither. */
export function programPath(): string {
  if (process.env.PADDOCK_PROGRAM) return process.env.PADDOCK_PROGRAM;
  installed ??= installedProgram();
  return installed;
}
