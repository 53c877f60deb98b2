; Only the host calls these functions. Secrets last from call to call, in handles and in the host's buffers.
declare i32 @pnacl.secret.i32(i32, i32)
declare ptr @pnacl.secret.p0(ptr, i32)
@table = internal global [256 x i8] zeroinitializer

@__pnacl_exports = constant <{ ptr, ptr, ptr, ptr, ptr, ptr, ptr }> <{ ptr @direct, ptr @open, ptr @use, ptr @derive, ptr @reread, ptr @method, ptr @notify }>
declare ptr @malloc(i32)
define void @_start() {
  ret void
}
define void @__pnacl_call(ptr %frame) {
  %f = load ptr, ptr %frame
  call void %f()
  ret void
}
define i32 @direct(i32 %key, i32 %length) {
  %k = call i32 @pnacl.secret.i32(i32 %key, i32 9)
  %a = udiv i32 1, %k ; leak: division
  %b = udiv i32 1, %length
  ret i32 %k
}
define void @open(ptr %out) {
  %handle = call ptr @malloc(i32 64)
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %key = getelementptr i8, ptr %handle, i32 16
  store i32 %k, ptr %key
  store ptr %handle, ptr %out
  ret void
}
define void @use(ptr %handle) {
  %key = getelementptr i8, ptr %handle, i32 16
  %k = load i32, ptr %key
  %a = udiv i32 1, %k ; leak: division
  %size = getelementptr i8, ptr %handle, i32 20
  %n = load i32, ptr %size
  %b = udiv i32 1, %n
  ret void
}
define void @derive(ptr %buffer) {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %at = getelementptr i8, ptr %buffer, i32 32
  store i32 %k, ptr %at
  ret void
}
define void @reread(ptr %buffer) {
  %at = getelementptr i8, ptr %buffer, i32 32
  %k = load i32, ptr %at
  %a = udiv i32 1, %k ; leak: division
  ret void
}
define ptr @method() {
  ret ptr @given
}
define void @given() {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %a = udiv i32 1, %k ; leak: division
  ret void
}
define void @unreachable() {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %a = udiv i32 1, %k
  ret void
}
define void @notify(ptr %callback) {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  call void %callback(i32 %k)
  %c = icmp eq i32 %k, 0
  br i1 %c, label %then, label %end ; leak: branch
then:
  call void %callback(i32 0) ; leak: output
  br label %end
end:
  ret void
}
!pnacl.abi = !{!0}
!0 = !{i32 2}
