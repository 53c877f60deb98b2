; The ranges of an object are kept apart, also through a copy and a stored pointer.
declare i32 @pnacl.secret.i32(i32, i32)
declare ptr @pnacl.secret.p0(ptr, i32)
@table = internal global [256 x i8] zeroinitializer

declare ptr @memcpy(ptr, ptr, i32)
define void @_start() {
  %pair = alloca i8, i32 8
  %copy = alloca i8, i32 8
  %cell = alloca i8, i32 4
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  store i32 %k, ptr %pair
  %r = call ptr @memcpy(ptr %copy, ptr %pair, i32 8)
  store ptr %copy, ptr %cell
  %p = load ptr, ptr %cell
  %first = load i32, ptr %p
  %a = udiv i32 1, %first ; leak: division
  %q = getelementptr i8, ptr %p, i32 4
  %second = load i32, ptr %q
  %b = udiv i32 1, %second
  ret void
}
