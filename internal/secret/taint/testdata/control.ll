; Implicit flows: what a secret branch chooses or stores is secret, and what both sides agree on is not.
declare i32 @pnacl.secret.i32(i32, i32)
declare ptr @pnacl.secret.p0(ptr, i32)
@table = internal global [256 x i8] zeroinitializer

@flag = internal global i32 0
define void @_start() {
entry:
  %k = call i32 @pnacl.secret.i32(i32 7, i32 1)
  %c = icmp eq i32 %k, 0
  br i1 %c, label %then, label %join ; leak: branch
then:
  store i32 1, ptr @flag
  br label %join
join:
  %chosen = phi i32 [ 1, %entry ], [ 2, %then ]
  %same = phi i32 [ 3, %entry ], [ 3, %then ]
  %a = udiv i32 1, %chosen ; leak: division
  %b = udiv i32 1, %same
  %stored = load i32, ptr @flag
  %d = udiv i32 1, %stored ; leak: division
  ret void
}
