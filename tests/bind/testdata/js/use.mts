// tsc must accept all of this, and so must find an error in each line that expects one.
import { BLUE, double, KINDS_MOST, load, type Pointer, pointerTo, TrapError, types, type Value } from "./kinds/index.js";

function exactly<Want>() {
  return <Got,>(_: Got, ..._same: [Got, Want] extends [Want, Got] ? (0 extends 1 & Got ? [never] : []) : [never]) => {};
}

using lib = await load({ imports: { ask_host: (question) => question + 1 }, stdout: (bytes) => bytes.length });
exactly<number>()(lib.next_color(BLUE));
exactly<bigint>()(lib.complement(KINDS_MOST) + lib.complement(1));
exactly<{ x: number; y: number }>()(lib.scale({ x: 1 }, 2));
exactly<string | undefined>()(lib.name_of(0)?.text());
exactly<Int16Array | undefined>()(lib.make_message()?.field("samples").read(2));
exactly<Float64Array>()(lib.copy(new Float64Array(1)).read(1));
exactly<number>()(lib.counter.load());
exactly<number | undefined>()(lib.subtraction()?.call(1, 2));

const node: Value<types.node> = lib.make_node();
exactly<bigint | undefined>()(node.next?.load().next?.load().wide);
lib.alloc(types.node).store({ ...node, name: lib.copy("a"), corners: [{ y: 1 }], visit: lib.callback(types.node_visit, () => 1) });
lib.sum_nodes({ name: "a", next: node });
lib.total("a", new Int8Array(1), lib.copy(new Uint8Array(1)), lib.origin);
lib.divide(1, 2, new Int32Array(1), [0]);
const out: (Pointer<types.handle> | null)[] = [null];
lib.open_handle(1, out);
lib.open_handle(1, lib.alloc(pointerTo(types.handle)));
lib.handle_value(out[0]);
lib.format(new Uint8Array(9), 9, "", 1, 2n, double(3), "s", null, lib.origin);
lib.fold((a, b) => a + b, [1], 1);
lib.fold(lib.add, lib.counter, 1);
lib.fold(lib.callback(types.binary, (a, b) => a - b), null, 0);
lib.apply((p, w) => ({ y: p.y + w.value }), {});
try {
  lib.close();
} catch (error) {
  if (error instanceof TrapError) exactly<number>()(error.reason);
}

// @ts-expect-error
await load();
// @ts-expect-error
lib.add(1, "2");
// @ts-expect-error
lib.add(1n, 2);
// @ts-expect-error
lib.too_wide(1);
// @ts-expect-error
lib.name_of(0).text();
// @ts-expect-error
lib.scale({ z: 1 }, 2);
// @ts-expect-error
lib.scale(lib.origin, 2);
// @ts-expect-error
lib.handle_value(lib.origin);
// @ts-expect-error
lib.handle_value(lib.no_handle());
// @ts-expect-error
lib.sum_nodes(lib.origin);
// @ts-expect-error
lib.divide(1, 2, new Float32Array(1), null);
// @ts-expect-error
lib.divide(1, 2, lib.alloc(types.uint32), null);
// @ts-expect-error
lib.fold(() => "1", null, 0);
// @ts-expect-error
lib.alloc(types.node).store({ name: "a copy would dangle" });
// @ts-expect-error
lib.origin.field("z");
// @ts-expect-error
lib.origin.call();
// @ts-expect-error
lib.format(null, 0, "", {});
