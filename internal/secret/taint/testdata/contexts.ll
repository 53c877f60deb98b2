; A helper does not mix its callers, and a call through a pointer is followed.
declare i32 @pnacl.secret.i32(i32, i32)
declare ptr @pnacl.secret.p0(ptr, i32)
@table = internal global [256 x i8] zeroinitializer

@pointer = internal global <{ ptr }> <{ ptr @divide }>
define i32 @same(i32 %x) {
  ret i32 %x
}
define void @divide(i32 %x) {
  %q = udiv i32 1, %x ; leak: division
  ret void
}
define void @_start() {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %hidden = call i32 @same(i32 %k)
  %open = call i32 @same(i32 5)
  %q = udiv i32 1, %open
  %f = load ptr, ptr @pointer
  call void %f(i32 %hidden)
  ret void
}
