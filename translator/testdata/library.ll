; A library without libc. Each export is int(int, int), and so is its one import.
@__pnacl_exports = constant <{ [4 x i8], [4 x i8], ptr, [4 x i8], [4 x i8], ptr, ptr, ptr, ptr, ptr }> <{
  [4 x i8] zeroinitializer, [4 x i8] zeroinitializer, ptr @close, [4 x i8] zeroinitializer, [4 x i8] zeroinitializer,
  ptr @add, ptr @swap, ptr @divide, ptr @ask, ptr @recurse }>, align 4
@cells = internal global [16 x i8] c"\07\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 4

declare i32 @__pnacl_exit(i32)

define internal void @close() {
  %never = call i32 @__pnacl_exit(i32 0)
  unreachable
}

define internal i32 @add(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @swap(i32 %index, i32 %new) {
  %cell = getelementptr inbounds [4 x i8], ptr @cells, i32 %index
  %old = load i32, ptr %cell, align 4
  store i32 %new, ptr %cell, align 4
  ret i32 %old
}

; (a << 32) / b >> 16. A 32-bit ISA calls a routine for it.
define internal i32 @divide(i32 %a, i32 %b) {
  %low = sext i32 %a to i64
  %dividend = shl i64 %low, 32
  %divisor = sext i32 %b to i64
  %quotient = sdiv i64 %dividend, %divisor
  %shifted = ashr i64 %quotient, 16
  %result = trunc i64 %shifted to i32
  ret i32 %result
}

; Calls the host's function with that index.
define internal i32 @ask(i32 %index, i32 %b) {
  %number = add i32 %index, 1073741824
  %function = inttoptr i32 %number to ptr
  %answer = call i32 %function(i32 %b, i32 -5)
  %result = add i32 %answer, 1
  ret i32 %result
}

define internal i32 @recurse(i32 %a, i32 %b) {
  %inner = call i32 @recurse(i32 %b, i32 %a)
  %result = sub i32 %a, %inner
  ret i32 %result
}

define void @_start() {
  ret void
}

define void @__pnacl_call(ptr %frame) {
entry:
  %function = load ptr, ptr %frame, align 8
  %signature.at = getelementptr i8, ptr %frame, i32 8
  %signature = load i64, ptr %signature.at, align 8
  %is.void = icmp eq i64 %signature, 0
  br i1 %is.void, label %void, label %binary
void:
  call void %function()
  ret void
binary:
  %a.at = getelementptr i8, ptr %frame, i32 16
  %b.at = getelementptr i8, ptr %frame, i32 24
  %a = load i32, ptr %a.at, align 8
  %b = load i32, ptr %b.at, align 8
  %result = call i32 %function(i32 %a, i32 %b)
  store i32 %result, ptr %a.at, align 8
  ret void
}

!pnacl.abi = !{!0}
!pnacl.interface = !{!1}
!0 = !{i32 2}
!1 = !{!"{\22version\22:1,\22exports\22:[{\22name\22:\22add\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]},{\22name\22:\22swap\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]},{\22name\22:\22divide\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]},{\22name\22:\22ask\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]},{\22name\22:\22recurse\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]}],\22imports\22:[{\22name\22:\22answer\22,\22type\22:1,\22parameters\22:[\22a\22,\22b\22]}],\22types\22:[{\22kind\22:\22int\22,\22name\22:\22int\22,\22size\22:4,\22align\22:4,\22signed\22:true},{\22kind\22:\22function\22,\22params\22:[0,0]}]}"}
