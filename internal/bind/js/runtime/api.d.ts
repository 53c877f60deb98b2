// The types that every package shares.

/// <reference lib="esnext.disposable" />

/** A property that only the type checker has. */
declare const shape: unique symbol;

/** A C type. The package's `types` has them. */
export interface Type {
  readonly name: string;
  /** C's `sizeof`, or 0 if the type has none. */
  readonly size: number;
  readonly alignment: number;
  readonly [shape]: { value: unknown; input: unknown; argument: unknown; list: unknown; data: unknown };
}

/** What comes out of the library for a C type. */
export type Value<T extends Type> = T[typeof shape]["value"];
/** What can be stored in the library's memory, or returned by a callback. */
export type Input<T extends Type> = T[typeof shape]["input"];
/** What a call takes. Unlike an Input, it may point to JavaScript's data, which is copied. */
export type Argument<T extends Type> = T[typeof shape]["argument"];
/** Several values: a typed array for numbers, or else an array. */
export type List<T extends Type> = T[typeof shape]["list"];
/** The data that a call copies for a pointer to the type. */
export type Data<T extends Type> = T[typeof shape]["data"];

/** A pointer that the library may keep. */
export type PointerInput<T extends Type> = Address<T extends Nothing ? Type : T | Nothing> | null;
/** A pointer, or data that the library gets for the length of the call. */
export type PointerArgument<T extends Type> = PointerInput<T> | Data<T>;
/** Elements that can be written. */
export type Elements<T extends Type> = readonly Input<T>[] | Extract<Data<T>, ArrayBufferView | ArrayBuffer | string>;

export type Bytes = Uint8Array | Uint8ClampedArray | Int8Array | ArrayBuffer | string;

interface Scalar<Name extends string, V, I, L, D = L> extends Type {
  readonly name: Name;
  readonly [shape]: { value: V; input: I; argument: I; list: L; data: D | readonly I[] };
}

/** C's `void`. */
export interface Nothing extends Type {
  readonly name: "nothing";
  readonly [shape]: { value: never; input: never; argument: never; list: never; data: ArrayBufferView | Bytes };
}

export interface Basic {
  nothing: Nothing;
  bool: Scalar<"bool", boolean, boolean, boolean[]>;
  int8: Scalar<"int8", number, number, Int8Array, Bytes>;
  uint8: Scalar<"uint8", number, number, Uint8Array, Bytes>;
  int16: Scalar<"int16", number, number, Int16Array>;
  uint16: Scalar<"uint16", number, number, Uint16Array>;
  int32: Scalar<"int32", number, number, Int32Array>;
  uint32: Scalar<"uint32", number, number, Uint32Array>;
  int64: Scalar<"int64", bigint, bigint | number, BigInt64Array>;
  uint64: Scalar<"uint64", bigint, bigint | number, BigUint64Array>;
  float: Scalar<"float", number, number, Float32Array>;
  double: Scalar<"double", number, number, Float64Array>;
}

/** A type that can only be pointed to. */
export interface OpaqueType<Name extends string> extends Type {
  readonly name: Name;
  readonly [shape]: { value: never; input: never; argument: never; list: never; data: never };
}

export interface PointerType<T extends Type> extends Type {
  readonly name: "pointer";
  readonly target: T;
  readonly [shape]: {
    value: Pointer<T> | null;
    input: PointerInput<T>;
    argument: PointerArgument<T>;
    list: (Pointer<T> | null)[];
    data: readonly PointerArgument<T>[];
  };
}

export interface ArrayType<T extends Type> extends Type {
  readonly name: "array";
  readonly element: T;
  readonly length: number;
  readonly [shape]: {
    value: List<T>;
    input: Elements<T>;
    argument: Elements<T> | readonly Argument<T>[];
    list: List<T>[];
    data: readonly (Elements<T> | readonly Argument<T>[])[];
  };
}

type Members<M> = { [K in keyof M]: M[K] extends Type ? Value<M[K]> : never };
type MemberInputs<M> = { [K in keyof M]?: M[K] extends Type ? Input<M[K]> : never };
type MemberArguments<M> = { [K in keyof M]?: M[K] extends Type ? Argument<M[K]> : never };

/** A struct or a union. M has the types of its members, and Tail those of the ones that have no size. */
export interface RecordType<Name extends string, M, Tail = unknown> extends Type {
  readonly name: Name;
  readonly [shape]: {
    value: Members<M>;
    input: MemberInputs<M>;
    argument: MemberArguments<M>;
    list: Members<M>[];
    data: MemberArguments<M> | readonly MemberArguments<M>[];
    fields: M & Tail;
  };
}

/** A C function type. Callback is a JavaScript function that has it, and Call is how one is called. */
export interface FunctionType<Callback, Call> extends Type {
  readonly [shape]: { value: never; input: never; argument: never; list: never; data: Callback; call: Call };
}

