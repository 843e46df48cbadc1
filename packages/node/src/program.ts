import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';

const file = process.platform === 'win32' ? 'paddock.exe' : 'paddock';

/** The package that has the programs for this machine. tools/packager/targets.py must arrive at the same name. */
function platformPackage(): string {
  const name = `paddock-runtime-${process.platform}-${process.arch}`;
  if (process.platform !== 'linux') return name;
  return `${name}-${readFileSync('/proc/self/maps', 'latin1').includes('/ld-musl-') ? 'musl' : 'glibc'}`;
}

/** The file that this code is in. A bundle of modules has no `__filename`, and is the app's main script. */
function ownFile(): string {
  if (typeof __filename === 'string') return __filename;
  return process.argv[1] && existsSync(process.argv[1]) ? realpathSync(process.argv[1]) : resolve('index.js');
}

function installedProgram(): string {
  // An install from a git URL compiles its own.
  const compiled = join(dirname(ownFile()), '..', 'bin', file);
  if (ownFile().endsWith(join('dist', 'program.js')) && existsSync(compiled)) return compiled;
  const name = platformPackage();
  try {
    return createRequire(ownFile()).resolve(`${name}/bin/${file}`);
  } catch (cause) {
    throw new Error(
      `paddock-runtime has no program for this machine. Install the package ${name} of the same version, ` +
        'or set PADDOCK_PROGRAM to the path of a paddock program.',
      { cause },
    );
  }
}

/** Only Electron itself can read inside its archives. It keeps programs beside them. */
function outsideArchive(path: string): string {
  const unpacked = path.replace(/\.asar(?=[\\/])/, '.asar.unpacked');
  return unpacked !== path && existsSync(unpacked) ? unpacked : path;
}

let installed: string | undefined;
/** A relative path goes on meaning the same after the app has changed its folder. */
let named: { given: string; path: string } | undefined;

/** The `paddock` program of this package. `PADDOCK_PROGRAM` names another. Throws if there is neither. */
export function programPath(): string {
  const given = process.env.PADDOCK_PROGRAM;
  if (!given) {
    installed ??= outsideArchive(installedProgram());
    return installed;
  }
  if (named?.given !== given)
    named = { given, path: basename(given) === given ? given : outsideArchive(resolve(given)) };
  return named.path;
}
