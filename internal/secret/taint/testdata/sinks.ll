; Each way in which a secret shows. Mark 1 makes a value secret, and mark 0 public.
declare i32 @pnacl.secret.i32(i32, i32)
declare ptr @pnacl.secret.p0(ptr, i32)
@table = internal global [256 x i8] zeroinitializer

declare i32 @__pnacl_close(i32)
define void @_start() {
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %p = getelementptr i8, ptr @table, i32 %k
  %v = load i8, ptr %p ; leak: address
  %q = udiv i32 %k, 3 ; leak: constant
  %r = udiv i32 3, %k ; leak: division
  %a = alloca i8, i32 %k ; leak: size
  %f = sitofp i32 %k to float ; leak: float
  %x = cmpxchg ptr @table, i32 %k, i32 0 seq_cst seq_cst ; leak: exchange
  %s = call i32 @__pnacl_close(i32 %k) ; leak: request
  %g = inttoptr i32 %k to ptr
  call void %g() ; leak: callee
  %open = call i32 @pnacl.secret.i32(i32 %k, i32 0)
  %fine = udiv i32 3, %open
  %c = icmp eq i32 %k, 0
  br i1 %c, label %then, label %loop ; leak: branch
then:
  %t = call i32 @__pnacl_close(i32 1) ; leak: output
  br label %loop
loop:
  br i1 %c, label %loop, label %end ; leak: loop
end:
  ret void
}
