// Reads the table of types that pnacl bind writes into a package. A row names another by its index.

import { ArrayType, BitFieldType, basic, FunctionType, PointerType, RecordType, Type } from "./types.js";

/** @typedef {{ type: number, slot?: number, byAddress?: boolean }} PassingRow */
/** @typedef {{ name: string, type: number, start: number, bits?: number }} MemberRow Its start is in bits. */

/**
 * @typedef {{ kind: "basic", name: keyof typeof basic }
 *   | { kind: "opaque", name: string }
 *   | { kind: "pointer", element: number, isConst?: boolean }
 *   | { kind: "array", element: number, length?: number, alignment?: number }
 *   | { kind: "record", name: string, size?: number, alignment: number, members?: MemberRow[] }
 *   | { kind: "function", name: string, signature: string, slots?: number, varargs?: number,
 *       parameters?: PassingRow[], result: PassingRow }} Row
 */

/**
 * Only a struct's members and a function's parameters can name a later row.
 * @param {Row[]} rows
 */
export function readTypes(rows) {
  /** @type {Type[]} */
  const types = [];
  for (const row of rows) types.push(declare(row, types));
  /** @param {PassingRow} row */
  const passing = (row) => ({ ...row, type: types[row.type] });
  rows.forEach((row, index) => {
    const type = types[index];
    if (row.kind === "record" && type instanceof RecordType) {
      type.define((row.members ?? []).map((member) => readMember(member, types[member.type])));
    } else if (row.kind === "function" && type instanceof FunctionType) {
      type.parameters = (row.parameters ?? []).map(passing);
      type.result = passing(row.result);
      type.varargs = row.varargs;
      type.slots = row.slots ?? 0;
      type.signature = BigInt(row.signature);
    }
  });
  return types;
}

/** @type {(row: Row, types: Type[]) => Type} */
function declare(row, types) {
  switch (row.kind) {
    case "basic":
      return basic[row.name];
    case "opaque":
      return new Type(row.name);
    case "pointer":
      return new PointerType(types[row.element], row.isConst);
    case "array":
      return new ArrayType(types[row.element], row.length ?? 0, row.alignment);
    case "record":
      return new RecordType(row.name, row.size, row.alignment);
    case "function":
      return new FunctionType(row.name);
  }
}

/** @type {(row: MemberRow, type: Type) => import("./types.js").Member} */
function readMember({ name, start, bits }, type) {
  const offset = Math.floor(start / 8);
  return {
    name,
    offset,
    start,
    end: start + (bits ?? 8 * type.size),
    type: bits ? new BitFieldType(type, start % 8, bits) : type,
  };
}