type Fields<T> = T extends { readonly [shape]: { fields: infer F } } ? F : unknown;
type Decayed<T> = T extends { readonly element: infer E extends Type } ? E : Extract<T, Type>;
type CallOf<T> = T extends { readonly [shape]: { call: infer Call } } ? Call : never;
type FunctionOf<T> = T extends { readonly target: infer F extends Type } ? F : Extract<T, Type>;

interface Address<T extends Type> {
  /** What it points to. */
  readonly type: T;
  readonly address: number;
  readonly [shape]: "pointer";
}

/** An address in one instance. The library may have made it up, so every access is checked. */
export interface Pointer<T extends Type> extends Address<T> {
  /** Copies one element out. */
  load(): Value<T>;
  /** Copies one element in. The members of a struct that are not given stay as they are. */
  store(value: Input<T>): void;
  /** Copies elements out. */
  read(count: number): List<T>;
  /** Copies elements in, or a string with its NUL. */
  write(elements: Elements<T>): void;
  /** Decodes UTF-8: so many bytes, or those before the NUL. */
  text(length?: number): string;
  /** Moves by elements. */
  add(count: number): Pointer<T>;
  /** Points to a member, or to the first element of one that is an array. */
  field<K extends keyof Fields<T>>(name: K): Pointer<Decayed<Fields<T>[K]>>;
  cast<U extends Type>(type: U): Pointer<U>;
  /** Calls the function that it points to. */
  readonly call: CallOf<T>;
  /** Gives memory back to the library's heap, or releases a callback. */
  free(): void;
}

/** Marks a variadic argument as a double. */
export declare function double(value: number): Double;
export interface Double {
  readonly [shape]: "double";
}
/** A number is an `int`, and a bigint a `long long`. */
export type Variadic = number | bigint | boolean | Double | PointerArgument<Nothing>;

export declare function pointerTo<T extends Type>(type: T): PointerType<T>;

type ElementOf<L> = { [K in keyof Basic]: L extends List<Basic[K]> ? Basic[K] : never }[keyof Basic];

/** What an instance has beside the library's functions and variables. */
export interface Instance extends Disposable {
  /** Returns zeroed elements on the library's heap. */
  alloc<T extends Type>(type: T, count?: number): Pointer<T>;
  /** Puts a copy on the library's heap. A string gets a NUL. */
  copy(data: string | ArrayBuffer | Uint8ClampedArray | DataView): Pointer<Basic["uint8"]>;
  copy<L extends ArrayBufferView>(data: L): Pointer<ElementOf<L>>;
  /** Returns a C function pointer that lasts until its `free`. */
  callback<T extends Type>(type: T, callback: Data<FunctionOf<T>>): Pointer<FunctionOf<T>>;
  /** Makes a pointer from a number. */
  pointer<T extends Type>(type: T, address: number): Pointer<T> | null;
  /** Runs the library's destructors, flushes its streams, and lets go of its memory. */
  close(): void;
}

export interface Options {
  /** All of the standard input. */
  stdin?: Uint8Array;
  stdout?: (bytes: Uint8Array) => void;
  stderr?: (bytes: Uint8Array) => void;
  env?: Readonly<Record<string, string>>;
  /** Folders, each a `PreopenDirectory` of `@bjorn3/browser_wasi_shim`. */
  directories?: readonly { readonly prestat_name: string }[];
  /** A bound on the instance's memory in bytes, past which `malloc` returns null. */
  memoryLimit?: number;
  /** The bytes of library.wasm, or its `WebAssembly.Module`, in place of the file beside index.js. */
  wasm?: object;
}

/** The instance has failed, and takes no more calls. */
export declare class LibraryError extends Error {}
/** The library trapped, as by a bad access, a stack overflow or a division by zero. */
export declare class TrapError extends LibraryError {
  /** The trap's number in the ABI. */
  readonly reason: number;
}
/** The library ended by a signal, as by `abort`, a failed assertion or an uncaught exception. */
export declare class SignalError extends LibraryError {
  readonly signal: number;
}
/** The library called `exit`. */
export declare class ExitError extends LibraryError {
  readonly status: number;
}
/** A function of the host threw this error's `cause`. */
export declare class CallbackError extends LibraryError {}
/** The instance was closed, or has failed with this error's `cause`. */
export declare class ClosedError extends Error {}
/** A pointer is not valid for an access. The instance goes on. */
export declare class PointerError extends Error {}
/** The library's heap has no room. The instance goes on. */
export declare class OutOfMemoryError extends Error {}
/** A call inside a callback ended in `longjmp` or a C++ exception. Let it pass, or return. */
export declare class UnwindingError extends Error {}
