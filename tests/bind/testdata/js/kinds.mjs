import { deepStrictEqual as same, throws } from "node:assert";
import { test } from "node:test";
import * as kinds from "./kinds/index.js";
import * as random from "./random/index.js";

const { types, double, pointerTo, PointerError } = kinds;
const load = () => kinds.load({ imports: { ask_host: (question) => 2 * question } });
const lib = await load();
const refuses = (f, Class, message) => throws(f, (error) => (same(error.constructor, Class), same(error.message, message), true));

test("constants", () => {
  const { KINDS_ANSWER, KINDS_LEAST, KINDS_MOST, GREEN, BLUE, lower_case } = kinds;
  same([KINDS_ANSWER, KINDS_LEAST, KINDS_MOST, GREEN, BLUE, lower_case], [42, -(2 ** 31), 2n ** 64n - 1n, 5, -1, 7]);
});

test("numbers", () => {
  same([lib.add(2, -5), lib.add_(1, 1), lib.narrow(0x1fe), lib.is_odd(3), lib.next_color(kinds.GREEN)], [-3, 102, -2, true, kinds.BLUE]);
  same(lib.widen(-128, 255, -32768, 65535, -1, true, -(2 ** 31), 2 ** 32 - 1), 2n ** 31n - 1n + 127n + 32767n);
  same([lib.complement(0n), lib.complement(1)], [2n ** 64n - 1n, 2n ** 64n - 2n]);
  same([lib.mix(0.5, 2, 0.25), lib.half(-Infinity), lib.half(NaN), lib.half(0.1)], [1, -Infinity, NaN, Math.fround(0.1) / 2]);
  same(lib.use_host(20), 41);
  same("too_wide" in lib, false);
});

test("a wrong argument throws, and the instance goes on", () => {
  refuses(() => lib.add(1), TypeError, "add: expected 2 arguments, and got 1");
  refuses(() => lib.add(1, "2"), TypeError, "add: argument 2: expected a number, and got string");
  refuses(() => lib.scale({ x: 2 ** 15 }, 1), RangeError, "scale: argument 1: x: expected an integer from -32768 to 32767, and got 32768");
  refuses(() => lib.scale({ z: 1 }, 1), TypeError, "scale: argument 1: point has no member z");
  refuses(() => lib.handle_value(lib.origin), TypeError, "handle_value: argument 1: expected a pointer to handle, and got one to point");
  for (const f of [
    () => lib.add(1, 2, 3), () => lib.add(1n, 2), () => lib.add(undefined, 2), () => lib.half("1"), () => lib.complement("1"),
    () => lib.widen(0, 0, 0, 0, 0, 1, 0, 0), () => lib.scale(lib.origin, 1), () => lib.scale([1, 2], 1), () => lib.handle_value({}),
    () => lib.handle_value(0), () => lib.handle_value(undefined), () => lib.fold(Math.max, Uint32Array.of(1), 1), () => lib.fold(Math.max, "a", 1),
    () => lib.fold(1, [1], 1), () => lib.format(null, 0, "%f", 1.5), () => lib.format(null, 0, "%d", undefined), () => lib.format(null, 0),
    () => lib.to_real({ integer: 1n, real: 1 }), () => lib.alloc(types.handle), () => lib.alloc("int32"), () => lib.copy([1]),
    () => lib.callback(types.point, Math.max), () => lib.origin.text(), () => lib.origin.call(), () => lib.counter.field("x"),
    () => lib.alloc(types.node).store({ name: "dangles" }), () => lib.alloc(types.flags).field("low"),
  ]) throws(f, TypeError, String(f));
  for (const f of [
    () => lib.add(2 ** 31, 0), () => lib.add(0.5, 0), () => lib.add(NaN, 0), () => lib.layout(2 ** 40), () => lib.half(1e39),
    () => lib.widen(128, 0, 0, 0, 0, true, 0, 0), () => lib.widen(0, -1, 0, 0, 0, true, 0, 0), () => lib.widen(0, 0, 0, 0, 0, true, 0, -1),
    () => lib.complement(-1n), () => lib.complement(2n ** 64n), () => lib.complement(2 ** 53), () => lib.sum_flags({ low: 8 }),
    () => lib.sum_flags({ negative: -17 }), () => lib.sum_flags({ wide: 2n ** 40n }), () => lib.total("a\0b", "", "", null),
    () => lib.format(null, 0, "%d", 2 ** 32), () => lib.sum_nodes({ corners: [{}, {}, {}] }), () => lib.alloc(types.int8, -1),
  ]) throws(f, RangeError, String(f));
  same(lib.add(1, 1), 2);
});

