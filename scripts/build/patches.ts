import { readFileSync } from "node:fs";
import type { Plugin } from "esbuild";

/** Edits to bundled dependencies. The build fails if a pattern no longer matches. */
const PATCHES: { file: RegExp; pattern: RegExp; replacement: string }[] = [
  {
    // The polyfill assigns unconditionally, which `--frozen-intrinsics` forbids.
    file: /@assemblyscript[\\/]loader[\\/]index\.js$/,
    pattern: /Object\.hasOwn = Object\.hasOwn \|\|/,
    replacement: "Object.hasOwn ||=",
  },
  {
    // Parsing this regular expression takes a quarter of the command's start-up, so it is deferred until first use.
    file: /string-width[\\/]index\.js$/,
    pattern: /const emojiPrefixRegex = \/(.+)\/v;/,
    replacement: `let compiledRegex;
      const getRegex = () => (compiledRegex ??= new RegExp(String.raw\`$1\`, "v"));
      const emojiPrefixRegex = { test: (text) => getRegex().test(text), exec: (text) => getRegex().exec(text) };`,
  },
  {
    // A damaged length in the metadata would allocate up to 2³¹ entries.
    file: /flechette[\\/]src[\\/]util[\\/]read\.js$/,
    pattern: /(?=return Array\.from\(\s+\{ length: readInt32\(buf, base\) \})/,
    replacement: `if (base + stride * readInt32(buf, base) > buf.length) throw new Error("invalid vector length");`,
  },
  {
    // A damaged length would make the library decode up to 2³¹ values that the buffers do not have.
    file: /flechette[\\/]src[\\/]batch\.js$/,
    pattern: /(?=this\.length = length;\s+this\.nullCount)/,
    replacement: `const capacity = (offsets ?? values)?.length ?? Infinity;
      if (!(length >= 0 && length <= (type.typeId === 6 ? 8 : 1) * capacity)) throw new Error("invalid column length");`,
  },
  {
    // The file format lets a dictionary follow the batches that use it, and Polars writes it there.
    file: /flechette[\\/]src[\\/]decode[\\/]decode-ipc\.js$/,
    pattern: /dicts\.filter\(d => d\.offset < rec\.offset\)\.length/,
    replacement: "dicts.length",
  },
  {
    // A damaged run length would loop for minutes. Writers pad a page's last run by far less than this margin.
    file: /hyparquet[\\/]src[\\/]encoding\.js$/,
    pattern: /(?=if \(header & 1\))/,
    replacement: `if ((header >>> 1) * (header & 1 ? 8 : 1) > output.length - seen + 65536) throw new Error("invalid run length");`,
  },
  {
    // The library unpacks dictionary indices a byte at a time. One unaligned load holds any index of up to 25 bits.
    file: /hyparquet[\\/]src[\\/]encoding\.js$/,
    pattern: /(?=let data = 0\s+if \(reader\.offset < reader\.view\.byteLength\))/,
    replacement: `const { view, offset } = reader, end = offset + count / 8 * bitWidth;
      if (bitWidth > 0 && bitWidth <= 25 && count > 0 && end + 4 <= view.byteLength) {
        const limit = Math.min(seen + count, output.length);
        for (let bit = 0; seen < limit; bit += bitWidth)
          output[seen++] = view.getUint32(offset + (bit >>> 3), true) >>> (bit & 7) & mask;
        reader.offset = end;
        return seen;
      }
      `,
  },
  {
    // A page without nulls has one run of definition levels, which the library writes a value at a time.
    file: /hyparquet[\\/]src[\\/]encoding\.js$/,
    pattern: /(?=\/\/ repeat value count times)/,
    replacement: "if (count > 64) return void output.fill(value, seen, seen + count);",
  },
  {
    // It then counts the nulls in the same way. In a column that is not nested, the level of a null is 0.
    file: /hyparquet[\\/]src[\\/]datapage\.js$/,
    pattern: /(?=\/\/ count nulls)/,
    replacement:
      "if (maxDefinitionLevel === 1 && !definitionLevels.includes(0)) return { definitionLevels, numNulls: 0 };",
  },
  {
    // The library misreads a distance above 2²⁵ bytes, and copies its whole window for each block.
    file: /fzstd[\\/]esm[\\/]index\.mjs$/,
    pattern: /ws > 2145386496/,
    replacement: "ws > 2 ** 25",
  },
  {
    // The asynchronous `unzip` starts a Web Worker for each entry above 512 kB, and Node has no such class.
    file: /read-excel-file[\\/]modules[\\/]zip[\\/]unzipFromUint8Array\.js$/,
    pattern: /import \{ unzip \} from 'fflate';/,
    replacement: `import { unzipSync } from "fflate";
      const unzip = (input, callback) => callback(null, unzipSync(input));`,
  },
  {
    // Padding each row to the sheet's width takes minutes and gigabytes for one stray cell in a far corner.
    file: /read-excel-file[\\/]modules[\\/]xlsx[\\/]parseSheet\.js$/,
    pattern: /while \(row\.length < dataColumnCount\)/,
    replacement: "while (false)",
  },
  {
    // A page of measurements is nearly all long literals, which the library copies a byte at a time.
    file: /hyparquet[\\/]src[\\/]snappy\.js$/,
    pattern: /(?=copyBytes\(input, pos, output, outPos, len\))/,
    replacement: "if (len > 64) output.set(input.subarray(pos, pos + len), outPos); else ",
  },
];

export const patchDependencies: Plugin = {
  name: "patch-dependencies",
  setup(pluginBuild) {
    // esbuild uses only the first callback that loads a file, so one applies all of that file's patches.
    for (const patches of Map.groupBy(PATCHES, ({ file }) => file.source).values()) {
      pluginBuild.onLoad({ filter: patches[0].file }, ({ path }) => {
        let contents = readFileSync(path, "utf8");
        for (const { pattern, replacement } of patches) {
          if (!pattern.test(contents)) throw new Error(`Cannot patch ${path}: no match for ${pattern}.`);
          contents = contents.replace(pattern, replacement);
        }
        return { contents };
      });
    }
  },
};
