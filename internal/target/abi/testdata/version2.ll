; Exits with 42 + 24: the result of a call through a pointer, and that pointer.
@table = internal global <{ ptr, ptr, ptr, ptr }> <{ ptr @wide, ptr @aligned, ptr @beside, ptr @plain }>, align 4

declare i32 @__pnacl_exit(i32)

define internal i64 @wide() align 65536 {
  ret i64 0
}

define internal i32 @aligned(i32 %x) align 8 {
  %twice = add i32 %x, %x
  ret i32 %twice
}

define internal i32 @beside(i32 %x) {
  ret i32 %x
}

define internal void @plain() {
  ret void
}

define void @_start() {
  %slot = getelementptr i8, ptr @table, i32 4
  %pointer = load volatile ptr, ptr %slot, align 4
  %result = call i32 %pointer(i32 21)
  %number = ptrtoint ptr %pointer to i32
  %status = add i32 %result, %number
  %never = call i32 @__pnacl_exit(i32 %status)
  unreachable
}

!pnacl.abi = !{!0}
!0 = !{i32 2}