test("strings and arrays", () => {
  same(lib.total("été", Int8Array.of(1, 0), Buffer.from([7]), null), 5 + 1 + 7 + 1000);
  same(lib.total("", "", Uint8Array.of(1, 2).subarray(1), Uint16Array.of(3).buffer), 5);
  same([lib.name_of(kinds.RED).text(), lib.name_of(kinds.RED).text(2), lib.name_of(kinds.BLUE)], ["red", "re", null]);
  same(lib.copy("\ufeff名").text(), "\ufeff名");
  const [quotient, rest] = [new Int32Array(1), [0]];
  lib.divide(17, 5, quotient, rest);
  same([quotient[0], rest[0]], [3, 2]);
  const out = [null];
  lib.open_handle(9, out);
  same([lib.handle_value(out[0]), lib.no_handle()], [9, null]);
  out[0].free();
  const slot = lib.alloc(pointerTo(types.handle));
  lib.open_handle(8, slot);
  same(lib.handle_value(slot.load()), 8);
});

test("variables, which each instance has for itself", async () => {
  const other = await load();
  other.counter.store(10);
  other.add(0, 0);
  same([other.counter.load(), (await load()).counter.load(), lib.greeting.text(), lib.origin.load()], [11, 3, "hello", { x: -1, y: 0.5 }]);
  refuses(() => lib.fold(null, other.counter, 1), PointerError, "fold: argument 2: the pointer belongs to another instance");
  throws(() => lib.fold(other.add, [1], 1), PointerError);
});

test("allocations", () => {
  const p = lib.alloc(types.int32, 3);
  p.write([1, 2]);
  p.add(2).write(Int32Array.of(-3));
  throws(() => p.write([9, 0.5]), RangeError);
  same([p.read(3), p.cast(types.uint8).add(11).load(), lib.copy(Float64Array.of(1.5)).load()], [Int32Array.of(1, 2, -3), 255, 1.5]);
  for (const f of [() => p.read(4), () => p.add(-1).load(), () => p.add(3).store(0), () => p.write(new Int32Array(4)), () => p.add(1).free()]) {
    throws(f, PointerError, String(f));
  }
  throws(() => lib.copy(Uint8Array.of(65)).text(), /no NUL/);
  const inner = p.add(1);
  p.free();
  for (const f of [() => p.free(), () => inner.load(), () => lib.fold(null, p, 1)]) throws(f, /the pointer was freed/);
  same(lib.alloc(types.int32, 3).read(3), new Int32Array(3));
  throws(() => lib.alloc(types.int64, 2 ** 29), kinds.OutOfMemoryError);
});

test("structs", () => {
  same([lib.scale({ x: -3, y: 1.5 }, 2), lib.scale({}, 2)], [{ x: -6, y: 3 }, { x: 0, y: 0 }]);
  same([lib.twice({ value: 1.5 }), lib.negate({ value: 5 }, {})], [{ value: 3 }, { value: -5 }]);
  same(lib.repack({ tag: 1, length: 2, weight: 3 }), { tag: 2, length: 3, weight: 4 });
  same(lib.make_flags(), { low: 5, negative: -9, on: true, wide: 2n ** 39n, color: kinds.BLUE });
  same(lib.sum_flags(lib.make_flags()), 2n ** 39n - 4n);
  const node = lib.make_node();
  same([node.tag, node.wide, node.next, node.name.text(), node.corners[1], node.shade, node.as_int, node.as_float, node.done],
    [110, -(2n ** 40n), null, "first", { x: 3, y: 4 }, { r: 5, g: 6 }, 0x3f800000, 1, true]);
  same(node.visit.call({ tag: 7 }), 7);
  same(lib.sum_nodes({ wide: 1, next: { as_int: 20, next: node } }), 21n + node.wide + 3n + 0x3f800000n);
  const p = lib.alloc(types.node);
  p.store(node);
  p.store({ wide: 5n });
  p.field("corners").add(1).field("x").store(-1);
  same([lib.sum_nodes(p), p.load().name.text()], [4n + 0x3f800000n, "first"]);
  const offset = (name) => p.field(name).address - p.address;
  const layout = [types.node.size, offset("wide"), offset("corners"), offset("done"), types.point.size, types.packed.size, types.with_vector.size];
  same(layout, layout.map((_, i) => lib.layout(i)));
  const message = lib.make_message();
  same([message.load(), message.field("samples").read(2)], [{ length: 2 }, Int16Array.of(-7, 8)]);
  same(lib.before_vector({ before: 4, lanes: new Uint8Array(16) }), 4);
});

test("a union keeps its bytes, and takes a change to one member", () => {
  const n = lib.to_real({ integer: 2 });
  same([n.real, n.integer, n.bytes[7]], [2, 2n ** 62n, 0x40]);
  same(lib.to_real(n).real, 2 ** 62);
  n.bytes[7] = 0x20;
  same(lib.to_real(n).real, 2 ** 61);
  n.real = 1;
  throws(() => lib.to_real(n), /the members real and bytes of number_2 overlap/);
  const p = lib.alloc(types.number_2);
  p.store({ integer: 0x7ff0000000000001n }); // as a double, a NaN that JavaScript need not keep
  p.store(p.load());
  same(p.load().integer, 0x7ff0000000000001n);
});

test("variadic calls", () => {
  const to = lib.alloc(types.uint8, 100);
  lib.format(to, 100, "%d %lld %s %.1f %u %llu %d %s %p", -1, -(2n ** 40n), "é", double(2), 2 ** 32 - 1, 2n ** 63n, true, lib.greeting, null);
  same(to.text(), "-1 -1099511627776 é 2.0 4294967295 9223372036854775808 1 hello 0");
  lib.report((pattern, args) => lib.format_list(to, 100, pattern, args));
  same(to.text(), "got 2 3.5");
});

test("callbacks", () => {
  same(lib.fold((a, b) => lib.add(a, b) * 2, [1, 2, 3], 3), 22);
  same([lib.fold(lib.add, Int32Array.of(1, 2), 2), lib.fold(lib.subtraction(), [5, 2], 2), lib.subtraction().call(1, 3)], [3, 3, -2]);
  same(lib.apply((p, w) => ({ x: p.x + 1, y: w.value }), { x: 1 }), { x: 2, y: 1.5 });
  const [seen, words] = [[], [lib.copy("ab"), lib.copy("c"), null]];
  const next = lib.callback(types.each_word_next, (state, first, weight) => (seen.push([state.address, first, weight]), words.shift()));
  same(lib.each_word(next, lib.pointer(types.nothing, -1)), 3);
  same(seen.slice(0, 2), [[2 ** 32 - 1, true, 0.25], [2 ** 32 - 1, false, 0.25]]);
  same(lib.callback(types.binary, (a, b) => a * b).call(6, 7), 42);
});

// member7(v, 2) returns v.m2 of the seventh struct, and echo7 returns v.
test("the C compiler agrees on each member of random structs", async () => {
  const lib = await random.load();
  let state = 1n;
  const next = () => (state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n));
  for (let i = 0; i < random.STRUCTS; i++) {
    const count = lib.members(i);
    let v = lib[`echo${i}`]({});
    for (let round = 0; round < 3 * count; round++) {
      const name = `m${(next() >> 40n) % BigInt(count)}`;
      // The widest value that the member takes.
      for (let bits = 64, drawn = next(), signed = next() >> 63n; ; bits--) {
        const wide = signed && bits > 1 ? BigInt.asIntN(bits, drawn) : BigInt.asUintN(bits, drawn);
        const want = (v[name] = typeof v[name] === "bigint" ? wide : Number(wide));
        try {
          v = lib[`echo${i}`](v);
        } catch (error) {
          if (error instanceof RangeError && bits > 1) continue;
          throw error;
        }
        same(v[name], want);
        break;
      }
      for (let k = 0; k < count; k++) same(BigInt.asIntN(64, BigInt(v[`m${k}`])), lib[`member${i}`](v, k), `s${i}.m${k}`);
    }
  }
});
